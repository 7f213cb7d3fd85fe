"""The kills of tests/e2e/faults.py, at many more moments."""
from harness import faults
from harness.runner import each


@each(faults.KILLS)
def test_killed(victim, delivery, tool):
    faults.kill_at_moments(victim, delivery, tool, seed=2, trials=200)
