"""What `inlay cc` costs in building and running an interpreter and a compressor, beside gcc's counters and uftrace."""
import shutil
import subprocess
from pathlib import Path

from measuring import HERE, INLAY, INPUTS, PROFILE, Command, Failure, command, median_of, prepare_inputs, print_table

SOURCES = INPUTS.parent / "debian" / "bench-source"
GCC = "/usr/bin/gcc"
UFTRACE = ["/usr/bin/uftrace", "record", "--no-libcall", "--no-event", "-d", "uftrace.data"]
BZIP2 = "blocksort huffman crctable randtable compress decompress bzlib bzip2".split()

Builds = dict[str, tuple[list[str], list[str]]]  # the compiler, and what goes before the program
Projects = dict[str, tuple[list[Path], list[str]]]  # the sources of each, and its arguments


def wrapped(tool: str) -> list[str]:
    return [str(INLAY), "cc", "-t", tool, "--", GCC]


COUNTING: Builds = {
    "native": ([GCC], []),
    "`-t count`": (wrapped("count"), []),
    "`gcc -fprofile-arcs`": ([GCC, "-fprofile-arcs"], []),
    "`gcc -fprofile-arcs -fprofile-update=atomic`": ([GCC, "-fprofile-arcs", "-fprofile-update=atomic"], []),
    "`-t paths`": (wrapped("paths"), []),
}
# `inlay cc` sees every function of the source, as -finstrument-functions does; -pg leaves out those that are inlined.
TRACING: Builds = {
    "native": ([GCC], []),
    "`-t calls`": (wrapped("calls"), []),
    "`-t trace`": (wrapped("trace"), []),
    "`-t trace,limit=0`": (wrapped("trace,limit=0"), []),
    "uftrace, `-finstrument-functions`": ([GCC, "-finstrument-functions"], UFTRACE),
    "uftrace, `-pg`": ([GCC, "-pg"], UFTRACE),
}


def fetch() -> None:
    subprocess.run([HERE.parent / "scripts" / "fetch-source", SOURCES, "lua5.4", "bzip2"], check=True)


def projects(data: str, *lua_options: str) -> Projects:
    return {"Lua": ([file for file in sorted(SOURCES.glob("lua5.4/src/*.c")) if file.name != "luac.c"],
                    [str(INPUTS / "mixed.lua"), *lua_options]),
            "bzip2": ([SOURCES / "bzip2" / f"{name}.c" for name in BZIP2], ["-c", "-9", str(INPUTS / data)])}


def build(compiler: list[str], sources: list[Path], folder: Path) -> float:
    """Compiles and links in steps, as a makefile would. Gives the CPU time."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    objects = [folder / f"{source.stem}.o" for source in sources]
    steps = [command(*compiler, "-O2", "-Wall", "-DLUA_USE_LINUX", "-c", source, "-o", output)
             for source, output in zip(sources, objects)]
    steps.append(command(*compiler, *objects, "-lm", "-ldl", "-o", folder / "program"))
    for step in steps:
        step.env = {"XDG_CACHE_HOME": str(Path("warm-cache").absolute())}
    return sum(step.run()[0].cpu for step in steps)


def measure_project(builds: Builds, sources: list[Path], arguments: list[str], repeats: int) -> list[tuple[float, float]]:
    """For each build, the CPU times of running and of building."""
    building: list[float] = []
    runs: list[Command] = []
    for number, (compiler, prefix) in enumerate(builds.values()):
        folder = Path(f"built-{number}").absolute()
        building.append(build(compiler, sources, folder))
        runs.append(command(*prefix, folder / "program", *arguments))
        runs[-1].env, runs[-1].scratch = {"INLAY_PROFILE": PROFILE}, [Path("uftrace.data")]
    rounds = [[run.run() for run in runs] for _ in range(repeats)]
    if len({output for results in rounds for _, output in results}) != 1:
        raise Failure(f"the builds of {sources[0].parent} differ in their output")
    return [(median_of([results[i][0] for results in rounds]).cpu, building[i]) for i in range(len(runs))]


def measure(repeats: int) -> None:
    prepare_inputs()
    fetch()
    # Lua yields by longjmp, after which uftrace soon stops recording.
    for what, builds, jobs in (("counting", COUNTING, projects("medium.bin", "20")),
                               ("tracing", TRACING, projects("small.bin", "2", "no-coroutines"))):
        times = {name: measure_project(builds, *job, repeats) for name, job in jobs.items()}
        print_table(f"`inlay cc` at -O2, {what}: CPU time over native",
                    ["Build", *(f"{name}, {step}" for step in ("running", "building") for name in times)],
                    [[title, *(f"{column[i][step] / column[0][step]:.2f}" for step in (0, 1) for column in times.values())]
                     for i, title in enumerate(builds)])
