"""Call inlay through its documented command line."""
import collections
import csv
import dataclasses
import io
import os
from pathlib import Path

from . import places
from .checks import expect_equal
from .commands import run, succeed

PROFILE = "run.prof"
CACHE = Path("cache/inlay")
GENERATED, VDSO = "[generated]", "[vdso]"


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


def module_of(row):
    """The real path of a row's module, if that is a file."""
    return row["module"] if row["module"] in (GENERATED, VDSO) else os.path.realpath(row["module"])


def place(row):
    return module_of(row), int(row["address"], 16)


def instructions_by_module(profile=PROFILE):
    """Keyed by the modules' file names."""
    counts = collections.Counter()
    for row in rows("module", profile):
        counts[Path(module_of(row)).name] += int(row["instructions"])
    return +counts


def instruction_counts(profile=PROFILE):
    """For all but generated code, where one address may hold several instructions in turn."""
    table = [row for row in rows("instruction", profile) if row["module"] != GENERATED]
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


def own_cache():
    """Variables for a cache that no other test uses, in CACHE."""
    return {"XDG_CACHE_HOME": CACHE.parent.absolute()}


def run_command(*options, inlay=places.INLAY):
    """The words to put before a command, to run it quietly and leave PROFILE."""
    return [inlay, "run", "-q", "-o", PROFILE, *options, "--"]


@dataclasses.dataclass(frozen=True)
class Running:
    options: tuple = ()
    counts: bool = True
    serves = ("static", "process")

    def observe(self, *command, **options):
        return run(*run_command(*self.options), *command, **options)


REWRITING_MODES = {
    "count": Rewriting(("-t", "count")),
    "none": Rewriting(("-t", "none"), counts=False),
    "precise": Rewriting(("--precise",)),
}
MODES = REWRITING_MODES | {"run": Running(), "run-none": Running(("-t", "none"), counts=False)}
COUNTING_MODES = {name: mode for name, mode in MODES.items() if mode.counts}
COUNTING_REWRITING_MODES = {name: mode for name, mode in REWRITING_MODES.items() if mode.counts}
observe = MODES["count"].observe
observe_tree = MODES["run"].observe


def modes_for(tool):
    """Both ways to deliver a tool, which is given as it would be to -t."""
    return {"rewrite": Rewriting(("-t", tool)), "run": Running(("-t", tool))}
