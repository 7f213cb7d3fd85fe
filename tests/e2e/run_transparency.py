"""What a program finds out about itself under `inlay run` is what it finds natively."""
import os
import signal

from harness import inlay
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.commands import fix_addresses, run
from harness.programs import build
from harness.runner import each

TOPICS = ["exe", "argv", "environment", "auxv", "descriptors", "brk", "signals", "children", "limits"]


def unusual_inheritance():
    fix_addresses()
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGCHLD, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGUSR1, signal.SIGSEGV, signal.SIGTRAP))
    os.dup2(1, 9)
    os.close(0)


# The words before the program, and what it inherits.
STARTS = {"first": ((), fix_addresses), "after_exec": (("env",), fix_addresses), "unusual": ((), unusual_inheritance)}


@each({f"{topic}/{name}": (topic, *how) for topic in TOPICS for name, how in STARTS.items()})
def test_same_view(topic, prefix, prepare):
    command = [*prefix, f"./{build('self_view').name}", topic, "", "two words"]
    options = {"preexec_fn": prepare, "close_fds": False, "env": {"EMPTY": ""}}
    native = run(*command, **options)
    expect_equal("native ending", native.ending, "exit 0")
    expect_same_behaviour(inlay.observe_tree(*command, **options), native)
    expect("self_view" in inlay.instructions_by_module(), "the program was not observed")


def test_a_seek_backwards_draws_no_other_system_call():
    result = inlay.MODES["run"].observe(build("seek_back"))
    expect_equal("ending and output", (result.ending, result.text), ("exit 0", "done\n"))
