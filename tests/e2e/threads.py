"""Threads lose no count, and short ones do not grow the profile."""
import os

from harness import elf, inlay
from harness.checks import expect, expect_equal
from harness.programs import build
from harness.runner import each


@each(inlay.COUNTING_MODES)
def test_four_in_one_loop(mode):
    program, rounds = build("threads_exact"), 50_000_000
    expect_equal("ending", mode.observe(program, rounds).ending, "exit 0")
    hot_block = str(program), elf.symbol(program, "hot_block").address
    expect_equal("count of hot_block", inlay.instruction_counts()[hot_block], 4 * rounds)

    # The loop is 3 instructions long; all else that a thread does in this program is far shorter than 1,000.
    threads = inlay.rows("thread")
    expect_equal("thousands of instructions by thread", sorted(int(row["instructions"]) // 1000 for row in threads),
                 [0] + [3 * rounds // 1000] * 4)
    expect_equal("total of the threads", inlay.total(threads, "instructions"),
                 inlay.total(inlay.rows("module"), "instructions"))


def test_many_short():
    program, sizes = build("short_threads"), {}
    for threads in (200, 2000):
        expect_equal("ending", inlay.observe(program, threads).ending, "exit 0")
        expect_equal("calls", inlay.calls("step"), 5 * threads)
        sizes[threads] = os.path.getsize(inlay.PROFILE)
        os.remove(inlay.PROFILE)
    expect(sizes[2000] <= 2 * sizes[200], f"the profile's size grows with the threads: {sizes}")
