"""The tool `heap` counts each allocation once, at the program's own call."""
import collections
import re
from pathlib import Path

from harness import call_shapes, elf, inlay
from harness.call_shapes import DELIVERIES, each_delivery, observe
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.programs import build
from harness.runner import each
from harness.targets import each_target

COLUMNS = ("allocations", "bytes", "peak_bytes", "leaked_bytes", "leaked_blocks")
EVERY_WAY = {
    "by_malloc": (10, 1000, 0, 0, 0),
    "by_calloc": (10, 2000, 0, 0, 0),
    "by_realloc": (20, 50100, 0, 0, 0),
    "by_reallocarray": (10, 60000, 0, 0, 0),
    "by_aligned_alloc": (10, 1280, 0, 0, 0),
    "by_memalign": (10, 700, 0, 0, 0),
    "by_posix_memalign": (10, 900, 0, 0, 0),
    "by_strdup": (10, 120, 0, 0, 0),
    "by_tail_call": (10, 330, 0, 0, 0),
    "by_new": (10, 240, 0, 0, 0),
    "by_new_array": (10, 480, 0, 0, 0),
    "by_aligned_new": (10, 1920, 0, 0, 0),
    "leaker": (10, 70, 70, 70, 10),
    "for_peak": (2, 1500000, 1500000, 0, 0),
    "after_peak": (1, 900000, 0, 0, 0),
}
# Without the bytes at the peak, which depend on timing or on what the libraries hold.
SCENES = {
    "failures": {"leaker": (1, 7, 7, 1), "by_malloc": (1, 100, 0, 0), "by_calloc": (1, 200, 0, 0)},
    "threads": {"by_malloc": (80000, 8000000, 100, 1)},
    "pointer": {"by_malloc": (1, 100, 0, 0), "by_calloc": (1, 200, 0, 0)},
    "handlers": {"into_page": (1, 90, 0, 0), "by_malloc": (1, 100, 0, 0)},
    "fork": {"by_malloc": (1, 100, 0, 0), "leaker": (2, 14, 14, 2)},
}


def sites(columns=COLUMNS):
    """The figures of the program's own functions."""
    sums = collections.defaultdict(collections.Counter)
    for row in call_shapes.rows("site"):
        if Path(row["module"]).name.startswith("allocations"):
            sums[row["function"]].update({column: int(row[column]) for column in columns})
    return {function: tuple(figures[column] for column in columns) for function, figures in sums.items()}


@each(each_delivery(["allocations", "allocations.no-plt"]))
def test_every_way_before_a_crash(name, delivery):
    program = build("allocations").with_name(name)
    expect_equal("ending", observe(delivery, "heap", program, "abort").ending, "signal 6")
    expect_equal("sites", sites(), EVERY_WAY)
    expect_equal("peak", inlay.total(inlay.rows("peak"), "peak_bytes"), inlay.total(inlay.rows("site"), "peak_bytes"))


@each(each_delivery(SCENES))
def test_scene(scene, delivery):
    expect_equal("ending", observe(delivery, "heap", build("allocations"), scene).ending, "exit 0")
    expect_equal("sites", sites([column for column in COLUMNS if column != "peak_bytes"]), SCENES[scene])


@each_target()
def test_every_way_on(target):
    expect_equal("ending", target.observe(target.build("allocations"), "all", tool="heap").ending, "exit 0")
    expect_equal("sites", sites(), EVERY_WAY)


def test_rewritten_libc_counts_nothing_twice():
    folder = inlay.rewrite("-t", "heap", build("allocations"), elf.system_library("libc.so.6"), output="rewritten")
    result = inlay.run_with_profile(folder / "allocations", "all", env={"LD_LIBRARY_PATH": folder})
    expect_equal("ending", result.ending, "exit 0")
    expect_equal("sites", sites(), EVERY_WAY)
    expect("not observed" not in inlay.report(inlay.PROFILE), "the report says that the allocator was not observed")


def test_unobserved_libc_is_noted():
    observe("rewrite", "heap", build("allocations"), "all")
    expect("Rewrite libc too" in inlay.report(inlay.PROFILE), "the report does not say what it misses")


def test_totals_are_those_of_dhat():
    command = "/usr/bin/sed", "-E", r"s/(\w+) (\w+)/\2 \1/", __file__
    summary = succeed("valgrind", "--tool=dhat", "--dhat-out-file=witness", *command).stderr.decode().replace(",", "")
    want = re.search(r"Total: +(\d+) bytes in (\d+) blocks\n.*At t-gmax: (\d+) bytes", summary)
    expect(want, f"DHAT gave no summary:\n{summary}")
    observe("run", "heap", *command)
    table = inlay.rows("site")
    size, allocations, peak = (inlay.total(table, column) for column in ("bytes", "allocations", "peak_bytes"))
    # The regular expression's compiler asks for 0 bytes once, which DHAT counts as 1.
    expect_equal("bytes, allocations and peak", [size + 1, allocations, peak],
                 [int(figure) for figure in want.groups()])


@each(list(DELIVERIES))
def test_no_allocator_is_noted(delivery):
    observe(delivery, "heap", build("loop_rep"))
    expect("No allocation was seen" in inlay.report(inlay.PROFILE), "the report does not say why it is empty")
