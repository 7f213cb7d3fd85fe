"""Compare Inlay's count of each instruction with that of a witness that shares no code with it.

A program's path through its code can depend on its file name, arguments, environment and addresses. So the original
and the rewritten files take turns in one folder, and run with the same words and no address randomisation. For
`inlay run` the files stay where they are.
"""
import collections
import dataclasses
import mmap
import os
import shutil
import struct
import re
from pathlib import Path

from harness import elf, inlay, places
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.commands import fix_addresses, succeed

MAX_FILES = PATH_SIZE = 1024  # as in tally.c
TALLY = "witness.tally"
LONGEST_INSTRUCTION = 15


def compile_witness(source, *flags):
    def build(folder):
        succeed("gcc", "-O2", "-D_GNU_SOURCE", *flags, here / source, here / "tally.c", "-o", folder / "witness")
    here = Path(__file__).resolve().parent
    return places.built_once(source, build) / "witness"


def plugin_options():
    return ["-plugin", f"{compile_witness('qemu_plugin.c', '-shared', '-fPIC')},tally={TALLY}"]


def wiping_options(target):
    """For QEMU, so that a child of fork finds pages wiped as it would under a kernel."""
    number = succeed(f"{target.triplet}-gcc", "-E", "-P", "-include", "asm/unistd.h", "-", stdin=b"__NR_madvise").text
    number = sum(map(int, re.findall(r"\d+", number)))
    return ["-plugin", f"{compile_witness('wiping_plugin.c', '-shared', '-fPIC')},madvise={number}"]


def under_qemu(file, argv0, emulator=("qemu-x86_64", "-cpu", "max")):
    return [*emulator, *plugin_options(), "-0", argv0, file]


def under_stepper(file, argv0):
    return [compile_witness("stepper.c"), TALLY, file, argv0]


WITNESSES = {"qemu": under_qemu, "stepper": under_stepper}


def read_tally():
    """The counts at each offset, by the path of the mapping. Code from no file has the empty path."""
    with open(TALLY, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        file_count, record_count = struct.unpack_from("<QQ", data)
        paths = [os.fsdecode(data[16 + i * PATH_SIZE:data.find(b"\0", 16 + i * PATH_SIZE)]) for i in range(file_count)]
        start = 16 + MAX_FILES * PATH_SIZE
        records = data[start:start + 24 * record_count]
    os.remove(TALLY)
    tally = collections.defaultdict(collections.Counter)
    for number, offset, count in struct.iter_unpack("<QQQ", records):
        if count:
            tally[paths[number]][offset] += count
    return tally


def counts_by_address(tally, originals):
    """Counts by (original file, address). `originals` maps the files that ran to those they were copied from."""
    return collections.Counter({(original, address + offset - first): count for path, original in originals.items()
                                for first, address, size in elf.code_segments(path)
                                for offset, count in tally[path].items() if 0 <= offset - first < size})


def expect_same_result(result, native):
    expect(result.ending == native.ending, f"ended by {result.ending}, not {native.ending}\n{result.tail()}")
    expect_equal("stdout", result.stdout, native.stdout)


@dataclasses.dataclass
class Comparison:
    got: collections.Counter  # Inlay's counts, by (file, address)
    want: collections.Counter  # the witness's

    def differences(self):
        return sorted(place for place in self.got.keys() | self.want.keys() if self.got[place] != self.want[place])

    def unobserved(self):
        """The differences that the profile owns up to: runs of undercounted instructions from an address it lists."""
        listed = {inlay.place(row) for row in inlay.rows("unobserved") if row["address"]}
        found, previous = set(), None
        for place in sorted(self.want):
            follows = previous in found and previous[0] == place[0] and place[1] - previous[1] <= LONGEST_INSTRUCTION
            if self.got[place] < self.want[place] and (place in listed or follows):
                found.add(place)
            previous = place
        return found

    def describe(self, differences, most=20):
        lines = [f"{len(differences)} of {len(self.want)} instructions differ"]
        for path, address in differences[:most]:
            symbols = elf.code_symbols(path) if os.path.isabs(path) else ()
            function = next((f" in {s.name}" for s in symbols if s.holds(address)), "")
            lines.append(f"  {Path(path).name} {address:#x}{function}: "
                         f"inlay {self.got[path, address]}, witness {self.want[path, address]}")
        return "\n".join(lines)


@dataclasses.dataclass
class Experiment:
    """One command, with the shared libraries to count besides its program. It runs in the current folder."""
    program: Path
    arguments: tuple = ()
    libraries: tuple = ()
    stdin: bytes = b""
    emulator: tuple = ()  # the command that runs it, if it is for another target

    def stage(self, place_file):
        """Put the files where they run. Returns the originals' real paths, by the paths of the copies."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        originals = {str(self.folder / Path(file).name): file for file in (self.program, *self.libraries)}
        for copy, file in originals.items():
            place_file(file, copy)
        return {copy: os.path.realpath(file) for copy, file in originals.items()}

    @property
    def folder(self):
        return Path("stage").absolute()

    @property
    def staged_program(self):
        return self.folder / Path(self.program).name

    def start(self, *command, **options):
        # The program's own folder stands in for $ORIGIN.
        env = {"LD_LIBRARY_PATH": f"{self.folder}:{Path(self.program).parent}"}
        return inlay.run_with_profile(*command, *self.arguments, env=env, stdin=self.stdin,
                                      preexec_fn=fix_addresses, **options)

    def start_staged(self):
        if self.emulator:
            return self.start(*self.emulator, "-0", self.program, self.staged_program)
        return self.start(self.program, executable=self.staged_program)

    def executed(self, *options):
        """How many instructions the whole process executes, if its files are rewritten with any `options`."""
        self.stage((lambda file, copy: inlay.rewrite(*options, file, output=copy)) if options else shutil.copy)
        result, tally = self.tally("qemu", self.staged_program)
        return result, sum(offsets.total() for offsets in tally.values())

    def cost_of_count(self):
        """The instructions of the original, and of its counting copy, which must behave in the same way."""
        native, original = self.executed()
        result, counting = self.executed("-t", "count")
        expect_equal("the original's ending", native.ending, "exit 0")
        expect_same_behaviour(result, native)
        return original, counting

    def tally(self, witness, file):
        result = self.start(*under_qemu(file, self.program, self.emulator) if self.emulator
                            else WITNESSES[witness](file, self.program))
        expect(b"witness: " not in result.stderr and os.path.exists(TALLY), f"the witness failed\n{result.tail()}")
        return result, read_tally()

    def witness_counts(self, witness, in_place=False):
        files = map(os.path.realpath, (self.program, *self.libraries))
        originals = {file: file for file in files} if in_place else self.stage(shutil.copy)
        result, tally = self.tally(witness, self.program if in_place else self.staged_program)
        counts = counts_by_address(tally, originals)
        expect_equal("files in which the witness saw code run", {path for path, _ in counts}, set(originals.values()))
        return result, counts

    def run_counts(self, mode, native):
        expect_same_result(self.start(*inlay.run_command(*mode.options), self.program), native)
        return collections.Counter(inlay.instruction_counts())

    def compare(self, witness, mode, ending=None):
        """The counts in the program and in `libraries`."""
        in_place = isinstance(mode, inlay.Running)
        native, want = self.witness_counts(witness, in_place)
        expect(ending in (None, native.ending), f"the original ended by {native.ending}\n{native.tail()}")
        if in_place:
            files = {path for path, _ in want}
            got = {place: count for place, count in self.run_counts(mode, native).items() if place[0] in files}
        else:
            self.stage(lambda file, copy: inlay.rewrite(*mode.options, file, output=copy))
            expect_same_result(self.start_staged(), native)
            got = inlay.instruction_counts()
        return Comparison(collections.Counter(got), want)

    def stepped_process(self):
        """All that the process executes. Generated code has only its total, at address 0."""
        result, tally = self.tally("stepper", self.program)
        counts = counts_by_address(tally, {path: path for path in tally if os.path.isfile(path)})
        counts.update({(inlay.VDSO, offset): count for offset, count in tally[inlay.VDSO].items()})
        counts[inlay.GENERATED, 0] = sum(offsets.total() for offsets in tally.values()) - counts.total()
        return result, counts

    def compare_process(self):
        """The counts of `inlay run` in the whole process. Only the stepper shows libc the real processor."""
        native, want = self.stepped_process()
        got = self.run_counts(inlay.Running(), native)
        got[inlay.GENERATED, 0] = inlay.instructions_by_module()[inlay.GENERATED]
        return Comparison(got, want)
