"""Compare Inlay's count of each instruction with that of a witness that shares no code with it.

A program's path through its code can depend on its file name, arguments, environment and addresses. So the original
and the rewritten files take turns in one folder, and run with the same words and no address randomisation.
"""
import collections
import ctypes
import dataclasses
import mmap
import os
import shutil
import struct
from pathlib import Path

from harness import elf, inlay, places
from harness.checks import expect, expect_equal
from harness.commands import succeed

MAX_FILES = PATH_SIZE = 1024  # as in tally.c
TALLY = "witness.tally"
ADDR_NO_RANDOMIZE = 0x40000
LONGEST_INSTRUCTION = 15


def compile_witness(source, *flags):
    def build(folder):
        succeed("gcc", "-O2", "-D_GNU_SOURCE", *flags, here / source, here / "tally.c", "-o", folder / "witness")
    here = Path(__file__).resolve().parent
    return places.built_once(source, build) / "witness"


def under_qemu(file, argv0):
    plugin = compile_witness("qemu_plugin.c", "-shared", "-fPIC")
    return ["qemu-x86_64", "-cpu", "max", "-plugin", f"{plugin},tally={TALLY}", "-0", argv0, file]


def under_stepper(file, argv0):
    return [compile_witness("stepper.c"), TALLY, file, argv0]


WITNESSES = {"qemu": under_qemu, "stepper": under_stepper}


def read_tally(originals):
    """Counts by (original file, address). `originals` maps the files that ran to those they were copied from."""
    with open(TALLY, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        file_count, record_count = struct.unpack_from("<QQ", data)
        paths = [os.fsdecode(data[16 + i * PATH_SIZE:data.find(b"\0", 16 + i * PATH_SIZE)]) for i in range(file_count)]
        start = 16 + MAX_FILES * PATH_SIZE
        records = data[start:start + 24 * record_count]
    os.remove(TALLY)
    segments = {path: elf.code_segments(path) for path in originals}
    counts = collections.Counter()
    for number, offset, count in struct.iter_unpack("<QQQ", records):
        for first, address, size in segments.get(paths[number], ()):
            if count and 0 <= offset - first < size:
                counts[originals[paths[number]], address + offset - first] += count
    return counts


def fix_addresses():
    """Where this is forbidden, most programs still take the same path."""
    ctypes.CDLL(None).personality(ADDR_NO_RANDOMIZE)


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
            function = next((f" in {s.name}" for s in elf.code_symbols(path) if s.holds(address)), "")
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

    def witness_counts(self, witness):
        originals = self.stage(shutil.copy)
        result = self.start(*WITNESSES[witness](self.staged_program, self.program))
        expect(b"witness: " not in result.stderr and os.path.exists(TALLY), f"the witness failed\n{result.tail()}")
        counts = read_tally(originals)
        expect_equal("files in which the witness saw code run", {path for path, _ in counts}, set(originals.values()))
        return result, counts

    def compare(self, witness, mode):
        native, want = self.witness_counts(witness)
        self.stage(lambda file, copy: inlay.rewrite(*mode.options, file, output=copy))
        result = self.start(self.program, executable=self.staged_program)
        expect(result.ending == native.ending, f"ended by {result.ending}, not {native.ending}\n{result.tail()}")
        expect_equal("stdout", result.stdout, native.stdout)
        return Comparison(collections.Counter(inlay.instruction_counts()), want)
