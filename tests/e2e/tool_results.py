"""A tool's results part gets all that was recorded, however the program ends, and its own faults are clear errors."""
import fcntl
import os
import signal
import struct
import time
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_one_message, expect_success
from harness.commands import finish, run, start, succeed
from harness.programs import build
from harness.runner import each

LEDGER = places.TESTS / "tools/ledger.c"
MODES = ["run", "rewrite"]
MANY = 200_000  # records that fill a ring more than once
JOURNAL = Path(f"{inlay.PROFILE}.journal")


def ledger(*options):
    return ",".join([str(LEDGER), *options])


def pay(mode, *arguments, tool=ledger()):
    return inlay.modes_for(tool)[mode].observe(build("payments"), *arguments)


def profiles():
    return [path for path in sorted(Path().glob(f"{inlay.PROFILE}*")) if path.suffix != JOURNAL.suffix]


def accounts(profile):
    """For each thread: its process, number, reuse and payments."""
    return [tuple(map(int, line.split())) for line in Path(f"{profile}.journal").read_text().splitlines()]


def expect_paid(threads, payments):
    """The tool has checked each thread's records against its variables and kept memory. Gives the accounts."""
    table = inlay.rows("function", *profiles())
    expect_equal("totals", (inlay.total(table, "payments"), inlay.total(table, "paid")),
                 (threads * payments, threads * payments * (payments + 1) // 2))
    found = [(profile, *account) for profile in profiles() for account in accounts(profile)]
    expect_equal("payments by thread", [account[-1] for account in found], [payments] * threads)
    return found


# The threads, the processes and the ending.
SHAPES = {"return": (1, 1, "exit 0"), "threads": (4, 1, "exit 0"), "fork": (4, 4, "exit 0"), "exec": (2, 2, "exit 0"),
          "exit": (4, 1, "exit 0"), "crash": (4, 1, "signal 11"), "kill": (4, 1, "signal 9")}


@each({f"{shape}/{mode}/{payments}": (mode, shape, payments) for shape in SHAPES for mode in MODES for payments in (1, MANY)})
def test_all_arrives(mode, shape, payments):
    threads, processes, ending = SHAPES[shape]
    result = pay(mode, shape, payments)
    expect_equal("ending and stderr", (result.ending, result.stderr), (ending, b""))
    expect_equal("processes", len({account[:2] for account in expect_paid(threads, payments)}), processes)


def test_slow_tool_loses_nothing():
    expect_success(pay("run", "threads", MANY, tool=ledger("slow")), b"paid\n")
    expect_paid(4, MANY)


@each({"threads/run": ("run", "short_threads", 2000), "processes/run": ("run", "short_processes", 600),
       "threads/rewrite": ("rewrite", "short_threads", 600)})
def test_many_short(mode, shape, many):
    sizes = {}
    for number in (300, many):
        Path(inlay.PROFILE).unlink(missing_ok=True)
        expect_success(pay(mode, shape, 3, number), b"paid\n")
        seats = [account[2:4] for account in expect_paid(number + 1, 3)]
        expect_equal("different numbers and reuses", len(set(seats)), number + 1)
        expect_equal("threads", inlay.total(inlay.rows("process"), "threads"), number + 1)
        expect(any(reuse for _, reuse in seats), "no thread took over another's number")
        sizes[number] = os.path.getsize(inlay.PROFILE)
    # A rewritten program must keep each thread's three receipts and records, and the few words of its state.
    most = 0.1 * sizes[300] if mode == "run" else 1024 * (many - 300)
    expect(sizes[many] - sizes[300] <= most, f"the profile's size grows with their number: {sizes}")


def test_generated_code():
    expect_success(pay("run", "generated", 100, tool=ledger("generated")), b"")
    expect_paid(1, 100)
    expect_equal("modules", {row["module"] for row in inlay.rows("function")}, {inlay.GENERATED})


@each(MODES)
def test_printing_and_moments(mode):
    """Each payment is made well between two readings of the clock that the program prints."""
    printed = pay(mode, "slowly", 4, tool=ledger("print")).text
    lines = (printed + inlay.report(inlay.PROFILE)).splitlines()
    readings = [int(line) for line in lines if line.isdigit()]
    moments = [int(line[3:]) for line in lines if line.startswith("at ")]
    expect_equal("order", [kind for _, kind in sorted([(time, "r") for time in readings] + [(time, "m") for time in moments])],
                 ["r", "m"] * 4)


def test_summary():
    result = succeed(places.INLAY, "run", "-t", ledger(), "-o", inlay.PROFILE, build("payments"), "threads", 10)
    expect_equal("summary", result.stderr.decode().splitlines()[:2],
                 ["inlay: 220 paid in 1 process and 4 threads", "inlay: 40 records from 4 threads"])


def test_reader_that_has_seen_enough():
    process = start(*inlay.run_command("-t", ledger("print")), build("payments"), "kill", MANY)
    process.stdout.close()
    expect_equal("status and stderr", (process.stderr.read(), process.wait()), (b"", -signal.SIGKILL))
    expect_paid(4, MANY)


def test_closed_streams():
    script = 'exec "$@" <&- >&- 2>&-'
    succeed("sh", "-c", script, "sh", *inlay.run_command("-t", ledger("print")), build("payments"), "threads", 1000)
    expect_paid(4, 1000)


def test_daemon():
    process = start(*inlay.run_command("-t", ledger()), build("payments"), "daemon", MANY)
    expect_equal("status, while the daemon waits", process.wait(), 0)
    expect_equal("payments so far", sum(account[-1] for account in accounts(inlay.PROFILE)), MANY)
    expect("outlived the program" in inlay.report(inlay.PROFILE), "the report does not say that more is to come")
    expect_success(finish(process, b"go\n"), b"paid\n")
    with open(inlay.PROFILE) as profile:
        fcntl.flock(profile, fcntl.LOCK_EX)  # the supervisor holds it to its end
    expect_paid(2, MANY)
    expect("outlived" not in inlay.report(inlay.PROFILE), "the report still says that more is to come")


FAULTS = {f"fail={member}": "as it was told" for member in ("start", "record", "thread_end", "counted", "finish")} | {
    "crash=record": "crashed with SIGILL in its `record`", "crash=finish": "crashed with SIGILL in its `finish`",
    "exit=record": "called exit in its `record`", "vanish=record": "before it had its results",
    "late": "read it in `thread_end`"}


@each({f"{fault}/{mode}": (mode, fault) for fault in FAULTS for mode in MODES})
def test_fault(mode, fault):
    JOURNAL.write_text("earlier")
    result = pay(mode, "threads", MANY if "record" in fault else 10, tool=ledger(fault))
    expect_equal("the program's output", result.stdout, b"paid\n")
    if mode == "rewrite":
        result = run(places.INLAY, "report", inlay.PROFILE)
        expect_one_message(result, inlay.PROFILE)
    expect_equal("ending", result.ending, "exit 125" if mode == "run" else "exit 1")
    expect_one_message(result, FAULTS[fault])
    expect_equal("the tool's earlier file", JOURNAL.read_text(), "earlier")
    expect_equal("temporary files", list(Path().glob(".inlay-*")), [])


@each({"fail": ("fail", "as it was told"), "crash": ("crash", "crashed with SIGILL in its `instrument`")})
def test_fault_while_instrumenting(fault, message):
    for _ in range(2):  # what the tool left unfinished must not be found in the cache
        result = pay("run", "threads", 10, tool=ledger(f"{fault}=instrument"))
        expect_equal("ending and output", (result.ending, result.stdout), ("exit 125", b"paid\n"))
        expect_one_message(result, message)


def test_failure_keeps_the_earlier_profile():
    pay("run", "return", 10)
    earlier = Path(inlay.PROFILE).read_bytes()
    expect_one_message(pay("run", "return", 20, tool=ledger("fail=finish")), "as it was told")
    expect(earlier in [path.read_bytes() for path in profiles()], "the earlier profile is gone")


def test_program_that_cannot_start():
    JOURNAL.write_text("earlier")
    expect_equal("ending", run(*inlay.run_command("-t", ledger()), "./missing").ending, "exit 127")
    expect_equal("the tool's earlier file", JOURNAL.read_text(), "earlier")


@each({"inlay-server": ("inlay-server", "inlay-server was killed"), "inlay-tool": ("inlay-tool", "before it had its results")})
def test_own_process_is_killed(name, message):
    process = start(*inlay.run_command("-t", ledger()), "sh", "-c", f'echo; read -r _; exec "$0" threads {MANY}', build("payments"))
    process.stdout.readline()
    expect("still running" in run(places.INLAY, "report", inlay.PROFILE).tail(), "the report does not say why it is empty")
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    [victim] = [int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text().strip() == name]
    os.kill(victim, signal.SIGKILL)
    result = finish(process, b"go\n")
    expect_equal("ending and output", (result.ending, result.stdout), ("exit 125", b"paid\n"))
    expect_one_message(result, message)


def test_endless_tool_can_be_interrupted():
    process = start(*inlay.run_command("-t", ledger("hang=finish")), build("payments"), "return", 1)
    expect_equal("output", {process.stdout.readline(), process.stdout.readline()}, {b"paid\n", b"hanging\n"})
    while process.poll() is None:
        process.terminate()
        time.sleep(0.1)
    result = finish(process)
    expect_equal("ending", result.ending, "exit 125")
    expect_one_message(result, "interrupted")


def test_merge_and_diff_run_the_tool():
    pay("rewrite", "fork", 10)
    succeed(places.INLAY, "merge", *profiles(), "-o", "all")
    expect_equal("paid", inlay.total(inlay.rows("function", "all"), "paid"), 4 * 55)
    expect("220" in succeed(places.INLAY, "diff", inlay.PROFILE, "all").text, "the difference lacks the new total")


def test_damaged_records():
    stream_kind, header_size = 8, 64
    pay("rewrite", "return", MANY)
    data, at = bytearray(Path(inlay.PROFILE).read_bytes()), 4096
    while struct.unpack_from("<I", data, at)[0] != stream_kind:
        at += struct.unpack_from("<Q", data, at + 8)[0]
    data[at + header_size] ^= 1
    Path(inlay.PROFILE).write_bytes(data)
    result = run(places.INLAY, "report", inlay.PROFILE)
    expect_equal("ending", result.ending, "exit 1")
    expect_one_message(result, f"inlay: {inlay.PROFILE}: the profile is damaged")
