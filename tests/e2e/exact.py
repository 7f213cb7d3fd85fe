"""The count of every instruction equals that of an independent witness."""
from pathlib import Path

from harness import elf, inlay
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.inputs import write_text
from harness.programs import CASES, build
from harness.runner import each
from witness.witness import WITNESSES, Experiment

# These ask the processor what it can do, or have a C library inside them that does. QEMU would answer otherwise.
STEPPED = {"loop_rep", "static_ifunc", "static_pie_relr", "vector_state"}

# The witnesses follow one process up to its first exec; processes.py and run_tree.py check process trees.
# Under QEMU throw_from_handler crashes even as it was built, and the stepper does not follow signal handlers.
# Nor can QEMU run forced_writes.
NOT_WITNESSED = {"fork_exec", "throw_from_handler", "forced_writes"}

# Here the C library calls functions that are too short to patch, or that nothing proves to be code.
MAY_RUN_UNOBSERVED = {"tiny_functions"}

# Under `run`, a thread that takes %gs for itself goes on natively.
TAKES_GS = {"gs_by_system_call"}

# QEMU counts an instruction that faults, though it has not executed. Each of these faults whenever it is reached.
ALWAYS_FAULTS = {"segv_edit_pc": ("at_load", "at_opcode", "at_divide")}

# A static glibc walks its own program headers at start-up, and a rewritten file has other ones. These are the functions
# whose counts change when a segment is merely added to the file. The rest of the library must give equal counts: it
# runs from the same path, and the heap, which moves, still begins on a page boundary.
DEPENDS_ON_LAYOUT = {"__libc_setup_tls", "_dl_non_dynamic_init", "_dl_find_object_from_map", "_dl_relocate_static_pie",
                     "_dlfo_process_initial_noncontiguous_map", "_dlfo_sort_mappings.part.0", "_dlfo_process_initial",
                     "strlen"}  # on i386, its path depends on the leftovers that follow a string on the stack


def expect_agreement(comparison, excused=frozenset()):
    wrong = [place for place in comparison.differences() if place not in excused]
    expect(not wrong, comparison.describe(wrong))


def layout_dependent(program, comparison, more=frozenset()):
    functions = [symbol for symbol in elf.code_symbols(program) if symbol.name in DEPENDS_ON_LAYOUT | more]
    return {place for place in comparison.differences() if any(function.holds(place[1]) for function in functions)}


@each(list(WITNESSES))
def test_witness_itself(witness):
    """loop_rep.S works out its own count, with each kind of repeated instruction."""
    result, counts = Experiment(build("loop_rep")).witness_counts(witness)
    expect_equal("ending", result.ending, "exit 0")
    expect_equal("instructions executed", counts.total(), 272)


def test_witnesses_agree():
    experiment = Experiment(build("switch_pic"))
    expect_equal("QEMU's counts", experiment.witness_counts("qemu")[1], experiment.witness_counts("stepper")[1])


@each({f"{name}/{label}": (name, mode) for name, case in CASES.items() for label, mode in inlay.COUNTING_MODES.items()
       if case.needs in mode.serves and not case.count_varies and name not in NOT_WITNESSED
       and (name not in TAKES_GS or isinstance(mode, inlay.Rewriting))})
def test_case(name, mode):
    program = build(name)
    comparison = Experiment(program).compare("stepper" if name in STEPPED else "qemu", mode)
    for label in ALWAYS_FAULTS.get(name, ()):
        del comparison.want[str(program), elf.symbol(program, label).address]
    excused = set()
    if isinstance(mode, inlay.Rewriting):
        excused = layout_dependent(program, comparison)
        excused |= comparison.unobserved() if name in MAY_RUN_UNOBSERVED else set()
    expect_agreement(comparison, excused)


# Programs that are short enough to step through, each with a module that must take part.
WHOLE_PROCESSES = {"loop_rep": "loop_rep", "static_pie_relr": "static_pie_relr", "vdso_time": inlay.VDSO,
                   "self_modify": inlay.GENERATED, "dlopen_reopen": "dlopen_reopen.2.so"}


@each({name: (name, module) for name, module in WHOLE_PROCESSES.items()})
def test_run_whole_process(name, module):
    comparison = Experiment(build(name)).compare_process()
    expect(module in {Path(path).name for path, _ in +comparison.want}, f"the witness saw nothing of {module}")
    expect_agreement(comparison)


REAL_PROGRAMS = {
    "gzip": ("/bin/gzip", ["-9", "-n"], [], None),
    "gunzip": ("/bin/gzip", ["-d"], [], "gzip"),
    "bzip2": ("/bin/bzip2", ["-9"], ["libbz2.so.1.0"], None),
    "bunzip2": ("/bin/bzip2", ["-d"], ["libbz2.so.1.0"], "bzip2"),
    "sed": ("/bin/sed", ["-E", r"s/([a-f]+)o/<\1>/g"], [], None),
}


@each({f"{name}/{label}": (mode, *row) for name, row in REAL_PROGRAMS.items()
       for label, mode in inlay.COUNTING_MODES.items()})
def test_real(mode, program, arguments, libraries, compressor):
    text = write_text().read_bytes()
    stdin = succeed(compressor, stdin=text).stdout if compressor else text
    experiment = Experiment(Path(program), arguments, [elf.system_library(name) for name in libraries], stdin)
    comparison = experiment.compare("qemu", mode)
    expect(comparison.want.total() > len(text), "the program did not do its job")
    expect_agreement(comparison)
