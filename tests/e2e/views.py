"""The views of a profile agree with each other, in every format, and name functions as people do."""
import json
import re
from pathlib import Path

from harness import elf, inlay
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.inlay import PROFILE
from harness.programs import CASES, build
from harness.runner import each

# The columns that a view must have, and the one that adds up to the number of instructions executed.
VIEWS = {
    "module": ("module,instructions", "instructions"),
    "function": ("module,function,address,calls,instructions", "instructions"),
    "block": ("module,address,count,instructions", "instructions"),
    "instruction": ("module,address,count", "count"),
    "line": ("file,line,count,instructions", "instructions"),
    "thread": ("thread,instructions", "instructions"),
}
LOOP_REP_INSTRUCTIONS = 272  # worked out in its source


def observe_known_count():
    """All of this program has line numbers, so every view covers all of it."""
    succeed("gcc", "-g", "-nostdlib", "-static", CASES["loop_rep"].source, "-o", "loop_rep")
    expect_equal("ending", inlay.observe(Path("loop_rep").absolute()).ending, "exit 0")


@each({view: (view, *row) for view, row in VIEWS.items()})
def test_formats_agree(view, columns, summed):
    observe_known_count()
    table = inlay.rows(view)
    expect_equal("total", inlay.total(table, summed), LOOP_REP_INSTRUCTIONS)
    expect_equal("missing columns", set(columns.split(",")) - table[0].keys(), set())

    objects = json.loads(inlay.report(PROFILE, "--by", view, "--format", "json"))
    expect_equal("JSON's rows", [[str(row[name]) for name in columns.split(",")] for row in objects],
                 [[row[name] for name in columns.split(",")] for row in table])

    text = inlay.report(PROFILE, "--by", view, "--format", "text")
    expect_equal("the text's total", re.findall(r"^ *(\S+) .* total$", text, re.MULTILINE),
                 [str(LOOP_REP_INSTRUCTIONS)])


def test_several_profiles_add_up():
    observe_known_count()
    Path(PROFILE).rename("first.prof")
    observe_known_count()
    expect_equal("total", inlay.total(inlay.rows("module", "first.prof", PROFILE), "instructions"),
                 2 * LOOP_REP_INSTRUCTIONS)


def test_into_a_file():
    observe_known_count()
    expect_equal("stdout", inlay.report(PROFILE, "--format", "csv", "-o", "report.csv"), "")
    expect_equal("the file", Path("report.csv").read_text(), inlay.report(PROFILE, "--format", "csv"))


@each({"c++": ("cxx_exceptions", r"Sort::run\(\)", 1), "rust": ("rust_unwind", r"rust_unwind::descend", 6)})
def test_demangled(case, pattern, calls):
    inlay.observe(build(case))
    named = [row for row in inlay.rows("function") if re.fullmatch(pattern, row["function"])]
    expect(named, f"no function is called {pattern}")
    expect(calls in [int(row["calls"]) for row in named], f"want {calls} calls: {named}")


def test_nameless_function():
    program = build("endings")
    address = elf.symbol(program, "step").address
    succeed("strip", program)
    inlay.observe(program)
    found = [(row["function"], row["calls"]) for row in inlay.rows("function") if inlay.place(row)[1] == address]
    expect_equal("name and calls", found, [(f"endings+{address:#x}", "1000")])
