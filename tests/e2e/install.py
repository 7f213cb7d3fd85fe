"""`make install` gives an inlay that works, and `make uninstall` takes it away."""
from pathlib import Path

from harness import inlay, places
from harness.checks import expect_equal
from harness.commands import make
from harness.programs import build


def test_prefix():
    prefix = Path("a prefix").absolute()
    make("install", f"PREFIX={prefix}")
    places.INLAY = prefix / "bin" / "inlay"  # for this test's process only
    inlay.observe(build("endings"))
    expect_equal("calls", inlay.calls("step"), 1000)
    make("uninstall", f"PREFIX={prefix}")
    expect_equal("files left", [path for path in prefix.rglob("*") if path.is_file()], [])
