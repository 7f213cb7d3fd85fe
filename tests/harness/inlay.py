"""Call inlay through its documented command line."""
import csv
import dataclasses
import io
import os
from pathlib import Path

from . import places
from .checks import expect_equal
from .commands import run, succeed

PROFILE = "run.prof"


def rewrite(*files_and_options, output):
    succeed(places.INLAY, "rewrite", *files_and_options, "-o", output)
    return Path(output).absolute()


def report(*profiles_and_options):
    return succeed(places.INLAY, "report", *profiles_and_options).text


def rows(view, *profiles):
    """A view of a profile, as a dict for each row of its CSV form."""
    return list(csv.DictReader(io.StringIO(report(*(profiles or [PROFILE]), "--by", view, "--format", "csv"))))


def total(table, column):
    return sum(int(row[column]) for row in table)


def place(row):
    """The real path of a row's module, and its address."""
    return os.path.realpath(row["module"]), int(row["address"], 16)


def instruction_counts(profile=PROFILE):
    table = rows("instruction", profile)
    counts = {place(row): int(row["count"]) for row in table}
    expect_equal("number of distinct instructions", len(counts), len(table))
    return counts


def calls(function, profile=PROFILE):
    return total([row for row in rows("function", profile) if row["function"] == function], "calls")


def calls_by_module(function):
    """Keyed by the modules' file names."""
    return {Path(row["module"]).name: int(row["calls"]) for row in rows("function")
            if row["function"] == function and int(row["calls"])}


def run_with_profile(program, *arguments, env=None, **options):
    return run(program, *arguments, env={"INLAY_PROFILE": Path(PROFILE).absolute()} | (env or {}), **options)


@dataclasses.dataclass(frozen=True)
class Rewriting:
    """A way to observe a program. Another way needs the same three members, and an entry in MODES."""
    options: tuple
    counts: bool = True  # the profile holds instruction counts
    serves = ("static",)  # the values of a case's `needs` that it must handle

    def observe(self, program, *arguments, **options):
        """Run `program` under observation, leaving PROFILE in the current folder."""
        copy = rewrite(*self.options, program, output=f"{Path(program).name}.inlay")
        return run_with_profile(program, *arguments, executable=copy, **options)


MODES = {
    "count": Rewriting(("-t", "count")),
    "none": Rewriting(("-t", "none"), counts=False),
    "precise": Rewriting(("--precise",)),
}
COUNTING_MODES = {name: mode for name, mode in MODES.items() if mode.counts}
observe = MODES["count"].observe
