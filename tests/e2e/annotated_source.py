"""Annotated source, and what becomes of it when the source is edited, touched or moved."""
import os
import re
import shutil
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_one_message
from harness.commands import run, succeed
from harness.runner import each
from harness.sources import LONG_AGO, compile_source, copy_source, make_newer, marked_lines

COMPILERS = ["gcc", "clang-19"]


def annotate(*options):
    return inlay.report(inlay.PROFILE, "--by", "source", *options)


def margins(text):
    """For each line that is shown: its instructions, its count and its text."""
    rows = re.findall(r"^ *(?:([\d,]+) +[\d.]+% +)?([\d,]+|never)? +(\d+)(?:  (.*))?$", text, re.MULTILINE)
    return {int(number): (executed.replace(",", ""), count.replace(",", ""), line)
            for executed, count, number, line in rows}


def expect_shown(*options):
    text = annotate(*options)
    expect(re.search(r"20 +\d+ +sum \+= square", text) and "covered.c (" not in text.split("Command:")[1],
           f"the source is not shown:\n{text}")


def expect_flagged(reason, *options):
    text = annotate(*options)
    expect(re.search(f"covered.c .* {reason}", text) and "classify(" not in text, f"the source is not flagged:\n{text}")


def shift_lines(source):
    source.write_bytes(b"\n" + source.read_bytes()[:-1])


def test_whole_file():
    source = copy_source()
    inlay.observe(compile_source(source))
    shown = margins(annotate("--file", "covered.c"))
    expect_equal("text", [line for _, _, line in shown.values()], source.read_text().splitlines())
    want = {int(row["line"]): (row["instructions"], row["count"]) for row in inlay.rows("line")}
    expect_equal("counts", {number: row[:2] for number, row in shown.items() if row[0]}, want)
    never = marked_lines(source, "never")
    expect_equal("never, and no code", [shown[number][1] for number in never + [never[0] + 2]], ["never"] * 4 + [""])

    table = {int(row["line"]): row for row in inlay.rows("source", inlay.PROFILE, "--file", "covered.c")}
    [call], [inlined] = marked_lines(source, "call"), marked_lines(source, "inlined")
    expect_equal("the cost inlined at the call", table[call]["inlined"], want[inlined][0])


def test_hot_lines_and_one_function():
    source = copy_source()
    inlay.observe(compile_source(source))
    hottest = int(inlay.rows("line")[0]["line"])
    expect_equal("the hottest line", list(margins(annotate("--top", 1))), list(range(hottest - 3, hottest + 4)))
    shown = margins(annotate("--function", "unused"))
    expect_equal("lines with code", [row[1] for row in shown.values() if row[1]], ["never"] * 5)


def test_metric_of_a_tool():
    program = compile_source(copy_source())
    succeed(*inlay.run_command("-t", "cache"), program)
    for metric, options in (("d1_misses", []), ("writes", ["--sort", "writes"])):
        want, got = ({int(row["line"]): int(row[metric]) for row in inlay.rows(view, inlay.PROFILE, "--file", "covered.c", *options)
                      if int(row[metric])} for view in ("line", "source"))
        expect_equal(metric, got, want)
    line, writes = max(want.items(), key=lambda item: item[1])
    expect(re.search(rf"^ +{writes} .*% +\d+ +{line}  ", annotate("--sort", "writes", "--top", 1), re.MULTILINE),
           "the line with the most writes is not shown")
    succeed(*inlay.run_command("-t", "calls"), program)
    expect_one_message(run(places.INLAY, "report", inlay.PROFILE, "--annotate"), "-t count")


@each(COMPILERS)
def test_edited_after_the_run(compiler):
    source = copy_source()
    inlay.observe(compile_source(source, compiler=compiler))
    shift_lines(source)
    os.utime(source, (LONG_AGO, LONG_AGO))
    expect_flagged("has changed")
    lcov = succeed(places.INLAY, "report", inlay.PROFILE, "--format", "lcov")
    expect(b"covered.c has changed" in lcov.stderr, "lcov comes with no warning")


@each({"gcc": ("gcc", "is newer"), "clang": ("clang-19", "has changed")})
def test_edited_before_the_run(compiler, reason):
    source = copy_source()
    program = compile_source(source, compiler=compiler)
    shift_lines(source)
    make_newer(source, than=program)
    inlay.observe(program)
    expect_flagged(reason)


def test_touched_before_the_run_is_cleared_by_the_compilers_digest():
    source = copy_source()
    program = compile_source(source, compiler="clang-19")
    make_newer(source, than=program)
    inlay.observe(program)
    expect_shown()


@each(COMPILERS)
def test_checked_out_again(compiler):
    source = copy_source()
    program = compile_source(source, compiler=compiler)
    inlay.observe(program)
    program.unlink()
    source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n").rstrip())
    make_newer(source, than=inlay.PROFILE)
    expect_shown()


def test_a_cached_translation_remembers_the_source():
    source = copy_source()
    program = compile_source(source)
    inlay.observe_tree(program)
    make_newer(source, than=program)
    inlay.observe_tree(program)
    expect_shown()
    shift_lines(source)
    inlay.observe_tree(program)
    expect_flagged("has changed")


def test_moved_tree():
    inlay.observe(compile_source(copy_source("tree/src/covered.c")))
    shutil.copytree("tree", "edited")
    shift_lines(Path("edited/src/covered.c"))
    os.rename("tree", "moved")
    expect_flagged("was not found")
    expect_flagged("has changed", "--source-dir", "edited")
    expect_shown("--source-dir", "edited", "--source-dir", "moved")
    lcov = inlay.report(inlay.PROFILE, "--format", "lcov", "--source-dir", Path("moved").absolute())
    expect(f"SF:{Path('moved/src/covered.c').absolute()}\n" in lcov, "lcov does not name the moved file")


def test_lines_that_were_added_later_are_judged_by_time():
    source = copy_source()
    full = compile_source(source, output="full")
    succeed("strip", full, "-o", "covered")
    inlay.observe(Path("covered").absolute())
    expect_shown("--debug-dir", full)
    shift_lines(source)
    make_newer(source, than=inlay.PROFILE)
    make_newer(full, than=source)
    expect_flagged("is newer", "--debug-dir", full)


def test_odd_bytes_stay_text():
    text = (b"\xef\xbb\xbfint main(void)\r\n{\r\n\treturn 0;\t/* caf\xe9 \xc3\xa9 \x1b[2J \x00 \xe2\x80\xae */\r\n"
            b"#line 2000000000\r\n}")
    inlay.observe(compile_source(copy_source("odd.c", text)))
    shown = {number: line for number, (_, _, line) in margins(annotate("--file", "odd.c")).items()}
    expect_equal("lines", shown, {1: "int main(void)", 2: "{", 4: "#line 2000000000", 5: "}", 2000000000: "",
                                  3: r"        return 0;       /* caf\xe9 é \x1b[2J   \xe2\x80\xae */"})
