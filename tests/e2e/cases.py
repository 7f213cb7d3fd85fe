"""Each program in tests/cases behaves under observation as it does natively."""
from harness import inlay
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.commands import run
from harness.programs import CASES, build
from harness.runner import each


@each(list(CASES))
def test_native(name):
    expect_equal("ending", run(build(name)).ending, CASES[name].ends)


@each({f"{name}/{label}": (name, mode) for name, case in CASES.items()
       for label, mode in inlay.MODES.items() if case.needs in mode.serves})
def test_observed(name, mode):
    program = build(name)
    expect_same_behaviour(mode.observe(program), run(program))
    inlay.report(inlay.PROFILE)
    if mode.counts:
        own = [row for row in inlay.rows("module") if row["module"] == str(program)]
        expect(inlay.total(own, "instructions") > 0, "the profile has no instructions of the program")
