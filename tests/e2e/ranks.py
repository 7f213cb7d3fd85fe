"""Each rank of a parallel job has a profile of its own, and one name reads them all."""
import functools
import os
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_one_message
from harness.commands import run, succeed
from harness.programs import build
from harness.runner import each

MPIEXEC = ("mpiexec.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", "-n")
SHARED_MEMORY_ONLY = {"UCX_TLS": "self,sm"}
WAYS = ("run", "rewrite")


def observed(way, program, *options):
    """The command that leaves PROFILE, given the variables from `launch`."""
    if way == "run":
        return [*inlay.run_command(*options), build(program)]
    return [inlay.rewrite(*options, build(program), output="copy")]


def launch(*command, env=None):
    return succeed(*command, env=SHARED_MEMORY_ONLY | {"INLAY_PROFILE": inlay.PROFILE} | (env or {}))


def profiles():
    return sorted(path.name for path in Path().glob("*.prof*"))


def rank_files(count):
    return [f"{inlay.PROFILE}.rank{rank}" for rank in range(count)]


def ranks_in(*names):
    return sorted(int(row["rank"]) for row in inlay.rows("rank", *names) if row["rank"])


@each({"run": ("run", 2), "rewrite": ("rewrite", 4)})
def test_mpi_program(way, count):
    options = ["--repeatable"] if way == "run" else []
    steps = [1000 * (rank + 1) for rank in range(count)]
    expect_equal("output", launch(*MPIEXEC, count, *observed(way, "ranks", *options)).text, f"{sum(steps)} steps\n")
    expect_equal("profiles", profiles(), rank_files(count))
    expect_equal("calls by rank", [inlay.calls("step", name) for name in rank_files(count)], steps)
    expect_equal("calls in all", inlay.calls("step"), sum(steps))
    [step] = inlay.rows("function", inlay.PROFILE, "--function", "step")
    costs = [int(step["instructions"]) * calls // sum(steps) for calls in steps]
    expect_equal("the spread", [float(step[column]) for column in ("min", "mean", "max", "imbalance")],
                 [min(costs), sum(costs) / count, max(costs), round(max(costs) * count / sum(costs), 2)])
    expect_equal("the function, by rank", {int(row["rank"]): int(row["instructions"]) for row in
                                           inlay.rows("rank", inlay.PROFILE, "--function", "step")}, dict(enumerate(costs)))
    by_rank = inlay.rows("rank")
    expect_equal("ranks", ranks_in(), list(range(count)))
    expect_equal("the files, named", inlay.rows("rank", *rank_files(count)), by_rank)
    succeed(places.INLAY, "merge", inlay.PROFILE, "-o", "merged")
    expect_equal("the files, merged", inlay.rows("rank", "merged"), by_rank)
    succeed(places.INLAY, "diff", inlay.PROFILE, "merged", "--function", "*", "--fail-above", "0")


LAUNCHERS = {
    "mpich": {"PMI_RANK": "{}", "PMI_SIZE": 2},
    "mpich_in_slurm": {"PMI_RANK": "{}", "PMI_SIZE": 2, "SLURM_PROCID": 7, "SLURM_NTASKS": 8},
    "open_mpi": {"OMPI_COMM_WORLD_RANK": "{}", "OMPI_COMM_WORLD_SIZE": 2, "PMIX_RANK": "{}", "PMIX_NAMESPACE": "a@1"},
    "pmix": {"PMIX_RANK": "{}", "PMIX_NAMESPACE": "a@1"},
    "srun": {"SLURM_PROCID": "{}", "SLURM_STEP_NUM_TASKS": 2, "SLURM_NTASKS": 8, "SLURM_JOB_ID": 5, "SLURM_STEP_ID": 0},
}


def launch_ranks(command, variables, ranks):
    for rank in ranks:
        launch(*command, env={name: str(value).format(rank) for name, value in variables.items()})


@each({f"{launcher}/{way}": (LAUNCHERS[launcher], way) for launcher in LAUNCHERS for way in WAYS})
def test_launchers_variables(variables, way):
    launch_ranks(observed(way, "endings"), variables, [1, 0])
    expect_equal("profiles", profiles(), rank_files(2))
    expect_equal("calls and ranks", (inlay.calls("step"), ranks_in()), (2000, [0, 1]))
    expect_equal("unobserved", [row for row in inlay.rows("unobserved") if row["certainty"] == "definite"], [])


@each({f"{name}/{way}": (variables, way) for way in WAYS for name, variables in {
    "one_task": {"SLURM_PROCID": 0, "SLURM_NTASKS": 1},
    "batch_script": {"SLURM_PROCID": 0, "SLURM_NTASKS": 4, "SLURM_JOB_ID": 5},
    "salloc_shell": {"SLURM_PROCID": 0, "SLURM_NTASKS": 4, "SLURM_JOB_ID": 5, "SLURM_STEP_ID": 0xfffffffa},
    "one_rank": {"PMI_RANK": 0, "PMI_SIZE": 1},
    "not_a_number": {"PMI_RANK": "../1"},
    "too_large": {"PMI_RANK": 1 << 32},
}.items()})
def test_plain_name(variables, way):
    launch(*observed(way, "endings"), env=variables)
    expect_equal("profiles", profiles(), [inlay.PROFILE])


@each(WAYS)
def test_default_name_has_the_rank(way):
    """Nodes that share a folder can have equal process ids."""
    command = [word for word in observed(way, "endings") if word not in ("-o", inlay.PROFILE)]
    result = succeed(*command, env={"PMI_RANK": 3, "PMI_SIZE": 4})
    expect_equal("profiles", profiles(), [f"inlay.rank3.{result.pid}.prof"])


@each(WAYS)
def test_null_device(way):
    command = [os.devnull if word == inlay.PROFILE else word for word in observed(way, "endings")]
    result = succeed(*command, env={"PMI_RANK": 0, "PMI_SIZE": 2, "INLAY_PROFILE": os.devnull})
    expect_equal("complaints and files", (result.stderr, list(Path("/dev").glob("null.*"))), (b"", []))


def test_run_around_the_launcher():
    launch(*inlay.run_command(), *MPIEXEC, 3, build("endings"), env={"SLURM_PROCID": 0, "SLURM_JOB_ID": 5})
    expect_equal("profiles", profiles(), [inlay.PROFILE])
    expect_equal("calls and ranks", (inlay.calls("step"), ranks_in()), (3000, [0, 1, 2]))


def test_run_replaces_a_larger_job():
    command = observed("run", "endings")
    Path("run.prof.rank9").write_text("not a profile")
    for count, want in ((4, rank_files(4)), (2, rank_files(2)), (1, [inlay.PROFILE]), (3, rank_files(3))):
        launch(*MPIEXEC, count, *command)
        expect_equal(f"profiles after {count} ranks", profiles(), want + ["run.prof.rank9"])


def test_earlier_job_is_not_summed():
    command = observed("rewrite", "endings")
    for count in (4, 2, 1, 3):
        launch(*MPIEXEC, count, *command)
        expect_equal(f"calls after {count} ranks", inlay.calls("step"), 1000 * count)
    expect("earlier runs" in inlay.report(inlay.PROFILE), "the report does not say that it left files out")
    mixed = run(places.INLAY, "report", *rank_files(4))
    expect_equal("ending", mixed.ending, "exit 1")
    expect_one_message(mixed, "run.prof.rank3: is from another run")


def test_earlier_job_of_unknown_size():
    command = observed("run", "endings")
    launch_ranks(command, LAUNCHERS["pmix"], range(3))
    launch_ranks(command, LAUNCHERS["pmix"] | {"PMIX_NAMESPACE": "b@1"}, range(2))
    expect_equal("ranks", ranks_in(), [0, 1])


def test_missing_rank():
    launch_ranks(observed("rewrite", "endings"), {"PMI_RANK": "{}", "PMI_SIZE": 3}, [0, 2])
    expect("rank 1 did not" in inlay.report(inlay.PROFILE), "the report does not name the missing rank")
    succeed(places.INLAY, "merge", inlay.PROFILE, "-o", "merged")
    compare = functools.partial(run, places.INLAY, "diff")
    expect_equal("endings", [compare(name, name).ending for name in (inlay.PROFILE, "merged")], ["exit 1"] * 2)


def test_one_summary():
    command = [word for word in observed("run", "endings") if word != "-q"]
    lines = launch(*MPIEXEC, 4, *command).stderr.decode().splitlines()
    expect(len(lines) == 3 and lines[-1].endswith("inlay report --by rank run.prof"), f"the summary is {lines}")
