"""`inlay cc` beyond x86-64 Linux and gcc: another processor, other compilers, firmware and the kernel."""
import base64
import json
import os
import re
import shutil
from pathlib import Path

from harness import inlay, places, source
from harness.checks import expect, expect_equal, expect_success
from harness.commands import succeed
from harness.runner import each

CHOICES = source.SOURCES / "choices.c"
FIZZ_BUZZ_PATHS = [200, 400, 800, 1600]  # of 3,000 numbers: the multiples of 15, of 5 alone, of 3 alone, and the rest
PORTABLE = [source.SOURCES / "timed.c", source.SOURCES / "library.c"]


def expect_choices(profile=inlay.PROFILE):
    paths = sorted(int(row["count"]) for row in inlay.rows("path", profile) if row["function"] == "fizz_buzz")
    expect_equal("calls and paths", (inlay.calls("together", profile), paths), (3000, FIZZ_BUZZ_PATHS))


def output_of_choices():
    succeed("gcc", CHOICES, "-o", "native")
    return succeed("./native").stdout


@each({"riscv64": ("riscv64", "qemu-riscv64"), "big-endian": ("powerpc", "qemu-ppc")})
def test_another_processor(name, emulator):
    compiler = f"{name}-linux-gnu-gcc"
    program = source.build(compiler, "-O2", "-static", CHOICES, options=("-t", "paths"))
    expect_success(inlay.run_with_profile(emulator, program), output_of_choices())
    expect_choices()
    succeed(*source.wrapper("-t", "trace"), compiler, "-O2", "-c", *PORTABLE)
    succeed(compiler, "timed.o", "library.o", "-o", "timed")
    inlay.run_with_profile(emulator, "-L", f"/usr/{name}-linux-gnu", "./timed")
    nap, = (row for row in inlay.rows("call") if row["function"] == "nap")
    expect(inlay.calls("pong") == 501 and int(nap["duration"]) >= 20_000_000, f"the nap was {nap}")


def test_a_compiler_that_is_not_gnu():
    expect_success(inlay.run_with_profile(source.build("tcc", CHOICES, options=("-t", "paths"))), output_of_choices())
    expect_choices()


@each({"gcc": ("linux", "gcc", "-std=c99", "-pedantic-errors"), "tcc": ("linux", "tcc"),
       "clang-stdio": ("stdio", "clang-19", "-std=c99", "-pedantic-errors")})
def test_emitted_source(port, *compiler):
    """It is preprocessed by gcc, whichever compiler then gets it."""
    succeed(*source.wrapper("-t", "paths", "--emit-source", "out", "--port", port), "gcc", "-std=c99", "-c", CHOICES)
    expect_equal("files", sorted(os.listdir("out")), ["choices.inlay.c", "inlay_runtime.c"])
    expect("__attribute" not in Path("out/choices.inlay.c").read_text(), "it is not plain C")
    succeed(*compiler, "out/choices.inlay.c", "out/inlay_runtime.c", "-o", "program")
    expect_success(inlay.run_with_profile("./program"), output_of_choices())
    expect_choices()


def test_a_port_of_the_users():
    succeed("gcc", "-c", "-I", places.ROOT, places.ROOT / "runtime/source/stdio.c")
    program = source.build("gcc", "-DINLAY_POOL_SIZE=200000", CHOICES, "stdio.o", options=("-t", "paths", "--port", "custom"))
    inlay.run_with_profile(program)
    expect_choices()


def make_example(name, *arguments):
    shutil.copytree(places.ROOT / "examples" / name, ".", dirs_exist_ok=True)
    return succeed("make", "-s", *arguments)


def run_firmware(tool, flags=""):
    make_example("firmware", f"CC={places.INLAY} cc -t {tool} -- arm-none-eabi-gcc {flags}", "run")
    Path("inlay.prof").rename(inlay.PROFILE)
    return [(row["kind"], row["function"]) for row in inlay.rows("unobserved")]


def test_firmware_counts():
    expect_equal("what is unobserved", run_firmware("paths"), [])
    expect_equal("calls", [inlay.calls(name) for name in ("main", "sign_block", "smooth", "add_to_crc")], [1, 4, 64, 128])
    expect_equal("paths of smooth", sorted(int(row["count"]) for row in inlay.rows("path") if row["function"] == "smooth"), [1, 63])


def test_firmware_times():
    """The timer ticks each millisecond, and QEMU's clock goes by the instructions."""
    run_firmware("trace")
    rows = {row["stack"]: row for row in inlay.rows("stack")}
    expect_equal("calls from the main program", rows["main;sign_block;add_to_crc"]["calls"], "64")
    expect(64e6 <= int(next(row for row in inlay.rows("call") if row["function"] == "main")["duration"]) < 70e6, "main's time")
    # An instruction takes 128 ns. `smooth` has some 10 of its own, and its probes have some 200.
    expect(int(rows["main;sign_block;smooth"]["nanoseconds"]) / 64 / 128 < 40, f"{rows['main;sign_block;smooth']}")


def test_firmware_that_runs_out_of_memory():
    expect(("lost-thread", "") in run_firmware("trace", "-DINLAY_POOL_SIZE=4096"), "the loss is not reported")


INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev; mount -t debugfs none /sys/kernel/debug
insmod inlay.ko; insmod trace.ko
INLAY_PROFILE=user.prof ./feed
rmmod checksum; cat /sys/kernel/debug/inlay/profile >trace.prof; rmmod inlay
insmod inlay.ko; insmod count.ko
INLAY_PROFILE=/dev/null taskset 1 ./feed & INLAY_PROFILE=/dev/null taskset 2 ./feed; wait
rmmod checksum; cat /sys/kernel/debug/inlay/profile >count.prof
echo "<<$(tar cz user.prof trace.prof count.prof | base64)>>"
reboot -f
"""


def debians_kernel():
    """The folder of its headers, and the image that goes with them, which is unpacked rather than installed."""
    package = succeed("dpkg-query", "-W", "-f", "${Depends}", "linux-headers-cloud-amd64").text.split()[0]
    release, root = package.removeprefix("linux-headers-"), places.BUILD / "debian/kernel"
    succeed(places.ROOT / "scripts/fetch-debian", "amd64", root, f"linux-image-{release}", env=source.proxies())
    return f"/usr/src/{package}", root / f"boot/vmlinuz-{release}"


def boot_with_modules():
    headers, image = debians_kernel()
    for folder in ("bin", "proc", "sys", "dev"):
        Path("root", folder).mkdir(parents=True)
    for tool, targets in (("trace", ["all"]), ("count", ["checksum.ko"])):
        result = make_example("kernel", f"KERNEL={headers}", f"INLAY={places.INLAY}", f"TOOL={tool}", *targets)
        expect(not re.search(r"\.[ch]:\d+|objtool", result.tail()), f"warnings:\n{result.tail()}")
        Path("checksum.ko").rename(f"root/{tool}.ko")
    for file, place in (("/bin/busybox", "root/bin"), ("runtime/inlay.ko", "root"), ("feed", "root")):
        shutil.copy(file, place)
    Path("root/init").write_text(INIT)
    Path("root/init").chmod(0o755)
    succeed("sh", "-c", "find . | cpio --quiet -o -H newc >../initrd", cwd="root")
    console = succeed("qemu-system-x86_64", "-accel", "tcg,thread=single", "-smp", "2", "-m", "256", "-nic", "none", "-display", "none",
                      "-monitor", "none", "-serial", "stdio", "-no-reboot", "-kernel", image, "-initrd", "initrd",
                      "-append", "console=ttyS0 quiet panic=-1 cryptomgr.notests").text
    archive = re.search(r"<<(.*)>>", console, re.DOTALL)
    expect(archive and not re.search("BUG|WARNING|can't", console), console[-3000:])
    succeed("tar", "xz", stdin=base64.b64decode(archive[1]))


def test_kernel_module():
    boot_with_modules()
    expect_equal("calls", [inlay.calls(name, "count.prof") for name in ("start", "take_bytes", "on_tick", "add_byte", "end")],
                 [1, 20, 20, 2020, 1])
    branch, = (row for row in inlay.rows("branch", "count.prof") if row["function"] == "add_byte")
    expect_equal("bytes that are no multiple of 4", int(branch["taken"]), 20 * 75 + 20)
    expect_equal("processors, and what is unobserved", (len(inlay.rows("thread", "count.prof")), inlay.rows("unobserved", "count.prof")), (2, []))

    stacks = {row["stack"]: int(row["calls"]) for row in inlay.rows("stack", "trace.prof") if "add_byte" in row["stack"]}
    expect_equal("calls from the task and from interrupts", stacks, {"take_bytes;add_byte": 1000, "on_tick;add_byte": 20})
    events = json.loads(inlay.report("user.prof", "trace.prof", "--format", "chrome"))["traceEvents"]
    outer, inner = (sorted((event for event in events if event.get("name") == name), key=lambda event: event["ts"])
                    for name in ("send_block", "take_bytes"))
    expect_equal("calls on the timeline", (len(outer), len(inner)), (10, 10))
    for user, kernel in zip(outer, inner):
        slack = 20  # microseconds, for converting between the clocks
        expect(user["tid"] == kernel["tid"] and user["ts"] - slack <= kernel["ts"] and
               kernel["ts"] + kernel["dur"] <= user["ts"] + user["dur"] + slack, f"{kernel} is not within {user}")
