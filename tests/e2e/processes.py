"""Each process of a rewritten program writes a profile of its own, and never over another's."""
from pathlib import Path

from harness import inlay
from harness.checks import expect_equal
from harness.commands import succeed
from harness.inlay import PROFILE
from harness.programs import build
from harness.runner import each


def calls_by_profile():
    return {path.name: inlay.calls("step", path) for path in Path().glob("*.prof*")}


def test_fork():
    result = inlay.observe(build("family"), "fork")
    expect_equal("ending", result.ending, "exit 0")
    expect_equal("calls", calls_by_profile(), {PROFILE: 103, f"{PROFILE}.{int(result.text)}": 20})


@each({f"{way}/{label}": (way, mode) for way in ("import", "pointer", "tail")
       for label, mode in inlay.COUNTING_REWRITING_MODES.items()})
def test_fork_by_another_library(way, mode):
    result = mode.observe(build("raw_fork"), way)
    expect_equal("ending", result.ending, "exit 0")
    expect_equal("calls", calls_by_profile(), {PROFILE: 103, f"{PROFILE}.{int(result.text)}": 20})


def test_exec_of_itself():
    expect_equal("ending", inlay.observe(build("family"), "exec").ending, "exit 0")
    expect_equal("calls", calls_by_profile(), {PROFILE: 107})


def test_second_run_takes_the_name():
    program = inlay.rewrite(build("short_threads"), output="copy")
    first = inlay.run_with_profile(program, 1)
    inlay.run_with_profile(program, 2)
    expect_equal("calls", calls_by_profile(), {f"{PROFILE}.{first.pid}": 5, PROFILE: 10})


def test_default_name():
    result = succeed(inlay.rewrite(build("endings"), output="copy"))
    expect_equal("calls", calls_by_profile(), {f"inlay.{result.pid}.prof": 1000})
