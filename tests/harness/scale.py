"""Call `inlay scale`, and read its formulas."""
import json
import math

from . import places
from .commands import run, succeed

KEPT, TOTAL = "kept", "[total]"
SIZES = "n=100,200,400,800,1600"
MPIEXEC = "mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo -n"
SHARED_MEMORY_ONLY = {"UCX_TLS": "self,sm"}


def scale(*arguments, **options):
    """However it ends. It keeps its runs in KEPT."""
    return run(places.INLAY, "scale", "-q", "--keep", KEPT, *arguments, **options)


def formulas(*arguments, **options):
    """The rows, by function and metric."""
    result = succeed(places.INLAY, "scale", "-q", "--keep", KEPT, "--format", "json", *arguments,
                     env=SHARED_MEMORY_ONLY, **options)
    return {(row["function"], row["metric"]): row for row in json.loads(result.text)}


def value(formula, **sizes):
    functions = {"floor": math.floor, "ceil": math.ceil, "log2": math.log2}
    return round(eval(formula.replace("^", "**"), functions | sizes))


def line_of(source, words):
    [number] = [number for number, line in enumerate(source.read_text().splitlines(), 1) if words in line]
    return number
