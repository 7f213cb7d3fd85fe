"""What the tools found, rather than what they cost: misses beside Cachegrind's, and the size of a trace."""
import csv
import re
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path

from measuring import INLAY, PROFILE, print_table

Figures = dict[str, float]


def totals(*columns: str) -> Figures:
    report = subprocess.run([INLAY, "report", PROFILE, "--by", "module", "--format", "csv"], check=True,
                            capture_output=True, text=True).stdout
    rows = list(csv.DictReader(report.splitlines()))
    return {column: sum(int(row[column]) for row in rows) for column in columns}


def of_cache() -> Figures:
    return totals("i1_misses", "d1_misses")


def of_cachegrind() -> Figures:
    fields = dict(re.findall(r"^(events|summary): (.*)$", Path(PROFILE).read_text(errors="replace"), re.MULTILINE))
    events = dict(zip(fields["events"].split(), map(int, fields["summary"].split())))
    return {"peer_i1": events["I1mr"], "peer_d1": events["D1mr"] + events["D1mw"]}


def of_memtrace() -> Figures:
    return {"trace_bytes": Path(f"{PROFILE}.memtrace").stat().st_size,
            "references": sum(totals("reads", "writes").values())}


RATIOS: dict[str, Callable[[Figures], float]] = {
    "`i1_misses` over Cachegrind's": lambda found: found["i1_misses"] / found["peer_i1"],
    "`d1_misses` over Cachegrind's": lambda found: found["d1_misses"] / found["peer_d1"],
    "Both": lambda found: (found["i1_misses"] + found["d1_misses"]) / (found["peer_i1"] + found["peer_d1"]),
    "`memtrace`, bytes a reference": lambda found: found["trace_bytes"] / found["references"],
}


def print_figures(by_job: dict[str, Figures]) -> None:
    columns = {}
    for title, ratio in RATIOS.items():
        try:
            values = [ratio(found) for found in by_job.values()]
        except KeyError:
            continue  # a tool that it needs was left out, or failed
        columns[title] = [*(f"{value:.3f}" for value in values), f"**{statistics.geometric_mean(values):.3f}**"]
    if columns:
        rows = zip([*by_job, "**Geometric mean**"], *columns.values())
        print_table("What the tools found", ["Workload", *columns], rows)
