"""What it costs to read a profile: reports, exports and `diff` on that of cc1, and merging many."""
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from measuring import INLAY, Command, command, median_of, prepare_inputs, print_table, workload

OLD, NEW = "old.prof", "new.prof"
FORMATS = [f"--format {name}" for name in ("text", "csv", "html", "callgrind", "pprof", "folded", "chrome", "dot")]
# By tool. Line coverage is of libc, since Debian's cc1 has no lines.
REPORTS = {
    "count": [*FORMATS, "--format fdata", "--format lcov --module libc.so.6", "--format cobertura --module libc.so.6",
              "--by instruction", "--by mix", "--by loop", "--by branch", "--by coverage"],
    "calls": [*FORMATS, "--by stack"],
}
MERGE_SIZES = (10, 100, 1000)
COLUMNS = ["Wall, s", "CPU, s", "Peak memory, MB"]
BROWSER = ["/usr/bin/chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
           "--disable-background-networking", "--disable-component-update"]


def record(profile: str, argv: list[str], tool: str = "count") -> None:
    recording = command(INLAY, "run", "-t", tool, "-o", profile, "--", *argv)
    recording.env = {"XDG_CACHE_HOME": str(Path("warm-cache").absolute())}
    recording.run()


def row(title: str, timed: Command, repeats: int) -> list[str]:
    cost = median_of([timed.run()[0] for _ in range(repeats)])
    return [title, f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.peak_bytes / 1e6:.0f}"]


def open_in_browser(page: Path) -> Command:
    """From the browser's start to a picture of the page, so more than a reader waits."""
    folder = Path("chromium").absolute()
    opening = command(*BROWSER, *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={folder}",
                      "--window-size=1400,900", "--screenshot=page.png", page.absolute().as_uri())
    opening.env, opening.scratch = {"HOME": str(folder)}, [folder]
    return opening


def readings(tool: str) -> Iterator[tuple[str, Command]]:
    for profile in (OLD, NEW):
        record(profile, workload("cc1").argv, tool)
    for options in REPORTS[tool]:
        words = options.split()
        yield f"`report {options}`", command(INLAY, "report", OLD, *words, "-o", f"report.{words[1]}")
    yield "`diff`", command(INLAY, "diff", OLD, NEW)
    yield "Starting Chromium and drawing the page", open_in_browser(Path("report.html"))


def mergers() -> Iterator[tuple[str, Command]]:
    """A profile is sparse, but its copies would not be. To `merge`, a link is one more file to read."""
    folder = Path("many")
    folder.mkdir()
    record("one.prof", [workload("python").argv[0], "-c", "pass"])
    inputs = [folder / f"{number}.prof" for number in range(max(MERGE_SIZES))]
    for path in inputs:
        os.link("one.prof", path)
    for size in MERGE_SIZES:
        yield f"{size:,}", command(INLAY, "merge", *inputs[:size], "-o", "merged.prof")
    shutil.rmtree(folder)


def measure(repeats: int) -> None:
    prepare_inputs()
    for tool in REPORTS:
        print_table(f"Reading cc1's profile from `{tool}`", ["Command", *COLUMNS],
                    (row(*each, repeats) for each in readings(tool)))
    print_table("Merging profiles of `python3.11 -c pass`", ["Profiles", *COLUMNS],
                (row(*each, repeats) for each in mergers()))
