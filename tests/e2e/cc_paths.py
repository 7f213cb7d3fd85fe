"""`-t paths`, from source and on binaries: paths add up to the edges, and are as arithmetic says."""
import collections
import re
from pathlib import Path

from harness import inlay, source
from harness.checks import expect, expect_equal, expect_success
from harness.commands import succeed
from harness.runner import each

FORMS = source.SOURCES / "forms.c"
CHOICES = source.SOURCES / "choices.c"


@each({"gcc": ("gcc", "paths"), "clang": ("clang-19", "paths"), "cut-at-every-join": ("gcc", "paths,limit=1")})
def test_add_up_to_the_edges(compiler, tool):
    succeed("gcc", "-w", FORMS, "-o", "native")
    program = source.build(compiler, "-O1", "-w", FORMS, options=("-t", tool))
    expect_success(inlay.run_with_profile(program, "stay"), succeed("./native", "stay").stdout)
    source.expect_paths_to_add_up()


def test_unfinished_paths_are_noted():
    inlay.run_with_profile(source.build("gcc", "-w", FORMS, options=("-t", "paths")))
    source.expect_paths_to_add_up(unfinished=("main", "risky"))
    paths = [row for row in inlay.rows("path") if row["function"] == "risky"]
    expect_equal("calls of risky, and those that returned", (inlay.calls("risky"), inlay.total(paths, "count")), (50, 43))
    expect("never ended" in inlay.report(inlay.PROFILE), "no note")


def counts_of(function, *profiles):
    return sorted(int(row["count"]) for row in inlay.rows("path", *profiles) if row["function"] == function)


def expect_choices():
    fizz_buzz = collections.Counter((n % 3 == 0, n % 5 == 0) for n in range(3000))
    expect_equal("paths of fizz_buzz", counts_of("fizz_buzz"), sorted(fizz_buzz.values()))
    expect_equal("paths of together, of which two never run", counts_of("together"), [750, 2250])
    # It has 2^40 paths, so they are cut; those that return are one for each call.
    endings = [row for row in inlay.rows("path") if row["function"] == "bits" and not row["next"]]
    expect_equal("returns of bits", inlay.total(endings, "count"), 3000)
    text = inlay.report(inlay.PROFILE, "--function", "fizz_buzz", "--top", "1")
    expect(re.search(r"^1,600 times.*fizz_buzz.*n % 3.*n % 5", text, re.DOTALL) and "+= " not in text, text)


def test_by_arithmetic():
    program = source.build("gcc", "-O2", CHOICES, options=("-t", "paths"))
    inlay.run_with_profile(program)
    expect_choices()
    source.expect_paths_to_add_up()
    Path(inlay.PROFILE).rename("first.prof")
    inlay.run_with_profile(program)
    succeed(source.places.INLAY, "merge", "first.prof", inlay.PROFILE, "-o", "both.prof")
    expect_equal("merged", counts_of("together", "both.prof"), [1500, 4500])


@each({"run": inlay.Running(("-t", "paths", "--include", "program")), "rewrite": inlay.Rewriting(("-t", "paths"))})
def test_on_binaries(mode):
    succeed("gcc", "-O0", "-g", CHOICES, "-o", "program")
    expect_success(mode.observe(Path("program").absolute()), succeed("./program").stdout)
    expect_choices()
    succeed("gcc", "-O2", "-w", FORMS, "-o", "program")
    expect_success(mode.observe(Path("program").absolute(), "stay"), succeed("./program", "stay").stdout)
    source.expect_paths_to_add_up(unfinished=("_start",), module="program")
