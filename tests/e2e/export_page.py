"""The HTML report, in Chromium: it shows the figures of the CSV report, and works by keyboard and without a network."""
import contextlib
import itertools
import re
import shutil
from pathlib import Path

from harness import inlay, odd_names
from harness.browser import new_page
from harness.checks import expect, expect_equal
from harness.commands import succeed
from harness.inlay import PROFILE
from harness.programs import PROGRAMS, build
from harness.readers import export, number

ROUNDS, THREAD_ROUNDS = 70, 30  # as in exported.c
WIDE, NARROW = 1400, 360
BOX = "node.getBoundingClientRect().toJSON()"


@contextlib.contextmanager
def opened(*options):
    path = Path(export("html", *options)).absolute()
    with new_page() as page:
        page.set_screen(WIDE)
        page.open(path)
        yield page
        expect_equal("the browser's complaints", page.complaints(), [])
        expect_equal("the requests", page.requests(), [path.as_uri()])


def table(page, selector="#functions"):
    headings = page.texts(f"{selector} th")
    return [dict(zip(headings, cells))
            for cells in page.each(f"{selector} tbody tr", "[...node.cells].map(cell => cell.textContent)")]


def select(page, name, tab):
    """By keyboard alone."""
    page.evaluate("document.activeElement.blur()")
    page.press("/", *name)
    page.press(*["ArrowDown"] * (page.texts("#functions a").index(name) + 1), "Enter")
    expect_equal("the selected function", page.texts("#selected-name"), [name])
    page.click(f"#{tab}-tab")


def focused(page):
    return page.evaluate("document.activeElement.getAttribute('aria-label') ?? document.activeElement.textContent")


def check_functions(page):
    rows = inlay.rows("function")
    expect_equal("the total", page.texts("#metrics b"), [f"{inlay.total(rows, 'instructions'):,}"])
    while not page.evaluate("document.querySelector('#functions .remark button').hidden"):
        page.click("#functions .remark button")
    shown = [(row["function"], number(row["instructions"]), number(row["calls"])) for row in table(page)]
    expect_equal("the rows", sorted(shown),
                 sorted((row["function"], int(row["instructions"]), int(row["calls"])) for row in rows))
    expect_equal("their order", [row[1] for row in shown], sorted((row[1] for row in shown), reverse=True))
    for pick in (max, min):
        page.click("#functions th:nth-child(4) button")
        expect_equal("the first by calls", number(table(page)[0]["calls"]), pick(row[2] for row in shown))
    page.click("#functions th:nth-child(2) button")
    page.press("/", *"NAMES")
    expect_equal("what a search finds", [name for name in page.texts("#functions a") if name == "namesake"],
                 ["namesake"] * 2)
    expect(all("names" in name for name in page.texts("#functions a")), "the search finds too much")


def check_calls(page):
    select(page, "choose", "calls")
    expect_equal("the callers", page.each("[aria-label=Callers] a", "node.innerText.split(/\\n+/)"),
                 [["main", f"{ROUNDS} calls"], ["in_thread", f"{THREAD_ROUNDS} calls"]])
    expect_equal("the callees and arrows", (page.texts("[aria-label=Callees] b"), len(page.texts(".calls .arrow"))),
                 (["namesake", "choose.cold"], 4))
    page.press("Tab", "Enter")
    expect_equal("where a caller's link leads", (page.texts("#selected-name"), focused(page)), (["main"], "main"))


def check_source(page):
    select(page, "choose", "calls")
    page.press("ArrowRight")
    source = PROGRAMS["exported"].source
    text = source.read_text().splitlines()
    rows = page.each(".source tbody tr:not(.gap)", "[...node.cells].map(cell => cell.textContent)")
    expect_equal("the text", [row[3] for row in rows], [text[int(row[2]) - 1] for row in rows])
    expect_equal("the lines", {int(line): (number(cost), number(count)) for cost, count, line, _ in rows if cost},
                 {int(row["line"]): (int(row["instructions"]), int(row["count"]))
                  for row in inlay.rows("line", PROFILE, "--function", "choose")})


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]


def check_flow(page):
    for name in ("do_lookup_x", "main", "choose"):
        select(page, name, "flow")
        blocks = dict(text.split("  ×") for text in page.texts(".block text:first-of-type"))
        expect_equal(f"the blocks of {name}", {at: number(count) for at, count in blocks.items() if count != "0"},
                     {row["address"]: int(row["count"]) for row in inlay.rows("block", PROFILE, "--function", name)})
        boxes = page.each(".block rect", BOX)
        expect(not any(overlap(a, b) for a, b in itertools.combinations(boxes, 2)), f"blocks of {name} overlap")
        tops = dict(zip(blocks, (box["top"] for box in boxes)))
        edges = [re.match(r"(\w+) to (\w+)", title).groups() for title in page.texts(".arrow:not(.back) title")]
        expect(edges and all(tops[a] < tops[b] for a, b in edges), f"an edge of {name} does not point down")
    expect(any(re.match(r"jmp +\*", text) for text in page.texts(".block text")), "choose has no disassembly")
    expect_equal("the number of colours", len(set(page.each(".block rect", "getComputedStyle(node).fill"))),
                 len(set(blocks.values())))


def check_flame(page):
    page.evaluate("document.querySelector('#flame [tabindex=\"0\"]').focus()")
    modules = inlay.instructions_by_module().most_common()
    page.press("ArrowDown", "ArrowRight")
    expect(re.fullmatch(rf"{modules[1][1]:,} instructions \S+: {re.escape(modules[1][0])}", focused(page)), focused(page))
    whole, part = page.each("#flame .root", BOX)[0]["width"], page.each("#flame :focus", BOX)[0]["width"]
    expect(abs(part / whole - modules[1][1] / sum(cost for _, cost in modules)) < 0.002, "a frame has the wrong width")
    page.press("Enter")
    expect_equal("the width when zoomed", page.each("#flame :focus", BOX)[0]["width"], whole)
    page.press("Escape")
    expect(focused(page).endswith(": all"), "Escape does not zoom out")


def check_screens(page):
    colours = set()
    for width, scheme in ((NARROW, "dark"), (WIDE, "light")):
        page.set_screen(width, scheme=scheme)
        for tab in ("calls", "source", "flow"):
            page.click(f"#{tab}-tab")
            expect(page.evaluate("document.documentElement.scrollWidth") <= width, f"{tab} is wider than {width}")
        left, right = page.each("#functions-section, #selected", BOX)
        expect_equal(f"side by side at {width}", left["top"] == right["top"], width == WIDE)
        colours |= set(page.each("body", "getComputedStyle(node).backgroundColor"))
    expect_equal("the number of backgrounds", len(colours), 2)


def test_counts():
    inlay.observe_tree(build("exported"))
    with opened() as page:
        for check in (check_functions, check_calls, check_source, check_flow, check_flame, check_screens):
            check(page)


def test_odd_names_stay_text():
    program = odd_names.build()
    inlay.observe_tree(program, "</title><b>")
    with opened("--module", "odd") as page:
        expect_equal("the title", page.evaluate("document.title").partition(odd_names.SHOWN_FOLDER)[2],
                     "/odd' '</title><b>' · Inlay report")
        for selector in ("#functions a", "#flame button"):
            expect_equal(f"names missing from {selector}", set(odd_names.NAMES.values()) - set(page.texts(selector)), set())
        select(page, "main", "flow")
        expect(any(text.endswith(" <<!--<script>>") for text in page.texts(".block text")), "a callee's name is missing")
        page.click("#source-tab")
        expect(page.texts(".source h3")[0].endswith(f"{odd_names.SHOWN_FOLDER}/{odd_names.SHOWN_SOURCE}"), "wrong path")
        expect(any(text.endswith(odd_names.SHOWN_COMMENT) for text in page.texts(".code")), "the source is missing")
        expect_equal("the number of scripts", len(page.texts("script")), 2)

        page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'breach = 1'}))")
        expect_equal("what another script did", page.evaluate("typeof breach"), "undefined")
        page.events[:] = [event for event in page.events if event.get("method") != "Log.entryAdded"]


def test_files_that_have_changed():
    shutil.copy(PROGRAMS["exported"].source, "changing.c")
    succeed("gcc", "-g", "-DSECOND", "-c", "changing.c", "-o", "second.o")
    succeed("gcc", "-g", "-pthread", "changing.c", "second.o", "-o", "changing")
    inlay.observe(Path("changing").absolute())
    Path("changing.c").write_text("// one more line\n" + Path("changing.c").read_text())
    Path("changing").unlink()
    Path("changing.inlay").unlink()
    with opened() as page:
        select(page, "choose", "source")
        expect("has changed" in page.texts(".source .notice")[0], "the source is not flagged")
        expect_equal("the text shown", set(page.texts(".code")), {""})
        page.click("#flow-tab")
        expect(page.texts(".block") and "no disassembly" in page.texts("#panel .remark")[0], "no graph or no remark")


def test_contexts():
    succeed(*inlay.run_command("-t", "calls"), build("exported"))
    [main] = inlay.rows("function", PROFILE, "--function", "main")
    with opened() as page:
        select(page, "main", "calls")
        expect_equal("main's inclusive cost", [number(row["inclusive"]) for row in table(page) if row["function"] == "main"],
                     [int(main["inclusive"])])
        expect("through_pointer" in page.texts("[aria-label=Callees] b"), "the call through a pointer is missing")
        page.evaluate("document.querySelector('#flame [title*=\": main in\"]').focus()")
        expect(focused(page).startswith(f"{int(main['inclusive']):,} instructions"), focused(page))
        page.press("ArrowDown")
        expect(focused(page).endswith("allocate in exported"), f"below main is {focused(page)}")
