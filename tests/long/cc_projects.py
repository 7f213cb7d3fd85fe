"""Real projects build unchanged with `inlay cc`, pass their own tests, and get the counts that gcov gives."""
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
    ran = {name: calls for name, calls in want.functions.items() if calls}
    expect(len(ran) > 100, "too few functions ran")
    expect_equal("calls", {name: calls for name, calls in got.functions.items() if calls}, ran)
    # gcc turns some tests into arithmetic even at -O0, and files a test under the line of its && or ||.
    shared = [line for line, counts in want.branches.items() if any(counts) and line in got.branches]
    same = [line for line in shared if got.branches[line] == want.branches[line]]
    print(f"{len(ran)} functions; {len(same)} of {len(shared)} lines with branches")
    print(*[(line, got.branches[line], want.branches[line]) for line in shared if line not in same], sep="\n")
    expect(len(same) == len(shared), "branches differ")
