"""Short threads and processes do not grow the profile."""
import os

from harness import inlay
from harness.checks import expect, expect_equal
from harness.programs import build
from harness.runner import each


@each({"threads/count": ("count", "short_threads", 2000), "threads/run": ("run", "short_threads", 10_000),
       "processes/run": ("run", "short_processes", 2000)})
def test_many_short(mode, name, many):
    program, sizes = build(name), {}
    for number in (200, many):
        expect_equal("ending", inlay.MODES[mode].observe(program, number).ending, "exit 0")
        expect_equal("calls", inlay.calls("step"), 5 * number)
        sizes[number] = os.path.getsize(inlay.PROFILE)
        os.remove(inlay.PROFILE)
    expect(sizes[many] <= 2 * sizes[200], f"the profile's size grows with their number: {sizes}")
