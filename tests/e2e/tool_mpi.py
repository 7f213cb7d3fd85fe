"""The tool `mpi` counts the bytes that each call names."""
from harness import elf, inlay
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.programs import build
from harness.scale import MPIEXEC, SHARED_MEMORY_ONLY

# Messages and bytes, of both ranks together.
FROM_C = {
    "in_place": (2, 2 * 7 * 8),
    "in_place_uneven": (2, (3 + 5) * 4),
    "all_to_all": (2, 2 * (3 + 5) * 8),
    "typed_all_to_all": (2, 2 * (3 * 2 + 5 * 8)),
    "reduce_scatter": (2, 2 * (3 + 5) * 4),
    "grid_neighbours": (2, 2 * (4 + 4) * 4),
    "graph_neighbours": (2, 2 * 3 * 2),
    "counted_neighbours": (2, 2 * 3 * 8),
    "distributed_array": (2, 2 * 3 * 3 * 4),
    "persistent": (2 * 10, 2 * 10 * 6 * 8),
    "persistent_collective": (2, 2 * 9 * 4),
    "partitioned": (2 * 3, 2 * 3 * 4 * 5 * 8),
    "large_counts": (2, 2 * 11 * (3 + 5) * 2),
    "one_sided": (2, 2 * 4),
}


def traffic(program, **variables):
    succeed(*MPIEXEC.split(), 2, program, env=SHARED_MEMORY_ONLY | {"INLAY_PROFILE": inlay.PROFILE} | variables)
    return {row["function"]: (int(row["messages"]), int(row["bytes"])) for row in inlay.rows("function")
            if int(row["messages"])}


def test_every_way_to_send():
    folder = inlay.rewrite("-t", "mpi", build("traffic"), elf.system_library("libmpichfort.so.12"), output="rewritten")
    expect_equal("traffic", traffic(folder / "traffic", LD_LIBRARY_PATH=folder),
                 FROM_C | {"from_fortran": (2, 2 * 13 * 8)})
    expect("missing" not in inlay.report(inlay.PROFILE), "the report says that something is missing")


def test_unobserved_binding_is_noted():
    expect_equal("traffic", traffic(inlay.rewrite("-t", "mpi", build("traffic"), output="copy")), FROM_C)
    expect("messages from from_fortran are missing" in inlay.report(inlay.PROFILE), "the report does not say so")
