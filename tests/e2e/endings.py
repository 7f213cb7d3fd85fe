"""However a program ends, its counts are in the profile."""
from harness import inlay
from harness.checks import expect_equal
from harness.programs import build
from harness.runner import each

ENDINGS = {"return": "exit 0", "_exit": "exit 3", "abort": "signal 6", "kill": "signal 9", "crash": "signal 11",
           "exec": "exit 0"}


@each({f"{how}/{label}": (how, mode) for how in ENDINGS for label, mode in inlay.COUNTING_MODES.items()})
def test_counts_survive(how, mode):
    expect_equal("ending", mode.observe(build("endings"), how).ending, ENDINGS[how])
    expect_equal("calls of main and step", (inlay.calls("main"), inlay.calls("step")), (1, 1000))
