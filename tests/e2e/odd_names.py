"""Markup, quotes, line breaks, formulas and bytes that are not UTF-8 stay text, in every view of every table format."""
import csv
import io
import json
import re
import shutil
from pathlib import Path

from harness import inlay, odd_names, places
from harness.checks import expect, expect_equal
from harness.commands import run, succeed
from harness.programs import build
from harness.runner import each

OF_OTHER_TOOLS = {"stack", "call", "module-caller", "path"}


def views():
    listed = succeed(places.INLAY, "report", "--help").text.partition("--by")[2].partition("--format")[0]
    return set(re.findall(r"^      (\S+)", listed, re.MULTILINE)) - OF_OTHER_TOOLS


def shown(view, form):
    """Decoding fails unless it is UTF-8."""
    result = run(places.INLAY, "report", inlay.PROFILE, "--by", view, "--format", form, "--top", 0, "--module", "odd")
    expect_equal(f"the ending of {view} as {form}", result.ending, "exit 0")
    expect(not re.search("[\0-\x09\x0b-\x1f]", result.text + result.stderr.decode()), f"{view} has control characters")
    return result.text


def test_every_view():
    inlay.observe_tree(odd_names.build(), "=a\n\x1b[2J", env={"PMI_RANK": 0, "PMI_SIZE": 1})
    for view in sorted(views()):
        text, objects = shown(view, "text"), json.loads(shown(view, "json"))
        lines = shown(view, "csv").splitlines()
        header, *rows = csv.reader(io.StringIO("\n".join(lines)))
        expect_equal(f"the rows of {view}", (len(rows), len(lines) - 1), (len(objects), len(objects)))
        expect(all(len(row) == len(header) for row in rows), f"a row of {view} has other columns")
        expect_equal(f"formulas in {view}", [cell for row in rows for cell in row if re.match("[=+@-]", cell)], [])
        if view in ("function", "block", "edge", "instruction", "caller", "disassembly", "function-coverage"):
            cells = {cell.removeprefix("'") for row in rows for cell in row}
            lacking = [name for name in odd_names.NAMES.values() if name not in cells or name not in text]
            expect_equal(f"names that {view} lacks", lacking, [])


@each({"line_break": ("two\nlines",), "its_escape": ("two\\012lines",)})
def test_path_of_the_program(name):
    """The kernel lists the two alike among a process's mappings."""
    program = Path(shutil.copy(build("covered"), name)).absolute()
    inlay.observe_tree(program)
    modules = [row["module"] for row in json.loads(inlay.report(inlay.PROFILE, "--by", "module", "--format", "json"))]
    expect(str(program) in modules, f"the modules are {modules}")
    expect(inlay.rows("coverage"), "it has no lines")
