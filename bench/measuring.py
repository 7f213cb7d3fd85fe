"""What the sections of bench/run share: the workloads, timing a command, and printing a table."""
import contextlib
import dataclasses
import os
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
INLAY = Path(os.environ.get("INLAY") or HERE.parent / "build" / "inlay").absolute()
INPUTS = Path(os.environ.get("BUILD") or INLAY.parent).absolute() / "bench-inputs"
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
PROFILE = "run.prof"

HOT_LIBRARIES = {"sqlite": ["libsqlite3.so.0"], "xz": ["liblzma.so.5"], "bzip2": ["libbz2.so.1.0"],
                 "ruby": ["libruby-3.1.so.3.1"], "tcl": ["libtcl8.6.so"], "jq": ["libjq.so.1"]}
I386_PACKAGES = "lua5.4 libreadline8 libtinfo6 bzip2 libbz2-1.0 sqlite3 libsqlite3-0 zlib1g".split()


class Failure(Exception):
    pass


@dataclasses.dataclass
class Job:
    name: str
    argv: list[str]
    libraries: Sequence[str] = ()
    scratch: Sequence[Path] = ()  # folders to remove before each run
    library_folder: str = "/lib/x86_64-linux-gnu"
    env: dict[str, str] = dataclasses.field(default_factory=dict)

    @property
    def files(self) -> list[str]:
        return [self.argv[0], *(f"{self.library_folder}/{soname}" for soname in self.libraries)]


@dataclasses.dataclass
class Sample:
    wall: float
    cpu: float
    peak_bytes: int


def wait_for_orphans() -> Iterator[resource.struct_rusage]:
    """This process adopts them, so that their time counts and none runs on into the next sample."""
    with contextlib.suppress(ChildProcessError):
        while True:
            yield os.wait4(-1, 0)[2]


@dataclasses.dataclass
class Command:
    file: str
    argv: list[str]
    env: dict[str, str] = dataclasses.field(default_factory=dict)
    scratch: Sequence[Path] = ()

    def run(self) -> tuple[Sample, bytes]:
        """Time the command from spawn to exit. Returns its standard output too."""
        for old in Path().glob(f"{PROFILE}*"):
            old.unlink()
        for folder in self.scratch:
            shutil.rmtree(folder, ignore_errors=True)
        with open(os.devnull, "rb") as stdin, open("stdout", "w+b") as stdout, open("stderr", "w+b") as stderr:
            actions = [(os.POSIX_SPAWN_DUP2, file.fileno(), fd) for fd, file in enumerate((stdin, stdout, stderr))]
            start = time.perf_counter()
            pid = os.posix_spawn(self.file, self.argv, ENVIRONMENT | self.env, file_actions=actions)
            _, status, usage = os.wait4(pid, 0)
            wall = time.perf_counter() - start
        usages = [usage, *wait_for_orphans()]
        if status != 0:
            message = Path("stderr").read_text(errors="replace")[-500:].strip()
            raise Failure(f"{self.file} ended with status {os.waitstatus_to_exitcode(status)}: {message}")
        cpu, peak_kib = sum(u.ru_utime + u.ru_stime for u in usages), max(u.ru_maxrss for u in usages)
        return Sample(wall, cpu, peak_kib * 1024), Path("stdout").read_bytes()


def command(*argv: str | Path) -> Command:
    return Command(str(argv[0]), [str(word) for word in argv])


def median_of(samples: Sequence[Sample]) -> Sample:
    return Sample(statistics.median(s.wall for s in samples), statistics.median(s.cpu for s in samples),
                  max(s.peak_bytes for s in samples))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    print(f"\n### {title}\n")
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)


def workloads(*arguments: str | Path) -> list[str]:
    return subprocess.run([HERE / "workloads", *arguments], check=True, stdout=subprocess.PIPE,
                          text=True).stdout.splitlines()


def workload(name: str) -> Job:
    return Job(name, workloads("command", name, INPUTS), HOT_LIBRARIES.get(name, ()))


def i386_workload(name: str) -> Job:
    """Debian's 32-bit build of the program, with the libraries that it spends its time in, libc among them."""
    root, folder = INPUTS.parent / "debian" / "i386-bench", Path("i386").absolute()
    subprocess.run([HERE.parent / "scripts" / "fetch-debian", "i386", root, *I386_PACKAGES], check=True)
    job = workload(name)
    folder.mkdir(exist_ok=True)
    for file in [root / job.argv[0].lstrip("/"), *root.glob("**/i386-linux-gnu/*.so.?*"), *Path("/lib32").glob("lib[cm].so.6")]:
        shutil.copy(file, folder)
    return Job(name, [str(folder / Path(job.argv[0]).name), *job.argv[1:]], [*job.libraries, "libc.so.6"],
               library_folder=str(folder), env={"LD_LIBRARY_PATH": str(folder)})


def prepare_inputs() -> None:
    stamp = INPUTS / "complete"
    sources = [HERE / "generate.py", *(HERE / "inputs").iterdir()]
    if not stamp.exists() or any(source.stat().st_mtime > stamp.stat().st_mtime for source in sources):
        workloads("prepare", INPUTS)
        stamp.touch()
