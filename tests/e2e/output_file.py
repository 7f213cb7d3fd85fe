"""A rewritten file is an ordinary one: reproducible, self-contained, and at home with gdb and strip."""
import re
from pathlib import Path

from harness import inlay
from harness.checks import expect, expect_equal, expect_same_behaviour
from harness.commands import run, succeed
from harness.programs import build
from harness.runner import each


@each(["/bin/gzip", "/usr/bin/python3.11"])
def test_same_bytes(program):
    first, second = (inlay.rewrite(program, output=name).read_bytes() for name in ("first", "second"))
    expect(first == second, "two rewrites of one file differ")


def test_input_is_untouched():
    program = build("switch_pic")
    before = program.read_bytes()
    inlay.rewrite(program, output="copy")
    expect(program.read_bytes() == before, "the input changed")


def test_needs_no_new_library():
    def needed(path):
        return re.findall(r"\(NEEDED\).*", succeed("readelf", "--dynamic", path).text)
    expect_equal("libraries", needed(inlay.rewrite("/bin/bzip2", output="copy")), needed("/bin/bzip2"))


@each(inlay.REWRITING_MODES)
def test_gdb_backtrace(mode):
    def frames(program):
        # With libc's debug file, gdb would add frames for tail calls, which are not on the stack.
        text = succeed("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-iex", "set debug-file-directory",
                       "-ex", "run", "-ex", "backtrace", program).text
        print(text)
        names = re.findall(r"^#\d+ +(?:0x\w+ in )?(\S+)", text, re.MULTILINE)
        return names[:names.index("main") + 1]

    program = build("nested_crash")
    want = frames(program)
    expect_equal("native frames outside libc", want[:2] + want[-2:], ["innermost", "middle", "outer", "main"])
    expect_equal("frames", frames(inlay.rewrite(*mode.options, program, output="copy")), want)


def test_gdb_backtrace_in_go():
    """Go describes its frames only in .debug_frame."""
    def callers(program):
        text = succeed("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off",
                       "-ex", "handle SIGURG nostop noprint", "-ex", "run", "-ex", "backtrace", program).text
        print(text)
        return re.findall(r"^#\d+ +(?:0x\w+ in )?(\S+)", text, re.MULTILINE)[1:3]

    program = build("go_crash")
    expect_equal("native frames", callers(program), ["main.middle", "main.main"])
    expect_equal("frames", callers(inlay.rewrite(program, output="copy")), callers(program))


@each(inlay.REWRITING_MODES)
def test_gdb_breakpoint(mode):
    copy = inlay.rewrite(*mode.options, build("nested_crash"), output="copy")
    text = succeed("gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-ex", "break innermost", "-ex", "run",
                   copy).text
    expect(re.search(r"^Breakpoint [\d.]+, .*innermost", text, re.MULTILINE), text)


# llvm-strip 14 refuses static_ifunc even as the linker wrote it.
@each({f"{stripper}/{name}": (stripper, name) for stripper in ("strip", "llvm-strip")
       for name in ("cxx_exceptions", "switch_nopic", "static_ifunc", "static_pie_relr", "lld_layout")
       if (stripper, name) != ("llvm-strip", "static_ifunc")})
def test_stripped_afterwards(stripper, name):
    program = build(name)
    copy = inlay.rewrite(program, output="copy")
    expect_equal(f"{stripper}'s complaints", succeed(stripper, copy).stderr, b"")
    expect_same_behaviour(inlay.run_with_profile(copy), run(program))
    expect_equal("calls of main", inlay.calls("main"), 1)


@each(["strip", "llvm-strip"])
def test_go_stripped_afterwards(stripper):
    program = build("go_runtime")
    copy = inlay.rewrite(program, output="copy")
    expect_equal(f"{stripper}'s complaints", succeed(stripper, copy).stderr, b"")
    expect_same_behaviour(inlay.run_with_profile(copy), run(program))


def test_executable_like_its_input():
    expect(inlay.rewrite("/bin/true", output="copy").stat().st_mode & 0o100, "the output is not executable")
    expect_equal("files", [path.name for path in Path().iterdir()], ["copy"])
