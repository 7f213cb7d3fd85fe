"""Each program in tests/cases behaves as it does natively with probes before every instruction."""
from harness import inlay, places
from harness.checks import expect_same_behaviour
from harness.commands import run
from harness.programs import CASES, build
from harness.runner import each

REFUSED = [("gs_by_system_call", "rewrite")]  # probes need that register


@each({f"{name}/{tool}/{label}": (name, mode) for name, case in CASES.items() for tool in ("hungry", "busy")
       for label, mode in inlay.modes_for(places.TESTS / "tools" / f"{tool}.c").items()
       if case.needs in mode.serves and (name, label) not in REFUSED})
def test_unchanged(name, mode):
    program = build(name)
    expect_same_behaviour(mode.observe(program), run(program))
