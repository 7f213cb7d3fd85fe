"""The `inlay` that is built for an AArch64 host, run under QEMU, does what the native one does."""
import shutil
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_one_message, expect_same_behaviour
from harness.commands import ENVIRONMENT, make, run, succeed
from harness.runner import each
from harness.targets import TARGETS

AARCH64 = TARGETS["aarch64"]


def cross_built():
    places.built_once("aarch64-host", lambda folder: make("-j2", "aarch64-host"))
    return [*AARCH64.command(places.BUILD / "debian/arm64-host"), places.BUILD / "aarch64-host/inlay"]


@each({name: (target, tool) for (name, target), tool in zip(TARGETS.items(), ["count", "calls", "cache", "count"])})
def test_same_copy_and_report(target, tool):
    program = target.build("static_sort")
    target.observe(program, tool=tool)
    succeed(*cross_built(), "rewrite", "-t", tool, program, "-o", "crossed")
    expect(Path("crossed").read_bytes() == Path(f"{program.name}.inlay").read_bytes(), "the copies differ")
    for view in ("function", "disassembly"):
        words = (inlay.PROFILE, "--by", view)
        expect_equal(view, succeed(*cross_built(), "report", *words).text, inlay.report(*words))


def test_users_tool():
    """There, `cc` is the compiler for AArch64."""
    program, tool = AARCH64.build("probed"), places.TESTS / "tools/portable.c"
    Path("cc").symlink_to(shutil.which(f"{AARCH64.triplet}-gcc", path=ENVIRONMENT["PATH"]))
    env = {"PATH": f"{Path.cwd()}:{ENVIRONMENT['PATH']}", "XDG_CACHE_HOME": Path("cache").absolute()}
    succeed(*cross_built(), "rewrite", "-t", tool, program, "-o", "crossed", env=env)
    expect_same_behaviour(inlay.run_with_profile(*AARCH64.command(), "crossed"), AARCH64.observe(program, tool=tool))


def test_run_is_refused():
    result = run(*cross_built(), "run", "true")
    expect_equal("ending", result.ending, "exit 125")
    expect_one_message(result, "inlay rewrite")
