"""What tests/programs/call_shapes.c and throw_shapes.cc do, by arithmetic, for the tools that follow calls."""
import collections
import glob

from . import inlay
from .checks import expect_equal
from .programs import build

DELIVERIES = {"run": inlay.Running, "rewrite": inlay.Rewriting}


def under(stack, calls):
    return {stack: 1} | {f"{stack};{path}": count for path, count in calls.items()}


TREE = {"left": 10, "left;leaves": 10, "left;leaves;leaf": 30, "right": 10, "right;leaves": 10,
        "right;leaves;leaf": 50, "right;left": 10, "right;left;leaves": 10, "right;left;leaves;leaf": 30}
TASKS = {"producer": 1, "producer;yield": 10, "producer;yield;leaf": 9,
         "consumer": 1, "consumer;yield": 10, "consumer;yield;leaf": 9}

# The calls in each context of each shape. Recursion is folded as `calls` does it.
CALLS = {
    "tree": under("main;tree", TREE),
    "recursion": under("main;recursion", {"ping": 1, "ping;pong": 20000, "ping;pong;ping": 19999}),
    "tail_calls": under("main;tail_calls", {"hop": 1, "hop;skip": 1000, "hop;skip;hop": 999, "forward": 1,
                                            "forward;leaves": 1, "forward;leaves;leaf": 2, "leaf": 1}),
    "cold_part": under("main;cold_part", {"split": 10, "split;leaf": 10, "split;split.cold": 2,
                                          "split;split.cold;rare": 4}),
    "callback": under("main;callback", {"compare": 12, "leaf": 1}),
    "long_jumps": under("main;long_jumps", {"descend": 10, "descend;descend": 40, "leaf": 10}),
    "signals": under("main;signals", {"interrupted": 6, "interrupted;handler": 6, "interrupted;handler;leaf": 6,
                                      "interrupted;leaf": 3, "leaf": 3}),
    "coroutines": under("main;coroutines", {"yield": 10, "yield;leaf": 10}) | TASKS,
    "migration": {"main;migration": 1, "schedule": 10, "schedule;yield": 10, "schedule;yield;leaf": 10} | TASKS,
    "fibers": under("main;fibers", {"switch_by_return": 10, "leaves": 10, "leaves;leaf": 10})
    | {"fiber": 1, "fiber;leaf": 10, "fiber;switch_by_jump": 10},
    "threads": {"main;threads": 1, "worker": 4, "worker;leaves": 4, "worker;leaves;leaf": 4000},
    "forking": under("main;forking", {"spawn": 1, "spawn;leaf": 2, "leaves": 2, "leaves;leaf": 23}),
    "crash": under("main;crash", under("tree", TREE) | {"fall": 1}),
    "exceptions": {"main;catcher": 10, "main;catcher;thrower": 10, "main;catcher;thrower;leaf": 10,
                   "main;catcher;thrower;thrower": 20, "main;catcher;thrower;thrower;leaf": 20,
                   "main;catcher;recover": 10, "main;catcher;leaf": 10},
}
CALLS = {shape: {"main": 1} | calls for shape, calls in CALLS.items()}


def each_delivery(names):
    return {f"{name}/{delivery}": (name, delivery) for name in names for delivery in DELIVERIES}


def observe(delivery, tool, *command):
    return DELIVERIES[delivery](("-t", tool)).observe(*command)


def observe_shape(delivery, tool, shape):
    program = build("throw_shapes" if shape == "exceptions" else "call_shapes")
    ending = "signal 11" if shape == "crash" else "exit 0"
    expect_equal("ending", observe(delivery, tool, program, shape).ending, ending)


def rows(view):
    """With those of a rewritten program's children."""
    return inlay.rows(view, *sorted(glob.glob(f"{inlay.PROFILE}*")))


def functions_in(calls):
    return {function for stack in calls for function in stack.split(";")}


def calls_among(functions, stacks_and_calls):
    """Leaves out all other functions, such as libc's, and the calls of them."""
    calls = collections.Counter()
    for stack, count in stacks_and_calls:
        if stack[-1] in functions:
            calls[";".join(function for function in stack if function in functions)] += count
    return dict(+calls)
