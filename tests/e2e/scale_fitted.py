"""`inlay scale --param` fits formulas to runs at several sizes."""
import csv
import io
import shutil
import signal
from pathlib import Path

from harness import inlay, places
from harness.browser import new_page
from harness.checks import expect, expect_equal, expect_one_message
from harness.commands import finish, run, start, succeed
from harness.programs import build
from harness.runner import each
from harness.scale import KEPT, MPIEXEC, SHARED_MEMORY_ONLY, SIZES, TOTAL, formulas, line_of, scale, value

SOURCE = places.TESTS / "programs/growth.c"


def fit(mode, *options, tools="count"):
    return formulas("--param", SIZES, "--tools", tools, *options, "--", build("growth"), mode, "{n}")


def kept_files():
    return sorted(path.name for path in Path(KEPT).iterdir())


def test_textbook():
    print(succeed(places.TESTS / "textbook/check", "--no-predictions", env={"INLAY": places.INLAY}).text)


def test_hidden_quadratic():
    row = fit("hide", "--predict", "n=16000")["hides_quadratic", "instructions"]
    expect_equal("order, line and error", (row["order"], row["line"], row["error"]),
                 ("n^2", line_of(SOURCE, "// quadratic"), 0))
    quadratic = row["formula"].split(" + ")[0]
    expect(value(quadratic, n=1600) < row["measured"] / 200, "the quadratic term is not hidden")
    crossing = row["overtakes_at"]
    expect(abs(2 * value(quadratic, n=crossing) / value(row["formula"], n=crossing) - 1) < 1e-3,
           f"the terms differ at {crossing}")
    inlay.observe_tree("./growth", "hide", 16000)
    [real] = inlay.rows("function", inlay.PROFILE, "--function", "hides_quadratic")
    expect_equal("prediction", row["predicted"], int(real["instructions"]))


def test_limit():
    fit("hide")
    over = scale(KEPT, "--fail-above-order", "n*log(n)")
    expect_equal("ending", over.ending, "exit 3")
    expect(b"hides_quadratic" in over.stderr and "hides_quadratic" in over.text, "the culprit is not named")
    for options in (["n^2"], ["O(n^3)"], ["n", "--function", "main"]):
        expect_equal(f"ending with {options}", scale(KEPT, "--fail-above-order", *options).ending, "exit 0")


def test_caller_is_charged():
    rows = fit("scan", tools="calls")
    expect_equal("own order", rows["scans", "instructions"]["order"], "n")
    expect_equal("charges",
                 [(name, row["order"], row["line"]) for (name, metric), row in rows.items() if metric == "inclusive"],
                 [("scans", "n^2", line_of(SOURCE, "// measures again"))])


def test_memory():
    rows = formulas("--param", "n=400,800,1200,1600", "--", build("growth"), "memory", "{n}")
    expect_equal("heap", [rows[key]["formula"] for key in (("keeps_rows", "allocated_bytes"), (TOTAL, "peak_bytes"))],
                 ["3*n^2 + 8*n"] * 2)
    expect(rows[TOTAL, "stack_depth"]["formula"].startswith("n + "), "the stack does not gain a call for each n")
    expect_equal("order of the stack", rows[TOTAL, "stack_bytes"]["order"], "n")


def test_copies_that_take_one_instruction():
    rows = formulas("--param", "n=3000,4000,5000,6000", "--", build("copying"), "{n}")
    expect_equal("bytes", [rows[name, "copied_bytes"]["formula"] for name in ("by_call", "by_instruction")], ["n^2"] * 2)
    expect_equal("ending", scale(KEPT, "--fail-above-order", "n").ending, "exit 3")


def test_no_good_fit():
    row = fit("wander", "--predict", "n=1e6")["wanders", "instructions"]
    expect_equal("row", (row["formula"], row["order"], row["predicted"]), ("no good fit", "unknown", None))
    expect("no good fit" in scale(KEPT).text, "the text leaves it out")


def test_stripped_program():
    """Each time that bash appends to a variable, it measures all that is there."""
    rows = formulas("--param", "n=200,400,800,1600,3200", "--tools", "calls", "--", "bash", "-c",
                    "for ((i = 0; i < {n}; i++)); do s+=x; done")
    expect_equal("order", rows[TOTAL, "instructions"]["order"], "n^2")
    expect(any(metric == "inclusive" and row["order"] == "n^2" and row["module"].endswith("/bash") for (_, metric),
               row in rows.items()), "bash is not charged")


def test_setup_and_input():
    """The setup comes before each run, as this one's input is gone after it."""
    rows = formulas("--param", "n=1e2,2e2,3e2", "--param", "m=3,5,7", "--tools", "heap", "--setup",
                    "head -c $(({n} * {m})) /dev/zero >'in {m}'",
                    "--stdin", "in {m}", "--", "sh", "-c", f"rm 'in {{m}}' && {build('growth')} read 0")
    expect_equal("order", rows["reads", "instructions"]["order"], "n*m")


def test_arguments_meet_no_shell():
    word = "$(touch x) {n};{n} '{other}' *"
    formulas("--param", "n=1,2,3,4", "--tools", "count", "--", "sh", "-c", 'printf "%s\\n" "$0" >>seen', word)
    expect_equal("arguments", Path("seen").read_text().splitlines(), [word.replace("{n}", n) for n in "1234"])


def test_launcher():
    rows = formulas("--param", "p=1,2,3,4", "--tools", "count", "--launcher", f"{MPIEXEC} {{p}}", "--", build("growth"),
                    "hide", 20)
    row = rows["hides_quadratic", "instructions"]
    expect_equal("formula", row["formula"], f"{row['measured'] // 4}*p")


def test_traffic_from_a_users_own_profiles():
    Path(KEPT).mkdir()
    for tool in ("count", "mpi"):
        copy = inlay.rewrite("-t", tool, build("halo"), output="copy")
        for n in (8, 16, 24, 32):
            succeed(*MPIEXEC.split(), 2, copy, n, 3,
                    env=SHARED_MEMORY_ONLY | {"INLAY_PROFILE": f"{KEPT}/n={n}.{tool}.prof"})
    rows = formulas(KEPT)
    expect_equal("traffic", [rows[TOTAL, metric]["formula"] for metric in ("mpi_messages", "mpi_bytes")],
                 ["15", "56*n + 52"])


def test_formats_and_kept_runs():
    first = run(places.INLAY, "scale", "--param", SIZES, "--tools", "count", "--format", "csv", "--", build("growth"),
                "hide", "{n}")
    expect(b"[5/5] running at n=1600" in first.stderr, "there is no progress")
    [folder] = Path().glob("inlay-scale.*")
    expect_equal("calls in a kept run", inlay.calls("hides_quadratic", folder / "n=400.count.prof"), 1)
    Path("growth").unlink()
    expect_equal("a second report", scale(folder, "--format", "csv").text, first.text)
    table = list(csv.DictReader(io.StringIO(first.text)))
    expect_equal("columns", list(table[0])[:4], ["function", "metric", "formula", "order"])
    expect_equal("the first row", [table[0][column] for column in ("function", "method")],
                 ["hides_quadratic", "fitted"])
    expect_equal("JSON", {key: row["formula"] for key, row in formulas(folder).items()},
                 {(row["function"], row["metric"]): row["formula"] for row in table})
    expect_one_message(scale(folder, "-o", folder / "n=400.count.prof"), "would overwrite")


def test_folder_with_another_series():
    fit("hide")
    result = scale("--param", "n=1,2,3,4", "--tools", "count", "--", "true", "{n}")
    expect_equal("notes on mixing", ["not all of one program" in text for text in (result.text, scale(KEPT).text)],
                 [False, True])


def test_page():
    name = "<img src=x onerror=alert(1)>"
    shutil.copy(build("growth"), name)
    scale("--param", SIZES, "--tools", "count", "--format", "html", "-o", "page.html", "--", f"./{name}", "hide", "{n}")
    with new_page() as page:
        page.open("page.html")
        expect(name in page.texts("h1")[0] and not page.texts("img"), "the command is not text")
        expect_equal("requests and complaints", (len(page.requests()), page.complaints()), (1, []))
        dots = page.each(".series1 circle", "[node.cx.baseVal.value, node.cy.baseVal.value]")
        [curve] = page.each(".series1 .among", "[...node.points].map(point => [point.x, point.y])")
        expect_equal("dots and the points of the curve there", dots, curve[::10])
        expect("hides_quadratic" in page.texts("tr.series1")[0], "the table does not name the curve")


@each({
    "too-few-sizes": (["--param", "n=1,2,2,3"], "too few sizes of 'n'"),
    "unused": (["--param", SIZES, "--param", "m=1,2,3"], "parameter 'm'"),
    "not-given": (["--param", "m=1,2,3,4", "--setup", ": {m}"], "{n} names no parameter"),
    "not-a-number": (["--param", "n=1,2,3,4;touch x"], "'4;touch x' is no size"),
    "zero": (["--param", "n=0,1,2,3"], "'0' is no size"),
    "no-name": (["--param", "1,2,3,4"], "a name"),
    "four-parameters": ([f"--param={name}=1,2,3" for name in "nmkq"], "'q' is one parameter too many"),
    "prediction": (["--param", SIZES, "--predict", "m=5"], "'m'"),
    "order": (["--param", SIZES, "--fail-above-order", "n^"], "'n^'"),
    "launcher": (["--param", SIZES, "--launcher", "$(touch x)"], "--launcher"),
    "format": (["--param", SIZES, "--format", "xml"], "'xml'"),
})
def test_wrong_usage(options, about):
    result = scale(*options, "--", "touch", "{n}")
    expect_equal("ending and files", (result.ending, list(Path().iterdir())), ("exit 2", []))
    expect_one_message(result, about)


def test_failed_run():
    command = ["--param", SIZES, "--tools", "count", "--", build("growth"), "fail", "{n}"]
    result = scale(*command)
    message = result.stderr.decode()
    expect_equal("ending", result.ending, "exit 1")
    expect(all(part in message for part in ("n=1600", "status 7", "4 finished runs are kept", "that is too much")),
           message)
    expect_equal("kept", kept_files(), [f"n={n}.count.prof" for n in (100, 200, 400, 800)])
    expect("n = 100, 200, 400, 800." in scale(KEPT).text, "the finished runs cannot be fitted")
    expect_equal("ending with --ignore-status", scale("--ignore-status", *command).ending, "exit 0")


def test_failed_setup():
    result = scale("--param", SIZES, "--tools", "count", "--setup", "test {n} != 200", "--", "true")
    expect_one_message(result, "--setup at n=200 failed with status 1")
    expect_one_message(scale(KEPT), "too few sizes")


def test_timeout():
    result = scale("--param", "n=400,500,600,700", "--timeout", "0.5", "--", build("growth"), "hang", "{n}")
    expect_equal("ending", result.ending, "exit 1")
    expect_one_message(result, "at n=400 timed out")


def test_interruption():
    process = start(places.INLAY, "scale", "--keep", KEPT, "--param", SIZES, "--tools", "count", "--", build("growth"),
                    "hang", "{n}")
    while b"n=400" not in process.stderr.readline():
        expect(process.poll() is None, "it ended early")
    process.send_signal(signal.SIGTERM)
    expect_equal("ending", finish(process).ending, f"signal {signal.SIGTERM.value}")
    expect_equal("kept", kept_files(), ["n=100.count.prof", "n=200.count.prof"])


def test_only_fitting_loads_lapack():
    expect("lapack" not in succeed("ldd", places.INLAY).text, "every command loads LAPACK")
