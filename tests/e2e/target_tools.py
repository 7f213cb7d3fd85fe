"""Tools with probes work on the other targets, from the same source."""
import re

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.commands import run, succeed
from harness.runner import each
from harness.targets import TARGETS, each_target


def own_tool(name, *options):
    return ",".join([str(places.TESTS / "tools" / f"{name}.c"), *options])


def figures(function, *columns):
    [row] = [row for row in inlay.rows("function") if row["function"] == function]
    return [int(row[column]) for column in columns]


def expect_portable_tools_findings(result):
    expect_equal("the changed results", result.text, f"{4 + 6 + 55 + 1000} 14\n")
    span = 511 * 64 + 4
    expect_equal("what the probes saw", result.stderr.decode(),
                 f"512 stores over {span} bytes, {span / 512:.2f} each; depth 0 of 10; z\n")


@each_target()
def test_users_tool(target):
    expect_portable_tools_findings(target.observe(target.build("probed"), tool=own_tool("portable")))


def expect_probed_stacks():
    stacks = inlay.report(inlay.PROFILE, "--format", "folded")
    below_main = {stack.split("main;")[-1] for stack in re.findall(r"^(\S*main;\S*) ", stacks, re.MULTILINE)}
    own = {stack for stack in below_main if re.fullmatch("(;?(fill|leaf|outer|escape|fibonacci))+", stack)}
    expect_equal("stacks", {stack for stack in own if "fibonacci;" not in stack},
                 {"fill", "leaf", "outer", "outer;escape", "outer;leaf", "outer;fibonacci"})
    expect_equal("calls", [inlay.calls(name) for name in ("fibonacci", "leaf", "escape")], [177, 3, 1])


@each_target()
def test_calls(target):
    target.observe(target.build("probed"), tool="calls")
    expect_probed_stacks()
    instructions = figures("fibonacci", "instructions")
    target.observe(target.build("probed"))
    expect_equal("instructions, against those of count", instructions, figures("fibonacci", "instructions"))


@each_target(["memtrace", "cache"])
def test_memory(target, tool):
    """`fill` writes once to each of 512 lines. Some targets save a register or two as well."""
    target.observe(target.build("probed"), tool=tool)
    for figure in figures("fill", "writes", *["d1_misses"] * (tool == "cache")):
        expect(512 <= figure <= 514, f"{figure} for 512 lines")


@each_target()
def test_returns_are_predicted(target):
    """On Alpha, `digit_sum` has no frame, and calls helpers more often than the return stack is deep."""
    target.observe(target.build("dividing"), tool="branch,returns=8")
    expect_equal("returns and mistakes", [figures(function, "returns", "return_mispredictions")
                                          for function in ("digit_sum", "outer")], [[100, 0]] * 2)


@each_target(["dividing", "static_dividing"])
def test_divisions_lie_within_their_caller(target, name):
    """On Alpha, `digit_sum` has no frame, so a helper returns with the same stack pointer as it will."""
    target.observe(target.build(name), tool="trace")
    rows = sorted(inlay.rows("call"), key=lambda row: (int(row["start"]), int(row["depth"])))
    names = [row["function"] for row in rows]
    depths = {(row["function"], int(row["depth"]) - int(rows[names.index("outer")]["depth"]))
              for row in rows[names.index("outer"):len(names) - names[::-1].index("digit_sum")]}
    expect_equal("calls", names.count("digit_sum"), 100)
    expect_equal("what is outside digit_sum", {pair for pair in depths if pair[1] < 2},
                 {("outer", 0), ("digit_sum", 1)})


@each_target(["static_sort", "switch_pic"])
def test_predictions_come_true(target, name):
    """Only the static program calls nothing unobserved, so only there can the targets of calls be checked."""
    program = target.build(name)
    checks = ["checks", "pairs"] if name == "static_sort" else []
    expect_same_behaviour(target.observe(program, tool=own_tool("busy", *checks)), target.run(program))


@each_target(["signals", "threads"])
def test_calls_stay_exact(target, name):
    result = target.observe(target.build(name), "tell", tool="calls")
    expect_equal("what the program says", result.text, f"{inlay.calls('counted')} calls\n")


@each_target(["cancelled", "cxx_exceptions", "forks"])
def test_behaviour(target, name):
    program = target.build(name)
    expect_same_behaviour(target.observe(program, tool="cache"), target.run(program))


@each({f"{name}/{label}": (target, tool) for name, target in TARGETS.items()
       for label, tool in {"calls": "calls", "busy": own_tool("busy"), "edges": own_tool("edges")}.items()})
def test_stack_overflows_in_a_probes_call(target, tool):
    program = target.build("guard_page")
    expect_same_behaviour(target.observe(program, tool=tool), target.run(program))
    result = target.observe(program, "tell", tool=tool)
    expect_equal("ending", result.ending, "exit 0")
    if "edges" not in tool:
        expect_equal("what the program says", result.text, f"{inlay.calls('counted')} calls\n")


@each_target()
def test_system_calls_have_the_targets_names(target):
    result = target.observe(target.build("static_sort"), tool="syscalls")
    written = {row["syscall"]: int(row["bytes_written"]) for row in inlay.rows("syscall")}
    expect_equal("bytes written, and the last call", (written.get("write"), written.get("exit_group")), (len(result.stdout), 0))


@each_target()
def test_options_reach_the_probes(target):
    target.observe(target.build("static_sort"), tool="bbv,interval=5000")
    intervals = inlay.rows("interval")
    whole = inlay.total(intervals, "instructions") // 5000
    expect(0 < whole and abs(len(intervals) - whole) <= 1, f"{len(intervals)} intervals, for {whole} whole ones")


def test_two_targets_at_once():
    files = [TARGETS["aarch64"].build("probed"), "/bin/true"]
    succeed(places.INLAY, "rewrite", *files, "-o", "counted")
    result = run(places.INLAY, "rewrite", "-t", "calls", *files, "-o", "probed.d")
    expect(result.ending == "exit 1" and b"unlike the first file" in result.stderr, result.tail())
