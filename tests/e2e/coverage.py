"""Coverage: against gcov, through the readers of its formats, and over many runs and builds."""
import collections
import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_one_message
from harness.commands import run, succeed
from harness.programs import PROGRAMS, build
from harness.runner import each
from harness.sources import compile_source, copy_source, marked_lines

SOURCE = PROGRAMS["covered"].source
Record = collections.namedtuple("Record", "lines functions branches totals")


def read_lcov(*options):
    """A Record for each file of the tracefile, which is left in run.info."""
    succeed(places.INLAY, "report", *(options or [inlay.PROFILE]), "--format", "lcov", "-o", "run.info")
    records = {}
    for text in os.fsdecode(Path("run.info").read_bytes()).split("end_of_record\n")[:-1]:
        fields = collections.defaultdict(list)
        for line in text.split("\n")[:-1]:
            tag, value = line.split(":", 1)
            fields[tag].append(value if tag == "SF" else value.split(","))
        branches = collections.defaultdict(list)
        for line, _, _, count in fields["BRDA"]:
            branches[int(line)].append(0 if count == "-" else int(count))
        [path] = fields["SF"]
        records[path] = Record({int(line): int(count) for line, count in fields["DA"]},
                               {name: int(calls) for calls, name in fields["FNDA"]},
                               {line: sorted(counts) for line, counts in branches.items()},
                               [int(fields[tag][0][0]) for tag in ("LF", "LH", "FNF", "FNH", "BRF", "BRH")])
    return records


def totals_of_table(*options):
    table = inlay.rows("coverage", *options)
    return [inlay.total(table, kind + suffix) for kind in ("lines", "functions", "branches") for suffix in ("", "_hit")]


def ask_gcov(source, *arguments):
    succeed("gcc", "-O0", "--coverage", source, "-o", "witness")
    succeed("./witness", *arguments)
    [file] = json.loads(succeed("gcov", "--json-format", "--stdout", "-b", *Path().glob("*.gcda")).text)["files"]
    return Record({line["line_number"]: line["count"] for line in file["lines"]},
                  {function["name"]: function["execution_count"] for function in file["functions"]},
                  {line["line_number"]: sorted(way["count"] for way in line["branches"])
                   for line in file["lines"] if line["branches"]}, None)


@each(["count", "run"])
def test_agrees_with_gcov(mode):
    inlay.MODES[mode].observe(build("covered"), "1")
    records, want = read_lcov(), ask_gcov(SOURCE, "1")
    expect_equal("files", list(records), [str(SOURCE)])
    got, text = records[str(SOURCE)], SOURCE.read_text().splitlines()
    # gcov puts a function's entry on the line of its name, and gives braces no code.
    statements = {line: count for line, count in want.lines.items() if text[line - 1].startswith(" ")}
    expect_equal("lines", {line: count for line, count in got.lines.items() if text[line - 1] not in "{}"}, statements)
    expect_equal("functions", got.functions, want.functions)
    expect_equal("branches", got.branches, want.branches)


def test_every_format_has_the_same_totals():
    helper = copy_source("lib/helper.c", b"int helper(int n)\n{\n    return n ? 1 : n - 2 ? n : 3;\n}\n")
    inlay.observe(compile_source(copy_source("app/covered.c"), helper))
    totals = totals_of_table()
    expect_equal("lcov", [sum(column) for column in zip(*(record.totals for record in read_lcov().values()))], totals)

    summary = succeed("genhtml", "--branch-coverage", "-o", "html", "run.info").text
    expect_equal("genhtml", [int(n) for pair in re.findall(r"\((\d+) of (\d+) ", summary) for n in pair[::-1]], totals)

    root = ElementTree.fromstring(inlay.report(inlay.PROFILE, "--format", "cobertura"))
    lines, methods = root.findall(".//class/lines/line"), root.findall(".//method")
    ways = [re.search(r"(\d+)/(\d+)", line.get("condition-coverage", "0/0")).groups() for line in lines]
    expect_equal("cobertura", [len(lines), sum(line.get("hits") != "0" for line in lines),
                               len(methods), sum(float(method.get("line-rate")) for method in methods),
                               sum(int(found) for _, found in ways), sum(int(hit) for hit, _ in ways)], totals)
    stated = [int(root.get(f"{kind}-{what}")) for kind in ("lines", "branches") for what in ("valid", "covered")]
    expect_equal("cobertura's own totals", stated, totals[:2] + totals[4:])
    expect_equal("cobertura's files", sorted(Path(root.findtext("sources/source"), file.get("filename"))
                                             for file in root.iter("class")), sorted(Path.cwd().glob("*/*.c")))

    kinds = collections.Counter(row["kind"] for row in inlay.rows("uncovered"))
    expect_equal("uncovered", [kinds[kind] for kind in ("line", "function", "branch")],
                 [found - hit for found, hit in zip(totals[::2], totals[1::2])])


def test_lists_what_never_ran():
    inlay.observe(build("covered"))
    table, text = inlay.rows("uncovered"), SOURCE.read_text().splitlines()
    lines = [int(row["line"]) for row in table if row["kind"] == "line" and text[int(row["line"]) - 1] not in "{}"]
    [first] = marked_lines(SOURCE, "before the abort")
    expect_equal("lines", lines, marked_lines(SOURCE, "never") + [first, first + 1])
    expect_equal("functions", [row["function"] for row in table if row["kind"] == "function"], ["unused"])
    expect((str(first - 1), str(first)) in [(row["line"], row["to_line"]) for row in table], "no branch to the abort")
    functions = {row["function"]: (row["calls"], row["lines"], row["lines_hit"])
                 for row in inlay.rows("function-coverage")}
    expect_equal("classify and unused", (functions["classify"], functions["unused"]), (("21", "7", "6"), ("0", "5", "0")))


def hundred_runs(program):
    Path("suite.sh").write_text(f"#!/bin/sh\nfor i in $(seq 100); do ./{program} $i; done\nexit 0\n")
    os.chmod("suite.sh", 0o755)


def expect_hundred_runs(*profiles):
    records = read_lcov(*profiles)
    expect_equal("files", list(records), [str(SOURCE)])
    counts = [records[str(SOURCE)].lines[marked_lines(SOURCE, mark)[0]]
              for mark in ("call", "before the abort", "after the abort", "never")]
    expect_equal("counts", counts, [2000, 1, 99, 0])


def test_script_under_run():
    hundred_runs(build("covered").name)
    inlay.observe_tree("./suite.sh")
    expect_hundred_runs(inlay.PROFILE)


def test_script_with_a_rewritten_program():
    hundred_runs(inlay.rewrite(build("covered"), output="counted").name)
    succeed("./suite.sh")
    expect_hundred_runs(*Path().glob("inlay.*.prof"))


def observe_builds(*builds):
    for number, (options, arguments) in enumerate(builds):
        inlay.observe(compile_source(*options, output=f"build{number}"), *arguments)
        os.rename(inlay.PROFILE, f"{number}.prof")
    return [f"{number}.prof" for number in range(len(builds))]


def test_builds_sum():
    source = copy_source()
    profiles = observe_builds(([source], ["1"]), ([source, "-no-pie", "-fno-pie"], ["57"]))
    first, second, both = (read_lcov(*some)[str(source)] for some in (profiles[:1], profiles[1:], profiles))
    expect_equal("lines", both.lines, {line: count + second.lines[line] for line, count in first.lines.items()})
    expect_equal("functions", both.functions, {"classify": 42, "unused": 0, "main": 2})
    expect_equal("the branch to the abort", both.branches[marked_lines(source, "before the abort")[0] - 1], [1, 1])


def test_a_test_that_is_turned_round_is_not_taken_both_ways():
    source = copy_source("turn.c", b"#include <stdio.h>\nint main(int n, char **words)\n{\n"
                                   b"    if (__builtin_expect(n > 1, LIKELY))\n        puts(words[1]);\n    else\n"
                                   b"        putchar(n);\n    return 0;\n}\n")
    profiles = observe_builds(*(([source, "-O2", f"-DLIKELY={likely}"], []) for likely in (0, 1)))
    ways = read_lcov(*profiles)[str(source)].branches[4]
    expect_equal("ways never taken", 2 * ways.count(0), len(ways))


def test_builds_of_different_source_are_refused():
    source = copy_source()
    os.rename(observe_builds(([source], []))[0], "old.prof")
    copy_source(text=b"\n" + SOURCE.read_bytes())
    result = run(places.INLAY, "report", "old.prof", *observe_builds(([source], [])), "--format", "lcov")
    expect_equal("ending and output", (result.ending, result.stdout), ("exit 1", b""))
    expect_one_message(result, "different versions")


def test_fail_under():
    inlay.observe(build("covered"))
    found, hit = totals_of_table()[:2]
    for options, status in ((["--fail-under", 100 * hit // found], 0), (["--fail-under", 100 * hit // found + 1], 3),
                            (["--fail-under", "0.1", "--function", "unused"], 3),
                            (["--fail-under", 0, "--file", "nothing.c"], 1)):
        result = run(places.INLAY, "report", inlay.PROFILE, "--format", "lcov", *options)
        expect_equal(f"ending with {options}", result.ending, f"exit {status}")
        expect_equal("whether the report was written", b"end_of_record" in result.stdout, status != 1)


def test_no_lines_is_no_pass():
    inlay.observe_tree(compile_source(SOURCE, "-s"))
    result = run(places.INLAY, "report", inlay.PROFILE, "--by", "coverage", "--fail-under", 0)
    expect_equal("ending", result.ending, "exit 1")
    expect_one_message(result, "no lines")


def test_scope():
    source = copy_source("sort.cc", b"#include <vector>\nint first(std::vector<int> &v)\n{\n    return v[0];\n}\n"
                                    b"int main(int n, char **)\n{\n    std::vector<int> v(n);\n    return v[0];\n}\n")
    inlay.observe_tree(compile_source(source, "-O2", "-lstdc++", "-Wl,--as-needed"))
    expect_equal("functions by default", {path: record.functions for path, record in read_lcov().items()},
                 {str(source): {"main": 1, "_Z5firstRSt6vectorIiSaIiEE": 0}})
    expect_equal("with --file", [Path(path).name for path in read_lcov(inlay.PROFILE, "--file", "stl_vector.h")],
                 ["stl_vector.h"])
    expect("malloc/malloc.c" in read_lcov(inlay.PROFILE, "--module", "libc.so.6"), "--module does not bring in libc")


# Seven instructions, of which five run: besides them a stub, padding after a call, and data that looks like code.
BARE = b""".text
.globl _start
_start: .cfi_startproc
    cmp $1, (%rsp)
    je 1f
    call stop
    .p2align 5
1:  mov $60, %eax
    xor %edi, %edi
    syscall
stop: jmp abort@PLT
    .cfi_endproc
.p2align 5
.byte 0x31, 0xc0, 0x74, 0x02, 0xff, 0xc0, 0xc3
.section .note.GNU-stack,"",@progbits
"""


def test_stripped_code():
    program = compile_source(copy_source("bare.s", BARE), "-nostartfiles", "-s")
    inlay.observe_tree(program)
    os.rename(inlay.PROFILE, "hosted.prof")
    inlay.observe(program)
    for profiles in ([inlay.PROFILE], [inlay.PROFILE, "hosted.prof"]):
        [row] = inlay.rows("coverage", *profiles)
        expect_equal("row", [row[column] for column in ("file", "lines", "code", "code_hit", "branches", "branches_hit")],
                     [str(program), "", "7", "5", "2", "1"])
    expect_equal("kinds", [row["kind"] for row in inlay.rows("uncovered")], ["branch", "block", "block"])


def test_odd_names_stay_text():
    name = os.fsdecode(b'=<b a="1">&,\xff\xef\xbf\xbf\nLF:9.c')
    source = copy_source(name, b'int odd(void) __asm__("\\"<i>,&x\\"");\nint odd(void) { return 0; }\n'
                               b"int main(void) { return 0; }\n")
    inlay.observe(compile_source(source))
    [(path, record)] = read_lcov().items()
    expect_equal("lcov", (path, record.functions), (str(source).replace("\n", r"\x0a"), {r"<i>\x2c&x": 0, "main": 1}))
    root = ElementTree.fromstring(inlay.report(inlay.PROFILE, "--format", "cobertura"))
    expect_equal("cobertura", (root.find(".//class").get("filename"), root.find(".//method").get("name")),
                 (r'=<b a="1">&,\xff\xef\xbf\xbf\x0aLF:9.c', "<i>,&x"))
    expect_equal("the table", [row["function"] for row in inlay.rows("function-coverage")], ["<i>,&x", "main"])


@each(["count", "precise", "run"])
def test_cases_of_a_switch(mode):
    """gcov has one branch for the default, where the code has a test of the range and then the table's gaps."""
    source = copy_source("switch.c", b"""int main(void)
{
    int sum = 0;
    for (int i = 0; i < 15; i++)
        switch (i < 1 ? 0 : i < 3 ? 1 : i < 6 ? 2 : i < 10 ? 3 : i < 12 ? 5 : i < 14 ? 6 : 9) {
        case 0: sum += 1; break;
        case 1: sum += 2; break;
        case 2: sum += 3; break;
        case 3: sum += 4; break;
        case 4: sum += 5; break;
        case 6: sum += 6; break;
        }
    return sum != 1 + 2 * 2 + 3 * 3 + 4 * 4 + 2 * 6;
}
""")
    expect_equal("ending", inlay.MODES[mode].observe(compile_source(source)).ending, "exit 0")
    [record] = read_lcov().values()
    expect_equal("branches", record.branches, ask_gcov(source).branches)
