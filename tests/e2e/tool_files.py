"""A user's tool is compiled, cached and found again; a bad one, or a bad option, gets an error that says what to do."""
import os
import re
import shutil
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_one_message
from harness.commands import run, succeed
from harness.places import INLAY
from harness.programs import build
from harness.runner import each

TOOL = """#include <inlay/tool.h>
#include "weight.h"
static const InlayOption options[] = {{"times", "1", "how much each call counts"}, {"label", NULL, "a note"}, {0}};
static void configure(void) { inlay_option_number("times"); }
static void function(InlayFunction at) { if (inlay_function_matches(at, "step")) inlay_count(inlay_on_entry(at)); }
static void counted(const InlayThread *thread, InlaySiteInfo *site, uint64_t calls)
{
    inlay_add(inlay_metric("weight", INLAY_SUM), thread, site->place, calls * WEIGHT * inlay_option_number("times"));
    if (inlay_option("label"))
        inlay_note("%s", inlay_option("label"));
}
INLAY_TOOL(weigh, "weigh the steps", options, .configure = configure, .function = function, .counted = counted);
"""
CALLS = 1000


def write_tool(weight=1, name="weigh.c"):
    Path(name).write_text(TOOL)
    Path(name).with_name("weight.h").write_text(f"#define WEIGHT {weight}\n")


def weight(*options, **how):
    table = succeed(INLAY, "report", inlay.PROFILE, "--format", "csv", *options, **how).text.splitlines()
    return int(table[1].split(",")[table[0].split(",").index("weight")])


def weigh(mode, tool="weigh.c"):
    Path(inlay.PROFILE).unlink(missing_ok=True)
    result = inlay.modes_for(tool)[mode].observe(build("endings"))
    expect_equal("ending and stderr", (result.ending, result.stderr), ("exit 0", b""))
    return weight()


def refusal(command, tool, **how):
    """What the command says of a tool that it must not start with."""
    words = {"run": ("run", "-t", tool, "echo", "ran"), "rewrite": ("rewrite", "-t", tool, "/bin/true", "-o", "out"),
             "tools": ("tools", tool)}[command]
    before = set(Path().iterdir())
    result = run(INLAY, *words, **how)
    expect_equal("output and new files", (result.stdout, set(Path().iterdir()) - before), (b"", set()))
    expect(result.ending in (["exit 125"] if command == "run" else ["exit 1", "exit 2"]), f"ended by {result.ending}")
    return result


@each(["run", "rewrite", "tools"])
def test_does_not_compile(command):
    Path("my tool.c").write_text("#include <inlay/tool.h>\n\nstatic void finish(void) { return nonsense; }\n")
    said = refusal(command, "my tool.c").stderr.decode()
    expect(said.startswith("inlay: my tool.c: the tool does not compile"), said)
    expect(re.search(r"^my tool.c:3:\d+: error: 'nonsense' undeclared", said, re.MULTILINE), said)


def probe_with(statement):
    return f"""#include <inlay/tool.h>
#include <stdlib.h>
static void *volatile kept;
INLAY_PROBE(probe, uint64_t pc) {{ {statement}; }}
static void block(InlayBlock at) {{ inlay_call(inlay_in_block(at), probe, inlay_constant(1)); }}
INLAY_TOOL(bad, .block = block);
"""


SHARING = """#include <inlay/tool.h>
static uint64_t counted, limit = 5, blocks, address;
INLAY_PER_THREAD uint64_t own;
INLAY_PROBE(probe, void) { counted += own++ < limit + address; }
static void configure(void) { limit = inlay_option_number("limit"); }
static void block(InlayBlock at) { blocks++, address = at.id, inlay_call(inlay_in_block(at), probe); }
static void finish(void) { printf("%lu %lu %lu", counted, own, blocks); }
INLAY_TOOL(bad, .configure = configure, .block = block, .finish = finish);
"""


@each({
    "libc": (probe_with('printf("%lx", pc); kept = malloc(pc); kept = (void *)(long)rand()'),
             ["printf: use inlay_print", "malloc: use inlay_allocate", "rand: probes have no libc"]),
    "results_in_a_probe": (probe_with('inlay_note("%lu", pc)'), ["inlay_note: that is for the where and results"]),
    "probes_in_the_results": ('#include <inlay/tool.h>\nstatic void finish(void) { inlay_print("x"); }\n'
                              "INLAY_TOOL(bad, .finish = finish);\n", ["inlay_print works only inside the program"]),
    "number_as_a_value": (probe_with("").replace("inlay_constant(1)", "1"), ["bad.c:5:", "InlayValue"]),
    "shared_variables": (SHARING, ["counted: a probe and the results", "limit: a probe and `configure`",
                                   "own: it is a thread's own", "blocks: the where part and the results",
                                   "address: a probe and the where part"]),
    "no_tool": ("#include <inlay/tool.h>\n", ["defines no tool", "INLAY_TOOL"]),
    "empty": ("", ["defines no tool"]),
    "undeclared": (probe_with("inlay_no_such_call(pc)"), ["bad.c:4:", "inlay_no_such_call"]),
})
def test_is_refused_by_name(source, wanted):
    Path("bad.c").write_text(source)
    said = refusal("run", "bad.c").stderr.decode()
    expect(said.startswith("inlay: bad.c: ") and all(part in said for part in wanted), said)


MISTAKES = {
    "crash": ("", "*(volatile int *)8 = 1", "crashed with SIGSEGV in its `block`"),
    "exit": ("", "exit(0)", "called exit in its `block`"),
    "crash_in_configure": ("abort()", "", "crashed with SIGABRT in its `configure`"),
    "too_few_values": ("", "inlay_call(inlay_in_block(at), two, inlay_constant(1))", "two(int a, int b) is given 1 of its 2"),
    "fraction": ("", "inlay_call(inlay_in_block(at), half, inlay_constant(1))", "half(double a) has a floating-point"),
    "past_the_end": ("", "inlay_instruction(at, inlay_instruction_count(at))", "keep it below inlay_instruction_count"),
    "no_operand": ("", "inlay_operand(inlay_instruction(at, 0), 0)", "keep it below inlay_operand_count"),
}


@each(MISTAKES)
def test_mistake(in_configure, in_block, message):
    Path("bad.c").write_text(f"""#include <inlay/tool.h>
#include <stdlib.h>
INLAY_PROBE(two, int a, int b) {{}}
INLAY_PROBE(half, double a) {{}}
static void configure(void) {{ {in_configure}; }}
static void block(InlayBlock at) {{ {in_block}; }}
INLAY_TOOL(bad, .configure = configure, .block = block);
""")
    expect_one_message(refusal("rewrite", "bad.c"), message)
    result = run(*inlay.run_command("-t", "bad.c"), "echo", "ran")
    expect_equal("ending and output", (result.ending, result.text), ("exit 125", "" if in_configure else "ran\n"))
    expect_one_message(result, message)


@each({
    "unknown_option": ("weigh.c,time=2", "no option 'time'; its options are times, label"),
    "bad_number": ("weigh.c,times=many", "times=many is not a whole number"),
    "no_options": ("count,fast", "takes no options"),
    "unknown_tool": ("cont", "choose one of count, none"),
    "missing_file": ("gone.c,times=2", "gone.c: cannot read"),
})
def test_bad_request(request, message):
    write_tool()
    for command in ("run", "rewrite"):
        expect(message in refusal(command, request).stderr.decode(), f"{command} does not say: {message}")


def test_no_compiler():
    write_tool()
    expect_one_message(refusal("tools", "weigh.c", env={"PATH": "/nowhere"}), "install gcc")


@each(["run", "rewrite"])
def test_options_and_edits(mode):
    write_tool()
    expect_equal("weight", weigh(mode), CALLS)
    expect_equal("with options", weigh(mode, "weigh.c,times=2K,label=a,,b"), 2048 * CALLS)
    expect("\na,b\n" in inlay.report(inlay.PROFILE), "the label is missing")
    dates = os.stat("weight.h")
    write_tool(weight=3)
    os.utime("weight.h", ns=(dates.st_atime_ns, dates.st_mtime_ns))
    expect_equal("the earlier profile, after an edit", weight(), 2048 * CALLS)
    expect_equal("after an edit that kept the header's size and date", weigh(mode), 3 * CALLS)


def test_is_compiled_once():
    write_tool()
    program = build("endings")
    succeed(INLAY, "tools", "weigh.c")
    succeed(*inlay.run_command("-t", "weigh.c,times=5"), program, env={"PATH": "/nowhere"})
    expect_equal("weight", weight(), 5 * CALLS)


def test_profile_never_chooses_what_is_compiled():
    write_tool()
    weigh("rewrite", "weigh.c,times=2")
    expect_one_message(run(INLAY, "report", inlay.PROFILE, env=inlay.own_cache()), "name its source with -t")
    Path("moved").mkdir()
    for name in ("weigh.c", "weight.h"):
        shutil.move(name, "moved")
    for request in ("moved/weigh.c", "moved/weigh.c,times=2"):
        expect_equal(request, weight("-t", request, env=inlay.own_cache()), 2 * CALLS)
    for request in ("moved/weigh.c,times=3", "count"):
        expect_one_message(run(INLAY, "report", inlay.PROFILE, "-t", request), "does not match")
    write_tool(weight=2)
    expect_one_message(run(INLAY, "report", inlay.PROFILE, "-t", "weigh.c"), "weigh.c is not its tool")


@each({"crlf": lambda text: text.replace("\n", "\r\n"), "byte_order_mark": lambda text: "\ufeff" + text})
def test_as_editors_save_it(change):
    name = "a b,c#1/-größe.c"
    Path(name).parent.mkdir()
    write_tool(name=name)
    Path(name).write_bytes(change(TOOL).encode())
    expect_equal("weight", weigh("rewrite", f"{name},times=2"), 2 * CALLS)


def test_description():
    write_tool()
    expect_equal("description", succeed(INLAY, "tools", "weigh.c").text.splitlines(),
                 ["weigh: weigh the steps", "  times=1  how much each call counts", "  label    a note"])


def test_stock_tools_are_listed_and_documented():
    names = sorted(path.stem for path in (places.ROOT / "tools").glob("*.c"))
    listed = succeed(INLAY, "tools").text
    expect_equal("tools", sorted(re.findall(r"^(\w+): \S", listed, re.MULTILINE)), names)
    for name in names:
        expect(succeed(INLAY, "tools", name).text in listed, f"{name} is described otherwise alone")
        expect(f"`{name}`" in (places.ROOT / "docs/tools.md").read_text(), f"docs/tools.md lacks {name}")


@each({"function": ("geteuid", True), "stub": ("geteuid@plt", False), "both": ("geteuid*", False)})
def test_function_in_a_library(glob, is_missed):
    Path("user.c").write_text(f"""#include <inlay/tool.h>
INLAY_VALUE_PROBE(other, void) {{ return 4321; }}
static void function(InlayFunction at) {{ if (inlay_function_matches(at, "{glob}")) inlay_replace(at, other); }}
INLAY_TOOL(user, .function = function);
""")
    said = succeed(INLAY, "rewrite", "-t", "user.c", "/usr/bin/id", "-o", "id").stderr.decode()
    expect_equal("advice", "'geteuid@plt'" in said, is_missed)
    expect_equal("user", int(inlay.run_with_profile("./id", "-u").text), os.geteuid() if is_missed else 4321)


def test_crash_in_a_probe():
    Path("bad.c").write_text(probe_with("kept = *(void *volatile *)pc"))
    result = run(INLAY, "run", "-t", "bad.c", "-o", inlay.PROFILE, "true")
    expect_equal("ending", result.ending, "signal 11")
    expect("check the probes of 'bad'" in result.stderr.decode(), result.tail())
