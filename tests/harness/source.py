"""Build with `inlay cc`, and get the same facts from gcov."""
import collections
import dataclasses
import fcntl
import gzip
import json
import os
import re
from pathlib import Path

from . import inlay, places
from .checks import expect, expect_equal
from .commands import run, succeed

SOURCES = places.TESTS / "source"
COMPILERS = ["gcc", "clang-19"]


def wrapper(*options):
    return [places.INLAY, "cc", *options, "--"]


def build(*arguments, options=(), output="program"):
    """Compile and link, with no message, and give the program."""
    result = succeed(*wrapper("-v", *options), *arguments, "-o", output)
    expect(not result.stderr, result.tail())
    return Path(output).absolute()


@dataclasses.dataclass
class Coverage:
    functions: dict  # calls by name
    lines: dict      # counts by file name and line
    branches: dict   # by file name and line: the counts of the ways, sorted


def coverage_by_inlay(*profiles):
    found = Coverage({}, {}, collections.defaultdict(list))
    for record in inlay.report(*(profiles or [inlay.PROFILE]), "--format", "lcov").splitlines():
        kind, _, rest = record.partition(":")
        fields = rest.replace(",-", ",0").split(",")
        if kind == "SF":
            file = Path(rest).name
        elif kind == "FNDA":
            found.functions[file, fields[1]] = int(fields[0])
        elif kind == "DA":
            found.lines[file, int(fields[0])] = int(fields[1])
        elif kind == "BRDA":
            found.branches[file, int(fields[0])].append(int(fields[3]))
    found.branches = {line: sorted(counts) for line, counts in found.branches.items()}
    return found


def read_gcov(folder):
    """What the programs that gcc --coverage built in the folder have counted."""
    found = Coverage(collections.Counter(), collections.Counter(), collections.defaultdict(list))
    succeed("gcov", "--json-format", "--branch-probabilities", *Path(folder).absolute().rglob("*.gcno"), cwd=folder)
    for report in Path(folder).glob("*.gcov.json.gz"):
        for file in json.loads(gzip.decompress(report.read_bytes()))["files"]:
            name = Path(file["file"]).name
            for function in file["functions"]:
                found.functions[name, function["name"]] += function["execution_count"]
            for line in file["lines"]:
                found.lines[name, line["line_number"]] += line["count"]
                found.branches[name, line["line_number"]] += [branch["count"] for branch in line["branches"]]
    return Coverage(dict(found.functions), dict(found.lines),
                    {line: sorted(counts) for line, counts in found.branches.items() if counts})


def coverage_by_gcov(source, *arguments):
    """Gives the run's result too."""
    Path("gcov").mkdir()
    succeed("gcc", "-O0", "-w", "--coverage", source, "-o", "program", cwd="gcov")
    return run("gcov/program", *arguments), read_gcov("gcov")


def lines_matching(source, pattern):
    return {(source.name, number) for number, line in enumerate(source.read_text().splitlines(), 1)
            if re.search(pattern, line)}


def project(name):
    """A copy, in the current folder, of a Debian source package. It is fetched once, and kept with the build."""
    folder = places.BUILD / "debian/source" / name
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        succeed(places.ROOT / "scripts/fetch-source", folder, name, env=proxies())
    succeed("cp", "-a", folder / name, ".")
    return Path(name).absolute()


def proxies():
    return {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}


def expect_paths_to_add_up(unfinished=(), module=""):
    """To the count of each block, and of each way out of a branch."""
    blocks, edges = collections.Counter(), collections.Counter()

    def finished(view):
        return [row for row in inlay.rows(view) if row["function"] not in unfinished and module in row["module"]]

    for row in finished("path"):
        route = row["blocks"].split()
        for block, after in zip(route, route[1:] + [row["next"]]):
            blocks[block] += int(row["count"])
            edges[block, after] += int(row["count"])
    counted = {row["address"]: int(row["count"]) for row in finished("block") if int(row["count"])}
    expect(len(counted) > 20, "too few blocks to compare")
    expect_equal("blocks", dict(blocks.items() - counted.items()), dict(counted.items() - blocks.items()))
    starts = sorted(int(address, 16) for address in counted)
    for row in finished("branch"):
        block = hex(max(start for start in starts if start <= int(row["address"], 16)))
        ways = {after: count for (before, after), count in edges.items() if before == block}
        if len(ways) == 2:  # else it always went one way, or both lead to one block
            expect_equal(f"branch {row}", ways.get(row["target"], ways.get("")), int(row["taken"]))
