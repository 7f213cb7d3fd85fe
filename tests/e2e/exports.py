"""Each export opens in its real reader, which then shows the figures of the CSV report."""
import os
import pty
import re
import shutil
from pathlib import Path

from harness import inlay, odd_names, places, readers
from harness.checks import expect, expect_equal, expect_one_message
from harness.commands import run, succeed
from harness.inlay import PROFILE
from harness.programs import PROGRAMS, build
from harness.readers import export, sum_by_name
from harness.runner import each

ROUNDS, THREAD_ROUNDS, BLOCK_SIZE = 70, 30, 1000  # as in exported.c
OWN = ("--module", "exported")


def observe(tool, *arguments, program=None):
    succeed(*inlay.run_command("-t", tool), program or build("exported"), *arguments)


def column_by_function(column, *options):
    """CSV puts a quote before what a spreadsheet would take for a formula."""
    rows = inlay.rows("function", PROFILE, *options)
    return sum_by_name((row["function"].removeprefix("'"), int(row[column])) for row in rows)


def own_costs(frames):
    """From the stack and the whole cost of each frame."""
    frames = list(frames)
    return sum_by_name([(stack[-1], cost) for stack, cost in frames] +
                       [(stack[-2], -cost) for stack, cost in frames if len(stack) > 1])


def folded_stacks(path):
    return sum_by_name((tuple(stack.split(";")), int(cost))
                       for stack, _, cost in (line.rpartition(" ") for line in Path(path).read_text().splitlines()))


def read_folded(column, *options):
    path = export("folded", "--sort", column, *options)
    stacks = folded_stacks(path)
    frames = [stack[:depth + 1] for stack in stacks for depth in range(len(stack))]
    drawn = readers.flamegraph(path)
    as_drawn = str.maketrans("<>", "()")  # by flamegraph.pl itself
    expect_equal("the frames drawn", sorted(name for name, _ in drawn),
                 sorted(["all", *(frame[-1].translate(as_drawn) for frame in set(frames))]))
    expect_equal("the whole width", dict(drawn)["all"], sum(stacks.values()))
    return sum_by_name((stack[-1].replace("\\x3b", ";").replace("\\x20", " "), cost) for stack, cost in stacks.items())


def read_chrome(column, *options):
    [thread] = readers.trace_engine(export("chrome", "--sort", column, *options))
    expect("not a timeline" in thread["name"], f"the track is called {thread['name']}")
    return own_costs((call["stack"], call["duration"]) for call in thread["calls"])


def read_dot(column, *options):
    nodes, _ = readers.graphviz(export("dot", "--top", "0", "--sort", column, *options))
    return sum_by_name((lines[0], readers.number(line.split()[0])) for lines in nodes for line in lines[2:]
                       if " self" in line)


READERS = {
    "callgrind": lambda column, *options: readers.callgrind(export("callgrind", *options), column),
    "pprof": lambda column, *options: readers.pprof(export("pprof", *options), column),
    "folded": read_folded,
    "chrome": read_chrome,
    "dot": read_dot,
}


def expect_agreement(kind, column, *options):
    want = column_by_function(column, *options)
    expect(want, "the CSV report is empty")
    got = READERS[kind](column, *options)
    expect_equal(f"what {kind} has and lacks", (got - want, want - got), ({}, {}))


@each({"count": ("count", "instructions"), "calls": ("calls", "instructions"), "cache": ("cache", "d1_misses"),
       "heap": ("heap", "bytes")})
def test_figures_agree(tool, column):
    observe(tool)
    for kind in READERS:
        # A graph of all libc would be slow to lay out.
        expect_agreement(kind, column, *(OWN if kind == "dot" else ()))


@each(["count", "calls"])
def test_filters_apply(tool):
    observe(tool)
    expect_equal("calls in the second thread", column_by_function("calls", "--thread", "1")["choose"], THREAD_ROUNDS)
    for kind in READERS:
        expect_agreement(kind, "instructions", "--thread", "1", "--function", "[cn]*", "--file", "exported.c")


@each(["count", "calls"])
def test_odd_names_stay_text(tool):
    observe(tool, "a\nb", program=odd_names.build())
    expect_equal("missing names", set(odd_names.NAMES.values()) - set(column_by_function("instructions")), set())
    for kind in READERS:
        expect_agreement(kind, "instructions", "--module", "odd")


def test_lines():
    observe("count")
    source = PROGRAMS["exported"].source
    want = {int(row["line"]): int(row["instructions"]) for row in inlay.rows("line", PROFILE, *OWN)
            if row["file"] == str(source)}
    by_line = readers.pprof(export("pprof", *OWN), "instructions", "-lines")
    expect_equal("pprof's lines", sum_by_name((int(name.rpartition(":")[2]), cost) for name, cost in by_line.items()
                                              if str(source) in name), +sum_by_name(want.items()))
    line = source.read_text().splitlines().index("        return value * 5;") + 1
    expect(re.search(rf"^ *{want[line]} +return value \* 5;$", readers.annotate(export("callgrind", *OWN)), re.M),
           "callgrind_annotate does not show the line's cost")


def callers_in_callgrind(function):
    """The calls from each, and their cost."""
    text = readers.annotate(export("callgrind", *OWN), "--auto=no", "--tree=caller", "--show=instructions")
    [part] = [part for part in text.split("\n\n") if re.search(rf"\*  \S+:{function} ", part)]
    return {name: (readers.number(calls), readers.number(cost))
            for cost, name, calls in re.findall(r"^ *([\d,]+) +< \S+:(\S+) \(([\d,]+)x\)", part, re.MULTILINE)}


def test_direct_calls_without_invented_costs():
    observe("count")
    expect_equal("callgrind's callers", callers_in_callgrind("choose"),
                 {"main": (ROUNDS, 0), "in_thread": (THREAD_ROUNDS, 0)})
    nodes, edges = readers.graphviz(export("dot", *OWN))
    expect_equal("dot's arrow", edges["main", "choose"], [f"{ROUNDS} calls"])
    expect(("main", "through_pointer") not in edges and "inclusive" not in str(nodes), "dot shows what is not known")
    path = export("pprof")
    expect_equal("pprof's calls", readers.pprof(path, "calls"), column_by_function("calls"))
    expect_equal("pprof's calls from in_thread", readers.pprof(path, "calls", "-focus=in_thread")["choose"], THREAD_ROUNDS)
    expect_equal("pprof's inclusive costs", readers.pprof(path, "instructions", column="cum"),
                 column_by_function("instructions"))


def test_inclusive_costs():
    observe("calls")
    names = ("main", "choose", "descend", "allocate", "in_thread")
    want = {name: column_by_function("inclusive")[name] for name in names}
    nodes, edges = readers.graphviz(export("dot", *OWN))
    got = {
        "callgrind": readers.callgrind(export("callgrind"), "instructions", "--inclusive=yes"),
        "pprof": readers.pprof(export("pprof"), "instructions", column="cum"),
        "folded": sum_by_name((name, cost) for stack, cost in folded_stacks(export("folded")).items()
                              for name in set(stack)),
    }
    for kind, costs in got.items():
        expect_equal(f"the inclusive costs in {kind}", {name: costs[name] for name in names}, want)
    expect_equal("dot's main", [lines[3].split()[0] for lines in nodes if lines[0] == "main"], [f"{want['main']:,}"])
    expect_equal("dot's call through a pointer", edges["main", "through_pointer"][0], f"{ROUNDS} calls")


def test_deep_recursion_is_bounded():
    depth = 3000
    observe("calls", depth)
    stacks = folded_stacks(export("folded"))
    expect(max(map(len, stacks)) <= 500, "a stack is too long")
    expect_equal("descend's own cost", sum(cost for stack, cost in stacks.items() if stack[-1] == "descend"),
                 column_by_function("instructions")["descend"])


def test_stacks_are_pruned():
    def inclusive(stacks):
        return sum_by_name((stack[:depth + 1], cost) for stack, cost in stacks.items() for depth in range(len(stack)))

    observe("calls")
    whole, pruned = (inclusive(folded_stacks(export("folded", "--top", top))) for top in (0, 20))
    kept = {stack: cost for stack, cost in pruned.items() if stack[-1] != "[other]"}
    expect_equal("the costs of those kept", kept, {stack: whole[stack] for stack in kept})
    expect_equal("the costliest", sorted(kept.values()), sorted(whole.values())[-20:])
    expect_equal("the total", sum(read_chrome("instructions", "--top", "20").values()),
                 sum(column_by_function("instructions").values()))


def test_dot_is_pruned():
    observe("count")
    costs = column_by_function("instructions")
    for options, most in (((), 40), (("--top", "5"), 5)):
        nodes, _ = readers.graphviz(export("dot", *options))
        expect_equal("the nodes", (len(nodes), costs.most_common(1)[0][0] in [lines[0] for lines in nodes]), (most, True))


def test_timeline():
    program = build("exported")
    observe("trace", program=program)
    threads = readers.trace_engine(export("chrome"))
    expect_equal("the tracks", sorted((thread["process"], thread["name"]) for thread in threads),
                 [(str(program), "thread 0"), (str(program), "thread 1")])
    calls = [call for thread in threads for call in thread["calls"]]
    rows = inlay.rows("call")
    expect_equal("the number of calls", len(calls), len(rows))
    expect_equal("nanoseconds by function",
                 sum_by_name((call["stack"][-1], round(1000 * (call["start"] + call["duration"])) - round(1000 * call["start"]))
                             for call in calls),
                 sum_by_name((row["function"], int(row["duration"])) for row in rows))
    expect_equal("choose's callers", sum_by_name((call["stack"][-2], 1) for call in calls if call["stack"][-1] == "choose"),
                 {"main": ROUNDS, "in_thread": THREAD_ROUNDS})
    [thread] = readers.trace_engine(export("chrome", "--thread", "1", "--function", "choose"))
    expect_equal("the filtered calls", [call["stack"] for call in thread["calls"]], [["choose"]] * THREAD_ROUNDS)


def expect_bolt_agrees(program, *options):
    """BOLT works its blocks' counts out from the edges. Gives the names of the functions that it has a profile for."""
    messages, functions = readers.bolt(program, export("fdata", *options), "--allow-stripped")
    expect_equal("complaints", [line for line in messages if re.search("match only|stale|invalid profile", line)], [])
    counts = {address: count for (module, address), count in inlay.instruction_counts().items()
              if module == str(program)}
    for name, blocks in functions.items():
        expect_equal(f"the blocks of {name}", blocks, {address: counts.get(address, 0) for address in blocks})
    return {name.partition("(*")[0] for name in functions}


def fdata_lines(path):
    return set(Path(path).read_text().splitlines())


def test_fdata():
    program = build("exported")
    observe("count", program=program)
    names = expect_bolt_agrees(program)
    expect_equal("missing functions", {"main", "choose/1", "namesake/1", "namesake/2", "through_pointer"} - names, set())

    succeed("llvm-bolt-19", program, "-instrument", "--conservative-instrumentation", "-o", "instrumented",
            f"--instrumentation-file={Path('own.fdata').absolute()}",
            "--runtime-instrumentation-lib=llvm-19/lib/libbolt_rt_instr.a")
    succeed("./instrumented")
    lacking = fdata_lines("own.fdata") - fdata_lines("export.fdata")
    expect_equal("lines of BOLT's own that are lacking, but for calls through pointers",
                 [line for line in lacking if "through_pointer 0 0" not in line and "[unknown]" not in line], [])


def test_fdata_of_static_cxx():
    succeed("g++", "-O2", "-static", "-pthread", "-Wl,-q", PROGRAMS["cxx_exceptions"].source, "-o", "static")
    program = Path("static").absolute()
    observe("count", program=program)
    expect(len(expect_bolt_agrees(program)) > 100, "too few functions have a profile")


def test_fdata_of_stripped_and_rewritten():
    program = build("exported")
    succeed("strip", program)
    inlay.observe(program)
    expect(len(expect_bolt_agrees(program)) >= 7, "too few functions have a profile")


def test_fdata_of_library():
    library, program = Path("libsecond.so").absolute(), Path("first").absolute()
    source = PROGRAMS["exported"].source
    succeed("gcc", "-O2", "-DSECOND", "-shared", "-fPIC", "-Wl,-q", source, "-o", library)
    succeed("gcc", "-O2", "-pthread", source, library, "-o", program)
    observe("count", program=program)
    expect("namesake/1" in expect_bolt_agrees(library, "--module", "libsecond.so"), "the library has no profile")
    expect_refusal("--format", "fdata", "--module", "lib*", about="choose between")
    shutil.copy(program, library)
    expect_refusal("--format", "fdata", "--module", "libsecond.so", about="has changed")


def test_fdata_with_odd_names():
    program = odd_names.build()
    observe("count", program=program)
    _, functions = readers.bolt(program, export("fdata"))
    want = {name.decode(errors="backslashreplace") for name in odd_names.NAMES if b"\n" not in name}
    expect_equal("BOLT's counts", {name: list(functions.get(name, {}).values()) for name in want},
                 dict.fromkeys(want, [odd_names.CALLS]))


def expect_refusal(*options, about, **streams):
    result = run(places.INLAY, "report", PROFILE, *options, **streams)
    expect_equal("the ending and the output", (result.ending, result.stdout or b""), ("exit 1", b""))
    expect_one_message(result, about)


def test_refusals_name_the_remedy():
    observe("none")
    for kind in (*READERS, "fdata"):
        expect_refusal("--format", kind, about="-t trace" if kind == "chrome" else "-t count")
    observe("count")
    expect_refusal("--format", "folded", "--sort", "nonsense", about="one of: instructions")
    controller, terminal = pty.openpty()
    expect_refusal("--format", "pprof", about="-o", stdout=terminal)
    os.close(controller)
