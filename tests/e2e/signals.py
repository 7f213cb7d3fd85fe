"""Counts stay exact when signals cut a thread off in the middle of a block, a look-up or a count."""
from harness import elf, inlay
from harness.checks import expect, expect_equal
from harness.programs import build
from harness.runner import each


@each(inlay.COUNTING_MODES)
def test_handlers_that_return_or_jump(mode):
    program = build("interrupted")
    result = mode.observe(program)
    expect_equal("ending", result.ending, "exit 0")
    tallies = [int(word) for word in result.stdout.split()]
    expect(all(tallies), "some tally never ran")
    expect_equal("misses", [row for row in inlay.rows("unobserved") if row["certainty"] == "definite"], [])
    counts = inlay.instruction_counts()
    labels = [elf.symbol(program, f"tally_{n}").address for n in range(len(tallies))]
    expect_equal("counts", [counts[str(program), address] for address in labels], tallies)


@each(inlay.COUNTING_MODES)
def test_call_that_faults_is_not_counted(mode):
    program = build("faulting_call")
    expect_equal("faults at the call", mode.observe(program).stdout, b"3\n")
    expect_equal("calls", inlay.instruction_counts()[str(program), elf.symbol(program, "at_call").address], 5)
