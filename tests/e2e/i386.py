"""i386 programs on the processor itself. targets.py has what every target must do, and compares counts with QEMU's."""
import mmap
import struct

from harness import elf, inlay, objdump
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.commands import finish, run, start
from harness.runner import each
from harness.targets import TARGETS

from .targets import debian_job

I386 = TARGETS["i386"]
MODES = {"count": inlay.Rewriting(()), "precise": inlay.Rewriting(("--precise",)),
         "shared": inlay.Rewriting(("--shared-counters",))}
# These have a sequence of their own in each mode.
IN_EVERY_MODE = ("conventions", "cxx_exceptions", "got_tables", "own_address", "signal_frames")
# More of tests/cases, which need a real kernel or an x86.
NATIVE_ONLY = ("fork_exec", "headers_in_code", "static_pie_relr", "thread_cancel", "throw_from_handler")


@each({f"{name}/{label}": (name, mode) for label, mode in MODES.items() for name in IN_EVERY_MODE}
      | {name: (name, MODES["count"]) for name in NATIVE_ONLY})
def test_natively(name, mode):
    program = I386.build(name)
    native = run(program)
    expect_equal("the original's ending", native.ending, "exit 0")
    expect_same_behaviour(mode.observe(program), native)
    expect_equal("misses", [row for row in inlay.rows("unobserved") if row["certainty"] == "definite"], [])


@each(MODES)
def test_counts_survive_signals(mode):
    """Each round, and each of the handler's calls, runs the loop from `steady` once."""
    program = I386.build("signal_frames")
    rounds = int(mode.observe(program, "tell").stdout)
    counts = inlay.instruction_counts()
    loop = range(elf.symbol(program, "steady").address, elf.symbol(program, "steady_end").address)
    expect_equal("counts in the loop", [count for (_, address), count in counts.items() if address in loop], [rounds] * 6)


def test_disassembly_matches_objdump():
    program = I386.build("static_link")
    I386.observe(program)
    listing = objdump.instructions(program)
    shown = {int(row["address"], 16): objdump.plain(row["instruction"])
             for row in inlay.rows("disassembly", inlay.PROFILE, "--top", "0")}
    # objdump does not see the jumps past a lock prefix, and names a register that does not exist in padding.
    common = [address for address in shown if "%eiz" not in listing.get(address, "%eiz")]
    expect(len(common) > 5000, f"only {len(common)} instructions are shown")
    expect_equal("differences", {(shown[at], listing[at]) for at in common if shown[at] != listing[at]}, set())


@each(["lua5.4", "bzip2", "sqlite3"])
def test_debian_with_libc(name):
    """On the processor, where libc makes its system calls through the vDSO."""
    job = debian_job(I386, name)
    for library in ("libreadline.so.8", "libtinfo.so.6"):
        I386.debian_file(library)
    native = run(job.program, *job.arguments, stdin=job.stdin, env={"LD_LIBRARY_PATH": "."})
    folder = inlay.rewrite(job.program, *job.libraries, "/lib32/libc.so.6", "/lib32/libm.so.6", output="all")
    result = inlay.run_with_profile(job.program, *job.arguments, executable=folder / name, stdin=job.stdin,
                                    env={"LD_LIBRARY_PATH": f"{folder}:."})
    expect_equal("the original's ending", native.ending, "exit 0")
    expect_same_behaviour(result, native)
    expect(inlay.instructions_by_module()["libc.so.6"] > 10000, "libc was not counted")
    expect_equal("unobserved code", inlay.rows("unobserved"), [])


@each({label: MODES[label] for label in ("count", "shared")})
def test_counts_pass_32_bits(mode):
    """The counters are in the profile as the program runs, so they can be given a start."""
    rounds, head_start = 12345, 2**32 - 20000
    program = I386.build("long_count")
    process = start(inlay.rewrite(*mode.options, program, output="copy").absolute(), env={"INLAY_PROFILE": inlay.PROFILE})
    process.stdout.readline()
    with open(inlay.PROFILE, "r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        for offset in range(0, len(data), 8):
            [count] = struct.unpack_from("<Q", data, offset)
            if count in (rounds, rounds - 1):
                struct.pack_into("<Q", data, offset, count + head_start)
    expect_equal("ending", finish(process).ending, "exit 0")
    counts = inlay.instruction_counts()
    for label in ("plain_step", "flags_step"):
        expect_equal(label, counts[str(program), elf.symbol(program, label).address], head_start + 2 * rounds)
