"""The tool `syscalls` counts what strace does."""
import re
from pathlib import Path

from harness import inlay
from harness.call_shapes import DELIVERIES, observe
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.programs import build
from harness.runner import each
from harness.targets import each_target


def figures(*columns):
    return {row["syscall"]: tuple(int(row[column]) for column in columns) for row in inlay.rows("syscall")}


@each(list(DELIVERIES))
def test_threads(delivery):
    expect_equal("ending", observe(delivery, "syscalls", build("system_calls")).ending, "exit 0")
    want = {"read": (204, 4, 20000, 0), "write": (200, 0, 0, 6000), "writev": (200, 0, 0, 2200), "close": (4, 0, 0, 0),
            "syscall_9999": (4, 4, 0, 0), "exit_group": (1, 0, 0, 0)}
    got = figures("calls", "errors", "bytes_read", "bytes_written")
    expect_equal("calls, errors and bytes", {name: got.get(name) for name in want}, want)
    expect_equal("bytes written by function",
                 {row["function"].split("_")[-1]: int(row["bytes_written"]) for row in inlay.rows("function")
                  if int(row["bytes_written"])}, {"write": 6000, "writev": 2200})


def expect_socket_traffic():
    table = inlay.rows("syscall")
    moved = 7 + 11 + 13 + 17 + 19
    expect_equal("bytes read and written, and errors",
                 [inlay.total(table, "bytes_read"), inlay.total(table, "bytes_written"), figures("errors")["close"]],
                 [moved, moved, (1,)])
    expect_equal("calls without a name", [row["syscall"] for row in table if row["syscall"].startswith("syscall_")], [])


def test_sockets():
    expect_equal("ending", observe("run", "syscalls", build("sockets")).ending, "exit 0")
    expect_socket_traffic()


@each_target()
def test_sockets_on(target):
    expect_equal("ending", target.observe(target.build("sockets"), tool="syscalls").ending, "exit 0")
    expect_socket_traffic()


def test_counts_are_those_of_strace():
    command = "/bin/cat", __file__, "missing"
    succeed("sh", "-c", 'strace -c -U name,calls,errors -o witness "$@"; true', "sh", *command)
    want = {name: (int(calls), int(errors or 0))
            for name, calls, errors in re.findall(r"^(\w+) +(\d+) *(\d*)$", Path("witness").read_text(), re.MULTILINE)}
    del want["total"], want["execve"]  # which started the program
    observe("run", "syscalls", *command)
    expect_equal("calls and errors", figures("calls", "errors"), want | {"exit_group": (1, 0)})


def test_unobserved_libc_is_noted():
    observe("rewrite", "syscalls", build("call_shapes"))
    expect("No system call was seen" in inlay.report(inlay.PROFILE), "the report does not say why it is empty")
