"""The commands of docs/tuning.md give what it shows, apart from times."""
import re
import shutil

from harness import places
from harness.checks import expect
from harness.commands import succeed


def test_walk_through():
    shutil.copy(places.ROOT / "examples/tuning/distinct.c", ".")
    steps = re.findall(r"^    \$ (.*)\n((?:    (?!\$).*\n|\n(?=    ))*)", (places.ROOT / "docs/tuning.md").read_text(), re.MULTILINE)
    expect(len(steps) == 11, f"{len(steps)} commands")
    for command, shown in steps:
        output = succeed("sh", "-c", command, env={"PATH": f"{places.INLAY.parent}:/usr/bin:/bin"}).text
        for line in shown.splitlines():
            wanted = line.split()[-1] if "--by stack" in command and line else line[4:]
            expect(wanted in output, f"'{wanted}' is not in\n{output}")
