"""Kills and storms of signals never cause a hang, or a wrong count that passes for exact."""
from harness import faults, inlay
from harness.checks import expect_equal
from harness.programs import build
from harness.runner import each


@each(faults.KILLS)
def test_killed(victim, delivery, tool):
    faults.kill_at_moments(victim, delivery, tool, seed=1, trials=8)


@each({f"{label}/{delivery}/{stack}": (tool, mode, arguments)
       for label, tool in {"count": "count", "probes": faults.TALLYING_TOOL}.items()
       for delivery, mode in inlay.modes_for(tool).items()
       for stack, arguments in {"own_stack": (), "alternate_stack": ("alternate",)}.items()})
def test_storm(tool, mode, arguments):
    result = mode.observe(build("storm"), *arguments)
    expect_equal(f"ending after {result.tail()}", result.ending, "exit 0")
    for way, count in faults.observed_tallies(tool).items():
        expect_equal(f"calls by {way}", count, int(result.stdout))
