"""Real jobs with Debian's programs give their native output under several tools, both delivered ways.

A job is a script in jobs/. For `rewrite`, the files that it names are replaced by rewritten ones, in a mount namespace.
"""
import glob
import os
import re
import shlex
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.commands import run
from harness.runner import each

JOBS = sorted(Path(__file__).with_name("jobs").iterdir())
TOOLS = {name: name for name in ("count", "calls", "cache", "heap")} | {"busy": places.TESTS / "tools/busy.c"}


def work(folder, *command, replacing=None):
    """Runs as an ordinary user, which some servers insist on."""
    os.mkdir(folder)
    mounts = "".join(f"mount --bind {shlex.join([str(new), old])} && " for old, new in (replacing or {}).items())
    return run("unshare", "-m", "-r", "sh", "-c", mounts + 'exec unshare --map-user=65534 --map-group=65534 "$@"', "sh", *command,
               cwd=folder, env={"INLAY_PROFILE": Path(inlay.PROFILE).absolute()})


def expect_native_behaviour(job, got):
    native = work("native", job)
    expect_equal(f"native ending after {native.tail()}", native.ending, "exit 0")
    expect(native.stdout, "natively it prints nothing to compare")
    expect_same_behaviour(got, native)


ROWS = {f"{job.name}/{label}": (job, tool) for job in JOBS for label, tool in TOOLS.items()}


@each(ROWS)
def test_run(job, tool):
    expect_native_behaviour(job, work("observed", *inlay.run_command("-t", tool), job))
    inlay.report(f"observed/{inlay.PROFILE}")


@each(ROWS)
def test_rewrite(job, tool):
    patterns = re.search(r"^# rewrite: (.*)", job.read_text(), re.MULTILINE)[1].split()
    files = [os.path.realpath(glob.glob(pattern)[0]) for pattern in patterns]
    copies = {file: inlay.rewrite("-t", tool, file, output=Path(file).name) for file in files}
    expect_native_behaviour(job, work("observed", job, replacing=copies))
    inlay.report("-t", tool, min(Path().glob(f"{inlay.PROFILE}*")))
