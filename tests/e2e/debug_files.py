"""Names and lines that are added to a stripped program's profile after the run."""
import contextlib
import http.server
import os
import re
import shutil
import threading
from pathlib import Path

from harness import inlay, places
from harness.checks import expect, expect_equal, expect_one_message
from harness.commands import run, succeed
from harness.runner import each
from harness.sources import compile_source, copy_source, marked_lines


def build_stripped(*options, **how):
    """Leaves the unstripped program and its debug file in `kept`."""
    os.makedirs("kept", exist_ok=True)
    full = compile_source(copy_source(), *options, output="kept/full", **how)
    succeed("objcopy", "--only-keep-debug", full, "kept/covered.debug")
    succeed("objcopy", "--strip-all", "--add-gnu-debuglink=kept/covered.debug", full, "covered")
    return Path("covered").absolute()


def build_id(program):
    return re.search(r"Build ID: (\w+)", succeed("readelf", "-n", program).text)[1]


def has_debug_information(*options, env=None):
    """Whether the report has the right names and lines. It must have both or neither."""
    named = succeed(places.INLAY, "report", inlay.PROFILE, "--format", "csv", "--module", "covered", *options, env=env)
    lined = run(places.INLAY, "report", inlay.PROFILE, "--format", "lcov", *options, env=env)
    has_names = bool(re.search(r",classify,0x\w+,21,", named.text))
    expect_equal("whether it has lines", f"DA:{marked_lines(Path('covered.c'), 'call')[0]},20\n" in lined.text, has_names)
    return has_names


PLACES = {
    "beside_it": ("covered.debug", "covered.debug", []),
    "in_dot_debug": ("covered.debug", ".debug/covered.debug", []),
    "flat": ("covered.debug", "debug/any name", ["--debug-dir", "debug"]),
    "by_build_id": ("covered.debug", "debug/.build-id/{head}/{tail}.debug", ["--debug-dir", "debug"]),
    "in_the_build_id_folder": ("covered.debug", "debug/{head}/{tail}.debug", ["--debug-dir", "debug"]),
    "by_path": ("covered.debug", "debug/{cwd}/covered.debug", ["--debug-dir", "debug"]),
    "unstripped_copy": ("full", "debug/covered", ["--debug-dir", "debug"]),
    "named_itself": ("full", "debug/covered", ["--debug-dir", "debug/covered"]),
    "in_its_place": ("full", "covered", []),
}


@each(PLACES)
def test_added_after_the_run(kept, place, options):
    program = build_stripped()
    inlay.observe(program)
    expect(not has_debug_information(), "there is debug information from nowhere")
    digits = build_id(program)
    place = Path(place.format(head=digits[:2], tail=digits[2:], cwd=Path.cwd()))
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(f"kept/{kept}", place)
    expect(has_debug_information(*options), "the debug file was not used")


def test_after_the_program_is_deleted():
    program = build_stripped()
    inlay.observe(program)
    program.rename("kept/a stripped copy")
    expect(has_debug_information("--debug-dir", "kept"), "the debug file was not used")


@each(["sha1", "none"])
def test_another_build_is_never_used(kind):
    inlay.observe(build_stripped(f"-Wl,--build-id={kind}"))
    expect(has_debug_information("--debug-dir", "kept"), "the right debug file was not used")
    shutil.copy("covered", "as run")
    build_stripped(f"-Wl,--build-id={kind}", "-g3")
    shutil.copy("kept/covered.debug", ".")
    expect(not has_debug_information("--debug-dir", "kept"), "the debug file of the rebuilt program was used")
    shutil.copy("as run", "covered")
    expect(not has_debug_information("--debug-dir", "kept"), "a debug file with the right name was used")
    expect("same build" in inlay.report(inlay.PROFILE, "--debug-dir", "kept"), "the report does not say why")


@each(["--debug-dir", "--source-dir"])
def test_a_missing_folder_is_refused(option):
    inlay.observe(build_stripped())
    result = run(places.INLAY, "report", inlay.PROFILE, option, "nowhere")
    expect_equal("ending", result.ending, "exit 1")
    expect_one_message(result, "nowhere")


@each({"dwarf4": ("gcc", "-gdwarf-4"), "compressed": ("gcc", "-gz"), "split": ("gcc", "-gsplit-dwarf"),
       "lto": ("gcc", "-flto"), "clang": ("clang-19", "-gdwarf-5")})
def test_inlined_frames(compiler, option):
    inlay.observe(build_stripped(option, compiler=compiler))
    text = inlay.report(inlay.PROFILE, "--by", "source", "--debug-dir", "kept")
    [call] = marked_lines(Path("covered.c"), "call")
    here = re.search(r"// call\n +\^ inlined here: square \((.*)\)", text)
    origin = re.search(rf"// inlined\n +\^ inlined at covered.c:{call} in main", text)
    expect(here and origin, f"the inlined call is not shown at both ends:\n{text}")


@contextlib.contextmanager
def debuginfod(file):
    """Serves one file, whatever is asked for. Gives the variables that name the server, and the requests."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(Path(file).read_bytes())

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
               "DEBUGINFOD_CACHE_PATH": Path(f"downloads{server.server_port}").absolute()}, requests
        server.shutdown()


def test_debuginfod():
    program = build_stripped()
    with debuginfod("kept/covered.debug") as (env, requests):
        succeed(places.INLAY, "rewrite", program, "-o", "rewritten", env=env)
        succeed(places.INLAY, "run", "-o", inlay.PROFILE, program, env=env)
        expect(not has_debug_information(), "there is debug information without DEBUGINFOD_URLS")
        expect_equal("requests before the report", requests, [])
        expect(has_debug_information(env=env), "the server's file was not used")
        expect_equal("requests for the program", requests.count(f"/buildid/{build_id(program)}/debuginfo"), 1)
    with debuginfod(compile_source("covered.c", "-g3", output="kept/other")) as (env, requests):
        expect(not has_debug_information(env=env) and requests, "the server's file of another build was used")
