"""Threads lose no count."""
from harness import elf, inlay
from harness.checks import expect_equal
from harness.programs import build
from harness.runner import each


@each(inlay.COUNTING_MODES)
def test_four_in_one_loop(mode):
    program, rounds = build("threads_exact"), 50_000_000
    expect_equal("ending", mode.observe(program, rounds).ending, "exit 0")
    hot_block = str(program), elf.symbol(program, "hot_block").address
    expect_equal("count of hot_block", inlay.instruction_counts()[hot_block], 4 * rounds)

    # The loop is 3 instructions long; all else that a thread does in this program is far shorter than `unit`.
    unit = 1_000_000 if "process" in mode.serves else 1000
    threads = inlay.rows("thread")
    expect_equal("units of instructions by thread", sorted(int(row["instructions"]) // unit for row in threads),
                 [0] + [3 * rounds // unit] * 4)
    expect_equal("total of the threads", inlay.total(threads, "instructions"),
                 inlay.total(inlay.rows("module"), "instructions"))
