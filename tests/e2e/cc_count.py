"""`inlay cc -t count`: the counts are those of gcov, or of arithmetic."""
import re
from pathlib import Path

from harness import inlay, source
from harness.checks import expect, expect_equal, expect_same_behaviour, expect_success
from harness.commands import run, succeed
from harness.runner import each

FORMS = source.SOURCES / "forms.c"
BUILDS = {"gcc": ("gcc", "-O2", "-Wall", "-Wextra", "-Werror"), "gcc-O0": ("gcc", "-O0", "-g3", "-fPIC"),
          "clang": ("clang-19", "-O2", "-Wall", "-Werror", "-Wno-deprecated-non-prototype")}


def expect_same(what, got, want, keys):
    expect(len(keys) > 10, f"too few {what} to compare")
    expect_equal(what, {key: got.get(key) for key in keys if got.get(key) != want.get(key)},
                 {key: want.get(key) for key in keys if got.get(key) != want.get(key)})


def expect_gcov_counts(got, want):
    # gcov takes a computed goto for a branch and for a call, and miscounts the second return of setjmp.
    different = source.lines_matching(FORMS, r"goto \*|__asm__ goto|setjmp\(|int interpret\(")
    want.functions["forms.c", "interpret"] = want.functions["forms.c", "attempt"] = 50
    expect_same("calls", got.functions, want.functions, got.functions.keys() | want.functions.keys())
    expect_same("branches", got.branches, want.branches, (got.branches.keys() | want.branches.keys()) - different)
    # It gives a label the count of one way into it, and a statement that of its end.
    different |= source.lines_matching(FORMS, r"^\w+:|case 0:|\(\{")
    expect_same("lines", got.lines, want.lines, (got.lines.keys() & want.lines.keys()) - different)
    missing = want.lines.keys() - got.lines.keys() - source.lines_matching(FORMS, r"^\s*[{}]$")
    expect_equal("lines that only gcov has", missing, set())


@each(BUILDS)
def test_agrees_with_gcov(*command):
    native, want = source.coverage_by_gcov(FORMS)
    expect_same_behaviour(inlay.run_with_profile(source.build(*command, FORMS)), native)
    expect_gcov_counts(source.coverage_by_inlay(), want)


def expect_marked_lines(path):
    marks = (re.search(r"// runs (\d+)$", line) for line in path.read_text().splitlines())
    want = {(path.name, number): int(mark[1]) for number, mark in enumerate(marks, 1) if mark}
    got = source.coverage_by_inlay().lines
    expect_equal("lines", {line: got.get(line) for line in want}, want)


@each(["count", "paths", "calls"])
def test_openmp(tool):
    parallel = source.SOURCES / "parallel.c"
    program = source.build("gcc", "-O2", "-fopenmp", parallel, options=("-t", tool))
    expect_success(inlay.run_with_profile(program), b"%d 81\n" % (sum(range(0, 300000, 2)) + 4))
    expect_equal("calls", (inlay.calls("main"), inlay.calls("is_odd")), (1, 300003))
    if tool != "calls":
        expect_marked_lines(parallel)


@each({f"{compiler}/{tool}": (compiler, tool) for compiler in source.COMPILERS for tool in ("paths", "calls")})
def test_oddities(compiler, tool):
    command = (compiler, "-O1", "-w", source.SOURCES / "oddities.c", "-lm")
    succeed(*command, "-o", "native")
    expect_same_behaviour(inlay.run_with_profile(source.build(*command, options=("-t", tool))), run("./native"))
    expect_equal("calls", [int(row["calls"]) for row in inlay.rows("function")], [1] * 13)
    if tool == "paths":
        source.expect_paths_to_add_up()


@each({"gcc/count": ("gcc", "count"), "gcc/calls": ("gcc", "calls"), "clang-19/paths": ("clang-19", "paths")})
def test_promises(compiler, tool):
    promises = source.SOURCES / "promises.c"
    command = (compiler, "-O2", "-w", promises)
    succeed(*command, "-o", "native")
    checks = ["-fsanitize=address"] if tool == "count" else []  # for the life of the compound literal
    program = source.build(*command, *checks, options=("-t", tool))
    expect_same_behaviour(inlay.run_with_profile(program), run("./native"))
    if tool != "calls":
        expect_marked_lines(promises)
        return
    calls = {row["stack"]: int(row["calls"]) for row in inlay.rows("stack")}
    expect_equal("calls", calls, {"main": 1, "main;square": 10, "main;length": 10, "main;identity": 1, "main;third": 1,
                                  "main;unnamed": 1, "main;hold": 6, "main;hold;release": 11, "main;hold;hold_briefly": 2,
                                  "main;hold;hold_briefly;release": 2})


def test_a_long_chain():
    tests = "".join(f"if (n == {i}) return {i % 7};\nelse " for i in range(7000))
    Path("a.c").write_text(f"static int chain(int n) {{\n{tests}return 9;\n}}\nint main(void) {{ return chain(6300); }}\n")
    expect_success(inlay.run_with_profile(source.build("tcc", "a.c")), b"")
    expect_equal("tests that ran", len(inlay.rows("branch")), 6301)
