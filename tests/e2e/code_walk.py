"""What inlay/code.h tells a tool (tests/tools/walker.c), against binutils and the counts of a run."""
import collections
from pathlib import Path

from harness import elf, inlay, objdump, places
from harness.checks import expect, expect_equal, expect_one_message
from harness.commands import run, succeed
from harness.programs import build
from harness.runner import each

WALKER = places.TESTS / "tools/walker.c"
BY_CALL, BY_RETURN, BY_EXCEPTION, BY_JUMP = 1, 2, 4, 8
FLOAT, BRANCH, CALL = 4, 8, 9
FACTS = {name: collections.namedtuple(name, fields) for name, fields in {
    "function": "address name is_part matches",
    "block": "address function arrivals earlier",
    "instruction": "address opcode text kind width flops target imported file line",
    "loop": "head function depth blocks",
    "hot": "percent count",
}.items()}


def tool(*options):
    return ",".join([str(WALKER), f"out={Path('facts').absolute()}", *options])


def by_rewriting(program, request):
    inlay.rewrite("-t", request, program, output="walked.inlay")


def by_running(program, request):
    succeed(*inlay.run_command("-t", request), program)


def parse(field):
    return int(field, 0) if field[:1].isdigit() else field


def walk(program, *options, apply=by_rewriting):
    apply(program, tool(*options))
    facts = {kind: [] for kind in FACTS}
    for kind, *fields in (line.split("\t") for line in Path("facts").read_text().splitlines()):
        facts[kind].append(FACTS[kind](*map(parse, fields)))
    return facts


@each({"rewrite": by_rewriting, "run": by_running})
def test_instructions(apply):
    program = build("kernels")
    instructions, listing = walk(program, apply=apply)["instruction"], objdump.instructions(program)
    found = {at.address for at in instructions}
    expect_equal("instructions left out", [text for address, text in listing.items()
                                           if address not in found and not text.startswith(("nop", "xchg %ax"))], [])
    for at in instructions:
        text = listing[at.address]
        expect_equal("opcode and text", (at.opcode, objdump.plain(at.text)), (objdump.opcode(text), text))
        is_direct = text.startswith(("j", "call")) and "*" not in text
        expect_equal(f"target of {text}", at.target, int(text.split()[-1], 16) if is_direct else 0)
        expect_equal(f"whether {text} is a branch", at.kind == BRANCH, text[0] == "j" and at.opcode != "jmp")
    expect_equal("vector operations", {at.opcode: (at.kind, at.width, at.flops) for at in instructions if at.flops > 2},
                 {"addps": (FLOAT, 128, 4), "vaddps": (FLOAT, 256, 8), "vmulpd": (FLOAT, 256, 4),
                  "vfmadd231pd": (FLOAT, 256, 8)})
    imported = {at.imported for at in instructions if at.kind == CALL}
    expect(imported >= {"pthread_create", "puts", "__libc_start_main"}, f"the imports that are called: {imported}")
    nest = [at for at in instructions if elf.symbol(program, "nest").holds(at.address)]
    lines = succeed("addr2line", "-e", program, *(hex(at.address) for at in nest)).text.splitlines()
    expect_equal("lines", [f"{at.file}:{at.line}" for at in nest], [line.split(" (discriminator")[0] for line in lines])


def test_loops():
    loops = collections.defaultdict(list)
    for loop in walk(build("kernels"))["loop"]:
        loops[loop.function].append(loop)
    want = {"nest": [1, 2, 3], "calling": [1], "switching": [1], "switching_unoptimised": [1], "main": [1, 1],
            "touch": []}
    expect_equal("depths", {name: [loop.depth for loop in loops[name]] for name in want}, want)
    expect_equal("blocks of the loops", [loop.blocks for name in ("nest", "calling", "biased") for loop in loops[name]],
                 [5, 3, 1, 3, 3])
    expect(loops["switching"][0].blocks > 6, f"the loop lacks its cases: {loops['switching']}")


@each({"symbol": ("first_name", "first_name"), "alias": ("second_n*", "first_name"),
       "version": ("third_name", "versioned"), "demangled": ("shapes::area", "_ZN6shapes4areaEi"),
       "parameters": ("shapes::area(int)", "_ZN6shapes4areaEi")})
def test_matching(glob, symbol):
    program = build("walked")
    matched = [function.address for function in walk(program, f"glob={glob}")["function"]
               if function.matches and not function.is_part]
    expect_equal("functions that match", matched, [elf.symbol(program, symbol).address])


@each({"named": ("--strip-debug",), "stripped": ("--strip-all",)})
def test_parts(stripping):
    program = build("walked")
    cold = {symbol.name: symbol.address for symbol in elf.code_symbols(program) if symbol.name.endswith(".cold")}
    expect(set(cold) >= {"framed.cold", "frameless.cold", "main.cold"}, f"the compiler's cold parts: {cold}")
    succeed("strip", stripping, program, "-o", "stripped")
    facts = walk(Path("stripped"))
    symbols = {symbol.address for symbol in elf.code_symbols(program)}
    expect_equal("parts", {part.address for part in facts["function"] if part.is_part} & symbols, set(cold.values()))
    arrivals = {block.address: block.arrivals for block in facts["block"]}
    expect_equal("arrivals", [arrivals[cold["framed.cold"]], arrivals[elf.symbol(program, "tail_called").address]],
                 [BY_JUMP, BY_CALL])
    main = elf.symbol(program, "main")
    expect(any(ways & BY_EXCEPTION and main.holds(address) for address, ways in arrivals.items()), "no landing pad")


@each(["walked", "kernels", "computed_goto", "cxx_exceptions", "nonlocal_jumps", "switch_pic"])
def test_every_entry_is_foreseen(name):
    program = build(name)
    facts = walk(program)
    arrivals = {block.address: block.arrivals for block in facts["block"]}
    expect_equal("ending", inlay.observe(program).ending, "exit 0")
    entered = [int(row["to"], 16) for row in inlay.rows("edge") if row["kind"] == "entry"]
    expect(entered, "no block was entered")
    expect_equal("entries with no way of arrival", [hex(address) for address in entered if not arrivals[address]], [])
    expect(0 in arrivals.values() and BY_RETURN in arrivals.values(), f"the ways of arrival: {set(arrivals.values())}")


def test_earlier_counts():
    program = build("kernels")
    inlay.observe_tree(program)
    counts = inlay.instruction_counts()
    facts = walk(program.rename("moved"), f"earlier={inlay.PROFILE}")
    expect_equal("counts", [block.earlier for block in facts["block"]],
                 [counts.get((str(program), block.address), 0) for block in facts["block"]])
    shares = {least: sum(count for count in counts.values() if count >= least) / sum(counts.values())
              for least in {*counts.values(), 2**64 - 1}}
    expect_equal("hot counts", dict(facts["hot"]),
                 {percent: max(least for least, share in shares.items() if share >= percent / 100)
                  for percent in range(0, 101, 25)})
    others = walk(build("walked"), f"earlier={inlay.PROFILE}")["block"]
    expect_equal("counts in another file", {block.earlier for block in others}, {0})


@each({"missing": ("gone.prof", "gone.prof"), "without_counts": (inlay.PROFILE, "no instruction counts")})
def test_unusable_earlier_profile(path, message):
    program = build("kernels")
    inlay.MODES["none"].observe(program)
    result = run(places.INLAY, "rewrite", "-t", tool(f"earlier={path}"), program, "-o", "walked.inlay")
    expect_equal("ending", result.ending, "exit 2")
    expect_one_message(result, message)
