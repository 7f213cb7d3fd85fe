"""Profiles, and all else that Inlay keeps of a run, are for their owner alone."""
import os
from pathlib import Path

from harness import inlay, places, source
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.programs import build
from harness.runner import each
from harness.users import NOBODY, is_root

PROFILE = Path(inlay.PROFILE)


def expect_private(paths):
    expect(paths, "there is nothing to check")
    expect_equal("what others can use", [str(path) for path in paths
                                         if path.stat().st_mode & 0o077 or path.stat().st_uid != os.geteuid()], [])


@each({f"{name}/{delivery}": mode for name, tool in {"memtrace": "memtrace", "own": places.TESTS / "tools/tallies.c"}.items()
       for delivery, mode in inlay.modes_for(tool).items()})
def test_whatever_the_umask(mode):
    os.umask(0)
    mode.observe(build("switch_pic"), env=inlay.own_cache())
    succeed(places.INLAY, "merge", PROFILE, "-o", f"{PROFILE}.merged", env=inlay.own_cache() if inlay.CACHE.exists() else {})
    expect_private([*Path().glob(f"{PROFILE}*"), *inlay.CACHE.parent.rglob("*")])


OWNERS = ("own", "another's")


def leave_empty_file(owner):
    PROFILE.touch()
    PROFILE.chmod(0o666)
    if owner != "own" and is_root():
        os.chown(PROFILE, NOBODY, NOBODY)


@each(OWNERS)
def test_empty_file_in_the_way_of_source(owner):
    leave_empty_file(owner)
    Path("a.c").write_text("int main(void) { return 0; }\n")
    inlay.run_with_profile(source.build("gcc", "a.c"))
    expect_equal("calls", inlay.calls("main"), 1)
    expect_private([PROFILE])


@each({f"{owner}/{delivery}": (owner, mode) for owner in OWNERS for delivery, mode in inlay.modes_for("count").items()})
def test_empty_file_in_the_way(owner, mode):
    leave_empty_file(owner)
    mode.observe(build("workers"))
    expect_equal("calls", inlay.calls("work"), 20_000)
    expect_private([PROFILE])
