"""Find the tests and run them in parallel.

A test is a function named test_* in tests/e2e/*.py. It runs in a process group of its own, in an empty folder,
and fails by raising. Nothing is ever skipped: a missing tool is a failure like any other.
"""
import argparse
import dataclasses
import functools
import importlib
import os
import re
import resource
import select
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from . import places
from .checks import Failure

TIMEOUT = 120  # seconds; only there to end a hang


@dataclasses.dataclass
class Test:
    name: str
    body: Callable[[], None]


def each(rows):
    """Make one test of each row. `rows` is a list of strings, or a dict of arguments (a tuple, or just one) by name."""
    def mark(function):
        function.rows = rows if isinstance(rows, dict) else {row: row for row in rows}
        return function
    return mark


def as_tuple(value):
    return value if isinstance(value, tuple) else (value,)


def discover(suite):
    for path in sorted((places.TESTS / suite).glob("*.py")):
        for name, function in vars(importlib.import_module(f"{suite}.{path.stem}")).items():
            if not name.startswith("test_"):
                continue
            prefix = f"{path.stem}/{name.removeprefix('test_')}"
            if hasattr(function, "rows"):
                for row, arguments in function.rows.items():
                    yield Test(f"{prefix}/{row}", functools.partial(function, *as_tuple(arguments)))
            else:
                yield Test(prefix, function)


class Job:
    """A running test."""

    def __init__(self, test, scratch, timeout):
        self.test = test
        self.folder = scratch / test.name.replace("/", ".")
        self.log = scratch / f"{self.folder.name}.log"
        self.folder.mkdir()
        self.started = time.monotonic()
        self.deadline = self.started + timeout
        self.times = ""
        self.pid = os.fork()
        if self.pid == 0:
            os._exit(self.run_body())
        os.setpgid(self.pid, self.pid)
        self.descriptor = os.pidfd_open(self.pid)

    def fileno(self):
        return self.descriptor

    def run_body(self):
        os.setpgid(0, 0)
        os.chdir(self.folder)
        with open(self.log, "w", buffering=1, errors="replace") as sys.stdout:
            try:
                self.test.body()
                return 0
            except Failure as failure:
                frames = [f for f in traceback.extract_tb(failure.__traceback__) if "/harness/" not in f.filename]
                print(f"{os.path.relpath(frames[-1].filename, places.ROOT)}:{frames[-1].lineno}: {failure}")
            except BaseException:
                traceback.print_exc(file=sys.stdout)
        return 1

    def finish(self):
        """End the test and whatever it left running. True if it passed."""
        os.killpg(self.pid, signal.SIGKILL)
        os.close(self.descriptor)
        _, status, usage = os.wait4(self.pid, 0)
        self.times = f"{time.monotonic() - self.started:.2f} s, CPU {usage.ru_utime + usage.ru_stime:.2f} s"
        return status == 0


def show_failure(job, timed_out):
    print(f"FAIL {job.test.name}{' (timed out)' if timed_out else ''}")
    lines = job.log.read_text().splitlines() if job.log.exists() else []
    for line in lines[-30:]:
        print(f"    {line[:300]}")


def run_all(tests, scratch, options):
    """Returns the names of the tests that failed."""
    waiting, running, failed = tests[::-1], [], []
    try:
        while waiting or running:
            while waiting and len(running) < options.jobs:
                running.append(Job(waiting.pop(), scratch, options.timeout))
            ended = select.select(running, [], [], 1)[0]
            for job in [job for job in running if job in ended or time.monotonic() > job.deadline]:
                running.remove(job)
                if job.finish():
                    print(f"ok   {job.test.name}{f' ({job.times})' if options.times else ''}")
                else:
                    failed.append(job.test.name)
                    show_failure(job, timed_out=job not in ended)
                if not options.keep:
                    shutil.rmtree(job.folder, ignore_errors=True)
    finally:
        for job in running:
            job.finish()
    return failed


def parse_options():
    parser = argparse.ArgumentParser(prog="tests/run", description="Test $INLAY (default: build/inlay).")
    parser.add_argument("pattern", nargs="?", default="", type=re.compile,
                        help="run only the tests whose name contains this regular expression")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), help="tests run at once")
    parser.add_argument("-k", "--keep", action="store_true", help="keep the tests' folders and logs")
    parser.add_argument("-t", "--times", action="store_true", help="say how long each test took")
    parser.add_argument("-l", "--list", action="store_true", help="only print the names")
    parser.add_argument("--long", action="store_const", dest="suite", const="long", default="e2e",
                        help="run the tests in tests/long instead")
    parser.add_argument("--timeout", type=float, default=TIMEOUT, help="seconds allowed for one test")
    options = parser.parse_args()
    options.tests = [test for test in discover(options.suite) if options.pattern.search(test.name)]
    if not options.tests:
        parser.error(f"no test matches '{options.pattern.pattern}'; see --list")
    return options


def main():
    options = parse_options()
    if options.list:
        print("\n".join(test.name for test in options.tests))
        return 0
    sys.stdout.reconfigure(line_buffering=True)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGTERM:  # a background job would pass on ignoring the first two
        signal.signal(number, signal.default_int_handler)
    scratch = Path(tempfile.mkdtemp(prefix="inlay-tests.")).resolve()
    scratch.chmod(0o711)  # some tests run as another user
    places.use_scratch(scratch)
    try:
        failed = run_all(options.tests, scratch, options)
    except KeyboardInterrupt:
        return 130
    finally:
        if options.keep:
            print(f"Files are in {scratch}")
        else:
            shutil.rmtree(scratch, ignore_errors=True)
    for name in sorted(failed):
        print(f"failed: {name}")
    print(f"{len(options.tests) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0
