"""The views of what the counted code is, against objdump and arithmetic (tests/programs/kernels.c)."""
import collections
import shutil
from pathlib import Path

from harness import elf, inlay, objdump, places
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.programs import PROGRAMS, build
from harness.runner import each

THREADS, PASSES = 4, 1000
RUNS = THREADS * PASSES
MODES = {name: inlay.MODES[name] for name in ("count", "run")}
SOURCE = PROGRAMS["kernels"].source


def observe(mode):
    program = build("kernels")
    result = mode.observe(program)
    expect_equal("ending", result.ending, "exit 0")
    return program, result.text == "fma\n"


def rows(view, *options):
    return inlay.rows(view, inlay.PROFILE, *options)


def numbers(row, *columns):
    return tuple(int(row[column]) for column in columns)


def line_of(text):
    [number] = [number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if line.endswith(text)]
    return number


@each(MODES)
def test_flops(mode):
    _, has_fma = observe(mode)
    columns = "flops", "single", "double", "extended", "scalar", "vector"
    want = {"scalar": (3, 1, 2, 0, 3, 0), "sse": (6, 4, 2, 0, 0, 6), "x87": (2, 0, 0, 2, 2, 0)}
    if has_fma:
        want |= {"avx": (13, 8, 5, 0, 1, 12), "fused": (10, 2, 8, 0, 2, 8)}
    got = {row["function"]: numbers(row, *columns) for row in rows("flops", "--module", "kernels")}
    expect_equal("operations", got, {name: tuple(RUNS * count for count in counts) for name, counts in want.items()})


@each(MODES)
def test_mix(mode):
    observe(mode)
    expect_equal("all instructions", *(inlay.total(rows(view), "instructions") for view in ("mix", "module")))
    got = {(row["class"], int(row["width"])): numbers(row, "instructions", "loads", "stores")
           for row in rows("mix", "--function", "sse", "--function", "scalar")}
    want = {("float", 128): (2 * RUNS, 0, 0), ("float", 0): (4 * RUNS, RUNS, 0), ("branch", 0): (2 * RUNS, 0, 0),
            ("return", 0): (2 * THREADS, 2 * THREADS, 0)}
    expect_equal("the kernels' mix", {key: got.get(key) for key in want}, want)


def expected_loops(passes):
    """For each function, the depth, entries and iterations of each loop."""
    return {name: [(depth, THREADS * entries, THREADS * iterations)
                   for depth, (entries, iterations) in enumerate(zip([1, *counts], counts), 1)]
            for name, counts in passes.items()}


def loops_in(names):
    found = {name: [] for name in names}
    for row in rows("loop", "--module", "kernels"):
        error = float(row["trips"]) - int(row["iterations"]) / int(row["entries"])
        expect(abs(error) < 0.0051, f"wrong mean trips: {row}")
        found.get(row["function"], []).append(numbers(row, "depth", "entries", "iterations"))
    return {name: sorted(loops) for name, loops in found.items()}


PLAIN_LOOPS = {"nest": [3, 15, 105], "calling": [11], "switching": [60], "biased": [PASSES], "touch": []}


@each(MODES)
def test_loops(mode):
    observe(mode)
    want = expected_loops(PLAIN_LOOPS | {"switching_unoptimised": [60]})
    expect_equal("loops", loops_in(want), want)
    [biased] = rows("loop", "--function", "biased")
    expect_equal("instructions", numbers(biased, "instructions", "inclusive"), (4 * RUNS + RUNS // 4,) * 2)
    nest = sorted(rows("loop", "--function", "nest"), key=lambda row: row["depth"])
    expect_equal("the nest's instructions", int(nest[0]["inclusive"]), inlay.total(nest, "instructions"))
    expect_equal("the innermost head's line", (Path(nest[2]["file"]), int(nest[2]["line"])),
                 (SOURCE, line_of("the inlined line")))


@each(MODES)
def test_branches(mode):
    observe(mode)
    got = [(*numbers(row, "count", "taken"), row["bias"]) for row in rows("branch", "--function", "biased")]
    expect_equal("branches", got, [(RUNS, RUNS * 3 // 4, "75.00"), (RUNS, RUNS - THREADS, "99.90")])


@each(MODES)
def test_opcodes_and_disassembly_match_objdump(mode):
    observe(mode)
    counts = inlay.instruction_counts()
    want = collections.Counter()
    for (module, address), count in counts.items():
        want[objdump.opcode(objdump.instructions(module)[address])] += count
    expect_equal("opcodes", {row["opcode"]: int(row["instructions"]) for row in rows("opcode")}, dict(want))
    listed = rows("disassembly", "--top", "0")
    expect_equal("counts", {inlay.place(row): int(row["count"]) for row in listed if row["count"] != "0"}, counts)
    for row in listed:
        module, address = inlay.place(row)
        if (module, address) in counts:
            expect_equal(row["address"], objdump.plain(row["instruction"]), objdump.instructions(module)[address])


def test_disassembly_names_targets_lines_and_inlined_calls():
    program, _ = observe(inlay.MODES["count"])
    [row] = [row for row in rows("disassembly", "--function", "nest") if "$0x5a5a" in row["instruction"]]
    inlining = f"mark inlined at {SOURCE}:{line_of('the inlining line')}"
    expect_equal("the row", (int(row["count"]), int(row["line"]), row["inlined"]),
                 (THREADS * 105, line_of("the inlined line"), inlining))
    text = inlay.report(inlay.PROFILE, "--by", "disassembly", "--function", "nest", "--function", "calling")
    for part in (f"({inlining}): sink = value ^ 0x5a5a;", f"call   {elf.symbol(program, 'touch').address:#x} <touch>",
                 "<nest+0x"):
        expect(part in text, f"no '{part}' in:\n{text}")
    hottest = [row["function"] for row in rows("function")[:5]]
    expect_equal("functions by default", list(dict.fromkeys(row["function"] for row in rows("disassembly"))), hottest)


def replace(program):
    succeed("gcc", "-O1", "-pthread", SOURCE, "-o", program)


@each({"gone": (Path.unlink, "is gone"), "rebuilt": (replace, "has changed")})
def test_lost_file(lose, cause):
    program, _ = observe(inlay.MODES["count"])
    opcodes, branches = rows("opcode"), rows("branch")
    executed = str(inlay.total(opcodes, "instructions"))
    Path("kept").mkdir()
    shutil.copy(program, "kept")
    lose(program)
    for view, column in {"mix": "class", "opcode": "opcode", "flops": "function"}.items():
        expect_equal(view, [(row[column], row["instructions"]) for row in rows(view)], [("unknown", executed)])
    expect_equal("instructions", {row["instruction"] for row in rows("disassembly")}, {"unknown"})
    note = succeed(places.INLAY, "report", inlay.PROFILE, "--by", "mix", "--format", "csv").stderr.decode()
    expect(all(part in note for part in (str(program), cause, "--debug-dir")), f"the note is: {note}")
    expect_equal("branches", rows("branch"), branches)
    expect_equal("loops", loops_in(PLAIN_LOOPS), expected_loops(PLAIN_LOOPS))
    expect_equal("opcodes from a copy", rows("opcode", "--debug-dir", "kept"), opcodes)


@each({"generated": ("jit_mprotect", inlay.GENERATED, True), "vdso": ("vdso_time", inlay.VDSO, False)})
def test_code_without_a_file(name, module, is_unknown):
    expect_equal("ending", inlay.observe_tree(build(name)).ending, "exit 0")
    executed = inlay.instructions_by_module()[module]
    expect(executed, f"nothing ran in {module}")
    opcodes = {row["opcode"]: int(row["instructions"]) for row in rows("opcode")}
    expect_equal("unknown instructions", opcodes.get("unknown", 0), executed if is_unknown else 0)
