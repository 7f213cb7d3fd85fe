"""The Linux targets other than the host's: how to build programs for each, run them, and get Debian's own."""
import dataclasses
import fcntl
import os
import shutil
from pathlib import Path

from . import inlay, places, programs
from .commands import ENVIRONMENT, run, succeed
from .runner import each

# The cases in tests/cases that use neither a machine's instructions nor exec, which an emulator cannot follow.
PORTABLE = ("backtrace close_fds_exit computed_goto cxx_exceptions end_abort end_sigkill ipa_ra library_pointers "
            "no_section_headers nonlocal_jumps openmp stack_overflow stripped_no_unwind switch_nopic switch_pic "
            "tiny_functions").split()
EVERY_TARGET = programs.read_folder(places.TESTS / "targets")

DEBIAN_PACKAGES = ("libc6 libgcc-s1 lua5.4 libreadline8 libtinfo6 bzip2 libbz2-1.0 sqlite3 libsqlite3-0 zlib1g").split()


@dataclasses.dataclass(frozen=True)
class Target:
    name: str  # its folder under runtime/, and under tests/targets/ for cases of its own
    triplet: str
    emulator: tuple
    debian: str = ""  # the architecture's name there, if Debian 12 has it
    static_flags: str = ""  # what a compiler needs to link statically
    left_out: tuple = ()  # portable cases that fail even as they were built
    is_native: bool = False  # the host runs it too, with libraries of its own; then only a witness needs the emulator

    @property
    def cases(self):
        portable = {name: programs.CASES[name] for name in PORTABLE} | EVERY_TARGET
        own = programs.read_folder(places.TESTS / "targets" / self.name)
        return {name: case for name, case in (portable | own).items() if name not in self.left_out}

    def tools_folder(self):
        """One in which the usual names lead to the cross tools."""
        def fill(folder):
            for tool in ("gcc", "g++", "objcopy", "strip"):
                (folder / tool).write_text(f'#!/bin/sh\ncase " $* " in *" -static "*) set -- "$@" {self.static_flags};; esac\n'
                                           f'exec {self.triplet}-{tool} "$@"\n')
                (folder / tool).chmod(0o755)
        return places.built_once(f"{self.name}-tools", fill)

    def build(self, name):
        """As programs.build."""
        program = self.cases.get(name) or programs.PROGRAMS[name]
        env = {"PATH": f"{self.tools_folder()}:{ENVIRONMENT['PATH']}"}
        return programs.copy_built(f"{self.name}-{name}", name, lambda folder: program.compile(folder, env))

    def command(self, root=None):
        """The words to put before a program. Its loader and libraries are under `root`."""
        return [*self.emulator, "-L", root or ("/" if self.is_native else f"/usr/{self.triplet}")]

    def c_libraries(self):
        """The libc and libm that go with the compiler's programs."""
        return sorted(Path("/lib32" if self.is_native else f"/usr/{self.triplet}/lib").glob("lib[cm].so.6*"))

    def run(self, program, *arguments, **options):
        return run(*[] if self.is_native else self.command(), program, *arguments, **options)

    def observe(self, program, *arguments, tool="count", precise=False, **options):
        """Run a rewritten copy under the original's name, leaving inlay.PROFILE in the current folder."""
        copy = inlay.rewrite("-t", tool, *["--precise"] * precise, program, output=f"{Path(program).name}.inlay")
        if self.is_native:
            return inlay.run_with_profile(program, *arguments, executable=copy, **options)
        return inlay.run_with_profile(*self.command(), "-0", program, copy, *arguments, **options)

    def debian_root(self):
        """A folder with DEBIAN_PACKAGES unpacked in it. It is fetched once, and kept with the build."""
        root = places.BUILD / "debian" / self.debian
        root.mkdir(parents=True, exist_ok=True)
        with open(root / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
            succeed(places.ROOT / "scripts/fetch-debian", self.debian, root, *DEBIAN_PACKAGES, env=proxies)
        return root

    def debian_file(self, name):
        """A copy in the current folder of one of Debian's programs, or of a library by its soname."""
        root = self.debian_root()
        [path] = [path for pattern in ("bin", "usr/bin", "lib/*", "usr/lib/*") for path in root.glob(f"{pattern}/{name}")]
        return Path(shutil.copy(path, name)).absolute()


TARGETS = {target.name: target for target in [
    Target("i386", "i686-linux-gnu", ("qemu-i386", "-cpu", "max"), "i386", is_native=True),
    Target("aarch64", "aarch64-linux-gnu", ("qemu-aarch64", "-cpu", "max,pauth-impdef=on"), "arm64"),
    Target("arm", "arm-linux-gnueabihf", ("qemu-arm",), "armhf",
           left_out=("stripped_no_unwind", "large_data", "far_copy")),
    Target("alpha", "alpha-linux-gnu", ("qemu-alpha",), static_flags="-Wl,--no-relax",
           left_out=("backtrace",)),
]}


def each_target(rows=None):
    """A test for each target, or for each target and row."""
    return each({f"{name}/{row}" if row else name: (target, row) if row else target for name, target in TARGETS.items()
                 for row in rows or [None]})
