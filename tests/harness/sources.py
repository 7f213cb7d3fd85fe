"""Build a program from a copy of its source, which a test may then edit, move or touch."""
import os
import shutil
from pathlib import Path

from .commands import succeed
from .programs import PROGRAMS

LONG_AGO = 1_500_000_000


def copy_source(name="covered.c", text=None):
    """The copy is older than anything that is built from it."""
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        shutil.copy(PROGRAMS["covered"].source, path)
    else:
        path.write_bytes(text)
    os.utime(path, (LONG_AGO, LONG_AGO))
    return path


def compile_source(*words, compiler="gcc", output="covered"):
    succeed(compiler, "-g", *words, "-o", output)
    return Path(output).absolute()


def marked_lines(source, mark):
    """The numbers of the lines that end in the comment `mark`."""
    numbers = [number for number, line in enumerate(source.read_text().splitlines(), 1) if line.endswith(f"// {mark}")]
    if not numbers:
        raise SystemExit(f"{source}: no line is marked '{mark}'")
    return numbers


def make_newer(path, than):
    """The clock may not have moved on since `than` was written."""
    time = Path(than).stat().st_mtime + 10
    os.utime(path, (time, time))
