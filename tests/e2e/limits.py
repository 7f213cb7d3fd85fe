"""Past each limit in docs/limits.md comes a refusal that takes little time and memory."""
import struct
from pathlib import Path

from harness import inlay, places
from harness.checks import expect_equal, expect_one_message
from harness.commands import run, succeed
from harness.runner import each

GOOD = Path("/bin/true")
MIB = 1 << 20
CODE_SEGMENT, DATA_SEGMENT = 64 + 3 * 56, 64 + 5 * 56  # where their program headers are


def expect_quick_refusal(*arguments, about, status=1):
    result = run("prlimit", "--cpu=1", f"--data={200 * MIB}", places.INLAY, *arguments)
    expect_equal(f"ending after {result.tail()}", result.ending, f"exit {status}")
    expect_one_message(result, about)


def test_code_size():
    data = bytearray(GOOD.read_bytes())
    struct.pack_into("<I", data, DATA_SEGMENT + 4, 5)  # executable
    offset = struct.unpack_from("<Q", data, DATA_SEGMENT + 8)[0]
    struct.pack_into("<QQ", data, DATA_SEGMENT + 32, 513 * MIB, 513 * MIB)
    with open("large", "wb") as file:
        file.write(data)
        file.truncate(offset + 513 * MIB)
    expect_quick_refusal("rewrite", "large", "-o", "out", about="512 MiB")


def test_image_size():
    data = bytearray(GOOD.read_bytes())
    struct.pack_into("<Q", data, DATA_SEGMENT + 40, 2048 * MIB)
    Path("large").write_bytes(data)
    expect_quick_refusal("rewrite", "large", "-o", "out", about="2 GiB")


@each({"variables": ("static char large[1 << 20];", "896 KiB"), "per_thread": ("INLAY_PER_THREAD char large[1 << 21];", "1024 KiB")})
def test_probes(declaration, about):
    Path("tool.c").write_text(f"#include <inlay/tool.h>\n{declaration}\n"
                              "INLAY_PROBE(touch, uint64_t i) { large[i]++; }\nINLAY_TOOL(large);\n")
    expect_quick_refusal("run", "-t", "tool.c", "true", about=about, status=125)


@each({"patterns": ([f"--include={n}" for n in range(65)], "64"), "cache": (["-t", "cache,ll=1024G:16:64"], "cache"),
       "ring": (["-t", "trace,last=1e12"], "trace")})
def test_options(options, about):
    expect_quick_refusal("run", *options, "true", about=about, status=125)


@each({"movable": "-pie", "fixed": "-no-pie"})
def test_run_keeps_names_beside_huge_arrays(placing):
    Path("huge.c").write_text("static char array[3L << 30];\n"
                              "__attribute__((noipa)) int step(long at) { return ++array[at]; }\n"
                              "int main(void) { return step(0) + step(sizeof array - 1) + step(0) != 4; }\n")
    succeed("gcc", "-O2", "-mcmodel=medium", placing, "huge.c", "-o", "huge")
    expect_equal("ending", inlay.observe_tree("./huge").ending, "exit 0")
    expect_equal("calls", inlay.calls("step"), 3)
