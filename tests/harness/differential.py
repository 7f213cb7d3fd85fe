"""Compare a generated program's output and counts with QEMU's."""
from pathlib import Path

from witness.witness import Comparison, Experiment

from . import generated, inlay, places
from .checks import expect, expect_same_behaviour
from .commands import run, succeed
from .targets import TARGETS

LEVELS = ("-O0", "-O1", "-O2", "-O3", "-Os")
PROGRAM = "random"


def compile_for(machine, compiler, *words):
    target = TARGETS.get(machine)
    if not target:
        command = [compiler]
    elif compiler == "gcc":
        command = [f"{target.triplet}-gcc"]
    else:
        command = [compiler, f"--target={target.triplet}"]
    succeed(*command, *words, "-o", PROGRAM)
    return Path(PROGRAM).absolute()


def after_a_miss(comparison):
    """Where a sequence leaves no register for a look-up, the original runs, and may go anywhere."""
    if all(row["kind"] != "miss" for row in inlay.rows("unobserved")):
        return comparison.unobserved()
    return {place for place, count in comparison.want.items() if comparison.got[place] < count}


def expect_same_counts(machine, program, excused=Comparison.unobserved):
    target = TARGETS.get(machine)
    experiment = Experiment(program, emulator=target.command() if target else ())
    for label in ("count", "precise") if target else ("count", "precise", "run"):
        comparison = experiment.compare("qemu", inlay.MODES[label], "exit 0")
        wrong = set(comparison.differences()) - excused(comparison)
        expect(not wrong, f"under {label}: {comparison.describe(sorted(wrong))}")
    if not target:
        checked = inlay.modes_for(f"{places.TESTS}/tools/busy.c,checks")["run"]
        expect_same_behaviour(checked.observe(program), run(program))


def check_csmith(machine, compiler, seed):
    source = generated.csmith_source(1000 * seed)
    program = compile_for(machine, compiler, *generated.CSMITH_FLAGS, LEVELS[seed % len(LEVELS)], *["-s"] * (seed % 2), source)
    expect_same_counts(machine, program)


def check_sequences(machine, seed):
    program = compile_for(machine, "gcc", *generated.sequence_sources(machine, seed), *["-s"] * (seed % 2))
    expect_same_counts(machine, program, after_a_miss)


def csmith_rows(seeds):
    return {f"{machine}/{compiler}/{seed}": (machine, compiler, seed) for machine in ("x86_64", *TARGETS)
            for compiler in ("gcc", "clang-19") for seed in seeds if (machine, compiler) != ("alpha", "clang-19")}


def sequence_rows(seeds):
    return {f"{machine}/{seed}": (machine, seed) for machine in ("x86_64", *TARGETS) for seed in seeds}
