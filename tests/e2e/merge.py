"""`inlay merge` gives one profile with the reports of many."""
import os
import shutil
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_one_message, expect_success
from harness.commands import file_size_limit, finish, run, start, succeed
from harness.programs import build
from harness.runner import each

MERGED = "merged.prof"
FLOW_VIEWS = ("module", "function", "edge", "instruction", "unobserved")


def profile_of(name, mode, *command):
    mode.observe(*command)
    os.rename(inlay.PROFILE, name)
    return name


def expect_same_reports(inputs, views):
    expect_success(run(places.INLAY, "merge", *inputs, "-o", MERGED), b"")
    for view in views:
        got, want = (sorted(tuple(row.values()) for row in inlay.rows(view, *names)) for names in ([MERGED], inputs))
        expect(want or view == "unobserved", f"the inputs have no rows by {view}")
        expect_equal(f"rows by {view}", got, want)
    for column in ("processes", "threads"):
        expect_equal(column, *(inlay.total(inlay.rows("process", *names), column) for names in ([MERGED], inputs)))


@each(["run", "count"])
def test_crashes_and_signals(mode):
    commands = [(build("endings"), how) for how in ("return", "abort", "kill", "crash")]
    commands += [(build(name),) for name in ("interrupted", "threads_exact")]
    inputs = [profile_of(f"{number}.prof", inlay.MODES[mode], *command) for number, command in enumerate(commands)]
    expect_same_reports(inputs, FLOW_VIEWS)
    calls = [row["calls"] for row in inlay.rows("function", MERGED)
             if row["function"] == "step" and row["module"].endswith("endings")]
    expect_equal("calls", calls, ["4000"])
    expect_equal("mode", os.stat(MERGED).st_mode & 0o777, 0o600)


def test_generated_and_native_code():
    names = ("jit_mprotect", "gs_by_system_call") * 2
    inputs = [profile_of(f"{number}.prof", inlay.MODES["run"], build(name)) for number, name in enumerate(names)]
    expect_same_reports(inputs, FLOW_VIEWS)
    expect(inlay.instructions_by_module(MERGED)[inlay.GENERATED], "no generated code")
    expect_equal("unobserved", [(row["kind"], row["count"]) for row in inlay.rows("unobserved", MERGED)],
                 [("native-code", "2")])


@each({"run": inlay.Running(("-t", "calls")), "rewrite": inlay.Rewriting(("-t", "calls"))})
def test_results_of_a_tool(mode):
    names = ("endings", "rebuilt", "endings")
    inputs = [profile_of(f"{number}.prof", mode, build(name)) for number, name in enumerate(names)]
    expect_same_reports(inputs, ("function", "caller", "stack"))
    expect_equal("calls", inlay.calls("step", MERGED), 2000)


def test_thousand_inputs_in_the_room_of_a_few():
    def peak_memory(count):
        merging = start(places.INLAY, "merge", *[inlay.PROFILE] * count, "-o", MERGED)
        _, status, usage = os.wait4(merging.pid, 0)
        expect_equal("status", status, 0)
        return usage.ru_maxrss

    inlay.observe_tree(build("endings"))
    size = os.path.getsize(inlay.PROFILE)
    few, many = peak_memory(10), peak_memory(1000)
    expect(many < 2 * few, f"10 profiles took {few} KiB, and 1,000 took {many} KiB")
    expect_equal("calls", inlay.calls("step", MERGED), 1000 * 1000)
    expect(os.path.getsize(MERGED) <= size, "the sum is larger than one input")


def expect_refusal(about, *arguments, **options):
    def contents():
        return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    before = contents()
    result = run(places.INLAY, "merge", *arguments, **options)
    expect_equal("ending", result.ending, "exit 1")
    expect_one_message(result, about)
    expect(contents() == before, "a file changed")


def test_report_refuses_two_tools():
    inputs = [profile_of(f"{tool}.prof", inlay.modes_for(tool)["run"], build("endings")) for tool in ("count", "calls")]
    result = run(places.INLAY, "report", *inputs)
    expect_equal("ending and output", (result.ending, result.stdout), ("exit 1", b""))
    expect_one_message(result, "calls.prof: was made with '-t calls'")


def test_refusals():
    program = build("endings")
    good, other = (profile_of(f"{tool}.prof", inlay.MODES[tool], program) for tool in ("count", "none"))
    shutil.copy(good, MERGED)
    Path("short.prof").write_bytes(Path(good).read_bytes()[:5000])
    os.link(good, "link.prof")
    expect_refusal("none.prof: was made with '-t none'", good, other, "-o", MERGED)
    expect_refusal("short.prof: the profile is truncated", good, "short.prof", "-o", MERGED)
    expect_refusal("endings: not an Inlay profile", program, good, "-o", MERGED)
    expect_refusal("absent: cannot read", good, "absent", "-o", MERGED)
    expect_refusal("link.prof: is an input", good, "-o", "link.prof")
    expect_refusal("endings: exists and is not a profile", good, "-o", program)
    expect_refusal("absent/out: cannot write", good, "-o", "absent/out")
    expect_refusal(f"{MERGED}: cannot write", good, "-o", MERGED, **file_size_limit(8192))


def test_running_program():
    finished = profile_of("finished.prof", inlay.MODES["run"], build("endings"))
    waiter = start(*inlay.run_command(), build("waiter"))
    waiter.stdout.readline()
    for arguments in (("merge", inlay.PROFILE, "-o", MERGED), ("merge", finished, "-o", inlay.PROFILE),
                      ("diff", finished, inlay.PROFILE)):
        result = run(places.INLAY, *arguments)
        expect_equal("ending", result.ending, "exit 1")
        expect_one_message(result, "a running program is writing")
    finish(waiter, b"\n")
    succeed(places.INLAY, "merge", inlay.PROFILE, "-o", MERGED)
