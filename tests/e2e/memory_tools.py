"""cache, reuse, memtrace, branch and bbv, against Valgrind's tools, plain simulators and arithmetic."""
import collections
import re
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_one_message, expect_success
from harness.commands import run, succeed
from harness.programs import build
from harness.runner import each

WAYS = {"run": inlay.Running, "rewrite": inlay.Rewriting}

# For sweeps.c. Each of its three workers makes one pass, and one of them another.
PASSES, WORKERS = 4, 3
LARGE_LINES, SMALL_LINES, LARGE_SWEEPS, SMALL_SWEEPS = 16384, 64, 8, 4096
LARGE_READS, SMALL_READS = LARGE_LINES * LARGE_SWEEPS, SMALL_LINES * SMALL_SWEEPS  # in a pass

Access = collections.namedtuple("Access", "kind pc address size")


def observe(way, tool, name):
    program = build(name)
    expect_success(way(("-t", tool)).observe(program), b"")
    return program


def totals(*columns):
    table = inlay.rows("module")
    return [inlay.total(table, column) for column in columns]


def in_function(function, *columns):
    table = [row for row in inlay.rows("function") if row["function"] == function]
    return [inlay.total(table, column) for column in columns]


def at_sweep(function, *columns):
    """The figures of the instruction that reads each line, which is the function's busiest."""
    table = [row for row in inlay.rows("instruction") if row["function"] == function]
    busiest = max(table, key=lambda row: int(row["reads"]))
    return [int(busiest[column]) for column in columns]


def expect_near(what, got, want, tolerance):
    expect(abs(got - want) <= tolerance * want, f"{what} is {got}, not within {tolerance:.1%} of {want}")


def lackey():
    """What fixed_addresses does: each instruction, with the kind I, and then its references."""
    def trace(folder):
        succeed("valgrind", "--tool=lackey", "--trace-mem=yes", f"--log-file={folder}/log", build("fixed_addresses"))
    log = (places.built_once("lackey", trace) / "log").read_text()
    accesses, pc = [], None
    for kind, address, size in re.findall(r"^ ?([ILSM]) +(\w+),(\d+)$", log, re.MULTILINE):
        pc = int(address, 16) if kind == "I" else pc
        accesses.append(Access({"L": "R", "S": "W"}.get(kind, kind), pc, int(address, 16), int(size)))
    return accesses


def lackey_references():
    """With the elements of a `rep` instruction, which Lackey shows as runs of one instruction, joined."""
    references, last_pc, repeats = [], None, False
    for access in lackey():
        if access.kind == "I":
            repeats, last_pc = access.pc == last_pc, access.pc
        elif repeats:
            references[-1] = references[-1]._replace(size=references[-1].size + access.size)
        else:
            references.append(access)
    return references


def lackey_instructions():
    fetches = [access for access in lackey() if access.kind == "I"]
    return [fetch for fetch, before in zip(fetches, [None] + fetches) if fetch != before]


def cachegrind(program, i1, d1, ll):
    succeed("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=cachegrind.out",
            f"--I1={i1}", f"--D1={d1}", f"--LL={ll}", program)
    fields = dict(re.findall(r"^(events|summary): (.*)$", Path("cachegrind.out").read_text(), re.MULTILINE))
    return dict(zip(fields["events"].split(), map(int, fields["summary"].split())))


@each(WAYS)
def test_cache_agrees_with_cachegrind(way):
    program = observe(way, "cache,i1=1K:2:64/512:1:32,d1=4K:4:64/1536:3:32,ll=32K:8:64,split", "fixed_addresses")
    for ending, i1, d1 in ("", "1024,2,64", "4096,4,64"), ("_2", "512,1,32", "1536,3,32"):
        want = cachegrind(program, i1, d1, "32768,8,64")
        expect_equal("references", totals("reads", "writes"), [want["Dr"], want["Dw"]])
        expect_equal(f"misses with d1={d1}",
                     totals(*(f"{name}_misses{ending}" for name in ("i1", "d1", "d1_read", "d1_write"))),
                     [want["I1mr"], want["D1mr"] + want["D1mw"], want["D1mr"], want["D1mw"]])
        # Within a block, code and data reach the last level in another order.
        expect_near("ll_misses", *totals(f"ll_misses{ending}"), want["ILmr"] + want["DLmr"] + want["DLmw"], 0.005)


@each(WAYS)
def test_cache_with_threads(way):
    """A megabyte passes through a small level and stays in a large one, but only if that is the thread's own."""
    observe(way, "cache,l2=256K:8:64/2M:8:64", "sweeps")
    columns = "reads", "d1_misses", "l2_misses", "l2_misses_2", "ll_misses"
    expect_equal("sweep_large", at_sweep("sweep_large", *columns),
                 [PASSES * LARGE_READS] * 3 + [WORKERS * LARGE_LINES] * 2)
    expect_equal("sweep_small", at_sweep("sweep_small", "reads", "d1_misses"),
                 [PASSES * SMALL_READS, PASSES * SMALL_LINES])
    expect_equal("passes by thread", sorted(int(row["d1_misses"]) // LARGE_READS for row in inlay.rows("thread")),
                 [0, 1, 1, 2])
    worst = inlay.rows("line")[0]
    source = Path(worst["file"]).read_text().splitlines()
    expect_equal("the line with the most misses", source[int(worst["line"]) - 1].strip(), "SWEEP(start, LARGE);")


@each(WAYS)
def test_reuse_agrees_with_a_plain_stack(way):
    observe(way, "reuse,line=128,far=4K,window=5000", "fixed_addresses")
    stack, uses = [], collections.Counter()
    for reference in lackey_references():
        for line in range(reference.address // 128, (reference.address + reference.size - 1) // 128 + 1):
            if line in stack:
                distance = stack.index(line)
                uses[1 << distance.bit_length()] += 1
                del stack[distance]
            stack.insert(0, line)
    table = inlay.rows("distance")
    expect_equal("uses by distance", +collections.Counter({int(row["below"]): int(row["uses"]) for row in table}), uses)
    far = sum(count for below, count in uses.items() if below > 32)
    expect_equal("far and first uses", totals("far_reuses", "first_uses"), [far, len(stack)])
    expect_equal("misses in 4K", [int(row["cache_misses"]) for row in table if row["cache_bytes"] == "4096"],
                 [far + len(stack)])
    [used] = inlay.rows("working_set")
    expect_equal("working set", (int(used["lines"]), int(used["pages"])),
                 (len(stack), len({line // 32 for line in stack})))
    expect_equal("instructions in the windows", inlay.total(inlay.rows("window"), "instructions"),
                 len(lackey_instructions()))


@each(WAYS)
def test_reuse_with_threads(way):
    observe(way, "reuse,window=4096", "sweeps")
    expect_equal("sweep_large", at_sweep("sweep_large", "first_uses", "far_reuses"),
                 [WORKERS * LARGE_LINES, PASSES * LARGE_READS - WORKERS * LARGE_LINES])
    expect_equal("megabytes by thread", sorted(int(row["lines"]) // LARGE_LINES for row in inlay.rows("working_set")),
                 [0, 1, 1, 1])
    # A window holds 1,024 steps of the large sweep, or the small sweep's page and the return address.
    sizes = collections.Counter(int(row["lines"]) for row in inlay.rows("window"))
    expect_equal("the commonest sizes of a window", [lines for lines, _ in sizes.most_common(2)],
                 [SMALL_LINES + 1, 1024])


def dump_trace():
    def compile_example(folder):
        succeed("gcc", "-O2", "-std=c99", "-Wall", "-Wextra", "-Werror", "-I", places.ROOT / "include",
                places.ROOT / "examples/memtrace/dump.c", "-o", folder / "dump", "-lzstd")
    return succeed(places.built_once("memtrace-dump", compile_example) / "dump", f"{inlay.PROFILE}.memtrace").text


@each({f"{name}-{form}": (way, form) for name, way in WAYS.items() for form in ("store", "text")})
def test_memtrace_agrees_with_lackey(way, form):
    observe(way, f"memtrace,{form}", "fixed_addresses")
    want = lackey_references()
    writes = sum(reference.kind == "W" for reference in want)
    expect_equal("references", totals("reads", "writes"), [len(want) - writes, writes])
    text = dump_trace() if form == "store" else Path(f"{inlay.PROFILE}.memtrace.txt").read_text()
    expect_equal("number of lines", text.count("\n"), len(want))
    for number, (line, (kind, pc, address, size)) in enumerate(zip(text.splitlines(), want)):
        expect_equal(f"reference {number}", line, f"0 {kind} {pc:#x} {address:#x} {size}")


@each(WAYS)
def test_memtrace_with_threads(way):
    observe(way, "memtrace", "sweeps")
    references = sum(totals("reads", "writes"))
    text = dump_trace()
    expect_equal("number of lines", text.count("\n"), references)
    expect(Path(f"{inlay.PROFILE}.memtrace").stat().st_size < references / 4, "regular sweeps compress badly")
    expect_equal("sweep_large", at_sweep("sweep_large", "reads"), [PASSES * LARGE_READS])
    busiest = max(inlay.rows("thread"), key=lambda row: int(row["reads"]))["thread"]
    reads = re.findall(rf"^{busiest} R \w+ (\w+) 1$", text, re.MULTILINE)
    start = int(reads[len(reads) // 2], 16) & ~4095
    swept = [hex(start + 64 * line) for line in range(LARGE_LINES)] * LARGE_SWEEPS
    swept += [hex(start + 64 * (LARGE_LINES + line)) for line in range(SMALL_LINES)] * SMALL_SWEEPS
    expect(" ".join(2 * swept) in " ".join(reads), "the busiest thread's sweeps are not all there, in order")


def test_memtrace_can_only_count():
    observe(inlay.Running, "memtrace,store=no", "fixed_addresses")
    expect_equal("references", sum(totals("reads", "writes")), len(lackey_references()))
    expect_equal("traces", list(Path().glob("*.memtrace*")), [])


@each({f"{name}-{options}": (way, options, history) for name, way in WAYS.items()
       for options, history in (("bimodal", 0), ("gshare,history=5", 5))})
def test_branch_agrees_with_a_plain_predictor(way, options, history_bits):
    program = observe(way, f"branch,bits=20,predictor={options}", "fixed_addresses")
    listing = succeed("objdump", "-d", "--no-show-raw-insn", program).text
    texts = {int(address, 16): text for address, text in re.findall(r"^ +(\w+):\t(.*)$", listing, re.MULTILINE)}
    counters, last_targets, history, want = collections.defaultdict(lambda: 2), {}, 0, collections.Counter()
    executed = lackey_instructions()
    for this, following in zip(executed, executed[1:]):
        if "*%" in texts[this.pc] or "*0x" in texts[this.pc]:
            want.update(indirects=1, indirect_mispredictions=int(last_targets.get(this.pc) != following.pc))
            last_targets[this.pc] = following.pc
        elif re.match("j(?!mp)", texts[this.pc]):
            taken, index = following.pc != this.pc + this.size, this.pc ^ history
            want.update(branches=1, mispredictions=int((counters[index] >= 2) != taken))
            counters[index] = min(counters[index] + 1, 3) if taken else max(counters[index] - 1, 0)
            history = (2 * history + taken) % (1 << history_bits)
        want["returns"] += texts[this.pc].startswith("ret")
    columns = ["branches", "mispredictions", "indirects", "returns", "return_mispredictions"]
    columns += [] if history_bits else ["indirect_mispredictions"]
    expect_equal(str(columns), totals(*columns), [want[column] for column in columns])


@each(WAYS)
def test_branch_with_threads(way):
    """Only a loop's exit is mispredicted, until the history spans the loop."""
    observe(way, "branch", "sweeps")
    branches, mistakes, returns, wrong_returns = in_function(
        "sweep_large", "branches", "mispredictions", "returns", "return_mispredictions")
    expect_equal("sweep_large", (branches, returns, wrong_returns), (PASSES * LARGE_READS, PASSES * LARGE_SWEEPS, 0))
    expect(PASSES * LARGE_SWEEPS <= mistakes <= 3 * PASSES * LARGE_SWEEPS, f"{mistakes} mistakes in sweep_large")


def read_vectors(path):
    return [{int(block): int(count) for block, count in re.findall(r":(\d+):(\d+)", line)}
            for line in Path(path).read_text().splitlines() if line.startswith("T")]


@each(WAYS)
def test_bbv_agrees_with_valgrind(way):
    program = observe(way, "bbv,interval=10000", "fixed_addresses")
    log = succeed("valgrind", "--tool=exp-bbv", "--instr-count-only=yes", program).stderr.decode()
    executed = lackey_instructions()
    expect_near("exp-bbv's total", int(re.search(r"Total instructions: (\d+)", log)[1]), len(executed), 0.0001)
    expect_equal("instructions", totals("instructions"), [len(executed)])
    starts = {int(row["id"]): int(row["address"], 16) for row in inlay.rows("block_id")}
    vectors, done = read_vectors(f"{inlay.PROFILE}.bb"), 0
    for number, vector in enumerate(vectors):
        expect(abs(done - 10000 * number) < 500, f"interval {number} starts after {done} instructions")
        ran = collections.Counter(fetch.pc for fetch in executed[done:done + sum(vector.values())])
        done += sum(vector.values())
        want = collections.Counter()
        for pc, count in ran.items():
            want[max((start, block) for block, start in starts.items() if start <= pc)[1]] += count
        expect_equal(f"vector {number}", vector, dict(want))
    expect_equal("instructions in the vectors", done, len(executed))
    expect_equal("the view", [int(row["instructions"]) for row in inlay.rows("interval")],
                 [sum(vector.values()) for vector in vectors])


def estimates():
    return {row["metric"]: (int(row["counted"]), int(row["estimate"])) for row in inlay.rows("estimate")}


@each(WAYS)
def test_points_estimate_the_busiest_thread(way):
    observe(way, "bbv,interval=32K", "sweeps")
    succeed(places.INLAY, "simpoint", inlay.PROFILE)
    instructions = 2 * 4 * (LARGE_READS + SMALL_READS)
    sizes = sorted(sum(sum(vector.values()) for vector in read_vectors(path)) for path in Path().glob("*.bb"))
    expect_equal("passes in the files of vectors", [2 * size // instructions for size in sizes[-3:]], [1, 1, 2])
    vectors = read_vectors(f"{inlay.PROFILE}.bb")
    chosen = [int(line.split()[0]) for line in Path(f"{inlay.PROFILE}.simpoints").read_text().splitlines()]
    expect(2 <= len(chosen) <= 6, f"two phases and their edges need {chosen}")

    observe(way, f"cache,points={inlay.PROFILE}.simpoints,warmup=1000", "sweeps")
    found = estimates()
    expect_equal("instructions in the points, and in all", found["instructions"],
                 (sum(sum(vectors[number].values()) for number in chosen), sizes[-1]))
    expect_near("estimated d1_misses", found["d1_misses"][1], 2 * LARGE_READS, 0.02)
    expect_equal("counted d1_misses", totals("d1_misses"), [found["d1_misses"][0]])


@each({f"{name}-{tool}": (way, tool, column) for name, way in WAYS.items()
       for tool, column in (("cache", "reads"), ("reuse", "reads"), ("memtrace", "reads"), ("branch", "branches"))})
def test_on_and_off(way, tool, column):
    observe(way, f"{tool},on=10000,off=30000,warmup=5000", "sweeps")
    [counted] = in_function("sweep_large", column)
    expect_near(f"{column} in sweep_large", counted, PASSES * LARGE_READS / 4, 0.06)
    found = estimates()
    expect_equal("estimated instructions", [found["instructions"][1]], totals("instructions"))
    expect_near(f"estimated {column}", found[column][1], PASSES * (LARGE_READS + SMALL_READS), 0.05)


@each({"none": (0, SMALL_LINES), "enough": (1000, 0)})
def test_warm_up_is_simulated_but_not_counted(warmup, misses):
    """The second sample is the first in the small sweep, whose page the cache has not seen."""
    observe(inlay.Running, f"cache,on=1000,off={4 * LARGE_READS + 50000},warmup={warmup}", "sweeps")
    expect_equal("misses in sweep_small", at_sweep("sweep_small", "d1_misses"), [WORKERS * misses])


@each(WAYS)
def test_hot_blocks(way):
    """The small sweep's loop is two thirds of the run, and the large one's nearly all the rest."""
    observe(way, "count", "sweeps")
    Path(inlay.PROFILE).rename("count.prof")
    for share, large_reads in ("50%", 0), ("0.9", PASSES * LARGE_READS):
        observe(way, f"cache,hot=count.prof,share={share}", "sweeps")
        expect_equal("reads of the sweeps, and in all",
                     in_function("sweep_large", "reads") + in_function("sweep_small", "reads") + totals("reads"),
                     [large_reads, PASSES * SMALL_READS, large_reads + PASSES * SMALL_READS])


@each({
    "shape": ("cache,d1=32K:8", "SIZE:WAYS:LINE"),
    "sets": ("cache,ll=3M:16:64", "number of sets"),
    "line": ("cache,i1=48K:8:96", "line size"),
    "ways": ("cache,d1=1M:8192:64", "4096 ways"),
    "policy": ("cache,policy=mru", "lru, fifo, random or plru"),
    "tree": ("cache,d1=48K:12:64:plru", "plru needs"),
    "lists": ("cache,d1=1K:1:64/2K:1:64,policy=lru/fifo/plru", "one for each hierarchy"),
    "reuse-line": ("reuse,line=48", "power of two"),
    "predictor": ("branch,predictor=oracle", "bimodal, gshare or tage"),
    "bits": ("branch,bits=40", "from 4 to 24"),
    "interval": ("bbv,interval=0", "at least 100"),
    "on-alone": ("memtrace,on=1000", "go together"),
    "warmup-alone": ("cache,warmup=1000", "before each sample"),
    "share": ("cache,share=90", "90%"),
    "no-points": ("cache,points=missing", "missing.simpoints"),
    "no-interval": ("cache,points=bare.simpoints", "give interval="),
    "no-weight": ("cache,points=bare.simpoints,interval=1000", "cluster 1"),
})
def test_bad_options(tool, about):
    Path("bare.simpoints").write_bytes(b"\xef\xbb\xbf3 0\r\n\r\n7 1")
    Path("bare.weights").write_text("0.5 0\n")
    result = inlay.Running(("-t", tool)).observe("echo", "ran")
    expect_equal("ending and output", (result.ending, result.stdout), ("exit 125", b""))
    expect_one_message(result, about)


def test_simpoint_of_a_file_of_vectors():
    Path("a.bb").write_text("T:1:60 :2:40\nT:3:100\nT:1:60 :2:40\nT:1:60 :2:40\n")
    succeed(places.INLAY, "simpoint", "a.bb")
    expect_equal("outputs", (Path("a.simpoints").read_text(), Path("a.weights").read_text()),
                 ("0 0\n1 1\n", "0.75 0\n0.25 1\n"))


@each({
    "other-tool": ([inlay.PROFILE], "exit 1", "-t bbv"),
    "missing": (["missing.bb"], "exit 1", "missing.bb"),
    "own-input": (["a.weights", "-o", "a"], "exit 1", "is an input"),
    "no-clusters": (["a.weights", "-k", "0"], "exit 2", "-k"),
})
def test_simpoint_refuses(arguments, ending, about):
    observe(inlay.Rewriting, "count", "fixed_addresses")
    Path("a.weights").write_text("T:1:5\n")
    result = run(places.INLAY, "simpoint", *arguments)
    expect_equal("ending", result.ending, ending)
    expect_one_message(result, about)
    expect_equal("outputs", (list(Path().glob("*.simpoints")), Path("a.weights").read_text()), ([], "T:1:5\n"))
