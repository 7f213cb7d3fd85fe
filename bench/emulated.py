"""What `count` costs on the other Linux targets, in instructions as the tests' plugin for QEMU counts them."""
import contextlib
import io
import shutil
import sys
from pathlib import Path

import source
from measuring import HERE, Failure, command, prepare_inputs, print_table, workload

sys.path.append(str(HERE.parent / "tests"))

from harness import checks, places  # noqa: E402
from harness.targets import TARGETS, Target  # noqa: E402
from witness.witness import Experiment  # noqa: E402

JOBS = ("Lua", "bzip2", "SQLite")


def projects() -> source.Projects:
    return source.projects("small.bin", "2")


def from_debian(target: Target, name: str) -> Experiment:
    job = workload(name.lower())
    arguments = projects()[name][1] if name in projects() else job.argv[1:]
    return Experiment(target.debian_file(Path(job.argv[0]).name), arguments,
                      [target.debian_file(library) for library in (*job.libraries, "libc.so.6", "libm.so.6")],
                      emulator=target.command(target.debian_root()))


def from_source(target: Target, name: str) -> Experiment:
    sources, arguments = projects()[name]
    program = Path(name).absolute()
    command(f"/usr/bin/{target.triplet}-gcc", "-O2", "-s", "-w", *sources, "-lm", "-o", program).run()
    libraries = [Path(shutil.copy(file, ".")).absolute() for file in target.c_libraries()]
    return Experiment(program, arguments, libraries, emulator=target.command())


def cell(target: Target, name: str) -> str:
    if not target.debian and name not in projects():
        return "-"
    print(f"bench: {target.name}, {name}", file=sys.stderr)
    folder = Path(f"{target.name}-{name}")
    folder.mkdir()
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        experiment = (from_debian if target.debian else from_source)(target, name)
        original, counting = experiment.cost_of_count()
    return f"{counting / original:.2f} ({original / 1e6:,.0f})"


def measure() -> None:
    prepare_inputs()
    source.fetch()
    places.use_scratch(Path.cwd())
    try:
        rows = [[target.name, *(cell(target, name) for name in JOBS)] for target in TARGETS.values()]
    except checks.Failure as failure:
        raise Failure(str(failure)) from None
    print_table("Other targets, rewritten with libc: instructions over the original's (and its millions)",
                ["Target", *JOBS], rows)
