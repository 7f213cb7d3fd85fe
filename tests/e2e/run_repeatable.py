"""`inlay run --repeatable` takes away what differs from run to run."""
import os

from harness import inlay
from harness.checks import expect, expect_equal, expect_success
from harness.commands import ENVIRONMENT
from harness.programs import build

repeat = inlay.Running(("--repeatable",)).observe


def test_environment():
    expect_equal("variables", sorted(repeat("env", env={"LANG": "C", "OTHER": "1"}).text.splitlines()),
                 [f"HOME={os.getcwd()}", "LANG=C.UTF-8", f"PATH={ENVIRONMENT['PATH']}"])


def test_randomness():
    program = build("randomness")
    for observe, same in ((repeat, True), (inlay.observe_tree, False)):
        first, second = (observe(program).text.splitlines() for _ in range(2))
        expect_equal("lines that are the same twice", [a == b for a, b in zip(first, second)], [same] * 3)


def test_python_counts_the_same():
    """The first run fills the cache and the second uses it. Python's hash seed comes from getrandom."""
    def counts(padding):
        job = "print(len({str(i) for i in range(20000)}))"
        expect_success(repeat("python3.11", "-I", "-B", "-c", job, env=inlay.own_cache() | {"PADDING": padding}),
                       b"20000\n")
        return inlay.instructions_by_module()

    first = counts("")
    expect(first["python3.11"] > 20000, "Python was not counted")
    expect_equal("instructions", counts("x" * 999), first)
