"""The tool `stack` measures each thread's depth, and reports return addresses that were overwritten, and no others."""
from harness import call_shapes, inlay
from harness.call_shapes import DELIVERIES, each_delivery, observe
from harness.checks import expect, expect_equal
from harness.programs import CASES, build
from harness.runner import each


@each(list(DELIVERIES))
def test_depth_of_each_thread(delivery):
    expect_equal("ending", observe(delivery, "stack", build("stack_use"), "dig").ending, "exit 0")
    table = [row for row in inlay.rows("depth") if row["function"] == row["innermost"] == "floor_of_pit"]
    shallow, deep = sorted((int(row["peak_bytes"]), int(row["peak_frames"])) for row in table)
    expect_equal("difference in bytes and frames", (deep[0] - shallow[0], deep[1] - shallow[1]), (2000 * 112, 2000))
    # The rest is the thread's start, in libc.
    expect(0 < shallow[0] - (1000 * 112 + 100000) < 512 and 0 < shallow[1] - 1001 < 4, f"the first has {shallow}")


@each(each_delivery(["overflow", "guarded", "before_tail_call"]))
def test_overwritten_return(function, delivery):
    ending = observe(delivery, "stack", build("stack_use"), function).ending
    expect_equal("ending", ending, "signal 6" if function == "guarded" else "signal 11")
    expect_equal("reports", [(row["function"], row["found"]) for row in inlay.rows("overwrite")],
                 [(function, "0x4141414141414141")])
    expect(f"return address of {function} was overwritten" in inlay.report(inlay.PROFILE), "the report has no note")


@each(each_delivery(["call_shapes", "throw_shapes", "go_stacks", "pc_thunks", "nonlocal_jumps", "throw_from_handler"]))
def test_no_false_alarm(name, delivery):
    shapes = [shape for shape in call_shapes.CALLS if name not in CASES and shape not in ("crash", "recursion")]
    expect_equal("ending", observe(delivery, "stack", build(name), *shapes).ending, "exit 0")
    expect_equal("reports", call_shapes.rows("overwrite"), [])
    peak = max(int(row["peak_bytes"]) for row in call_shapes.rows("depth"))
    expect(0 < peak < 200_000, f"a peak of {peak} bytes cannot be of one stack")
