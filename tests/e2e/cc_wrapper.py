"""`inlay cc` stands in for the compiler: in build systems, in its messages, and with awkward input."""
import os
import shlex
import shutil
from pathlib import Path

from harness import inlay, places, source
from harness.checks import expect, expect_equal, expect_one_message, expect_same_behaviour, expect_success
from harness.commands import run, succeed
from harness.runner import each

CC = source.wrapper()
MAIN = '#include "triple.h"\nint main(void)\n{\n    return triple(2) + triple(1) - 9;\n}\n'


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def write_project():
    write({"main.c": MAIN, "triple.h": "int triple(int n);\n"})
    shutil.copy(source.SOURCES / "library.c", ".")


def expect_project_runs(program="./program", **options):
    expect_success(inlay.run_with_profile(program, **options), b"")
    expect_equal("calls", (inlay.calls("main"), inlay.calls("triple")), (1, 2))
    expect_equal("profiles", [str(path) for path in Path().rglob("*.prof*")], [inlay.PROFILE])


@each({
    "objects": ["$CC -c main.c library.c", "$CC main.o library.o -o program"],
    "linked-by-others": ["$CC -c main.c", "$CC -c library.c", "ar rc lib.a library.o", "g++ main.o lib.a -o program"],
    "static": ["$CC -static -O2 -ffunction-sections -Wl,--gc-sections main.c library.c -o program"],
    "shared": ["$CC -shared -fPIC library.c -Wl,-z,defs -o libtriple.so", "$CC main.c -L. -ltriple -Wl,-rpath,. -o program"],
    "shared-without-pic": ["echo 'int triple(int n) { return 3 * n; }' >library.c", "$CC -shared library.c -o libtriple.so",
                           "$CC main.c -L. -ltriple -Wl,-rpath,. -o program"],
    "lto": ["$CC -flto -O2 -c main.c library.c", "$CC -flto -O2 main.o library.o -o program"],
    "assembly": ["$CC -S main.c library.c", "$CC main.s library.s -o program"],
    "response-file": ["echo \"main.c 'library.c' -o program\" >rest", "echo '-O1 @rest' >all", "$CC @all"],
    "standard-input": ["$CC -x c - -x none library.c -o program <main.c"],
    "preprocessed": ["$CC -E main.c >main.i", "$CC main.i library.c -o program"],
    "old-standard": ["$CC -std=c89 -pedantic-errors -Wall -Wextra -Werror -masm=intel -c main.c", "$CC main.o library.c -o program"],
    "sanitizers": ["$CC -fsanitize=address,undefined main.c library.c -o program"],
    "long-options": ["$CC --compile --std c99 --define-macro X=1 main.c library.c", "$CC main.o library.o -o program"],
    "precompiled-header": ["$CC triple.h -o triple.h.gch", "$CC main.c library.c -o program"],
    "other-drivers": ["${CC%gcc} env A=/b gcc -flto -c main.c library.c", "${CC%gcc} g++ -flto main.o library.o -o program"],
    "split-dwarf": ["$CC -g -gsplit-dwarf main.c library.c -o program", "test -s program-main.dwo"],
    "with-others": ["echo 'struct A { A() {} } a;' >other.cc", "echo '.section .note.GNU-stack' >other.S",
                    "$CC -c other.S library.c", "$CC main.c other.cc library.o other.o -o program"],
})
def test_commands(lines):
    write_project()
    for line in lines:
        expect_success(run("sh", "-c", line, env={"CC": " ".join(map(str, CC + ["gcc"])), "TMPDIR": Path.cwd()}), b"")
    expect_equal("temporary files", list(Path().glob("inlay-*")), [])
    expect_project_runs()


def test_clang_with_lld():
    write_project()
    expect_success(run(*CC, "clang-19", "-Werror", "-O2", "-c", "main.c"), b"")
    expect_success(run(*CC, "clang-19", "-Werror", "-fuse-ld=lld", "main.o", "library.c", "-lm", "-o", "program"), b"")
    expect_project_runs()


@each({"compiler": "-DCMAKE_C_COMPILER={};gcc", "launcher": "-DCMAKE_C_COMPILER_LAUNCHER={}"})
def test_cmake(setting):
    write_project()
    write({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_library(triple SHARED library.c)\n"
                             "add_executable(program main.c)\ntarget_link_libraries(program triple)\n"})
    succeed("cmake", "-B", "out", setting.format(";".join(map(str, CC))))
    succeed("cmake", "--build", "out")
    expect_project_runs("out/program")


def test_configure():
    write_project()
    write({"configure.ac": "AC_INIT([p], [1])\nAC_PROG_CC\nAC_CHECK_FUNCS([strlen no_such_function])\n"
                           "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
           "Makefile.in": "program: main.o library.o\n\t@CC@ $^ -o $@\nCC = @CC@\nDEFS = @DEFS@\n"})
    succeed("autoconf")
    succeed("./configure", "CC=" + shlex.join(map(str, CC + ["gcc"])))
    found = Path("Makefile").read_text()
    expect("HAVE_STRLEN" in found and "NO_SUCH" not in found, found)
    succeed("make")
    expect_project_runs()


@each({f"{compiler}/{name}": (compiler, flags) for compiler in source.COMPILERS for name, flags in {
    "MD": "-MD -c", "named": "-MMD -MP -MF out/main.d -MT target -c -o out/main.o", "kbuild": "-Wp,-MMD,main.d -c",
    "linking": "-MMD -shared -o main.so"}.items()})
def test_dependency_files(compiler, flags):
    write_project()
    Path("out").mkdir()
    results = []
    for prefix in ([], CC):
        succeed(*prefix, compiler, *flags.split(), "main.c")
        results.append({path: path.read_text() for path in Path().rglob("*.d")})
        for path in results[-1]:
            path.unlink()
    expect(results[0], "there is no dependency file")
    expect_equal("dependency files", results[1], results[0])


MESSAGES = {
    "syntax-error": "int f(void)\n{\n    return 1 +;\n}\n",
    "missing-header": '#include "missing.h"\n',
    "early-warning": "#define SAME(a) ((a) == (a))\nint f(int a, int b)\n{\n    int unused;\n    if (a = b) return SAME(a);\n    return 0;\n}\n",
    "late-warning": "static void unused(void) {}\nint f(int a)\n{\n    if (a) return 1;\n}\n",
    "link-error": "int missing(void);\nint main(void) { return missing(); }\n",
}


@each({f"{compiler}/{name}": (compiler, name) for compiler in source.COMPILERS for name in MESSAGES})
def test_messages_are_the_compilers(compiler, name):
    write({"a.c": MESSAGES[name]})
    if name == "link-error":
        result = run(*CC, compiler, "a.c")
        expect(result.ending == "exit 1" and b"undefined reference to `missing'" in result.stderr, result.tail())
        return
    for flags in (["-Wall"], ["-Wall", "-Werror"]) if "warning" in name else ([],):
        native = run(compiler, *flags, "-c", "a.c", "-o", "native.o")
        expect(native.stderr, "the compiler has nothing to say")
        Path("a.o").unlink(missing_ok=True)
        expect_same_behaviour(run(*CC, compiler, *flags, "-c", "a.c"), native)
        expect_equal("whether there is an object", Path("a.o").exists(), native.ending == "exit 0")


def test_unwritable_output():
    write_project()
    words = ["gcc", "-c", "main.c", "-o", "missing/main.o"]
    expect_same_behaviour(run(*CC, *words), run(*words))


@each({"linking": ["library.c"], "compiling": ["-c"]})
def test_source_as_output(more):
    write_project()
    result = run(*CC, "clang-19", "main.c", *more, "-o", "./main.c")
    expect_equal("ending and source", (result.ending, Path("main.c").read_text()), ("exit 1", MAIN))
    expect_one_message(result, "main.c")


@each({"gcc": ("gcc", "extern inline __attribute__((gnu_inline)) int f(int n) { return n; }\nint f(int n) { return n; }"),
       "clang": ("clang-19", "static __attribute__((overloadable)) int f(int n) { return n; }\n"
                             "static __attribute__((overloadable)) int f(long n) { return n; }")})
def test_two_definitions_of_a_name(compiler, text):
    write({"a.c": text + "\nint main(void) { return f(1) + f(2L) + f(3L) - 6; }\n"})
    expect_success(inlay.run_with_profile(source.build(compiler, "a.c")), b"")
    expect_equal("calls", inlay.total([row for row in inlay.rows("function") if row["function"] == "f"], "calls"), 3)


@each(source.COMPILERS)
def test_debug_information(compiler):
    write_project()
    succeed(*CC, compiler, "-g", "-c", "main.c", "-o", "first.o")
    succeed(*CC, compiler, "-g", "-c", "main.c")
    expect_equal("a second build", Path("main.o").read_bytes(), Path("first.o").read_bytes())
    source.build(compiler, "-g", "main.o", "library.c")
    text = succeed("gdb", "-batch", "-ex", "break library.c:9", "-ex", "run", "-ex", "backtrace", "./program").text
    expect("triple (n=2) at library.c:9" in text and "main () at main.c:4" in text, text)


@each(source.COMPILERS)
def test_files_as_users_save_them(compiler):
    def observe(name, text):
        write({name: text})
        inlay.run_with_profile(source.build(compiler, name))
        expect_equal("the source", Path(name).read_bytes(), text)
        expect_equal("files", {row["file"] for row in inlay.rows("line")}, {str(Path(name).absolute())})
        expect("fizz_buzz" in inlay.report(inlay.PROFILE, "--by", "source", "--function", "fizz_buzz"), "no source")
        return sorted((int(row["line"]), row["count"], row["instructions"]) for row in inlay.rows("line"))

    plain = (source.SOURCES / "choices.c").read_bytes()
    odd = b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n").replace(b"arithmetic", b"arithm\xe9tique").rstrip()
    expect_equal("counts", observe('a folder/\u00e9 "b\\.c', odd), observe("plain.c", plain))


def test_a_function_that_cannot_be_instrumented():
    write({"a.c": """static int helper(int n) { return n + 1; }
int nested(int n)
{
    int inner(int m) { if (m) return helper(m); return n; }
    return inner(n);
}
__attribute__((naked)) void bare(void) { __asm__("ret"); }
int clash(int inlay_enter) { return inlay_enter + 3; }
int main(void) { bare(); return nested(1) + nested(2) + clash(2) - 10; }
"""})
    result = succeed(*source.wrapper("-v", "-t", "calls"), "gcc", "a.c", "-o", "program")
    expect(b"a.c:2: 'nested' is left unobserved" in result.stderr, result.tail())
    expect_success(inlay.run_with_profile("./program"), b"")
    expect_equal("what is unobserved", sorted(row["function"] for row in inlay.rows("unobserved")), ["bare", "clash", "nested"])
    expect_equal("calls", (inlay.calls("main"), inlay.calls("helper")), (1, 2))


@each({"no-compiler": ([], "exit 2", "name the compiler"), "unknown-tool": (["-t", "cache", "gcc"], "exit 2", "cache"),
       "bad-option": (["-t", "trace,min=3", "gcc"], "exit 2", "min=3"), "unknown-port": (["--port", "z80", "gcc"], "exit 2", "z80"),
       "missing-compiler": (["--", "no-such-cc", "-c", "main.c"], "exit 127", "no-such-cc")})
def test_wrong_usage(arguments, ending, about):
    write_project()
    result = run(places.INLAY, "cc", *arguments)
    expect_equal("ending", result.ending, ending)
    expect_one_message(result, about)


def test_only_cc_loads_libclang():
    write_project()
    for arguments, is_loaded in ((["--version"], False), (["cc", "gcc", "--version"], False), (["cc", "gcc", "-c", "main.c"], True)):
        result = succeed(places.INLAY, *arguments, env={"LD_DEBUG": "files"})
        expect_equal(f"whether {arguments} loads it", b"libclang" in result.stderr, is_loaded)
    expect("main.o" in os.listdir(), "nothing was compiled")
