"""A program from `inlay cc` as a Linux process: threads, children, signals, libraries and endings."""
import os
from pathlib import Path

from harness import inlay, places, source
from harness.checks import expect, expect_equal, expect_one_message
from harness.commands import file_size_limit, run
from harness.runner import each

TOOLS = ["count", "trace"]


def lives(tool):
    def compile_into(folder):
        source.build("gcc", "-O2", "-pthread", source.SOURCES / "lives.c", options=("-t", tool), output=folder / "lives")
    return places.built_once(f"lives-{tool}", compile_into) / "lives"


def observe(tool, *arguments, ending="exit 0"):
    result = inlay.run_with_profile(lives(tool), *arguments)
    expect_equal("ending and messages", (result.ending, result.stderr), (ending, b""))
    expect_equal("what is unobserved", inlay.rows("unobserved"), [])
    return result


@each(TOOLS + ["paths"])
def test_threads(tool):
    observe("calls" if tool == "trace" else tool, "threads")
    expect_equal("calls", inlay.calls("work"), 1000 + 4 * 500000)
    expect_equal("threads", len(inlay.rows("thread")), 5)


@each(TOOLS)
def test_short_threads_do_not_grow_the_profile(tool):
    observe(tool, "churn")
    expect_equal("calls", inlay.calls("work"), 1000 + 400 * 10)
    expect(len(inlay.rows("thread")) < 50, "the counters of threads that ended are not taken over")


@each(TOOLS)
def test_signal_handlers(tool):
    result = observe(tool, "signals")
    expect_equal("calls", inlay.calls("work"), 1000 + int(result.text))


@each({f"{tool}/{how}": (tool, how, ending) for tool in TOOLS
       for how, ending in {"_exit": "exit 3", "abort": "signal 6", "kill": "signal 9", "crash": "signal 11"}.items()})
def test_endings(tool, how, ending):
    observe(tool, how, ending=ending)
    expect_equal("calls", (inlay.calls("main"), inlay.calls("repeat"), inlay.calls("work")), (1, 1, 1000))


@each(TOOLS)
def test_fork(tool):
    observe(tool, "fork")
    child, = Path().glob(inlay.PROFILE + ".*")
    expect_equal("calls in the parent and the child", (inlay.calls("work"), inlay.calls("work", child)), (1010, 200))


@each(TOOLS)
def test_exec(tool):
    observe(tool, "exec")
    expect_equal("calls, and files", (inlay.calls("work"), os.listdir()), (2000, [inlay.PROFILE]))


@each(TOOLS)
def test_plugin(tool):
    plugin = source.build("gcc", "-O2", "-shared", "-fPIC", source.SOURCES / "library.c", options=("-t", tool),
                          output="plugin.so")
    observe(tool, "plugin", plugin)
    expect_equal("calls", (inlay.calls("work"), inlay.calls("triple")), (1000, 3))
    expect_equal("threads and other profiles", (len(inlay.rows("thread")), list(Path().glob("*.prof.*"))), (1, []))


def test_an_earlier_profile_is_kept():
    first = observe("count", "jump")
    observe("count", "nothing")
    expect_equal("calls", (inlay.calls("work"), inlay.calls("work", f"{inlay.PROFILE}.{first.pid}")), (1000, 1010))
    by_default = run(lives("count"), "nothing")
    expect_equal("calls", inlay.calls("work", f"inlay.{by_default.pid}.prof"), 1000)


@each({f"{tool}/{name}": (tool, *row) for tool in TOOLS for name, row in {
    "no-folder": ("missing/run.prof", {}), "not-a-profile": ("notes.txt", {}),
    "no-room": ("run.prof", file_size_limit(8192))}.items()})
def test_runs_on_without_a_profile(tool, path, options):
    Path("notes.txt").write_text("mine")
    result = run(lives(tool), "churn", env={"INLAY_PROFILE": path}, **options)
    expect_equal("ending and notes", (result.ending, Path("notes.txt").read_text()), ("exit 0", "mine"))
    expect_one_message(result, path)
    if options:
        expect_equal("what is unobserved", [row["kind"] for row in inlay.rows("unobserved")], ["lost-thread"])


def stacks():
    return {row["stack"]: int(row["calls"]) for row in inlay.rows("stack")}


def test_contexts_after_longjmp():
    observe("trace", "jump")
    expect_equal("calls of work", {stack: calls for stack, calls in stacks().items() if stack.endswith("work")},
                 {"main;repeat;work": 1000, "main;jump;repeat;work": 10})
    expect_equal("depths of the skipped calls",
                 sorted(int(row["depth"]) for row in inlay.rows("call") if row["function"] == "dive"), [2, 3, 4, 5, 6, 7])


def test_contexts_of_coroutines():
    observe("trace", "coroutine")
    expect_equal("calls of work", {stack: calls for stack, calls in stacks().items() if stack.endswith("work")},
                 {"main;repeat;work": 1000, "main;switch_stacks;repeat;work": 22, "main;switch_stacks;produce;work": 10})
