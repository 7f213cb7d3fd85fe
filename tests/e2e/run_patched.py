"""A file that the program has patched keeps its functions and lines, but for the instructions that were changed."""
import os

from harness import inlay, places
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.programs import build

SORTING = [word for name in ("sort", "compare", "*step", "*qsort*", "msort*") for word in ("--function", name)]


def test_counts_are_those_of_an_unpatched_run():
    succeed(*inlay.run_command(), build("patching"))
    os.rename(inlay.PROFILE, "plain.prof")
    succeed(*inlay.run_command(), build("patching"), "patch")
    succeed(places.INLAY, "merge", inlay.PROFILE, "-o", "merged.prof")
    for view in ("function", "block", "edge", "instruction", "line", "mix"):
        want = inlay.rows(view, "plain.prof", *SORTING)
        expect(len(want) > 3, f"the rows by {view} are {want}")
        for profile in (inlay.PROFILE, "merged.prof"):
            expect_equal(f"rows of {profile} by {view}", inlay.rows(view, profile, *SORTING), want)
    expect_equal("calls", inlay.calls("step"), 1000)
    modules = inlay.instructions_by_module()
    expect_equal("generated instructions", modules[inlay.GENERATED], 2)
    expect_equal("libc, by thread", inlay.total(inlay.rows("thread", inlay.PROFILE, "--module", "libc.so.6"), "instructions"),
                 modules["libc.so.6"])
