"""Debian's own programs, listed in debian.txt, give their native output under observation."""
import shlex
import shutil
from pathlib import Path

from harness import inlay
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.commands import ENVIRONMENT, run
from harness.inputs import write_text
from harness.runner import each

LINES = Path(__file__).with_suffix(".txt").read_text().splitlines()
COMMANDS = [shlex.split(line) for line in LINES if line and not line.startswith("#")]


@each({Path(words[0]).name: tuple(words) for words in COMMANDS})
def test_program(name, *arguments):
    program = shutil.which(name, path=ENVIRONMENT["PATH"])
    expect(program, f"{name} is not installed")
    stdin = write_text().read_bytes()
    native = run(program, *arguments, stdin=stdin)
    expect_equal("native ending", native.ending, "exit 0")
    expect(native.stdout, "natively it prints nothing to compare")
    expect_same_behaviour(inlay.observe(program, *arguments, stdin=stdin), native)
    expect(inlay.total(inlay.rows("module"), "instructions") > 0, "nothing was counted")
