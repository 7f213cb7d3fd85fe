"""A rewritten program that cannot write its profile says so once, and runs on correctly."""
from pathlib import Path

from harness import inlay
from harness.checks import expect_equal, expect_one_message
from harness.commands import file_size_limit, run
from harness.programs import build
from harness.runner import each

OBSTACLES = {
    "missing_folder": {"env": {"INLAY_PROFILE": "absent/run.prof"}},
    "under_a_file": {"env": {"INLAY_PROFILE": "file/run.prof"}},
    "no_room": file_size_limit(0),
    "room_for_the_header": file_size_limit(4096),
}


@each({f"{label}/{name}": (name, options) for label, options in OBSTACLES.items()
       for name in ("switch_pic", "threads_exact")})
def test_runs_on(name, options):
    Path("file").touch()
    program = build(name)
    result = inlay.observe(program, **options)
    expect_equal("ending and stdout", (result.ending, result.stdout), ("exit 0", run(program).stdout))
    expect_one_message(result, "run.prof")
