"""`inlay diff` finds each function again after a rebuild, and its status can gate a CI job."""
import json
import os
import re
import shutil
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_one_message
from harness.commands import ENVIRONMENT, run, succeed
from harness.programs import build
from harness.runner import each

OLD, NEW = "old.prof", "new.prof"
PARSE = (20002, 25002)  # instructions, as in rebuilt.c


def record(old_command, new_command, *options):
    for name, command in ((OLD, old_command), (NEW, new_command)):
        succeed(places.INLAY, "run", "-q", "-o", name, *options, "--", command)


def record_rebuilt(*options):
    program = build("rebuilt")
    record(program, f"{program}.new", *options)


def diff(*options):
    return run(places.INLAY, "diff", OLD, NEW, *options)


def compared(*options):
    return json.loads(succeed(places.INLAY, "diff", OLD, NEW, "--format", "json", *options).text)


def values(*options):
    """Keyed by function, with the file if that is needed to tell it from others."""
    return {f"{row['function']} {row['file']}".rstrip(): (row["old"], row["new"])
            for row in compared(*options)["functions"]}


def expect_refusal(about, *options):
    result = diff(*options)
    expect_equal("ending and output", (result.ending, result.stdout), ("exit 1", b""))
    expect_one_message(result, about)


def test_statuses():
    record_rebuilt()
    total = compared()["total"]
    expect(1.5 < total["percent"] < 2.5, f"the total is {total}")
    expect_equal("totals", [total["old"], total["new"]],
                 [sum(inlay.instructions_by_module(name).values()) for name in (OLD, NEW)])
    for options, status in {
        "": 0,
        "--fail-above 5": 0,
        "--fail-above 1": 3,
        "--fail-above 3 --module rebuilt*": 3,
        "--fail-above 10 --function * --min-share 1": 3,
        "--fail-above 30 --function * --min-share 1": 0,
        "--fail-above 24.99% --function parse": 3,
        "--fail-above 25 --function parse": 0,
        "--fail-above 0 --function bulk": 0,
        "--fail-above 10 --function bulk --function pars?": 3,
        "--fail-above 1000 --function extra": 3,
        "--fail-above -1": 2,
        "--fail-above nan": 2,
        "--format xml": 2,
        "third.prof": 2,
    }.items():
        expect_equal(f"ending with '{options}'", diff(*options.split()).ending, f"exit {status}")
    expect_equal("rows", values("--function", "parse", "--function", "extra"), {"parse": PARSE, "extra": (0, 202)})
    expect_equal("calls", values("--metric", "calls", "--function", "descend"), {"descend": (6, 6)})
    failed = diff("--function", "parse", "--fail-above", "10", "-o", "out.txt")
    expect_one_message(failed, "parse (+25.00%)")
    expect(re.search(r"20,002 +25,002 +\+5,000 +\+25.00% +FAIL +rebuilt.new +parse\n", Path("out.txt").read_text()),
           "the text has no row for parse")


def test_refusals():
    record_rebuilt()
    expect_refusal("'prase' matches no function", "--function", "parse", "--function", "prase")
    expect_refusal("'libz*' matches no module", "--module", "libz*")
    expect_refusal("leaves none", "--function", "extra", "--min-share", "50")
    expect_refusal("-t calls", "--inclusive")
    expect_refusal("no metric 'misses'", "--metric", "misses")
    expect_refusal("would overwrite", "-o", NEW)
    record("./rebuilt.new", "./rebuilt")
    expect_refusal("if it was inlined", "--function", "extra", "--fail-above", "10")
    expect_equal("a function that has gone", values("--function", "extra"), {"extra": (202, 0)})
    succeed(places.INLAY, "run", "-o", NEW, "-t", "none", "./rebuilt")
    expect_refusal("was made with '-t none'")
    shutil.copy(NEW, OLD)
    expect_refusal("has no counts")


def test_unobserved_code():
    record(build("endings"), build("gs_by_system_call"))
    expect_refusal("new.prof: code ran unobserved")
    expect("ran natively" in " ".join(compared("--allow-unobserved")["notes"]), "no note on the unobserved code")


def test_other_processor_and_c_library():
    record_rebuilt()
    expect_equal("notes", compared()["notes"], [])
    processor = re.search(r"CPU: (.*)", inlay.report(OLD))[1].encode()
    Path(OLD).write_bytes(Path(OLD).read_bytes().replace(processor, b"x" * len(processor), 1))
    Path("libc.so.6").write_bytes(Path("/lib/x86_64-linux-gnu/libc.so.6").read_bytes() + b"\0")
    succeed(places.INLAY, "run", "-o", NEW, "./rebuilt", env={"LD_LIBRARY_PATH": Path.cwd()})
    for form in ("text", "markdown", "json"):
        text = diff("--format", form).text
        expect("The CPU differs" in text and "The C library (libc.so.6) differs" in text, text)


def spin(name, rounds, storage=""):
    """C for a function of 2 * rounds + 2 instructions, whose symbol can be any text."""
    identifier = "f" + os.fsencode(name).hex()
    symbol = "".join(f"\\{byte:03o}" for byte in os.fsencode(f'"{name}"'))
    return (f'{storage} void {identifier}(void) __asm__("{symbol}");\n'
            f'__attribute__((noipa)) {storage} void {identifier}(void) '
            f'{{ __asm__ volatile("mov ${rounds}, %%ecx; 1: dec %%ecx; jnz 1b" ::: "rcx", "cc"); }}\n'
            f'__attribute__((constructor)) static void call_{identifier}(void) {{ {identifier}(); }}\n')


def compile_files(output, files, *flags):
    """`files` has the source of each file, by its path from the output's folder."""
    folder = Path(output).parent
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source)
    succeed("gcc", "-O2", *files, "-o", Path(output).name, *flags, cwd=folder)
    return Path(output).absolute()


MAIN = "int main(void) { return 0; }\n"


def program_of(output, rounds, *flags):
    """`rounds` is keyed by the functions' symbols."""
    return compile_files(output, {"main.c": MAIN + "".join(spin(*item, "static") for item in rounds.items())}, *flags)


def test_clones_are_folded():
    record(program_of("old/app", {"work": 10, "work.cold": 1, "_ZN2ns4sortEi.isra.0": 20, "lex.llvm.123": 30}),
           program_of("new/app", {"work.constprop.0": 10, "work.part.1.cold": 2, "_ZN2ns4sortEi": 21,
                                  "lex.lto_priv.0": 31}))
    expect_equal("rows", values("--function", "work", "--function", "ns::sort", "--function", "lex"),
                 {"work": (26, 28), "ns::sort(int)": (42, 44), "lex": (62, 64)})


@each({"with_lines": ("-g", {"helper a/util.c": (22, 42), "helper b/util.c": (202, 202)}),
       "without_lines": ("-g0", {"helper": (224, 244)})})
def test_static_functions_of_one_name(flag, want):
    def files(rounds):
        return {"main.c": MAIN, "a/util.c": spin("helper", rounds, "static"), "b/util.c": spin("helper", 100, "static")}

    record(compile_files("old/app", files(10), flag), compile_files("new/deeper/app", dict(reversed(files(20).items())), flag))
    expect_equal("rows", values("--function", "helper"), want)


def test_libraries_by_name():
    def linked(folder, library, in_library, in_program):
        compile_files(f"{folder}/{library}", {"library.c": "".join(spin(*item, "static") for item in in_library.items())},
                      "-shared", "-fPIC")
        return program_of(f"{folder}/app", in_program, "-Wl,--no-as-needed,-rpath,$ORIGIN", "-L.", f"-l:{library}")

    record(linked("old", "libwork.so.1.0", {"twin": 10}, {"twin": 100, "moved": 5}),
           linked("new", "libwork.so.2.3", {"twin": 20, "moved": 6}, {"twin": 100}))
    rows = compared("--function", "twin", "--function", "moved")["functions"]
    expect_equal("rows", [(Path(row["module"]).name, row["function"], row["old"], row["new"]) for row in rows],
                 [("libwork.so.2.3", "twin", 22, 42), ("libwork.so.2.3", "moved", 12, 14), ("app", "twin", 202, 202)])


def test_nameless_functions():
    old, new = (program_of(name, {"work": rounds}, "-s") for name, rounds in (("old/first", 1000), ("new/second", 1500)))
    record(old, new)
    rows = compared("--module", "second")["functions"]
    expect_equal("rows", [(row["function"], row["change"]) for row in rows], [("[nameless]", 1000)])
    record(old, shutil.copy(old, new))
    same = values("--function", "second+0x*")
    expect(len(same) > 1 and (2002, 2002) in same.values(), f"identical files give {same}")


def test_names_stay_text():
    name = "<b>a|b</b> *c* `d` [e](f) 'g', \x1b\udcff"
    record(*(program_of(f"{side}\n|/app", {name: rounds}) for side, rounds in (("old", 1), ("new", 2))))
    expect_equal("JSON", values("--module", "app"), {name.replace("\udcff", "\\xff"): (4, 6)})
    expect("*c* `d` [e](f) 'g', \\x1b\\xff\n" in diff("--module", "app").text, "the text does not have the name")
    table = [line for line in diff("--module", "app", "--format", "markdown").text.splitlines() if line.startswith("|")]
    expect_equal("Markdown", table[2], "| 4 | 6 | +2 | +50.00% |  | app | "
                 r"&lt;b&gt;a\|b&lt;/b&gt; \*c\* \`d\` \[e\](f) 'g', \\x1b\\xff |")


def test_inclusive_under_recursion():
    record_rebuilt("-t", "calls")
    own = values("--function", "descend")["descend"]
    expect_equal("rows", values("--inclusive", "--function", "descend", "--function", "parse"),
                 {"parse": PARSE, "descend": (own[0] + PARSE[0], own[1] + PARSE[1])})
    expect_equal("endings", [diff("--function", "descend", "--fail-above", "10", *more).ending
                             for more in ([], ["--inclusive"])], ["exit 0", "exit 3"])


def test_inclusive_counts_a_clone_once():
    source = MAIN + spin("leaf", 100).split("__attribute__((constructor))")[0] + """
        #define CALLER(name, symbol, callee) void name(void) __asm__(symbol); \\
            __attribute__((noipa)) void name(void) { callee(); __asm__ volatile(""); }
        CALLER(part, "work.part.0", f6c656166)
        __attribute__((constructor)) CALLER(whole, "work", part)
    """
    record(*[compile_files("app", {"main.c": source})] * 2, "-t", "calls")
    own = values("--function", "work")["work"][0]
    expect_equal("rows", values("--inclusive", "--function", "work"), {"work": (own + 202, own + 202)})


def test_run_against_a_rewritten_program():
    record_rebuilt()
    inlay.observe(f"{build('rebuilt')}.new")
    os.replace(inlay.PROFILE, NEW)
    expect_refusal("has the whole process", "--fail-above", "1")
    expect_equal("parse", values("--function", "parse"), {"parse": PARSE})


def test_metric_of_a_tool():
    record_rebuilt("-t", "branch")
    metric = next(column for column in inlay.rows("function", OLD)[0] if "mispredict" in column)
    want = [inlay.total(inlay.rows("function", name), metric) for name in (OLD, NEW)]
    total = compared("--metric", metric)["total"]
    expect(all(want), "the tool counted nothing")
    expect_equal("totals", [total["old"], total["new"]], want)


def test_example_job():
    def commit(flags):
        Path("Makefile").write_text(f"app:\n\tgcc -O2 {flags} {places.TESTS}/programs/rebuilt.c -o app\n")
        succeed("git", "add", "Makefile")
        succeed("git", "-c", "user.name=A", "-c", "user.email=a@example.invalid", "commit", "-m", "Change the flags")

    def check(*benchmark):
        return run(places.ROOT / "examples/ci/check-performance", "HEAD^", *benchmark,
                   env={"PATH": f"{places.INLAY.parent}:{ENVIRONMENT['PATH']}", "TMPDIR": Path.cwd()})

    succeed("git", "init")
    commit("")
    commit("-g")
    expect_equal("ending without a regression", check("./app").ending, "exit 0")
    commit("-DPARSE=12500 -DEXTRA=0")
    result = check("./app")
    expect_equal("ending with one", result.ending, "exit 3")
    expect("| +25.00% | FAIL | app | parse |" in result.text and "Passed: the total" in result.text, result.text)
    expect_equal("ending when the benchmark fails", check("false").ending, "exit 1")
