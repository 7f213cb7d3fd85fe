"""`inlay run` follows the whole process tree into one profile, and lists the programs that it cannot follow."""
import os
import shutil
from pathlib import Path

from harness import inlay
from harness.checks import expect, expect_equal, expect_success
from harness.commands import succeed
from harness.inlay import PROFILE, observe_tree
from harness.programs import build
from harness.runner import each
from harness.users import is_root, observe_as_ordinary_user
from witness.witness import under_stepper


@each({"fork": ("fork", 123), "vfork": ("vfork", 123), "spawn": ("spawn", 110), "exec": ("exec", 107)})
def test_family(how, steps):
    expect_equal("ending", observe_tree(build("family"), how).ending, "exit 0")
    expect_equal("calls", {path.name: inlay.calls("step", path) for path in Path().glob("*.prof*")}, {PROFILE: steps})


@each({"direct": ("#!/bin/sh -e", "dash"), "through_env": ("#!/usr/bin/env bash", "bash")})
def test_script(first_line, interpreter):
    script = Path("script")
    script.write_text(f'{first_line}\necho "$0" "$@"\n{build("short_threads")} 2\n')
    script.chmod(0o755)
    expect_success(observe_tree("./script", "a b", "c"), b"./script a b c\n")
    expect(interpreter in inlay.instructions_by_module(), "the interpreter was not counted")
    expect_equal("calls", inlay.calls("step"), 10)


def test_pipeline():
    result = observe_tree("sh", "-c", f"echo $$; {build('loop_rep')} >/dev/null | seq 1000 | wc -l")
    shell, lines = result.text.split()
    expect_equal("ending and lines", (result.ending, lines), ("exit 0", "1000"))
    table = inlay.rows("process")
    by_program = {Path(os.path.realpath(row["program"])).name: row for row in table}
    expect_equal("programs", set(by_program), {"dash", "loop_rep", "seq", "wc"})
    expect(shell in {row["pid"] for row in table}, "no row has the shell's pid")
    expect_equal("seq's command", by_program["seq"]["command"], "seq 1000")
    expect_equal("loop_rep's instructions", by_program["loop_rep"]["instructions"], "272")
    for view in ("thread", "module"):
        expect_equal(f"total by {view}", inlay.total(inlay.rows(view), "instructions"),
                     inlay.total(table, "instructions"))


def expect_unobserved(program):
    listed = {inlay.module_of(row) for row in inlay.rows("unobserved")}
    expect(os.path.realpath(program) in listed, f"{program} is not among the unobserved: {listed}")
    expect(Path(program).name not in inlay.instructions_by_module(), f"{program} has counts")


def test_setuid_child():
    if is_root():
        # This copy of id shows that the privilege was granted.
        command, output = [shutil.copy("/usr/bin/id", Path("id").absolute()), "-u"], b"1\n"
        os.chown("id", 1, 1)
        os.chmod("id", 0o4755)
    else:
        command = ["/bin/mount", "--version"]
        output = succeed(*command).stdout
    result = observe_as_ordinary_user("sh", "-c", '"$@"; echo $?', "sh", *command)
    expect_equal("stdout", result.stdout, output + b"0\n")
    expect_unobserved(command[0])


def test_32_bit_child():
    result = observe_tree("sh", "-c", f"{build('exit32')}; echo $?; {build('short_threads')} 2")
    expect_equal("ending and stdout", (result.ending, result.stdout), ("exit 0", b"32\n"))
    expect_unobserved("exit32")
    expect_equal("calls afterwards", inlay.calls("step"), 10)


def test_traced_child():
    """A process has only one tracer, so Inlay cannot attach to this one."""
    program = build("loop_rep")
    expect_equal("ending", observe_tree(*under_stepper(program, program)).ending, "exit 0")
    expect_unobserved(program)


def test_child_with_little_address_space():
    program = build("short_threads")
    expect_success(observe_tree("sh", "-c", f"ulimit -v 100000; {program} 2"), b"")
    expect_unobserved(program)


def test_ended_threads_give_back_address_space():
    script = ("import os, threading\n"
              "for _ in range(20):\n"
              "    threading.Thread().start()\n"
              "    while len(os.listdir('/proc/self/task')) > 1: os.sched_yield()\n"
              "print(len(bytes(300 << 20)) >> 20)")
    expect_success(observe_tree("sh", "-c", 'ulimit -v 1000000; python3.11 -c "$0"', script), b"300\n")
