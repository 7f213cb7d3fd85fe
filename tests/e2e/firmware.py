"""Cortex-M firmware behaves as its original does, is counted as QEMU counts it, and gets its counts out."""
import collections
import re
import struct
from pathlib import Path

from harness import elf, inlay, places, programs
from harness.checks import expect, expect_equal, expect_one_message, expect_same_behaviour
from harness.commands import ENVIRONMENT, run, succeed
from harness.runner import each
from harness.targets import EVERY_TARGET
from witness.witness import Comparison, plugin_options, read_tally

from .exact import expect_agreement
from .targets import MOST_INSTRUCTIONS

FOLDER = places.TESTS / "targets/cortex_m"
PORTABLE = "computed_goto ipa_ra switch_nopic probed static_sort".split()
CASES = {name: (programs.CASES | EVERY_TARGET)[name] for name in PORTABLE} | programs.read_folder(FOLDER)

# The compiler's flags for a processor, and a board that has it.
PROCESSORS = {"m0": ("-mcpu=cortex-m0", "mps2-an385"), "m3": ("-mcpu=cortex-m3", "mps2-an385"),
              "m7": ("-mcpu=cortex-m7 -mfloat-abi=hard", "mps2-an500"),
              "m33": ("-mcpu=cortex-m33 -Wl,--defsym=flash_start=0x10000000,--defsym=ram_start=0x38000000 "
                      f"{FOLDER}/board/stack_limit.c", "mps2-an505")}
FLASH, RAM = 0x200000, 0x20200000
MEMORY = ("--flash", f"{FLASH:#x},2M", "--ram", f"{RAM:#x},1M")
DUMP, REWRITTEN = "inlay.dump", "counted.elf"


def build(name, processor="m3"):
    def fill(folder):
        (folder / "gcc").write_text(
            f'#!/bin/sh\nexec arm-none-eabi-gcc -mthumb {PROCESSORS[processor][0]} -nostartfiles --specs=rdimon.specs '
            f'-T {FOLDER}/board/board.ld {FOLDER}/board/start.c "$@"\n')
        (folder / "gcc").chmod(0o755)
    env = {"PATH": f"{places.built_once(f'{processor}-tools', fill)}:{ENVIRONMENT['PATH']}"}
    return programs.copy_built(f"{processor}-{name}", name, lambda folder: CASES[name].compile(folder, env))


def board(firmware, processor="m3", serial="none", shift=5):
    """An instruction takes 2**shift nanoseconds, so every run is the same."""
    return ["qemu-system-arm", "-M", PROCESSORS[processor][1], "-display", "none", "-monitor", "none", "-serial", serial,
            "-nic", "none", "-semihosting", "-icount", f"shift={shift}", "-kernel", firmware]


def function(firmware, name):
    symbol = elf.symbol(firmware, name)
    return elf.Symbol(name, symbol.address & ~1, symbol.size)


def witness(firmware, processor="m3"):
    result = run(*board(firmware, processor), *plugin_options())
    expect(result.ending == "exit 0", f"ended by {result.ending}\n{result.tail()}")
    return result, read_tally()[""]


def rewrite(firmware, *options):
    """Gives what it says."""
    return succeed(places.INLAY, "rewrite", *MEMORY, *options, firmware, "-o", REWRITTEN).text


def collect(dump=DUMP):
    return succeed(places.INLAY, "collect", REWRITTEN, dump, "-o", inlay.PROFILE)


def observe(firmware, *options, processor="m3"):
    rewrite(firmware, *options)
    result = succeed(*board(REWRITTEN, processor))
    collect()
    return result


def expect_calls_as_told(result):
    expect_equal("calls", inlay.calls("counted"), int(re.search(rb"(\d+) calls", result.stderr)[1]))


def compare(firmware, want):
    return Comparison(collections.Counter(inlay.instruction_counts()),
                      collections.Counter({(str(firmware), address): count for address, count in want.items()}))


@each({f"{name}/{label}": (name, label) for name, case in CASES.items() if not case.count_varies
       for label in ["count"] + ["precise"] * (name in ("unwinding", "switch_nopic"))})
def test_case(name, label):
    firmware = build(name)
    native, want = witness(firmware)
    expect_same_behaviour(observe(firmware, *inlay.MODES[label].options), native)
    comparison = compare(firmware, want)
    expect_agreement(comparison, comparison.unobserved() if name == "in_ram" else set())


@each({"m3": ("m3", False), "m3/stripped": ("m3", True), "m7": ("m7", False)})
def test_application(processor, strips):
    """Only where the program waits for ticks, or serves them, do the counts depend on its speed."""
    original = firmware = build("application", processor)
    if strips:
        firmware = Path("stripped").absolute()
        succeed("arm-none-eabi-strip", original, "-o", firmware)
    native, want = witness(firmware, processor)
    result = observe(firmware, processor=processor)
    expect_equal("output", result.stdout, native.stdout)
    expect_equal("unobserved code", [row for row in inlay.rows("unobserved") if row["certainty"] != "possible"], [])
    comparison = compare(firmware, want)
    timed = [function(original, name) for name in ("main", "counted")]
    expect_agreement(comparison, {place for place in comparison.want if any(f.holds(place[1]) for f in timed)})
    expect_equal("calls", comparison.got[str(firmware), timed[1].address], int(re.search(rb"(\d+) calls", result.stderr)[1]))


def test_tasks():
    expect_calls_as_told(observe(build("tasks")))


def test_cost():
    """The steady cost, without the waits for ticks or the one dump."""
    firmware = build("application")
    said = rewrite(firmware)
    expect(int(re.search(r"runtime (\d+)", said)[1]) <= 2048, said)
    left_out = [symbol for symbol in elf.code_symbols(REWRITTEN) if symbol.name in ("main", "counted", "inlay_on_dump")]
    original, counting = (sum(count for address, count in witness(file)[1].items()
                              if not any(f.holds(address | 1) for f in left_out))
                          for file in (firmware, REWRITTEN))
    print(f"{counting} instructions for {original}: {counting / original:.3f}")
    expect(counting <= MOST_INSTRUCTIONS * original, f"count executes {counting / original:.2f} times as many")


def test_report_shows_code_and_source():
    observe(build("application"))
    expect("application.c" in inlay.report(inlay.PROFILE, "--by", "line"), "no source lines")
    expect("lsls" in inlay.report(inlay.PROFILE, "--by", "disassembly", "--function", "counted"), "no disassembly")


def test_write_function():
    """The writer is itself counted, and the dump is among other bytes."""
    rewrite(build("application"), "--write", "send", "--dump-at", "finished")
    result = succeed(*board(REWRITTEN, serial="file:serial"))
    expect(not Path(DUMP).exists(), "it used semihosting")
    Path("log").write_bytes(b"booting\r\n" + Path("serial").read_bytes() + b"done\r\n")
    expect_equal("what collect says", collect("log").stderr, b"")
    expect_calls_as_told(result)
    expect_equal("calls of the writer, by the second dump", inlay.calls("send"), 1)
    expect_garbling_is_told(Path("serial").read_bytes())


def expect_garbling_is_told(sent):
    """Changes the last word of the last dump."""
    Path("garbled").write_bytes(sent[:-4] + bytes([sent[-4] ^ 1]) + sent[-3:])
    said = collect("garbled").stderr
    expect(b"checksum" in said, f"collect says {said}")
    expect("lost-thread" in [row["kind"] for row in inlay.rows("unobserved")], "the profile does not tell of the loss")


def test_semihosting_dump_has_a_checksum():
    result = observe(build("application"))
    sent = Path(DUMP).read_bytes()
    expect_equal("what collect says", collect().stderr, b"")
    expect_garbling_is_told(sent)
    # As 0.2.0 sent it: a packet of kind 1, with the debugger's handle where the checksum is.
    Path("older").write_bytes(sent[:16] + struct.pack("<I", 1) + sent[20:36] + struct.pack("<I", 4) + sent[40:])
    expect_equal("what collect says of an older dump", collect("older").stderr, b"")
    expect_calls_as_told(result)


def test_dump_without_privileges():
    """Ticks go on while each task sends one, at its start."""
    rewrite(build("tasks"), "--dump-at", "task")
    succeed(*board(REWRITTEN), "-semihosting-config", "userspace=on")
    sent = Path(DUMP).read_bytes()
    size, = struct.unpack_from("<I", sent, 20)
    Path("first").write_bytes(sent[:2 * size])
    expect_equal("what collect says", collect("first").stderr, b"")
    expect_equal("kinds of packets", [sent[16], sent[size + 16]], [3, 1])


def dump_by_debugger(stop, said):
    """Uses the command that `rewrite` has said. QEMU may end before gdb has its answer, so gdb's status says nothing."""
    emulator = " ".join(map(str, board(REWRITTEN)))
    result = run("gdb-multiarch", "-nx", "-batch", REWRITTEN, "-ex", f"target remote | {emulator} -semihosting-config target=native -S -gdb stdio 2>log",
                 "-ex", f"break {stop}", "-ex", "continue", "-ex", re.search("in gdb: (.*)", said)[1], "-ex", "kill")
    expect(f"{stop} ()" in result.text, result.tail())


def test_dump_by_debugger():
    dump_by_debugger("finished", rewrite(build("application"), "--include", "counted", "--include", "finished"))
    collect()
    expect_equal("what the program says", int(re.search(r"(\d+) calls", Path("log").read_text())[1]), inlay.calls("counted"))


def test_selection():
    firmware = build("application")
    native, want = witness(firmware)
    chosen = ("counted", "compare", "qsort", "_dtoa_r")
    result = observe(firmware, "--flash", f"{FLASH:#x},32K", "--ram", f"{RAM:#x},6K", *(f"--include={name}" for name in chosen))
    expect_equal("output", result.stdout, native.stdout)
    expect_calls_as_told(result)
    expect_equal("functions", {row["function"] for row in inlay.rows("function")}, set(chosen))
    comparison, functions = compare(firmware, want), [function(firmware, name) for name in chosen[1:]]
    expect_agreement(comparison, {place for place in comparison.want if not any(f.holds(place[1]) for f in functions)})


def expect_refusal(arguments, about):
    result = run(places.INLAY, *arguments, "-o", "refused")
    expect(result.ending in ("exit 1", "exit 2") and not Path("refused").exists(), f"{arguments}: {result.tail()}")
    expect(re.search(about, result.stderr.decode()), result.tail())
    return result


def test_missing_bytes():
    firmware = build("in_ram")
    flash, ram = map(int, re.findall(r"(\d+) of \d+ bytes", rewrite(firmware)))
    rewrite(firmware, "--flash", f"{FLASH},{flash}", "--ram", f"{RAM},{ram}")
    expect_one_message(expect_refusal(["rewrite", firmware, "--flash", f"{FLASH},{flash - 7}", "--ram", f"{RAM},{ram - 1}"],
                                      " 7 bytes of flash are missing.* 1 bytes of RAM are missing"))


def test_bad_requests():
    firmware = build("in_ram")
    for options, about in [([], "--flash"), ([*MEMORY, "--flash", "0x100,1M"], r"section \.text"),
                           ([*MEMORY, "--ram", "0x201f0000,1M"], "stack"), ([*MEMORY, "--flash", "0x8000000,1M"], "reach"),
                           ([*MEMORY, "--ram", "much"], "address and a size"), ([*MEMORY, "--vectors", "0x1000"], "no vector table"),
                           ([*MEMORY, "--write", "absent"], "no function 'absent'"), ([*MEMORY, "--include", "absent"], "'absent' matches")]:
        expect_refusal(["rewrite", firmware, *options], about)
    expect_refusal(["rewrite", build("in_ram", "m0"), *MEMORY], "Cortex-M0")
    expect_refusal(["rewrite", "/bin/true", *MEMORY], "is not firmware")


def test_bad_dumps():
    firmware = build("in_ram")
    observe(firmware)
    expect_refusal(["rewrite", REWRITTEN, *MEMORY], "already instrumented")
    expect_refusal(["collect", firmware, DUMP], "not firmware that Inlay has rewritten")
    expect_refusal(["collect", REWRITTEN, "/bin/true"], "holds no counts")
    expect_refusal(["report", DUMP], "inlay collect")
    Path("part").write_bytes(Path(DUMP).read_bytes()[:-1])
    expect_refusal(["collect", REWRITTEN, "part"], "truncated")
    rewrite(firmware, "--exclude", "twice")
    expect_refusal(["collect", REWRITTEN, DUMP], "another rewriting")
