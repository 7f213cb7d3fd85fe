"""Real projects build unchanged with `inlay cc`, pass their own tests, and get the counts that gcov gives."""
import collections
import shlex
from pathlib import Path

from harness import inlay, places, source
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.runner import each

INPUT = places.ROOT / "docs/architecture.md"
TOOLS = {"gcc": "count", "clang-19": "paths"}
XZ_OPTIONS = ["--disable-nls", "--disable-doc", "--disable-sandbox"]


def make(folder, *arguments):
    """Profiles of the project's own tests are thrown away."""
    result = succeed("make", "-j2", *arguments, cwd=folder, env={"INLAY_PROFILE": "/dev/null"})
    expect(b"inlay: " not in result.stderr, f"a function was left unobserved\n{result.tail()}")


def wrapped(compiler, tool):
    return "CC=" + shlex.join(map(str, source.wrapper("-v", "-t", tool) + [compiler]))


def expect_a_profile(command, function):
    expect_equal("ending", inlay.run_with_profile(*command, stdin=INPUT.read_bytes()).ending, "exit 0")
    expect(inlay.calls(function), f"{function} has no calls")
    expect_equal("what is unobserved", inlay.rows("unobserved"), [])


@each({compiler: (compiler, tool) for compiler, tool in TOOLS.items()} | {"gcc-calls": ("gcc", "calls")})
def test_xz(compiler, tool):
    """It uses configure, libtool and a shared library."""
    xz = source.project("xz-utils")
    succeed("./configure", wrapped(compiler, tool), "--disable-static", *XZ_OPTIONS, cwd=xz)
    make(xz)
    make(xz, "check")
    expect_a_profile([xz / "src/xz/xz", "-T2"], "lzma_lzma_encode")


@each({compiler: (compiler, tool) for compiler, tool in TOOLS.items()})
def test_zstd(compiler, tool):
    """It has makefiles of its own, assembly, vector intrinsics and much inlining."""
    zstd = source.project("libzstd")
    make(zstd, wrapped(compiler, tool), "check")
    expect_a_profile([zstd / "programs/zstd", "-c"], "ZSTD_compressStream2")


def ways(coverage):
    """By file, since the two may name different lines of a statement. gcov does not sum the copies of a header."""
    return collections.Counter((file, count) for (file, _), counts in coverage.branches.items() for count in counts
                               if count and file.endswith(".c"))


def test_xz_agrees_with_gcov():
    xz = source.project("xz-utils")
    for folder, compiler in (("gcov", "CC=gcc --coverage"), ("inlay", wrapped("gcc", "count"))):
        Path(folder).mkdir()
        succeed(xz / "configure", compiler, "CFLAGS=-O0", "--disable-shared", *XZ_OPTIONS, cwd=folder)
        make(f"{folder}/src/liblzma")
        make(f"{folder}/src/xz")
        for counts in Path(folder).rglob("*.gcda"):
            counts.unlink()
        inlay.run_with_profile("xz", "-T1", executable=f"{folder}/src/xz/xz", stdin=INPUT.read_bytes())
    got, want = source.coverage_by_inlay(), source.read_gcov("gcov")
    # gcov also has the functions of system headers, and lacks one that is always inlined.
    calls = {name: calls for name, calls in want.functions.items() if calls and name[0] != "cpuid.h"}
    expect(len(calls) > 100, "too few functions ran")
    expect_equal("calls", {name: calls for name, calls in got.functions.items() if calls and name[1] != "lzma_memcmplen"}, calls)
    expect(ways(want).total() > 800, "too few branches ran")
    expect_equal("ways of branches that only gcov has", ways(want) - ways(got), collections.Counter())
