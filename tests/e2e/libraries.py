"""Shared libraries, rewritten with or without their program, together or apart, linked or opened at run time."""
import shutil
from pathlib import Path

from harness import elf, inlay
from harness.checks import expect_equal, expect_same_behaviour
from harness.commands import run
from harness.programs import build
from harness.runner import each

STEPS = {"two_libraries": 1, "libfirst.so": 20, "libsecond.so": 300}
PROGRAM, FIRST, SECOND = STEPS

# The files of each call of `inlay rewrite`.
BATCHES = {
    "all_together": [[PROGRAM, FIRST, SECOND]],
    "all_apart": [[PROGRAM], [FIRST], [SECOND]],
    "program_alone": [[PROGRAM]],
    "one_library_alone": [[SECOND]],
    "libraries_together": [[FIRST, SECOND]],
    "libraries_apart": [[FIRST], [SECOND]],
}


def run_mixed(files, batches, mode):
    """Run files[0] from a folder in which the files of `batches` are rewritten and the others are not."""
    folder = Path("mixed").absolute()
    folder.mkdir()
    for batch in batches:
        inlay.rewrite(*mode.options, *batch, output=folder if len(batch) > 1 else folder / batch[0])
    for file in set(files).difference(*batches):
        shutil.copy(file, folder)
    result = inlay.run_with_profile(folder / files[0], env={"LD_LIBRARY_PATH": folder})
    expect_same_behaviour(result, run(f"./{files[0]}", env={"LD_LIBRARY_PATH": "."}))
    expect_equal("ending", result.ending, "exit 0")
    expect_equal("profiles", [path.name for path in Path().glob("*.prof*")], [inlay.PROFILE])


@each({f"{name}/{label}": (batches, mode) for name, batches in BATCHES.items()
       for label, mode in inlay.COUNTING_REWRITING_MODES.items()})
def test_linked(batches, mode):
    build(PROGRAM)
    run_mixed(list(STEPS), batches, mode)
    expect_equal("calls", inlay.calls_by_module("step"), {file: STEPS[file] for batch in batches for file in batch})


@each({f"{name}/{label}": (first, mode) for name, first in (("with_program", 0), ("without_program", 1))
       for label, mode in inlay.COUNTING_REWRITING_MODES.items()})
def test_opened_and_closed(first, mode):
    """Each plug-in is loaded twice, and called 20 times for each load."""
    name = build("dlopen_reopen").name
    files = [name, f"{name}.so", f"{name}.2.so"]
    run_mixed(files, [files[first:]], mode)
    expect_equal("calls", inlay.calls_by_module("entry"), dict.fromkeys(files[1:], 40))


@each(inlay.COUNTING_REWRITING_MODES)
def test_pointers_stay_equal(mode):
    name = build("library_pointers").name
    files = [name, f"{name}.so"]
    run_mixed(files, [files], mode)
    expect_equal("calls", inlay.calls_by_module("in_library"), {files[1]: 1})


@each({"lazy": ({}, 50), "bound_at_once": ({"LD_BIND_NOW": "1"}, 50), "replaced": ({"LD_PRELOAD": "./libother.so"}, 0)})
def test_own_exports(env, own_calls):
    program = build("own_exports")
    native = run(program, env=env | {"LD_LIBRARY_PATH": "."})
    Path("out").mkdir()
    inlay.rewrite("libown.so", output="out/libown.so")
    expect_same_behaviour(inlay.run_with_profile(program, env=env | {"LD_LIBRARY_PATH": "out"}), native)
    expect_equal("calls of the stub and the function", (inlay.calls("step@plt"), inlay.calls("step")), (50, own_calls))


def test_same_place_for_counters():
    """Two copies of one rewritten library prefer the same place, so the second must move its counters."""
    library = inlay.rewrite(elf.system_library("libbz2.so.1.0"), output="one.so")
    shutil.copy(library, "two.so")
    script = ("import ctypes; one, two = ctypes.CDLL('./one.so'), ctypes.CDLL('./two.so');"
              "[library.BZ2_bzlibVersion() for library in [one] * 3 + [two] * 40]")
    expect_equal("ending", inlay.run_with_profile("python3.11", "-c", script).ending, "exit 0")
    expect_equal("calls", inlay.calls("BZ2_bzlibVersion"), 43)


def test_program_that_uses_gs():
    """Its libraries must leave the register alone too."""
    program, libc = build("gs_by_system_call"), elf.system_library("libc.so.6")
    env = {"LD_LIBRARY_PATH": Path("out").absolute()}
    inlay.rewrite(program, libc, output="out")
    refused = inlay.run_with_profile(f"out/{program.name}", env=env)
    expect_equal("ending and remedy", (refused.ending, b"--shared-counters" in refused.stderr), ("exit 125", True))
    inlay.rewrite("--shared-counters", program, libc, output="out")
    expect_same_behaviour(inlay.run_with_profile(f"out/{program.name}", env=env), run(program))
    expect_equal("calls of main", inlay.calls("main"), 1)
