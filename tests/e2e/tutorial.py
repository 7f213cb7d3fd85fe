"""The tools in docs/writing-tools.md are those in examples/tools, and do what it says."""
import re

from harness import inlay, places
from harness.checks import expect, expect_equal
from harness.programs import build
from harness.runner import each

EXAMPLES = places.ROOT / "examples/tools"
DELIVERIES = ["rewrite", "run"]


def apply(delivery, name, options="", program="example_subject"):
    """What the program and the tool printed, and what went to standard error."""
    tool = f"{EXAMPLES / name}.c{options}"
    result = inlay.modes_for(tool)[delivery].observe(build(program), stdin=b"input")
    later = inlay.report("-t", tool, inlay.PROFILE) if delivery == "rewrite" else ""
    return (result.text + later).splitlines(), result.stderr.decode().splitlines()


def test_page_shows_the_files():
    shown = re.findall(r"```c\n(.*?)```", (places.ROOT / "docs/writing-tools.md").read_text(), re.DOTALL)
    expect_equal("examples", sorted(shown), sorted(file.read_text() for file in EXAMPLES.glob("*.c")))


@each(["instructions", "stores"])
def test_is_short(name):
    expect(len((EXAMPLES / f"{name}.c").read_text().splitlines()) <= 15, "it has more than 15 lines")


@each(DELIVERIES)
def test_instructions(delivery):
    printed = apply(delivery, "instructions", program="loop_rep")[0]
    inlay.observe(build("loop_rep"))
    want = f"{inlay.total(inlay.rows('module'), 'instructions')} instructions"
    expect(want in printed, f"{printed} lacks '{want}', which the witnesses confirm for `count`")


@each(DELIVERIES)
def test_stores(delivery):
    printed = apply(delivery, "stores")[0]
    cell = re.search(r"(0x[0-9a-f]+) 5", "\n".join(printed))[1]
    expect_equal("stores to the quotient", printed.count(cell), 25)


@each(DELIVERIES)
def test_divisions(delivery):
    apply(delivery, "divisions")
    options = ["-t", EXAMPLES / "divisions.c"] if delivery == "rewrite" else []
    table = inlay.rows("function", *options, inlay.PROFILE)
    expect_equal("divisions", [row["divisions"] for row in table if row["function"] == "divide"], ["25"])


@each(DELIVERIES)
def test_large(delivery):
    expect_equal("sizes", [line.split()[0] for line in apply(delivery, "large", ",least=1M")[1]], [str(3 << 20)])


@each(DELIVERIES)
def test_short_reads(delivery):
    expect_equal("bytes read", apply(delivery, "short_reads")[0][0].split()[1], "1")
