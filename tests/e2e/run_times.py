"""The times of `calls` and `trace` under `inlay run` leave out the waits for translation.

Each is held against the program's own clock, so nothing depends on how fast the machine is."""
from harness import inlay, places
from harness.checks import expect, expect_equal
from harness.programs import build
from harness.runner import each

PAUSE = 200_000_000

# A stock tool that pauses as it instruments the library or generated code.
SLOW_TOOL = f"""
#include <inlay/tool.h>
#include <string.h>
#include <time.h>

static inline size_t count_blocks_slowly(InlayFunction function)
{{
    static int has_paused[2];
    bool is_generated = inlay_module_is_generated(function.module);
    if ((is_generated || strcmp(inlay_function_name(function), "slow_to_translate") == 0) && !has_paused[is_generated]++)
        nanosleep(&(struct timespec){{0, {PAUSE}}}, NULL);
    return inlay_block_count(function);
}}

#define inlay_block_count count_blocks_slowly
"""


def own_times(tool, options, company, **variables):
    """What the program measures, in nanoseconds. Each library is a new one to the cache."""
    source = places.built_once(f"slow-{tool}", lambda folder: (folder / "slow.c").write_text(
        f'{SLOW_TOOL}#include "{places.ROOT}/tools/{tool}.c"\n')) / "slow.c"
    program = build("first_calls")
    with open(f"{program}.so", "ab") as library:
        library.write(company.encode())
    result = inlay.Running(("-t", f"{source}{options}")).observe(program, company, env=variables)
    expect_equal("ending", result.ending, "exit 0")
    return {name: int(time) for name, time in map(str.split, result.text.splitlines())}


def expect_times(got, own, waiters):
    for name in waiters:
        expect(got[name] <= own[name] - PAUSE / 2, f"{name} has {got[name]} ns, of {own[name]} with the wait")
    expect(got["spin"] >= own["spin"] - PAUSE / 4, f"spin has {got['spin']} ns, and worked for {own['spin']}")


@each({"alone": ("alone", ["call_library", "call_generated"]), "busy": ("busy", ["call_library"])})
def test_calls(company, waiters):
    own = own_times("calls", ",time", company)
    expect_times({row["function"]: int(row["inclusive_nanoseconds"]) for row in inlay.rows("function")}, own, waiters)


@each({"alone": ("alone", ["call_library", "call_generated"]), "busy": ("busy", [])})
def test_trace(company, waiters):
    own = own_times("trace", "", company)
    rows = {row["function"]: (int(row["start"]), int(row["duration"])) for row in inlay.rows("call")}
    expect_times({name: duration for name, (_, duration) in rows.items()}, own, waiters)
    outer, inner = rows["with_thread"], rows["time_first_calls"]
    expect(outer[0] < inner[0] and sum(inner) < sum(outer), f"the thread at {inner} is not within its creator at {outer}")


def test_rank_keeps_the_jobs_clock():
    own_times("trace", "", "rank", PMI_RANK="1", PMI_SIZE="2")
    [row] = [row for row in inlay.rows("call", f"{inlay.PROFILE}.rank1") if row["function"] == "call_library"]
    expect(int(row["duration"]) >= PAUSE * 0.99, f"the clock skipped a wait: {row}")
