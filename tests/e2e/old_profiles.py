"""Profiles of format version 1 still open whole.

Inlay 0.1.0 wrote those in tests/profiles, under `run` and `rewrite`, of this program. It was built as steps.c, with
`gcc -O1 -g -static -nostdlib`, and is gone.

    0x401000  step:    mov; add; mov       line 5
    0x40100f           ret                      6
    0x401010  _start:  push; mov $1000          9
    0x401016  again:   call step               11
    0x40101b           sub $1; jne again       10
    0x401020           mov; mov; syscall       12
"""
import gzip
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.runner import each

WAYS = ["run", "rewrite"]
TOTAL = 7005

VIEWS = {
    "module": (("instructions",), {(str(TOTAL),)}),
    "process": (("instructions", "processes", "threads"), {(str(TOTAL), "1", "1")}),
    "thread": (("instructions",), {(str(TOTAL),)}),
    "function": (("function", "address", "calls", "instructions"),
                 {("step", "0x401000", "1000", "4000"), ("_start", "0x401010", "1", "3005")}),
    "block": (("address", "count"),
              {("0x401000", "1000"), ("0x401010", "1"), ("0x401016", "1000"), ("0x40101b", "1000"), ("0x401020", "1")}),
    "line": (("line", "count", "instructions"), {("5", "1000", "3000"), ("6", "1000", "1000"), ("9", "1", "2"),
                                                 ("10", "1000", "2000"), ("11", "1000", "1000"), ("12", "1", "3")}),
    "branch": (("address", "count", "taken"), {("0x40101e", "1000", "999")}),
    "unobserved": ((), set()),
}


def unpack(way):
    Path(way).write_bytes(gzip.decompress((places.TESTS / f"profiles/version1-{way}.prof.gz").read_bytes()))
    expect_equal("version", Path(way).read_bytes()[8], 1)
    return way


@each(WAYS)
def test_views(way):
    unpack(way)
    for view, (columns, want) in VIEWS.items():
        expect_equal(view, {tuple(row[column] for column in columns) for row in inlay.rows(view, way)}, want)
    expect_equal("instructions", inlay.total(inlay.rows("instruction", way), "count"), TOTAL)
    expect("./steps" in inlay.report(way), "the command is missing")


def test_merge_and_diff():
    old = [unpack(way) for way in WAYS]
    succeed(places.INLAY, "merge", *old, "-o", "both")
    expect_equal("calls", inlay.calls("step", "both"), 2000)
    succeed(places.INLAY, "diff", *old, "--fail-above", "0")
