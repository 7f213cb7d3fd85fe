"""The options of `inlay run` that choose what is counted. The programs' sources give the expected numbers."""
from harness import inlay
from harness.checks import expect_equal, expect_one_message, expect_same_behaviour, expect_success
from harness.commands import run
from harness.programs import build
from harness.runner import each

PROGRAM, FIRST, SECOND = {"two_libraries": 1}, {"libfirst.so": 20}, {"libsecond.so": 300}


def observe_part(options, *command, **settings):
    result = inlay.Running(options.split()).observe(*command, **settings)
    expect_same_behaviour(result, run(*command, **settings))
    expect_equal("ending", result.ending, "exit 0")


@each({"file_name": ("--include libfirst.so", FIRST), "path": ("--include /*/two_libraries", PROGRAM),
       "two": ("--include libf* --include libs?cond.so", FIRST | SECOND),
       "exclude": ("--exclude libfirst.so", PROGRAM | SECOND),
       "both": ("--include lib*.so --exclude libsecond.so", FIRST)})
def test_modules(options, calls):
    program = build("two_libraries")
    observe_part(options, program, env={"LD_LIBRARY_PATH": program.parent})
    expect_equal("calls", inlay.calls_by_module("step"), calls)


INSIDE = {"work::inside(int)": 2}
STEP = {"step": 3022}


@each({"plain": ("--include step", STEP), "demangled": ("--include work::inside*", INSIDE),
       "raw": ("--include _ZN4work6insideEi", INSIDE), "exclude": ("--include *step --exclude call_*", STEP)})
def test_functions(options, calls):
    observe_part(options, build("within"), "return")
    expect_equal("calls", {row["function"]: int(row["calls"]) for row in inlay.rows("function")}, calls)


@each({how: (how, 2 * steps) for how, steps in
       {"return": 11, "recursion": 33, "longjmp": 30, "exception": 30, "thread": 33}.items()})
def test_within(how, steps):
    observe_part("--within work::inside*", build("within"), how)
    expect_equal("calls of step and main", (inlay.calls("step"), inlay.calls("main")), (steps, 0))


@each({"outer": ("--region outer", 121), "inner": ("--region inner", 20), "worker": ("--region worker", 1000),
       "nested": ("--region outer --region inner", 121), "two": ("--region inner --region worker", 1020),
       "unselected": ("", 211_121)})
def test_region(options, steps):
    observe_part(options, build("regions"))
    expect_equal("calls", inlay.calls("step"), steps)


def test_marks_without_inlay():
    expect_success(run(build("regions")), b"211121\n")


@each(["--include", "--exclude", "--within", "--region"])
def test_nothing_matches(option):
    result = inlay.Running((option, "no_such_name")).observe("echo", "it ran")
    expect_equal("ending and stdout", (result.ending, result.stdout), ("exit 125", b"it ran\n"))
    expect_one_message(result, "no_such_name")
