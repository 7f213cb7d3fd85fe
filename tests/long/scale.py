"""The checks of `inlay scale` that need long runs, or translations of the MPI library."""
from harness import places
from harness.checks import expect_equal
from harness.commands import succeed
from harness.programs import build
from harness.scale import MPIEXEC, TOTAL, formulas


def test_textbook_predictions():
    print(succeed(places.TESTS / "textbook/check", env={"INLAY": places.INLAY}).text)


def test_fitted_traffic():
    rows = formulas("--param", "n=8,16,24,32", "--tools", "mpi", "--launcher", f"{MPIEXEC} 2", "--", build("halo"),
                    "{n}", 3)
    expect_equal("bytes", rows[TOTAL, "mpi_bytes"]["formula"], "56*n + 52")
