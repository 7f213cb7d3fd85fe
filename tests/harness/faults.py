"""Kill a program or its supervisor at a seeded moment, and check what is left."""
import contextlib
import os
import random
import shutil
import signal
import struct
import time
from pathlib import Path

from . import inlay, places
from .checks import expect, expect_equal
from .commands import finish, start
from .programs import build

TALLYING_TOOL = places.TESTS / "tools/tallies.c"
TALLIES = ("counted", "summed", "inlined", "called", "recorded")
THREADS = 2  # of the program `survivor`


def own_supervisors():
    """Other runs have supervisors too. This test's is the one that holds a file in its folder."""
    found = set()
    for name in Path("/proc").glob("[0-9]*/comm"):
        with contextlib.suppress(OSError):
            if name.read_bytes() == b"inlay-server\n":
                found |= {int(name.parent.name) for link in name.with_name("fd").iterdir()
                          if os.path.dirname(os.readlink(link)) == os.getcwd()}
    return found


def running_children(pid, program):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [int(child) for child in children if os.path.realpath(f"/proc/{child}/exe") == str(program)]


def observed_tallies(tool):
    """The calls of `step`, by each way in which the tool counts them."""
    table = inlay.rows("function") if tool != "count" else []
    return {"flow": inlay.calls("step")} | {name: sum(int(row.get(name) or 0) for row in table) for name in TALLIES if table}


def kill_at_moments(victim, delivery, tool, seed, trials):
    program = build("survivor")
    command = [*inlay.run_command("-t", tool), program] if delivery == "run" else [inlay.rewrite("-t", tool, program, output="copy")]

    def launch():
        Path("tallies").write_bytes(bytes(8 * THREADS))
        return start(*command, env={"INLAY_PROFILE": inlay.PROFILE})

    for _ in range(2):  # the second finds its translations in the cache
        began = time.monotonic()
        expect_equal("undisturbed output", finish(launch()).stdout, b"done\n")
    duration, moments = time.monotonic() - began, random.Random(seed)
    for _ in range(trials):
        shutil.copy(inlay.PROFILE, "earlier")
        process = launch()
        time.sleep(moments.uniform(0, duration))
        with contextlib.suppress(OSError):
            programs = running_children(process.pid, program) if delivery == "run" else [process.pid]
            for pid in own_supervisors() if victim == "supervisor" else programs:
                os.kill(pid, signal.SIGKILL)
        check_outcome(finish(process), victim, tool)


def check_outcome(result, victim, tool):
    while own_supervisors():
        time.sleep(0.001)
    if victim == "supervisor":
        expect((result.ending, result.stdout) == ("exit 0", b"done\n") or result.stderr.startswith(b"inlay: "),
               f"it neither finished nor said why not: {result.ending}\n{result.tail()}")
    truth = sum(struct.unpack(f"{THREADS}q", Path("tallies").read_bytes()))
    is_excused = not truth or result.stderr.startswith(b"inlay: ")
    if is_excused and Path(inlay.PROFILE).read_bytes() == Path("earlier").read_bytes():
        return
    for way, count in observed_tallies(tool).items():
        expect(abs(count - truth) <= THREADS, f"{way} gives {count} calls for {truth}\n{result.tail()}")


KILLS = {f"{victim}/{delivery}/{label}": (victim, delivery, tool)
         for victim, delivery in [("program", "rewrite"), ("program", "run"), ("supervisor", "run")]
         for label, tool in {"count": "count", "probes": TALLYING_TOOL}.items()}
