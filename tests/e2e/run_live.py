"""While a program waits under `inlay run`: reports, signals, the terminal, and the loss of the supervisor."""
import os
import signal
import time
from pathlib import Path

from harness import inlay
from harness.checks import expect, expect_equal, expect_success
from harness.commands import finish, start
from harness.faults import own_supervisors
from harness.programs import build
from harness.runner import each
from harness.terminal import Terminal

READY = " is ready"


def start_waiter(*arguments, **options):
    process = start(*inlay.run_command(), build("waiter"), *arguments, **options)
    line = process.stdout.readline().decode()
    expect(READY in line, f"the program did not start: {line!r}")
    return process


def test_report_of_a_running_program():
    process = start_waiter()
    expect_equal("calls so far", inlay.calls("step"), 100)
    expect_success(finish(process, b"go\n"), b"done\n")
    expect_equal("calls in the end", inlay.calls("step"), 120)


@each({"fatal": ("", "signal 15"), "caught": ("catch", "exit 15")})
def test_sigterm_reaches_the_program(how, ending):
    process = start_waiter(how)
    process.terminate()
    process.wait()
    result = finish(process, b"go\n")  # a program that lived on would answer
    expect_equal("ending and stdout", (result.ending, result.stdout), (ending, b""))
    expect_equal("calls", inlay.calls("step"), 100)


def test_daemon_is_counted():
    process = start_waiter("daemon")
    expect_equal("status, while the daemon waits", process.wait(), 0)
    expect_success(finish(process, b"go\n"), b"done\n")
    expect_equal("calls", inlay.calls("step"), 120)
    expect("dash" in inlay.instructions_by_module(), "the daemon's child was not counted")


def test_supervisor_killed():
    """The cache is empty, so the shell that the program goes on to run has no translation."""
    process = start_waiter(env=inlay.own_cache())
    supervisors = own_supervisors()
    expect_equal("number of supervisors", len(supervisors), 1)
    os.kill(supervisors.pop(), signal.SIGKILL)
    result = finish(process, b"go\n")
    expect((result.ending, result.stdout) == ("exit 0", b"done\n") or result.stderr.startswith(b"inlay: "),
           f"it neither finished nor said why not: {result.ending}\n{result.tail()}")
    expect(inlay.calls("step") >= 100, "earlier counts were lost")


def waiter_on_terminal(*arguments):
    """The terminal, and the program's pid."""
    terminal = Terminal()
    terminal.enter(*inlay.run_command(), build("waiter"), *arguments)
    return terminal, int(terminal.read_until(READY).split()[-1])


@each({"fatal": ("", 128 + signal.SIGINT), "caught": ("catch", int(signal.SIGINT))})
def test_ctrl_c(how, status):
    terminal, _ = waiter_on_terminal(how)
    terminal.type("\x03")
    expect_equal("status", terminal.status(), status)
    expect_equal("calls", inlay.calls("step"), 100)


def test_ctrl_z():
    terminal, pid = waiter_on_terminal()
    terminal.type("\x1a")
    expect_equal("status of the stopped job", terminal.status(), 128 + signal.SIGTSTP)
    while "State:\tT" not in Path(f"/proc/{pid}/status").read_text():
        time.sleep(0.01)
    terminal.type("fg\ngo\n")
    terminal.read_until("done\r\n")
    expect_equal("status", terminal.status(), 0)
    expect_equal("calls", inlay.calls("step"), 120)
