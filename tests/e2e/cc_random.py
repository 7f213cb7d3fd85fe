"""Random programs: each test and statement has the counts that the program itself noted, and paths add up."""
import os
from pathlib import Path

from harness import inlay, random_c, source
from harness.checks import expect, expect_equal
from harness.runner import each

SEEDS = range(int(os.environ.get("SEEDS", 4)))


@each({str(seed): seed for seed in SEEDS})
def test_seed(seed):
    text = random_c.write_program(seed)
    Path("random.c").write_text(text)
    jumps = seed // 2 % 2
    tool = ("paths", "paths,limit=8", "paths")[seed % 3]
    program = source.build(source.COMPILERS[seed % 2], "-w", f"-DJUMPS={jumps}", "random.c", options=("-t", tool))
    notes = random_c.read_notes(inlay.run_with_profile(program).text)
    expect(len(notes) > 10, "too little ran")
    got, lines = source.coverage_by_inlay(), text.splitlines()
    branches = {int(row["line"]): row for row in inlay.rows("branch")}
    for line, outcomes in notes.items():
        what = f"line {line}, {lines[line - 1]},"
        if "MARK" in lines[line - 1]:
            expect_equal(what, got.lines["random.c", line], outcomes[7])
        elif "PICK" in lines[line - 1]:
            expect_equal(what, got.branches["random.c", line], sorted(outcomes.get(case, 0) for case in range(4)))
        else:
            expect_equal(what, (int(branches[line]["count"]), int(branches[line]["taken"])),
                         (sum(outcomes.values()), outcomes.get(1, 0)))
    expect_equal("tests that ran", {line for line, row in branches.items() if row["function"] not in random_c.HELPERS} - set(notes), set())
    if not jumps:
        source.expect_paths_to_add_up()
