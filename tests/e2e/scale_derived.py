"""`inlay scale` derives formulas from one run of a program built with `inlay cc -t formula`."""
import re
from pathlib import Path

from harness import inlay, loop_nests, places
from harness.checks import expect, expect_equal, expect_one_message, expect_same_behaviour
from harness.commands import run, succeed
from harness.programs import build
from harness.runner import each
from harness.scale import KEPT, MPIEXEC, SHARED_MEMORY_ONLY, TOTAL, formulas, line_of, scale, value

KERNELS = places.ROOT / "examples/scale/kernels.c"
DERIVABLE, HALO = places.TESTS / "programs/derivable.c", places.TESTS / "programs/halo.c"
FLOATING = re.compile(r"v?(add|sub|mul|div)sd")


def with_terms(source, *flags, compiler="gcc"):
    def make(folder):
        result = succeed(places.INLAY, "cc", "-v", "-t", "formula", "--", compiler, *flags, source, "-lm", "-o",
                         folder / "program")
        expect_equal("messages", result.stderr, b"")

    return places.built_once(f"formula-{source.stem}-{compiler}", make) / "program"


def from_text(text):
    Path("program.c").write_text(text)
    succeed(places.INLAY, "cc", "-t", "formula", "--", "gcc", "program.c", "-o", "program")
    return "./program"


def real_costs(*arguments):
    """Of the kernels as they are: the instructions that do floating-point arithmetic, and what the heap tool sees."""
    def make(folder):
        succeed("gcc", "-O0", f"-I{places.ROOT}/include", KERNELS, "-lm", "-o", folder / "kernels")

    plain = places.built_once("plain-kernels", make) / "kernels"
    listing = succeed("objdump", "-d", "--no-show-raw-insn", plain).text
    addresses = {int(words[0][:-1], 16) for words in map(str.split, listing.splitlines()) if words[1:]
                 and FLOATING.fullmatch(words[1])}
    inlay.observe(plain, *arguments)
    flops = sum(count for (_, address), count in inlay.instruction_counts().items() if address in addresses)
    inlay.Rewriting(("-t", "heap")).observe(plain, *arguments)
    sites = inlay.rows("site")
    return {"flops": flops, "allocated_bytes": inlay.total(sites, "bytes"),
            "peak_bytes": inlay.total(sites, "peak_bytes")}


def test_multiplication():
    rows = formulas("--", with_terms(KERNELS, "-O2"), "multiply", 20)
    expect_equal("formulas",
                 {metric: (row["formula"], row["order"], row["method"]) for (name, metric), row in rows.items()
                  if name == TOTAL},
                 {"iterations": ("n^3 + 4*n^2 + n", "n^3", "derived"), "flops": ("2*n^3", "n^3", "derived"),
                  "allocated_bytes": ("24*n^2", "n^2", "derived"), "peak_bytes": ("24*n^2", "n^2", "derived")})
    expect_equal("line", rows["multiply", "flops"]["line"], line_of(KERNELS, "a[i * n + k]"))
    expect_equal("prediction", formulas(KEPT, "--predict", "n=1e4")[TOTAL, "flops"]["predicted"], 2e12)
    expect_equal("endings", [scale(KEPT, "--fail-above-order", order).ending for order in ("n^2", "n^3")],
                 ["exit 3", "exit 0"])


@each({"multiply": ("multiply", [20], [37]), "solve": ("solve", [9], [131]), "fourier": ("fourier", [32], [1024]),
       "stencil": ("stencil", [12, 3], [45, 7])})
def test_kernel_matches_a_real_run(kernel, small, large):
    rows = formulas("--", with_terms(KERNELS, "-O2"), kernel, *small)
    want, sizes = real_costs(kernel, *large), dict(zip(("n", "steps"), large))
    expect_equal("costs", {metric: value(rows[TOTAL, metric]["formula"], **sizes) for metric in want}, want)


def test_halo_matches_a_real_run():
    rows = formulas("--launcher", f"{MPIEXEC} 4", "--", with_terms(HALO, "-O2", compiler="mpicc.mpich"), 16, 2)
    expect_equal("messages", rows["exchange", "mpi_messages"]["formula"], "2*steps*ranks - 2*steps")
    n, steps, ranks = 50, 7, 3
    copy = inlay.rewrite("-t", "mpi", build("halo"), output="copy")
    succeed(*MPIEXEC.split(), ranks, copy, n, steps, env=SHARED_MEMORY_ONLY | {"INLAY_PROFILE": inlay.PROFILE})
    sent = inlay.rows("function")
    got = {metric: value(row["formula"], n=n, steps=steps, ranks=ranks) for (name, metric), row in rows.items()
           if name == TOTAL}
    expect_equal("traffic", (got["mpi_messages"], got["mpi_bytes"]),
                 (inlay.total(sent, "messages"), inlay.total(sent, "bytes")))
    expect_equal("bytes", got["mpi_bytes"],
                 steps * (2 * (ranks - 1) * 8 * n + 8 * ranks) + 4 * n * ranks + 4 * (ranks - 1))
    expect_equal("work and memory", (got["flops"], got["allocated_bytes"]),
                 (5 * steps * n * (n - 2), 8 * n * (n + 2 * ranks)))


@each(["gcc", "clang-19"])
def test_shapes_of_loops(compiler):
    program = with_terms(DERIVABLE, "-O1", "-Wall", "-Werror", compiler=compiler)
    expect_same_behaviour(run(program, 21, env={"INLAY_PROFILE": "/dev/null"}), run(build("derivable"), 21))
    rows = formulas("--", program, 32)
    functions = re.findall(r"^\w+ (\w+)\(.*\) // (exact|even|data):? ?(.*)$", DERIVABLE.read_text(), re.MULTILINE)
    expect_equal("functions", len(functions), 23)
    for name, kind, want in functions:
        row = rows[name, "flops"]
        if kind == "data":
            expect_equal(name, (row["formula"], row["line"]),
                         ("not derived", line_of(DERIVABLE, f"{name} is in doubt")))
            continue
        sizes = (64, 4096) if kind == "even" else (33, 64, 131, 1000)
        expect_equal(name, [value(row["formula"], n=n) for n in sizes], [value(want, n=n) for n in sizes])
        expect_equal(f"the note on {name}", bool(row["note"]), kind == "even")
    expect_equal("total", rows[TOTAL, "flops"]["order"], "unknown")
    expect_equal("heap", [rows["holds_rows", metric]["formula"] for metric in ("allocated_bytes", "peak_bytes")],
                 ["5*n^2 + 12*n", "4*n^2 + 12*n"])
    expect_equal("arrays", rows["sizes_arrays", "allocated_bytes"]["formula"], "2*n^2 + 6*n")
    expect(f"derivable.c:{line_of(DERIVABLE, 'i > 100')}: at other sizes" in scale(KEPT).text,
           "a way that was never taken has no note")


def test_random_nests():
    """A formula that comes with no reservation is exact."""
    nests = [loop_nests.make_nest(seed) for seed in range(120)]
    rows = formulas("--", from_text(loop_nests.program(nests)), 21)
    notes, checked = scale(KEPT).text, 0
    for number, nest in enumerate(nests):
        row = rows.get((f"nest{number}", "flops"))
        if row and not row["note"] and f"program.c:{row['line']}:" not in notes:
            expect_equal(loop_nests.as_c(nest), [value(row["formula"], n=n) for n in (22, 32, 47)],
                         [loop_nests.count(nest, n) for n in (22, 32, 47)])
            checked += 1
    expect(checked >= 80, f"only {checked} have exact formulas")


@each({"skips": ("if (i == {0}) continue;", "sum += 1;", lambda i, points: i not in points),
       "steps": ("m += i > {0};", "while (m-- > 0) sum += 1;", lambda i, points: sum(i > point for point in points))})
def test_many_tests_of_one_variable(test, work, flops_of_pass):
    points = range(0, 72, 3)
    program = from_text(f"""#include <inlay/marks.h>
        double sum;
        int main(void) {{
            int n = inlay_param("n", 100);
            for (int i = 0; i < n; i++) {{ int m = 0; {" ".join(map(test.format, points))} {work} }}
        }}""")
    row = formulas("--", program)[TOTAL, "flops"]
    expect_equal("note", row["note"], "")
    expect_equal("flops", [value(row["formula"], n=n) for n in (101, 977)],
                 [sum(flops_of_pass(i, points) for i in range(n)) for n in (101, 977)])


def test_separate_files_and_a_profile():
    Path("work.c").write_text("double sum;\nvoid work(long n) { while (n--) sum += 2 * sum; }\n")
    Path("main.c").write_text('void work(long);\nint main(void) { work(3 * inlay_param("size", 5)); }\n')
    for arguments in (["-c", "-fPIC", "work.c"], ["-shared", "work.o", "-o", "work.so"],
                      ["main.c", "./work.so", "-o", "program"]):
        succeed(places.INLAY, "cc", "-t", "formula", "--", "gcc", *arguments)
    inlay.run_with_profile("./program")
    expect_equal("formula", formulas(inlay.PROFILE)["work", "flops"]["formula"], "6*size")


@each({"no-parameter": ("", "marked no parameter"), "zero": ('inlay_param("n", 0);', "'n' is 0"),
       "two-values": ('inlay_param("n", 1); inlay_param("n", 2);', "several values"),
       "bad-name": ('inlay_param("<n>", 1);', "'<n>' is no name")})
def test_bad_marks(statements, about):
    result = scale("--", from_text(f"#include <inlay/marks.h>\nint main(void) {{ {statements} }}\n"))
    expect_equal("ending", result.ending, "exit 1")
    expect_one_message(result, about)


def test_ordinary_program():
    result = scale("--", "true")
    expect_equal("ending and leavings", (result.ending, Path(KEPT).exists()), ("exit 1", False))
    expect_one_message(result, "inlay cc -t formula")


def test_traffic_without_one_count_is_not_derived():
    source = places.TESTS / "programs/traffic.c"
    succeed(places.INLAY, "cc", "-t", "formula", "--", "mpicc.mpich", "-w", source, "-lmpichfort", "-o", "traffic")
    rows = formulas("--launcher", f"{MPIEXEC} 2", "--", "./traffic")
    expect_equal("bytes", [rows[name, "mpi_bytes"]["formula"] for name in ("in_place", "all_to_all", "reduce_scatter")],
                 ["not derived"] * 3)


def test_requests_and_large_counts():
    program = with_terms(places.TESTS / "programs/requests.c", "-w", compiler="mpicc.mpich")
    rows = formulas("--launcher", f"{MPIEXEC} 2", "--", program)
    got = {name: tuple(rows[name, metric]["formula"] for metric in ("mpi_messages", "mpi_bytes"))
           for name, metric in rows if metric == "mpi_bytes"}
    expect_equal("messages and bytes", got, {
        "one_by_one": ("n*ranks", "8*n^2*ranks"), "partitioned": ("ranks", "12*n*ranks"),
        "large_counts": ("ranks", "2*n^2*ranks"), "distributed_array": ("ranks", "not derived"),
        "growing_list": ("not derived",) * 2, TOTAL: ("not derived",) * 2})


def test_structures():
    program = with_terms(places.TESTS / "programs/structures.c", "-w", compiler="mpicc.mpich")
    rows = formulas("--launcher", f"{MPIEXEC} 2", "--", program)
    expect_equal("bytes", {name: row["formula"] for (name, metric), row in rows.items() if metric == "mpi_bytes"}, {
        "fixed": "28*n*ranks", "constant": "16*n*ranks", "assigned": "8*n*ranks + 4*ranks",
        "nested": "6*n*ranks + 4*ranks", "filled": "not derived", "more_fields": "not derived", TOTAL: "not derived"})


def test_library_functions_through_pointers():
    Path("program.c").write_text("""#include <inlay/marks.h>
        #include <mpi.h>
        #include <stdlib.h>
        struct { void *(*get)(size_t); int (*wait)(MPI_Comm); } hooks = {malloc, MPI_Barrier};
        int main(void) {
            int n = inlay_param("n", 10);
            MPI_Init(0, 0), MPI_Barrier(MPI_COMM_WORLD), free(malloc(n));
            hooks.wait(MPI_COMM_WORLD), free(hooks.get(n * n));
            return MPI_Finalize();
        }""")
    succeed(places.INLAY, "cc", "-t", "formula", "--", "mpicc.mpich", "program.c", "-o", "program")
    rows = formulas("--launcher", f"{MPIEXEC} 2", "--", "./program")
    for metric in ("mpi_messages", "allocated_bytes", "peak_bytes"):
        expect_equal(metric, rows[TOTAL, metric]["formula"], "not derived")


# Each gives the passes of a loop. At n=21 it agrees with a simple formula, which only the last five keep to.
BOUNDS = ["(unsigned short)(n * n)", "n * 100000000U / 100000000U", "(unsigned)n - 40 < 100 ? 1 : n",
          "n - 40 < 100U ? 1 : n", "n + (21 - n) / 2", "5 + (30 - n) % 4", "n + (int)((21 - n) * 0.5)", "copied",
          "n + (-n >> 1)", "(size_t)n - 30 + 20", "(n - 21) / 2 + 1", "(unsigned)n * 3 / 2", "(n + 30) % 4 + 1"]


def test_integers_that_wrap_or_round_up():
    functions = [f"void f{i}(int n) {{ int m = {bound}; while (m-- > 0) sum += 1; }}" for i, bound in enumerate(BOUNDS)]
    functions += ["void idle(void) {} void busy(void) { sum += 1; } void (*table[])(void) = {busy, idle};",
                  "void chosen(int n) { for (int i = 0; i < n; i++) table[i >= 50](); }",
                  "void checked(int n) { double *p = n > 50 ? 0 : &sum; if (p) sum += 1; } // checked"]
    calls = "".join(f'sum = 0; f{i}(n); printf("%g ", sum);' for i in range(len(BOUNDS)))
    program = from_text("\n".join(["#include <stdio.h>\n#include <stdlib.h>\ndouble sum; int copied;", *functions, f"""
        int main(int argc, char **argv) {{
            int n = inlay_param("n", atoi(argv[1]));
            sscanf(argv[1], "%d", &copied); chosen(n); checked(n); {calls}
        }}"""]))
    rows = formulas("--", program, 21)
    derived = [i for i in range(len(BOUNDS)) if rows[f"f{i}", "flops"]["formula"] != "not derived"]
    expect_equal("those with formulas", [BOUNDS[i] for i in derived], BOUNDS[-5:])
    for n in (22, 47, 300):
        counts = succeed(program, n, env={"INLAY_PROFILE": "/dev/null"}).text.split()
        expect_equal(f"at {n}", [value(rows[f"f{i}", "flops"]["formula"], n=n) for i in derived],
                     [int(counts[i]) for i in derived])
    expect_equal("through a table", rows["busy", "flops"]["formula"], "not derived")
    expect(f"program.c:{line_of(Path('program.c'), '// checked')}: at other sizes" in scale(KEPT).text,
           "a pointer that is null at other sizes has no note")
