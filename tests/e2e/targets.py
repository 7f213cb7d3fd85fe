"""Programs for the other Linux targets behave as their originals do, and are counted as QEMU counts them."""
import dataclasses
import shutil
from pathlib import Path

from harness import elf, inlay, objdump, places
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.commands import succeed
from harness.inputs import write_text
from harness.runner import each
from harness.targets import TARGETS, each_target
from witness.witness import Experiment, wiping_options

from .bad_input import expect_refusal
from .exact import expect_agreement, layout_dependent

# A witness follows only one process. An unwinder in the program searches a longer table.
NOT_WITNESSED = {"forks", "static_exceptions"}
# Part of each is left in place, and the profile must say so.
MAY_RUN_UNOBSERVED = {"tiny_functions", "forked_exclusive", "large_data", "text_relocations", "unusual_function"}
# These also run with --precise.
PRECISE = {"cxx_exceptions", "library_pointers", "nonlocal_jumps", "switch_pic", "signals", "large_data",
           "signed_returns", "static_link", "literals", "scratch_registers", "interworking", "conditions",
           "loads_into_pc"}
# Besides those in exact.py: a static glibc allocates more if its segments have gaps between them.
DEPENDS_ON_GAPS = {"_dlfo_process_initial", "_int_malloc", "alloc_perturb", "malloc", "__libc_malloc"}

MOST_INSTRUCTIONS = 1.5


def witnessed(target, name):
    return not target.cases[name].count_varies and name not in NOT_WITNESSED


def experiment_on(target, program):
    return Experiment(program, libraries=tuple(program.parent.glob(f"{program.name}.so")), emulator=target.command())


@each({f"{target.name}/{name}/{label}": (target, name, label) for target in TARGETS.values() for name in target.cases
       for label in ["count"] + ["precise"] * (name in PRECISE)})
def test_case(target, name, label):
    program = target.build(name)
    if witnessed(target, name):
        comparison = experiment_on(target, program).compare("qemu", inlay.MODES[label], target.cases[name].ends)
        faulting = {(str(program), symbol.address) for symbol in elf.code_symbols(program)
                    if symbol.name.startswith("faults_")}
        unobserved = comparison.unobserved() if name in MAY_RUN_UNOBSERVED else set()
        expect_agreement(comparison, faulting | unobserved | layout_dependent(program, comparison, DEPENDS_ON_GAPS))
    else:
        native = target.run(program)
        expect_equal("the original's ending", native.ending, target.cases[name].ends)
        expect_same_behaviour(target.observe(program, precise=label == "precise"), native)
        expect(inlay.instructions_by_module()[name] > 0, "the profile has no instructions of the program")


@each_target(["threads", "static_threads", "signals"])
def test_calls_are_exact(target, name):
    """Each of these prints how often it has called `counted`."""
    result = target.observe(target.build(name), "tell")
    expect_equal("what the program says", result.text, f"{inlay.calls('counted')} calls\n")
    expect_equal("unobserved code", inlay.rows("unobserved"), [])
    if "threads" in name:
        counts = [int(row["instructions"]) for row in inlay.rows("thread")]
        expect(len(counts) > 30, f"threads that reuse a stack were not told apart: {counts}")


@each_target()
def test_children_count_apart(target):
    target.observe(target.build("forks"))
    expect_equal("calls in each process", sorted(inlay.calls("counted", path) for path in Path().glob("run.prof*")),
                 [7, 10, 20])


@each({f"{name}/{way}/{tool}": (target, way, tool) for name, target in TARGETS.items()
       for way, tool in [(way, "count") for way in ("import", "pointer", "tail", "_Fork", "flag")] + [("import", "calls")]})
def test_fork_by_another_library(target, way, tool):
    target = dataclasses.replace(target, emulator=(*target.emulator, *wiping_options(target)))
    expect_equal("ending", target.observe(target.build("raw_fork"), way, tool=tool).ending, "exit 0")
    expect_equal("calls in each process", sorted(inlay.calls("step", path) for path in Path().glob("run.prof*")), [20, 103])


@each_target()
def test_c_library(target):
    """It binds lazily, is partly assembly, and on Alpha is too large for a branch to reach its copy."""
    program = target.build("library_user")
    libraries = [Path(shutil.copy(file, ".")).absolute() for file in target.c_libraries()]
    experiment = Experiment(program, libraries=libraries, emulator=target.command())
    comparison = experiment.compare("qemu", inlay.MODES["count"], "exit 0")
    expect_agreement(comparison, comparison.unobserved())


@each_target()
def test_report_shows_code(target):
    program = target.build("library_user")
    target.observe(program)
    source = inlay.rows("source", inlay.PROFILE, "--function", "main")
    expect_equal("the loop's count", [row["count"] for row in source if "snprintf" in row["text"]], ["40"])
    listing = objdump.instructions(program, f"{target.triplet}-objdump")
    shown = inlay.rows("disassembly", inlay.PROFILE, "--function", "main")
    pairs = [(row["instruction"], listing[int(row["address"], 16)]) for row in shown]
    # Disassemblers choose different aliases for a few, and spell sizes in their own ways.
    different = [pair for pair in pairs if pair[0][:2] != pair[1][:2]]
    expect(len(pairs) > 50 and len(different) < len(pairs) / 20, f"of {len(pairs)} instructions, these differ: {different}")


def freestanding(target, body, *flags):
    Path("bare.c").write_text(f"void _start(void) {{ {body} }}")
    succeed(f"{target.triplet}-gcc", "-nostdlib", "-static", *flags, "bare.c", "-o", "bare")
    return Path("bare").absolute()


@each({"big_endian": ("aarch64", "-mbig-endian", "big-endian"), "ilp32": ("aarch64", "-mabi=ilp32", "32-bit")})
def test_other_form_is_refused(name, flag, about):
    expect_refusal("rewrite", freestanding(TARGETS[name], "", flag), "-o", "copy", about=about)


def test_window_register_is_refused():
    program = freestanding(TARGETS["arm"], '__asm__("taken: mcr p15, 0, r0, c13, c0, 2");')
    expect_refusal("rewrite", program, "-o", "copy", about=f"at {elf.symbol(program, 'taken').address & ~1:#x} uses the register")


def debian_job(target, name):
    """An experiment on one of Debian's programs, with its libraries."""
    arguments, libraries, stdin = {
        "lua5.4": (["-E", places.TESTS / "targets/work.lua"], ["libreadline.so.8", "libtinfo.so.6"], b""),
        "bzip2": (["-9"], ["libbz2.so.1.0"], write_text().read_bytes()),
        "sqlite3": (["-batch", "-init", "/dev/null", ":memory:"], ["libsqlite3.so.0", "libz.so.1"],
                    (places.TESTS / "targets/queries.sql").read_bytes()),
    }[name]
    return Experiment(target.debian_file(name), arguments, [target.debian_file(library) for library in libraries], stdin,
                      target.command(target.debian_root()))


@each({f"{target.name}/{name}": (target, name) for target in TARGETS.values() if target.debian
       for name in ("lua5.4", "bzip2", "sqlite3")})
def test_debian(target, name):
    original, counting = debian_job(target, name).cost_of_count()
    print(f"{counting} instructions for {original}: {counting / original:.3f}")
    expect(counting <= MOST_INSTRUCTIONS * original, f"count executes {counting / original:.2f} times as many")
