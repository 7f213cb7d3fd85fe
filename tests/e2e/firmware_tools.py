"""Tools with probes work on Cortex-M firmware, from the same source, while interrupts come."""
import collections
import re
from pathlib import Path

from harness import inlay
from harness.checks import expect, expect_equal, expect_one_message, expect_same_behaviour
from harness.commands import succeed
from harness.runner import each

from .firmware import (DUMP, MEMORY, RAM, REWRITTEN, board, build, collect, dump_by_debugger, expect_calls_as_told,
                       expect_garbling_is_told, expect_refusal, function, rewrite, witness)
from .target_tools import expect_portable_tools_findings, expect_probed_stacks, figures, own_tool

# Probes make a handler many times as long, so the processor is made faster to leave time between the ticks.
SHIFT = 2
TICKS = 2000


def observe(firmware, tool, *options, processor="m3", serial="none"):
    """Gives what the firmware says, less QEMU's own warning."""
    rewrite(firmware, "-t", tool, *options)
    result = succeed(*board(REWRITTEN, processor, serial, SHIFT))
    result.stderr = re.sub(rb"qemu-system-arm: warning: .*\n", b"", result.stderr)
    return result


def observe_whole(*arguments, **options):
    result = observe(*arguments, **options)
    expect_equal("what collect says", collect().stderr, b"")
    return result


def executed_by_function(firmware, tally, names):
    symbols = [function(firmware, name) for name in names]
    return {symbol.name: sum(count for address, count in tally.items() if symbol.holds(address)) for symbol in symbols}


def test_users_tool():
    expect_portable_tools_findings(observe_whole(build("probed"), own_tool("portable")))


def test_stacks():
    observe_whole(build("probed"), "calls")
    expect_probed_stacks()


@each({f"{tool}/{processor}": (tool, processor) for tool, processor in [("calls", "m3"), ("calls", "m7"), ("cache", "m3")]})
def test_instructions_under_interrupts(tool, processor):
    firmware = build("application", processor)
    native, tally = witness(firmware, processor)
    result = observe_whole(firmware, tool, processor=processor)
    expect_equal("output", result.stdout, native.stdout)
    want = executed_by_function(firmware, tally, ["on_tick", "work", "compare", "qsort", "_dtoa_r", "_strtod_l", "_malloc_r"])
    expect_equal("instructions", {name: figures(name, "instructions")[0] for name in want}, want)
    expect_calls_as_told(result)


def test_handler_is_called_by_what_it_interrupts():
    observe_whole(build("application"), "calls")
    pairs = collections.Counter()
    for row in inlay.rows("caller"):
        pairs[row["caller"], row["callee"]] += int(row["calls"])
    callers = {caller: count for (caller, callee), count in pairs.items() if callee == "on_tick"}
    expect_equal("ticks", sum(callers.values()), TICKS)
    expect(len(callers) > 10 and "on_tick" not in callers, f"interrupted: {callers}")
    expect_equal("its callees", {callee: count for (caller, callee), count in pairs.items() if caller == "on_tick"},
                 {"counted": TICKS})


def test_trace_under_interrupts():
    """The handler writes `noise` and `ticks` once in each tick, and stops the timer in the last."""
    firmware = build("application")
    observe_whole(firmware, "memtrace,text", "--include", "on_tick", "--include", "compare", "--ram", f"{RAM:#x},32K")
    expect_equal("reads of compare", figures("compare", "reads"), [2 * witness(firmware)[1][function(firmware, "compare").address]])
    handler, names = function(firmware, "on_tick"), succeed("arm-none-eabi-nm", firmware).text
    lines = [line.split() for line in Path(f"{inlay.PROFILE}.memtrace.txt").read_text().splitlines()]
    writes = collections.Counter(int(address, 16) for _, kind, pc, address, size in lines
                                 if kind == "W" and size == "4" and handler.holds(int(pc, 16)))
    want = {int(re.search(rf"(\w+) b {name}\n", names)[1], 16): TICKS for name in ("noise", "ticks")} | {0xe000e010: 1}
    expect_equal("writes", dict(writes), want)


@each({tool: (tool,) for tool in ("memtrace", "cache")})
def test_memory(tool):
    """`fill` writes once to each of 512 lines. A cache of the usual size would still hold some from the clearing at reset."""
    observe_whole(build("probed"), tool + ",d1=1K:2:64" * (tool == "cache"))
    columns = ["writes"] + ["d1_misses"] * (tool == "cache")
    expect_equal("figures", figures("fill", *columns), [512] * len(columns))


def test_values_outlast_interrupts():
    result = observe_whole(build("chains"), own_tool("late_values"), "--include", "follow")
    compared, different = map(int, re.search(rb"(\d+) compared, (\d+) different", result.stderr).groups())
    expect(compared > 2 * 500 and not different, result.tail())


@each({name: (name,) for name in ("static_sort", "unwinding", "in_ram")})
def test_behaviour(name):
    firmware = build(name)
    rewrite(firmware, "-t", "cache")
    expect_same_behaviour(succeed(*board(REWRITTEN)), succeed(*board(firmware)))


def test_predictions_come_true():
    """The tool speaks if a branch or an address is not what its probes were told."""
    firmware = build("static_sort")
    result = observe_whole(firmware, own_tool("busy", "checks", "pairs"), "--flash", "0x20000,3968K")
    expect_equal("output and messages", (result.stdout, result.stderr), (succeed(*board(firmware)).stdout, b""))


def test_tasks():
    """Each task is a tree of its own, and does the same work as the others."""
    expect_calls_as_told(observe_whole(build("privileged_tasks"), "calls"))
    rows = {row["stack"]: (int(row["calls"]), int(row["instructions"])) for row in inlay.rows("stack")}
    handlers = ("tick", "on_pend_sv", "on_svc")
    own = {stack: row for stack, row in rows.items()
           if "task" in stack.split(";") and not set(handlers) & set(stack.split(";"))}
    entries = ("first", "second", "third")
    expect_equal("calls", {stack: calls for stack, (calls, _) in own.items()},
                 {f"{entry};{stack}": calls for entry in entries
                  for stack, calls in {"task": 1, "task;work": 1, "task;work;counted": 2000}.items()})
    [(_, looping)] = {own[f"{entry};task;work"] for entry in entries}
    [(_, counting)] = {own[f"{entry};task;work;counted"] for entry in entries}
    firmware = build("privileged_tasks")
    expect_equal("instructions", {"work": 3 * looping}, executed_by_function(firmware, witness(firmware)[1], ["work"]))
    expect(counting > 2000 and any(stack.endswith("counted;tick;counted") for stack in rows), "no task was preempted")


def test_records_by_write_function():
    """The writer runs within a probe."""
    firmware = build("application")
    observe(firmware, "memtrace", "--write", "send", "--dump-at", "finished", "--include", "compare", serial="file:serial")
    expect_equal("what collect says", collect("serial").stderr, b"")
    expect_equal("reads", figures("compare", "reads"), [2 * witness(firmware)[1][function(firmware, "compare").address]])
    expect_garbling_is_told(Path("serial").read_bytes())


def test_stack_limit():
    """The probes' stack lies below the limit that the firmware sets for its own."""
    observe_whole(build("probed", "m33"), "calls", "--flash", "0x10200000,2M", "--ram", "0x38100000,512K", processor="m33")
    expect_probed_stacks()


def test_dump_by_debugger():
    dump_by_debugger("outer", rewrite(build("probed"), "-t", "memtrace", "--ram", f"{RAM:#x},64K"))
    expect_equal("what collect says", collect().stderr, b"")
    expect_equal("writes", figures("fill", "writes"), [512])


def expect_loss(about, dump=DUMP):
    expect(about in collect(dump).stderr.decode(), f"collect does not speak of {about}")
    expect("lost-probes" in [row["kind"] for row in inlay.rows("unobserved")], "the profile does not tell of the loss")


def test_losses_are_told():
    observe(build("tasks"), "calls")
    expect_loss("without privileges")
    firmware = build("probed")
    least = re.search(r"RAM +(\d+)", rewrite(firmware, "-t", "calls"))[1]
    expect_equal("output", observe(firmware, "calls", "--ram", f"{RAM},{least}").text, "60 7\n")
    expect_loss("out of memory")
    observe(firmware, "memtrace")
    whole = Path(DUMP).read_bytes()
    for damaged in (whole[100:], whole[:100] + bytes([whole[100] ^ 1]) + whole[101:]):
        Path("damaged").write_bytes(damaged)
        expect_loss("records are missing or garbled", "damaged")


def test_refusals():
    firmware = build("probed")
    for tool in ("mpi", "paths", "syscalls", "trace"):
        expect_one_message(expect_refusal(["rewrite", firmware, *MEMORY, "-t", tool], f"{tool}: .*cannot work in Cortex-M"))
    observe(firmware, "calls,time")
    expect_refusal(["collect", REWRITTEN, DUMP], "no clock")
