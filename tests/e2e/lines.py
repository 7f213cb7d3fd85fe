"""Counts by source line, wherever the debugging information is and whatever becomes of the files."""
import re
from pathlib import Path

from harness import inlay
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.programs import PROGRAMS, build

SOURCE = PROGRAMS["lines"].source


def expect_marked_counts():
    marks = (re.search(r"// runs (\d+)$", line) for line in SOURCE.read_text().splitlines())
    want = {number: int(mark[1]) for number, mark in enumerate(marks, 1) if mark}
    expect(want, f"{SOURCE} has no marked lines")
    got = {int(row["line"]): int(row["count"]) for row in inlay.rows("line") if Path(row["file"]) == SOURCE}
    expect_equal("counts by line", {number: got.get(number, 0) for number in want}, want)
    expect_equal("calls of triple", inlay.calls("triple"), 4)


def observe(program):
    expect_equal("ending", inlay.observe(program).ending, "exit 0")


def split_off_debug_file(program):
    succeed("objcopy", "--only-keep-debug", program, "lines.debug")
    succeed("objcopy", "--strip-all", "--add-gnu-debuglink=lines.debug", program)
    return program


def test_in_the_program():
    observe(build("lines"))
    expect_marked_counts()


def test_in_a_separate_file():
    observe(split_off_debug_file(build("lines")))
    expect_marked_counts()


def test_after_the_files_are_deleted():
    observe(split_off_debug_file(build("lines")))
    for name in ("lines", "lines.debug", "lines.inlay"):
        Path(name).unlink()
    expect_marked_counts()


def test_after_the_program_is_replaced():
    program = build("lines")
    observe(program)
    build("nested_crash").replace(program)
    expect_marked_counts()
