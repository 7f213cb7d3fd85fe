"""Open each export in the program that people read it with, and give what that program made of it."""
import collections
import json
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from . import inlay, places
from .checks import expect, expect_equal
from .commands import succeed

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
TRACE_ENGINE = "@paulirish/trace_engine"
TRACE_PACKAGES = (f"{TRACE_ENGINE}@0.0.72", "third-party-web@0.30.0")
SVG = "{http://www.w3.org/2000/svg}"


def export(kind, *options):
    inlay.report(inlay.PROFILE, "--format", kind, "-o", f"export.{kind}", *options)
    return f"export.{kind}"


def quietly(*command, **options):
    """These readers only warn about what they cannot read."""
    result = succeed(*command, **options)
    expect_equal(f"the warnings of {command[0]}", result.stderr, b"")
    return result.text


def number(text):
    return int(text.replace(",", ""))


def sum_by_name(pairs):
    sums = collections.Counter()
    for name, value in pairs:
        sums[name] += value
    return +sums


def annotate(path, *options):
    return quietly("callgrind_annotate", "--threshold=100", "--show-percs=no", *options, path)


def callgrind(path, event, *options):
    """By function. The reader puts the file before the name, and the module after it."""
    text = annotate(path, "--auto=no", f"--show={event}", f"--sort={event}", *options)
    rows = re.findall(r"^ *([\d,]+) +[^:\n]*:(.*?)(?: \[[^\n]*\])?$", text, re.MULTILINE)
    return sum_by_name((name, number(value)) for value, name in rows)


def go_pprof(path, *options):
    return quietly("go", "tool", "pprof", "-nodefraction=0", "-edgefraction=0", *options, path)


def pprof(path, sample_type, *options, column="flat"):
    """By function, or by what the options choose."""
    text = go_pprof(path, "-top", f"-sample_index={sample_type}", *options)
    rows = re.finditer(r"^ *(?P<flat>\d+)\S* +\S+% +\S+% +(?P<cum>\d+)\S* +\S+% +(?P<name>.*)$", text, re.MULTILINE)
    return sum_by_name((row["name"], int(row[column])) for row in rows)


def flamegraph(path):
    """The name and width of each frame."""
    picture = ElementTree.fromstring(quietly("perl", FLAMEGRAPH, "--minwidth=0", path))
    titles = [re.fullmatch(r"(.*) \(([\d,]+) samples, \S+%\)", title.text) for title in picture.iter(f"{SVG}title")]
    return [(title[1], number(title[2])) for title in titles]


def graphviz(path):
    """The lines of text on each node and each edge, by the names of their functions."""
    groups = list(ElementTree.fromstring(quietly("dot", "-Tsvg", path)).iter(f"{SVG}g"))
    texts = {kind: {group.findtext(f"{SVG}title"): [text.text for text in group.iter(f"{SVG}text")]
                    for group in groups if group.get("class") == kind} for kind in ("node", "edge")}
    edges = {tuple(texts["node"][end][0] for end in title.split("->")): lines for title, lines in texts["edge"].items()}
    return list(texts["node"].values()), edges


def install_trace_engine(shared):
    """It stays in the build folder for later runs. npm gets the user's environment, which may say how to fetch."""
    folder = places.BUILD / "trace-engine" / TRACE_PACKAGES[0].rpartition("@")[2]
    if not (folder / "installed").exists():
        result = subprocess.run(["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-package-lock",
                                 "--no-audit", *TRACE_PACKAGES], capture_output=True, text=True)
        expect(result.returncode == 0, f"npm could not install {TRACE_ENGINE}\n{result.stderr}")
        (folder / "installed").touch()
    (shared / "engine").symlink_to(folder / "node_modules" / TRACE_ENGINE)


def trace_engine(path):
    """The threads; see read_trace.mjs."""
    engine = places.built_once("trace-engine", install_trace_engine) / "engine"
    return json.loads(succeed("node", Path(__file__).with_name("read_trace.mjs"), engine.as_uri(), path).text)


def bolt(program, path, *options):
    """Its messages, and for each function that has a profile, the count that it gives each block, by address."""
    result = succeed("llvm-bolt-19", program, "-data", path, "-o", "optimised", "-v=2", "--print-cfg", *options)
    text = (result.stdout + result.stderr).decode(errors="backslashreplace")
    functions = {}
    for part in text.split('Binary Function "')[1:]:
        start = int(re.search(r"Address +: 0x(\w+)", part)[1], 16)
        # Those named .LTC are BOLT's own, for conditional tail calls.
        blocks = re.findall(r"^(?!\.LTC)\S.*\n(?:  \S.*\n)*?  Exec Count : (\d+)\n(?:  \S.*\n)*    (\w{8}): ", part, re.M)
        if blocks:
            functions[part.partition('" after ')[0]] = {start + int(at, 16): int(count) for count, at in blocks}
    return re.findall(r"^BOLT-.*", text, re.MULTILINE), functions
