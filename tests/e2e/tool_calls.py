"""The tool `calls` gives each context its exact calls and instructions."""
import collections
import re

from harness import call_shapes, inlay
from harness.call_shapes import DELIVERIES, each_delivery, observe, observe_shape
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.programs import build
from harness.runner import each


def calls_in_contexts(functions):
    return call_shapes.calls_among(functions, ((row["stack"].split(";"), int(row["calls"]))
                                               for row in call_shapes.rows("stack")))


def by_function(column):
    return {row["function"]: int(row[column]) for row in inlay.rows("function")}


@each(each_delivery(call_shapes.CALLS))
def test_contexts(shape, delivery):
    observe_shape(delivery, "calls", shape)
    want = call_shapes.CALLS[shape]
    expect_equal("calls", calls_in_contexts(call_shapes.functions_in(want)), want)


def own_instructions(program):
    """Without a static libc's string functions, whose paths depend on where the stack is."""
    return +collections.Counter({(row["address"], row["function"]): int(row["instructions"])
                                 for row in inlay.rows("function") if inlay.module_of(row) == str(program)
                                 and not row["function"].startswith(("__str", "__mem"))})


@each(each_delivery(["call_shapes", "cold_tail", "computed_goto", "cxx_exceptions", "pc_thunks", "static_ifunc"]))
def test_instructions_are_those_of_count(name, delivery):
    program = build(name)
    shapes = [shape for shape in call_shapes.CALLS if name == "call_shapes" and shape not in ("crash", "forking")]
    observe(delivery, "count", program, *shapes)
    want = own_instructions(program)
    expect_equal("ending", observe(delivery, "calls", program, *shapes).ending, "exit 0")
    got = own_instructions(program)
    expect(want, "nothing was counted")
    expect_equal("instructions too many and too few", (got - want, want - got), ({}, {}))


@each(list(DELIVERIES))
def test_inclusive_is_that_of_callgrind(delivery):
    observe_shape(delivery, "calls,time", "tree")
    succeed("valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=witness", "./call_shapes", "tree")
    listing = succeed("callgrind_annotate", "--inclusive=yes", "--threshold=100", "witness").text
    want = {name: int(count.replace(",", ""))
            for count, name in re.findall(r"^ *([\d,]+) .*:(tree|left|right|leaves|leaf) \[", listing, re.MULTILINE)}
    expect_equal("functions that Callgrind saw", len(want), 5)
    got = by_function("inclusive")
    expect_equal("inclusive instructions", {name: got[name] for name in want}, want)


@each(list(DELIVERIES))
def test_inclusive_under_recursion(delivery):
    observe_shape(delivery, "calls", "recursion")
    own, inclusive = by_function("instructions"), by_function("inclusive")
    expect_equal("ping", inclusive["ping"], own["ping"] + own["pong"])
    # Every call of ping is equally long, and all but the first are within pong.
    expect_equal("pong", inclusive["pong"], inclusive["ping"] - own["ping"] // 20000)


@each(list(DELIVERIES))
def test_time_includes_sleep(delivery):
    observe_shape(delivery, "calls,time", "sleeper")
    expect(by_function("inclusive_nanoseconds")["nap"] >= 19_000_000, "the sleep is not in the time of nap")


@each(list(DELIVERIES))
def test_goroutines(delivery):
    expect_equal("ending", observe(delivery, "calls", build("go_stacks")).ending, "exit 0")
    calls = calls_in_contexts({"main.first", "main.second", "main.grow", "main.leaf"})
    expect_equal("calls of leaf", {stack: count for stack, count in calls.items() if stack.endswith("leaf")},
                 {"main.first;main.grow;main.leaf": 4, "main.first;main.grow;main.grow;main.leaf": 4 * 99,
                  "main.second;main.grow;main.leaf": 4, "main.second;main.grow;main.grow;main.leaf": 4 * 299,
                  "main.second;main.leaf": 4})


def test_generated_code_stays_in_its_context():
    """LuaJIT's traces call helpers, and leave for the interpreter by jumps."""
    script = "local t = {} for i = 1, 3000 do t[i % 50] = i % 7 == 0 and tostring(i) or {pcall(math.floor, i)} end"
    expect_equal("ending", observe("run", "calls", "luajit", "-e", script).ending, "exit 0")
    stacks = [row["stack"] for row in inlay.rows("stack")]
    expect(any("[generated]" in stack for stack in stacks), "no generated code ran")
    expect_equal("outermost functions", len({stack.split(";")[0] for stack in stacks}), 1)
