"""What `inlay scale` costs: fitting beyond its runs, and running a formula build."""
from pathlib import Path

from measuring import HERE, INLAY, PROFILE, Failure, command, median_of, print_table, workload
from reports import COLUMNS, row

PYTHON_JOB = "import json, re; print(len(re.findall('[0-9]+', json.dumps([{str(i): [i] * {m}} for i in range({n})]))))"
GRIDS = {"Python, 5 sizes": ["n=1000,2000,4000,8000,16000"],
         "Python, 4 by 4 sizes": ["n=500,1000,2000,4000", "m=2,4,8,16"]}
KERNELS = ["multiply 500", "solve 8000", "fourier 524288", "stencil 400 1000"]


def fitting(title: str, parameters: list[str], repeats: int) -> list[str]:
    """With the runs of all the tools."""
    job, folder = PYTHON_JOB if parameters[1:] else PYTHON_JOB.replace("{m}", "2"), f"runs-{len(parameters)}"
    running = command(INLAY, "scale", "--keep", folder, *(f"--param={sizes}" for sizes in parameters), "--",
                      workload("python").argv[0], "-c", job)
    running.env = {"XDG_CACHE_HOME": str(Path("warm-cache").absolute())}
    running.run()
    return row(title, command(INLAY, "scale", folder), repeats)


def slowdown(arguments: str, repeats: int) -> list[str]:
    plain, with_terms = command("./plain", *arguments.split()), command("./with-terms", *arguments.split())
    with_terms.env = {"INLAY_PROFILE": PROFILE}
    turns = [(plain.run(), with_terms.run()) for _ in range(repeats)]
    if any(native[1] != observed[1] for native, observed in turns):
        raise Failure(f"the formula build's output differs for '{arguments}'")
    native, observed = (median_of([turn[side][0] for turn in turns]).cpu for side in (0, 1))
    return [f"`{arguments}`", f"{native:.3f}", f"{observed:.3f}", f"{observed / native:.1f}"]


def measure(repeats: int) -> None:
    print_table("Fitting kept runs", ["Program", *COLUMNS], [fitting(*grid, repeats) for grid in GRIDS.items()])
    building: list[str | Path] = ["/usr/bin/gcc", "-O2", f"-I{HERE.parent}/include",
                                  HERE.parent / "examples/scale/kernels.c", "-lm", "-o"]
    command(*building, "plain").run()
    command(INLAY, "cc", "-t", "formula", "--", *building, "with-terms").run()
    print_table("Formula builds", ["Kernel", "Native CPU, s", "Formula CPU, s", "Ratio"],
                [slowdown(arguments, repeats) for arguments in KERNELS])
