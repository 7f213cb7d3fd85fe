"""How the cost of every tool and command grows: a tiny input, a usual one and one ten times as large, beside a peer."""
import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from measuring import HERE, INLAY, PROFILE, Command, Sample, command, median_of, prepare_inputs, print_table, workload
from peers import UFTRACE, under_valgrind

LONGEST_PEER_RUN = 20  # seconds
FUNCTIONS = (1, 500, 5000)
GCC = ["/usr/bin/gcc", "-g"]
FIRMWARE = HERE.parent / "examples" / "firmware"
PEER_OF_TOOL = {"none": "Nulgrind", "count": "Cachegrind, counting", "bbv": "exp-bbv", "cache": "Cachegrind",
                "branch,predictor=gshare": "Cachegrind, branches", "calls": "Callgrind", "heap": "Massif",
                "stack": "Massif, stacks"}
# The views and formats that need another profile than that of `count`, or are busier with one.
TOOL_OF_READING = {"caller": "calls", "stack": "calls", "module-caller": "calls", "call": "trace", "path": "paths",
                   "html": "calls", "callgrind": "calls", "pprof": "calls", "folded": "calls", "dot": "calls",
                   "chrome": "trace"}

Words = Sequence[str | Path]
Sized = Callable[[int], Words]  # the command for a size


@dataclasses.dataclass
class Case:
    title: str
    ours: Sized
    peer_title: str = ""
    peer: Sized | None = None
    sizes: Sequence[int] = FUNCTIONS


def prepared(words: Words) -> Command:
    ready = command(*words)
    ready.env = {"XDG_CACHE_HOME": str(Path("warm-cache").absolute())}
    ready.scratch = [Path("uftrace.data"), Path("kept-runs")]
    return ready


def execute(*words: str | Path) -> str:
    return prepared(words).run()[1].decode()


def time_sizes(sized: Sized, sizes: Sequence[int], repeats: int, is_peer: bool = False) -> list[Sample]:
    costs: list[Sample] = []
    execute(*sized(sizes[0]))  # warms the caches
    for size in sizes:
        if is_peer and len(costs) == 2 and costs[0].wall + 10 * (costs[1].wall - costs[0].wall) > LONGEST_PEER_RUN:
            break
        costs.append(median_of([prepared(sized(size)).run()[0] for _ in range(repeats)]))
    return costs


def seconds(costs: Sequence[Sample]) -> str:
    return " / ".join(f"{cost.wall:.3f}" if cost.wall < 0.1 else f"{cost.wall:.2f}" for cost in costs)


def row(case: Case, repeats: int) -> tuple[float, list[str]]:
    """With the time at the largest size, to rank it by."""
    costs = time_sizes(case.ours, case.sizes, repeats)
    peer_costs = time_sizes(case.peer, case.sizes, 1, is_peer=True) if case.peer else []
    growth = f"{costs[-1].wall / costs[-2].wall:.1f}" if costs[1:] else ""
    return costs[-1].wall, [case.title, seconds(costs), growth, f"{costs[-1].peak_bytes / 1e6:.0f}", case.peer_title,
                            seconds(peer_costs)]


def print_cases(title: str, groups: Iterator[list[Case]], repeats: int) -> None:
    """The slowest case of each group stands for it."""
    print_table(title, ["", "Seconds", "Growth", "Peak, MB", "Peer", "Its seconds"],
                [max(row(case, repeats) for case in group)[1] for group in groups])


def before(prefix: Words, job: Sized) -> Sized:
    return lambda size: [*prefix, *job(size)]


def under(tool: str, job: Sized) -> Sized:
    return before([INLAY, "run", "-t", tool, "-o", PROFILE, "--"], job)


def tool_cases() -> Iterator[list[Case]]:
    lua = workload("lua").argv[:-1]
    jobs: dict[str, Sized] = {
        "lua": lambda rounds: [*lua, str(rounds)],
        "dd": lambda count: ["/bin/dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={count}"],
        "calls": lambda rounds: ["./busy_calls", str(rounds)]}
    rounds = (0, 1, 10)
    yield [Case("Lua alone", jobs["lua"], sizes=rounds)]
    for tool in sorted({*re.findall(r"^(\w+):", execute(INLAY, "tools"), re.MULTILINE), *PEER_OF_TOOL}):
        case = Case(f"`{tool}`", under(tool, jobs["lua"]), sizes=rounds)
        if peer := PEER_OF_TOOL.get(tool):
            case.peer_title, case.peer = peer, before(under_valgrind(peer), jobs["lua"])
        yield [case]
    yield [Case("`syscalls`, on `dd bs=1`", under("syscalls", jobs["dd"]), "`strace -c`",
                before(["/usr/bin/strace", "-c"], jobs["dd"]), (1, 100000, 1000000))]
    execute(*GCC, "-O2", HERE / "busy_calls.c", "-o", "busy_calls")
    yield [Case("`trace,limit=0`, on `busy_calls.c`", under("trace,limit=0", jobs["calls"]), "uftrace",
                before([*UFTRACE, "-P", "."], jobs["calls"]), (0, 16, 160))]


def write_program(functions: int) -> None:
    """Each function has a loop and a branch, and calls two more. The first digit of an argument sets the trips."""
    text = ["volatile int sink;", "void on_tick(void) {}"]
    for number in reversed(range(functions)):
        calls = "".join(f"    f{callee}(n);\n" for callee in (2 * number + 1, 2 * number + 2) if callee < functions)
        text.append(f"void f{number}(int n)\n{{\n    for (int i = 0; i < 10 * n; i++)\n        if (i % 3)\n"
                    f"            sink += {number};\n{calls}}}")
    text += ["int main(int count, char **words)", "{", "    f0(__STDC_HOSTED__ && count > 1 ? *words[1] - '0' : 1);",
             "    return 0;", "}", ""]
    Path(f"p{functions}.c").write_text("\n".join(text))


def record_firmware(functions: int) -> None:
    Path("board.ld").write_text((FIRMWARE / "board.ld").read_text().replace("64K", "1280K"))
    execute("/usr/bin/arm-none-eabi-gcc", "-g", "-mcpu=cortex-m3", "-ffreestanding", "-nostdlib", "-T",
            "board.ld", FIRMWARE / "startup.c", FIRMWARE / "uart.c", f"p{functions}.c", "-o", "firmware.elf")
    execute(INLAY, "rewrite", "--flash", "0x140000,2816K", "--ram", "0x20100000,1M", "firmware.elf",
            "-o", f"p{functions}.elf")
    execute("/usr/bin/qemu-system-arm", "-M", "mps2-an385", "-display", "none", "-monitor", "none", "-serial", "none",
            "-nic", "none", "-semihosting", "-kernel", f"p{functions}.elf")
    Path("inlay.dump").replace(f"p{functions}.dump")


def record(functions: int) -> None:
    """Inlay's profiles and the peers', and a cache with an entry for each function."""
    program = f"./p{functions}"
    execute(*GCC, f"{program}.c", "-o", program)
    for tool in ("count", "calls", "trace", "paths", "bbv,interval=1e3"):
        execute(INLAY, "run", "-t", tool, "-o", f"{program}.{tool.partition(',')[0]}", "--", program)
    for peer in ("Callgrind", "Cachegrind"):
        execute(*under_valgrind(peer), program)
        Path(PROFILE).replace(f"{program}.{peer}")
    execute(*GCC, "--coverage", f"{program}.c", "-o", "covered")
    execute("./covered")
    record_firmware(functions)
    cache = Path(f"{program}.cache/inlay")
    cache.mkdir(0o700, parents=True)
    for number in range(functions):
        (cache / f"{number:032x}").touch()


def filled(*words: str | Path) -> Sized:
    """@ stands for the program of that size."""
    return lambda size: [word.replace("@", f"./p{size}") if isinstance(word, str) else word for word in words]


def readings(option: str) -> list[Case]:
    """All that the help lists, but the view that needs a parallel job."""
    choices = re.search(rf"^  {option} .*\n((?: {{6}}.*\n)+)", execute(INLAY, "report", "--help"), re.MULTILINE)
    assert choices
    return [Case(f"The slowest `report {option}`: `{name}`",
                 filled(INLAY, "report", f"@.{TOOL_OF_READING.get(name, 'count')}", option, name, "-o", "report.out",
                        *(["--module", "p*"] if name == "fdata" else [])))
            for name in re.findall(r"^ {6}(\S+)", choices[1], re.MULTILINE) if name != "rank"]


def command_cases() -> Iterator[list[Case]]:
    for functions in FUNCTIONS:
        write_program(functions)
        record(functions)
    yield [Case("`rewrite`", filled(INLAY, "rewrite", "@", "-o", "rewritten"))]
    yield [Case("`cc`", filled(INLAY, "cc", "--", *GCC, "@.c", "-o", "built"),
                "gcc", filled(*GCC, "@.c", "-o", "built"))]
    yield [Case("`report`", filled(INLAY, "report", "@.calls"), "callgrind_annotate",
                filled("/usr/bin/callgrind_annotate", "--auto=no", "@.Callgrind"))]
    yield [Case("`report --annotate`", filled(INLAY, "report", "@.count", "--annotate", "--module", "p*", "--top", "0"),
                "gcov", lambda size: ["/usr/bin/gcov", "--stdout", f"covered-p{size}.gcda"])]
    yield readings("--by")
    yield readings("--format")
    yield [Case("`diff`", filled(INLAY, "diff", "@.count", "@.count"), "cg_diff",
                filled("/usr/bin/cg_diff", "@.Cachegrind", "@.Cachegrind"))]
    yield [Case("`merge`", filled(INLAY, "merge", "@.count", "@.count", "-o", PROFILE), "cg_merge",
                filled("/usr/bin/cg_merge", "-o", PROFILE, "@.Cachegrind", "@.Cachegrind"))]
    yield [Case("`scale`, with its 16 runs",
                filled(INLAY, "scale", "--keep", "kept-runs", "--param", "n=1,2,4,8", "--", "@", "{n}"))]
    yield [Case("`simpoint`", filled(INLAY, "simpoint", "@.bbv"))]
    yield [Case("`collect`", filled(INLAY, "collect", "@.elf", "@.dump", "-o", PROFILE))]
    yield [Case("`cache`, with as many entries",
                lambda size: ["/usr/bin/env", f"XDG_CACHE_HOME={Path.cwd()}/p{size}.cache", INLAY, "cache"])]
    yield [Case("`tools`", filled(INLAY, "tools"), sizes=FUNCTIONS[:1])]


def measure(repeats: int) -> None:
    prepare_inputs()
    print_cases("Tools under `inlay run`: Lua's workload with 0, 1 and 10 rounds", tool_cases(), repeats)
    print_cases("Commands: programs of 1, 500 and 5,000 functions", command_cases(), repeats)
