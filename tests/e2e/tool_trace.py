"""The tool `trace` puts each call on its thread's timeline, within its caller, and says what it left out."""
import collections
import itertools
import re

from harness import call_shapes, inlay
from harness.call_shapes import CALLS, DELIVERIES, each_delivery, observe, observe_shape
from harness.checks import expect, expect_equal, expect_one_message
from harness.programs import build
from harness.runner import each

TREE = call_shapes.functions_in(CALLS["tree"])


def stacks():
    """The stack of each call, after checking that the call lies within its caller and after its elder sibling."""
    for _, calls in itertools.groupby(call_shapes.rows("call"), lambda row: row["tid"]):
        names, ends = [], []
        for row in calls:
            depth, start = int(row["depth"]), int(row["start"])
            end = start + int(row["duration"])
            expect(depth <= len(ends) and (depth == 0 or end <= ends[depth - 1]), f"{row} is not within a caller")
            expect(all(earlier <= start for earlier in ends[depth:]), f"{row} overlaps an earlier call")
            names[depth:], ends[depth:] = [row["function"]], [end]
            yield list(names)


def calls_among(functions):
    return call_shapes.calls_among(functions, ((stack, 1) for stack in stacks()))


def counts():
    return collections.Counter(row["function"] for row in inlay.rows("call"))


@each(each_delivery(["tree", "callback", "signals", "threads", "crash"]))
def test_timeline(shape, delivery):
    observe_shape(delivery, "trace", shape)
    expect_equal("calls", calls_among(call_shapes.functions_in(CALLS[shape])), CALLS[shape])


@each(each_delivery(["tail_calls", "long_jumps", "exceptions", "coroutines", "migration", "fibers", "forking"]))
def test_leaves_are_in_their_contexts(shape, delivery):
    """The tree folds recursion and the timeline cuts up suspended calls, so they agree only on the calls of leaf."""
    observe_shape(delivery, "trace", shape)
    got = collections.Counter()
    for stack, count in calls_among(call_shapes.functions_in(CALLS[shape])).items():
        got[stack.replace("thrower;thrower;thrower", "thrower;thrower")] += count
    expect_equal("calls", {stack: count for stack, count in got.items() if stack.endswith("leaf")},
                 {stack: count for stack, count in CALLS[shape].items() if stack.endswith("leaf")})


FILTERS = {
    "function": ("function=le*", {"left": 20, "left;leaves": 20, "left;leaves;leaf": 60, "leaves": 10,
                                  "leaves;leaf": 50}),
    "except": ("function=le*,except=leaves", {"left": 20, "left;leaf": 60, "leaf": 50}),
    "depth": ("function=le*,depth=1", {"left": 20, "leaves": 10}),
}


@each(each_delivery(FILTERS))
def test_filter(name, delivery):
    options, want = FILTERS[name]
    observe_shape(delivery, f"trace,{options}", "tree")
    expect_equal("calls", calls_among(TREE), want)


@each(list(DELIVERIES))
def test_least_duration(delivery):
    observe_shape(delivery, "trace,min=15ms", "sleeper")
    expect_equal("calls", calls_among({"main", "sleeper", "nap"}),
                 {"main": 1, "main;sleeper": 1, "main;sleeper;nap": 1})
    expect_equal("short calls", [row for row in inlay.rows("call") if int(row["duration"]) < 14_999_000], [])


@each(list(DELIVERIES))
def test_ring_survives_a_crash(delivery):
    observe_shape(delivery, "trace,last=6", "crash")
    got = counts()
    expect_equal("calls", {name: got[name] for name in TREE | {"crash", "fall"}},
                 {"leaf": 2, "leaves": 1, "left": 1, "right": 1, "tree": 1, "main": 1, "crash": 1, "fall": 1})
    unfinished = sorted(inlay.rows("unfinished"), key=lambda row: int(row["depth"]))
    expect_equal("innermost calls", [row["function"] for row in unfinished[-3:]], ["main", "crash", "fall"])


@each(list(DELIVERIES))
def test_limit_keeps_the_outline(delivery):
    observe_shape(delivery, "trace,function=le*,limit=1000", "busy")
    got = counts()
    expect_equal("calls of the rarer functions", (got["leaves"], got["left"]), (50, 20))
    expect(got["leaf"] < 1200, f"{got['leaf']} calls of leaf were kept")
    left_out = re.search(r"(\d+) calls were left out", inlay.report(inlay.PROFILE))
    expect_equal("calls kept and left out", left_out and got["leaf"] + int(left_out[1]), 20110)


@each(["min=5", "min=-1ms", "last=0", "depth=deep"])
def test_bad_option(option):
    result = observe("run", f"trace,{option}", build("call_shapes"))
    expect(result.ending != "exit 0", "the option was accepted")
    expect_one_message(result, about=option.split("=")[0])
