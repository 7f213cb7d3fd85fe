"""Installed from the package, or from a tree that is then deleted, Inlay works; and so do its manual and completion."""
import gzip
import re
import shlex
import shutil
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal
from harness.commands import make, run, succeed
from harness.programs import build
from harness.runner import each

TOOL = """#include <inlay/tool.h>
static void function(InlayFunction function) { (void)function; }
static void finish(void) { inlay_note("my own tool ran"); }
INLAY_TOOL(mine, .function = function, .finish = finish);
"""


def help_of(*command):
    return succeed(places.INLAY, *command, "--help").text


def commands():
    found = re.findall(r"^  ([a-z]+)  ", help_of(), re.MULTILINE)
    expect({"run", "report", "diff", "merge", "cache"} < set(found), f"the commands are {found}")
    return found


def expect_working(prefix):
    places.INLAY = prefix / "bin" / "inlay"  # for this test's process only
    inlay.observe(build("endings"))
    expect_equal("calls", inlay.calls("step"), 1000)

    Path("mine.c").write_text(TOOL)
    summary = succeed(places.INLAY, "run", "-t", "mine.c", "-o", "mine.prof", "./endings").stderr
    expect(b"my own tool ran" in summary, f"the summary is {summary}")
    probing = prefix / "share/doc/inlay/examples/tools/instructions.c"
    result = succeed(places.INLAY, "run", "-q", "-t", probing, "-o", "example.prof", "./endings")
    expect(re.search(rb"[1-9]\d* instructions", result.stdout + result.stderr), "the example's probes counted nothing")
    succeed("strace", "-f", "-e", "trace=%file", "-o", "files.txt", places.INLAY, "tools", "mine.c", env=inlay.own_cache())
    used = [path for path in re.findall(r'"(/[^"]*)"', Path("files.txt").read_text())
            if Path(path).is_relative_to(places.ROOT) and not Path(path).is_relative_to(Path.cwd())]
    expect_equal("files of the source tree that were looked for", used, [])
    for mode in inlay.modes_for("mine.c").values():
        mode.observe(build("endings"))
        expect("my own tool ran" in inlay.report(inlay.PROFILE), f"the tool has no results under {mode}")

    variables = {"PKG_CONFIG_LIBDIR": prefix / "share/pkgconfig"}
    expect_equal("version", "inlay " + succeed("pkg-config", "--modversion", "inlay", env=variables).text,
                 succeed(places.INLAY, "--version").text)
    flags = shlex.split(succeed("pkg-config", "--cflags", "inlay", env=variables).text)
    expect(str(prefix) in succeed("gcc", "-M", *flags, "mine.c").text.replace("\\ ", " "), "other headers were found")

    for folder in ("docs", "examples"):
        installed, source = ({path.relative_to(top): path.stat().st_mode & 0o100 for path in top.rglob("*")}
                             for top in (prefix / "share/doc/inlay" / folder, places.ROOT / folder))
        expect_equal(folder, installed, source)
    expect((prefix / "share/bash-completion/completions/inlay").is_file(), "the completion is missing")
    for page in ["inlay"] + [f"inlay-{command}" for command in commands()]:
        succeed("man", "-M", prefix / "share/man", "-w", page)


def test_from_a_deleted_tree():
    prefix, tree = Path("a prefix").absolute(), Path("tree")
    shutil.copytree(places.ROOT, tree, ignore=shutil.ignore_patterns(".git", "build", places.BUILD.name, "cases"))
    (tree / "build").mkdir()
    shutil.copy(places.INLAY, tree / "build")
    succeed("make", "-s", "-C", tree, "--old-file=build/inlay", "install", f"PREFIX={prefix}")
    shutil.rmtree(tree)
    expect_working(prefix)
    stranger = prefix / "share/man/man1/inlay-hints.1"
    stranger.write_text(".TH INLAY-HINTS 1\n")
    make("uninstall", f"PREFIX={prefix}")
    expect_equal("files left", [path for path in prefix.rglob("*") if path.is_file()], [stranger])


def test_package():
    package = make(f"--old-file={places.BUILD}/inlay", "deb", f"DEB_FOLDER={Path.cwd()}").text.strip()
    fields = dict(re.findall(r"^(\S+): (.*)$", succeed("dpkg-deb", "--field", package).text, re.MULTILINE))
    expect_equal("Recommends", fields["Recommends"], "gcc, libc6-dev, libclang1-19")
    depends = {entry.split()[0] for entry in fields["Depends"].split(", ")}
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", succeed("readelf", "--dynamic", places.INLAY).text):
        owners = set(re.findall(r"^([^:]+):", succeed("dpkg-query", "--search", f"*/{library}").text, re.MULTILINE))
        expect(owners & depends, f"no package of {owners}, which have {library}, is among {depends}")
    for line in succeed("dpkg-deb", "--contents", package).text.splitlines():
        expect(re.match(r".rw.r-.r-. root/root ", line), f"wrong owner or mode: {line}")
    succeed("dpkg", "-x", package, "root")
    expect(gzip.decompress(Path("root/usr/share/man/man1/inlay.1.gz").read_bytes()), "the man page is empty")
    expect_working(Path("root/usr").absolute())


def test_help_has_an_example():
    for command in commands():
        text = help_of(command)
        expect(text.startswith(f"usage: inlay {command}"), text)
        expect(re.search(rf"^Examples?:\n(  .*\n)*  .*\binlay {command}\b", text, re.MULTILINE), f"{command} has no example")
        expect_equal(f"help {command}", succeed(places.INLAY, "help", command).text, text)
    expect_equal("help on nonsense", run(places.INLAY, "help", "nonsense").ending, "exit 2")


def test_help_has_every_option():
    for command in commands():
        source = (places.ROOT / "src/cli" / f"{command}.c").read_text()
        options = set(re.findall(r'\{"([a-z-]+)", \w+_argument', source)) - {"help"}
        expect_equal(f"options of {command}", set(re.findall(r"^ {2,6}(?:-\w, )?--([a-z-]+)", help_of(command), re.MULTILINE)), options)


def test_man_pages_have_the_help():
    succeed(places.ROOT / "packaging/make-man-pages", places.INLAY, "pages")
    for command in [[]] + [[command] for command in commands()]:
        shown = succeed("man", "--warnings", "-l", f"pages/{'-'.join(['inlay', *command])}.1", env={"MANWIDTH": 1000})
        expect_equal("warnings", shown.stderr, b"")
        page = " ".join(shown.text.split())
        for line in help_of(*command).removeprefix("usage:").splitlines():
            expect(re.fullmatch(r"\w+:", line) or " ".join(line.split()) in page, f"the page lacks '{line}'")


@each({
    "commands": ("re", {"report", "rewrite"}),
    "help": ("help mer", {"merge"}),
    "options": ("diff a b --f", {"--fail-above", "--format", "--function"}),
    "views": ("report --by func", {"function", "function-coverage"}),
    "views_after_equals": ("report --by = unob", {"unobserved"}),
    "formats": ("diff --format ", {"text", "markdown", "json"}),
    "tools": ("run -t no", {"none", "notes.c"}),
    "tools_options": ("run -t cache,d", {"cache,d1="}),
    "profiles": ("merge -o out a", {"a b.prof"}),
    "no_value_for_a_number": ("report --top ", set()),
    "program": ("run -q -o out -- sha256s", {"sha256sum"}),
    "program_to_scale": ("scale -- sha256s", {"sha256sum"}),
    "programs_arguments": ("run ls --", set()),
    "programs_files": ("run ls -t not", {"notes.c", "notes.txt"}),
})
def test_completion(typed, want):
    for name in ("a b.prof", "notes.c", "notes.txt"):
        Path(name).touch()
    script = """source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _inlay; printf '%s\\n' "${COMPREPLY[@]}" """
    result = succeed("bash", "-c", script, places.ROOT / "packaging/completion.bash", places.INLAY, *typed.split(" "))
    expect_equal("choices and complaints", (set(result.text.splitlines()) - {""}, result.stderr), (want, b""))
