"""What probes are given, what they can change, and what their runtime offers."""
from pathlib import Path

from harness import elf, inlay, places
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.commands import run, succeed
from harness.programs import build
from harness.runner import each


def modes(tool, *options):
    return inlay.modes_for(",".join([str(places.TESTS / "tools" / f"{tool}.c"), *options]))


def observe(mode, name):
    result = mode.observe(build(name))
    expect_equal(f"ending after {result.tail()}", result.ending, "exit 0")
    return result.text.splitlines(), result.stderr.decode().splitlines()


# Worked out from tests/programs/touches.c, by the processor feature that each part needs.
TOUCHES = {
    "sse2": "r 14 2, rw 14 4, w 40 8, r 40 8, r 100 16, w 41 1, r 10 8, w 7f8 8, r 7f8 8, w 808 8, r 20 1, r 200 24, "
            "w 300 24, w 312 8, w 405 1, r 400 6, r 500 4, r 402 4, r 9 1, r 10 8",
    "avx2": "w 104 16, r 78 4, r 94 4, r a4 4",
    "avx512bw": "w 101 4, w 200 12, r 40 4, w 70 8, w a8 8, w c8 8",
}


@each({f"{place}/{label}": mode for place in ("anywhere=no", "anywhere=yes")
       for label, mode in modes("operands", place).items()})
def test_addresses_and_sizes(mode):
    features = Path("/proc/cpuinfo").read_text().split()
    want = [touch for feature, touches in TOUCHES.items() if feature in features for touch in touches.split(", ")]
    expect_equal("accesses", observe(mode, "touches")[1], want)


STRAIGHT_CASES = ["switch_pic", "computed_goto", "live_flags", "vector_state", "ipa_ra", "cold_tail", "pc_thunks",
                  "mid_instruction", "nonlocal_jumps", "odd_returns", "cxx_exceptions", "spare_registers"]


@each({f"{name}/run": (name, modes("busy", "checks")["run"]) for name in STRAIGHT_CASES} |
      {f"{name}/rewrite": (name, modes("busy", "checks")["rewrite"]) for name in ("loop_rep", "static_pie_relr")})
def test_predictions_come_true(name, mode):
    expect_equal("complaints", observe(mode, name)[1], [])


@each({f"{tool}/{label}": mode for tool in ("calls", "reuse") for label, mode in inlay.modes_for(tool).items()})
def test_stack_overflows_again_and_again(mode):
    succeed("gcc", "-O2", places.TESTS / "targets" / "guard_page.c", "-o", "guard_page")
    expect_same_behaviour(mode.observe(Path("guard_page").absolute()), run("./guard_page"))


def test_jump_into_a_block():
    """A probe for the whole block is passed by, and the profile says so."""
    program, tool = build("sled"), str(places.TESTS.parent / "examples" / "tools" / "instructions.c")
    landing = elf.symbol(program, "sled").address + 6
    for options, want in ((("-t", "count"), []), (("-t", tool), [landing])):
        expect_equal("ending", inlay.Rewriting(options).observe(program).ending, "exit 0")
        missed = [inlay.place(row)[1] for row in inlay.rows("unobserved") if row["certainty"] == "definite"]
        expect_equal(f"misses with {options}", missed, want)


@each(modes("changes"))
def test_changes_and_events(mode):
    printed, seen = observe(mode, "changed")
    expect_equal("the program's results", printed,
                 ["argument 41", "result -21", "replaced 42", "skipped 0", "wrapped 1123", "system 1234"])
    expect_equal("what the probes saw", seen,
                 ["program starts", "thread starts", "saw 39 77 77", "saw 6 7 8", "signal 10", "signal returns",
                  "thread starts", "thread ends", "thread ends", "program ends with 11"])


@each(modes("services"))
def test_services(mode):
    expect_equal("what the probes said", observe(mode, "workers")[1],
                 ["20000 calls, 500 keys, sum 10000, 0 went", "read 0, modules seen",
                  f"  -42|42   |-0042|ff|0XFF|10|c|te|  text|{20000 / 7:.3f}|-1|%"])


@each(["rewrite", "run"])
def test_printing_outlasts_standard_error(delivery):
    """coreutils close it as they exit. A shell that closes it gives its number to the next file."""
    mode, farewell = modes("farewell")[delivery], b"farewell +5| 6|1|a  |+0.25|7"
    expect_equal("echo", mode.observe("/bin/echo").stderr, farewell + b"\n")
    result = mode.observe("/bin/bash", "-c", "ls /proc/$$/fd >before; exec 2>&-; exec 2>file; echo own >&2")
    expect_equal("bash", (result.stderr.splitlines()[-1], Path("file").read_text()), (farewell, "own\n"))
    expect(max(map(int, Path("before").read_text().split())) < 20, "it had a copy while standard error was open")
