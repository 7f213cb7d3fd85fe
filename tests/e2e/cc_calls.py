"""`inlay cc -t calls` and `-t trace`: contexts by arithmetic, and times by the program's own clock."""
import json
import re
from pathlib import Path

from harness import inlay, source
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.runner import each

SOURCES = [source.SOURCES / "timed.c", source.SOURCES / "library.c"]
SLACK = 20_000  # nanoseconds, for converting between the clocks


def observe(*options):
    """Gives the times that the program printed."""
    return [int(word) for word in inlay.run_with_profile(source.build("gcc", "-O2", *SOURCES, options=options)).text.split()]


def calls_by_function():
    return {row["function"]: int(row["calls"]) for row in inlay.rows("function")}


@each(source.COMPILERS)
def test_calls_are_those_of_gcov(compiler):
    forms = source.SOURCES / "forms.c"
    native, want = source.coverage_by_gcov(forms)
    want = {name: calls for (_, name), calls in want.functions.items() if calls} | {"interpret": 50, "attempt": 50}
    expect_same_behaviour(inlay.run_with_profile(source.build(compiler, "-O1", "-w", forms, options=("-t", "calls"))), native)
    expect_equal("calls", calls_by_function(), want)


def test_contexts():
    before, nap_start, nap_end, after = observe("-t", "calls")
    rows = {row["stack"]: row for row in inlay.rows("stack")}
    expect_equal("calls, with recursion folded", {stack: int(row["calls"]) for stack, row in rows.items()},
                 {"main": 1, "main;outer": 1, "main;outer;nap": 1, "main;outer;ping": 2, "main;outer;ping;pong": 501,
                  "main;outer;ping;pong;ping": 499, "main;outer;ping;pong;triple": 2})
    nap, outer = int(rows["main;outer;nap"]["nanoseconds"]), int(rows["main;outer"]["inclusive_nanoseconds"])
    expect(nap_end - nap_start - SLACK <= nap <= outer <= after - before + SLACK, f"times {nap} and {outer}")
    expect(re.search(r"The probes took [1-9]\d* ns", inlay.report(inlay.PROFILE)), "the probes' cost was not measured")
    pairs = {(Path(row["caller_module"]).name, Path(row["callee_module"]).name): int(row["calls"])
             for row in inlay.rows("module-caller")}
    expect_equal("calls by module", pairs, {("", "timed.c"): 1, ("timed.c", "timed.c"): 1004, ("timed.c", "library.c"): 2})


def test_timeline():
    before, nap_start, nap_end, after = observe("-t", "trace")
    rows = inlay.rows("call")
    expect_equal("calls, and the greatest depth", (len(rows), max(int(row["depth"]) for row in rows)), (1007, 1002))
    nap, = (row for row in rows if row["function"] == "nap")
    start, end = int(nap["start"]), int(nap["start"]) + int(nap["duration"])
    outer, = (row for row in rows if row["function"] == "outer")
    expect(nap_end - nap_start - SLACK <= end - start <= after - before + SLACK, f"the duration is {end - start}")
    expect(0 < start - int(outer["start"]) <= nap_start - before + SLACK, f"the start is {start}")
    events = json.loads(inlay.report(inlay.PROFILE, "--format", "chrome"))["traceEvents"]
    expect_equal("events", sum(event.get("name") == "pong" for event in events), 501)


def test_timeline_filters():
    observe("-t", "trace,depth=2")
    expect_equal("calls", sorted(row["function"] for row in inlay.rows("call")), ["main", "outer"])
    observe("-t", "trace,limit=100")
    kept, left_out = len(inlay.rows("call")), re.search(r"lacks (\d+) short", inlay.report(inlay.PROFILE))
    expect(left_out and kept >= 103 and kept + int(left_out[1]) == 1007, f"{kept} calls were kept")
    expect_equal("calls in the tree", calls_by_function()["pong"], 501)
    observe("-t", "trace,min=15ms")
    expect(all(int(row["duration"]) > 14_000_000 for row in inlay.rows("call") if row["function"] != "main"), "short calls")
    expect("nap" in [row["function"] for row in inlay.rows("call")], "the long call is missing")


@each({"function": (("--include", "p?ng"), {"ping", "pong"}),
       "file": (("--exclude", "timed.c"), {"triple"}),
       "module": (("--module", "core", "--include", "core", "--exclude", "p*"), {"main", "outer", "nap", "triple"})})
def test_selection(options, functions):
    for tool in ("calls", "count"):
        observe("-t", tool, *options)
        expect_equal("functions", set(calls_by_function()), functions)
        expect_equal("what is unobserved", inlay.rows("unobserved"), [])
