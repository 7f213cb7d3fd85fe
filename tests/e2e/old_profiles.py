"""Profiles that released versions wrote still open whole.

Inlay 0.1.0 wrote those of format 1 in tests/profiles. 0.2.0 wrote those of format 2, by way of `record` there. They are
never made anew. Most are of steps.c, which calls `step` 1,000 times:

    0x401000  step:    mov; add; mov       line 5
    0x40100f           ret                      6
    0x401010  _start:  push; mov $1000          9
    0x401016  again:   call step               11
    0x40101b           sub $1; jne again       10
    0x401020           mov; mov; syscall       12
"""
import gzip
import struct
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.runner import each

COUNTS = [f"version{version}-{way}" for version in (1, 2) for way in ("run", "rewrite")]
TOTAL = 7005
STREAM_CHUNK, RESULTS_CHUNK = 8, 9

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


def unpack(name):
    contents = gzip.decompress((places.TESTS / f"profiles/{name}.prof.gz").read_bytes())
    expect(name.startswith(f"version{contents[8]}-"), f"{name} has version {contents[8]}")
    Path(name).write_bytes(contents)
    return name


def expect_view(profile, view, columns, want):
    got = {tuple(row[column] for column in columns) for row in inlay.rows(view, profile)}
    expect_equal(view, got, {tuple(map(str, row)) for row in want})


@each(COUNTS)
def test_views(name):
    unpack(name)
    for view, (columns, want) in VIEWS.items():
        expect_view(name, view, columns, want)
    expect_equal("instructions", inlay.total(inlay.rows("instruction", name), "count"), TOTAL)
    expect("./steps" in inlay.report(name), "the command is missing")


def test_merge_and_diff():
    old = [unpack(name) for name in COUNTS]
    succeed(places.INLAY, "merge", *old, unpack("version2-merged"), "-o", "all")
    expect_equal("calls", inlay.calls("step", "all"), 6000)
    for other in old[1:]:
        succeed(places.INLAY, "diff", old[0], other, "--fail-above", "0")


def test_merged():
    name = unpack("version2-merged")
    expect_view(name, "function", ("function", "calls", "instructions"), {("step", 2000, 8000), ("_start", 2, 6010)})
    expect_view(name, "process", ("process", "instructions"), {(0, TOTAL), (1, TOTAL)})


@each({"run": ("run", 1), "rewrite": ("rewrite", 1), "merged": ("merged", 2)})
def test_calls(way, runs):
    """The rewritten program's file holds the tool's own memory, and the others its results."""
    expect_view(unpack(f"version2-{way}-calls"), "caller", ("caller", "callee", "calls", "inclusive"),
                {("", "_start", runs, runs * TOTAL), ("_start", "step", runs * 1000, runs * 4000)})


def chunk_kinds(profile):
    contents, offset = Path(profile).read_bytes(), 4096
    while offset < len(contents):
        kind, size = struct.unpack_from("<I4xQ", contents, offset)
        yield kind
        offset += size


@each({"run": ("run", RESULTS_CHUNK), "rewrite": ("rewrite", STREAM_CHUNK)})
def test_cache(way, chunk):
    """Each of these 50,000 steps reads `total` and its return address, and writes the first. Its call writes the second."""
    name = unpack(f"version2-{way}-cache")
    expect(chunk in chunk_kinds(name), f"it has no chunk of kind {chunk}")
    expect_view(name, "function", ("function", "instructions", "reads", "writes", "d1_misses"),
                {("step", 200000, 100000, 50000, 1), ("_start", 150005, 0, 50001, 1)})


def test_paths():
    """The last pass of the loop ends with the process, and so is no whole path."""
    expect_view(unpack("version2-rewrite-paths"), "path", ("lines", "count"), {("5 6", 1000), ("9 11 10", 1), ("11 10", 998)})


@each({"count": ("count", "line", ("line", "count"),
                 {(2, 300), (4, 300), (5, 100), (6, 200), (9, 1), (11, 1), (12, 301), (13, 300), (14, 1)}),
       "calls": ("calls", "caller", ("caller", "callee", "calls"), {("", "main", 1), ("main", "is_third", 300)}),
       "paths": ("paths", "path", ("lines", "count"),
                 {("2 4 5", 100), ("2 4 6", 200), ("9 11 12 13 12", 1), ("12 13 12", 299), ("12 14", 1)})})
def test_source_build(tool, view, columns, want):
    """These are of thirds.c, which finds 100 multiples of 3 among 300 numbers."""
    expect_view(unpack(f"version2-cc-{tool}"), view, columns, want)
