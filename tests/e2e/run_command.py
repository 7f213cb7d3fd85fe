"""The command line of `inlay run`: its profile, its summary, its status, and what it refuses."""
import re
from pathlib import Path

from harness import inlay
from harness.checks import expect, expect_equal, expect_one_message, expect_success
from harness.commands import file_size_limit, run, succeed
from harness.inlay import PROFILE, observe_tree
from harness.places import INLAY
from harness.programs import build
from harness.runner import each
from harness.users import NOBODY, is_root, observe_as_ordinary_user


def test_defaults():
    """loop_rep.S works out its own count."""
    lines = succeed(INLAY, "run", build("loop_rep")).stderr.decode().splitlines()
    expect(all(line.startswith("inlay: ") for line in lines), f"not every line is marked as Inlay's: {lines}")
    expect(any(re.search(r"\b272\b", line) for line in lines), f"the summary lacks the total: {lines}")
    [profile] = Path().glob("*.prof*")
    expect(re.fullmatch(r"inlay\.\d+\.prof", profile.name), f"the profile is named {profile}")
    expect_equal("instructions", inlay.instructions_by_module(profile), {"loop_rep": 272})


def test_options_end_at_the_program():
    expect_success(run(INLAY, "run", "-q", "echo", "-o", "x", "--help"), b"-o x --help\n")


def test_profile_is_replaced():
    for threads in (3, 1):
        expect_success(observe_tree(build("short_threads"), threads), b"")
    expect_equal("calls", {path.name: inlay.calls("step", path) for path in Path().glob("*.prof*")}, {PROFILE: 5})


@each({"exit_42": ("exit 42", "exit 42"), "exit_255": ("exit 255", "exit 255"), "term": ("kill $$", "signal 15"),
       "pipe": ("kill -PIPE $$", "signal 13"), "file_size": ("kill -XFSZ $$", "signal 25")})
def test_ending(script, ending):
    result = observe_tree("sh", "-c", script)
    expect_equal("ending and stderr", (result.ending, result.stderr), (ending, b""))


@each({"missing": ("./absent", 127), "not_on_path": ("absent", 127), "not_executable": ("./plain", 126),
       "folder": ("/usr", 126)})
def test_cannot_start(program, status):
    Path("plain").write_text("#!/bin/sh\n")
    observe_tree("true")
    earlier = Path(PROFILE).read_bytes()
    result = observe_tree(program)
    expect_equal("ending", result.ending, f"exit {status}")
    expect_one_message(result, program)
    expect_equal("the earlier profile", Path(PROFILE).read_bytes() == earlier, True)


def test_unwritable_profile():
    result = run(INLAY, "run", "-o", "absent/run.prof", "true")
    expect_equal("ending", result.ending, "exit 125")
    expect_one_message(result, "absent/run.prof")


@each({"no_room": 0, "little_room": 4096})
def test_full_disk(size):
    program = build("short_threads")
    expect_success(observe_tree(program, 3), b"")
    result = observe_tree(program, 1, **file_size_limit(size))
    expect(result.ending in ("exit 0", "exit 125"), f"ended by {result.ending}")
    expect(result.stderr.startswith(b"inlay: "), f"no message: {result.stderr}")
    expect_equal("calls in the earlier profile", inlay.calls("step"), 15)
    expect_equal("files", {path.name for path in Path().iterdir()}, {program.name, PROFILE})


def test_ordinary_user():
    user = f"{NOBODY}\n".encode() if is_root() else succeed("id", "-u").stdout
    expect_success(observe_as_ordinary_user("sh", "-c", f"{build('short_threads')} 2 && id -u"), user)
    expect_equal("calls", inlay.calls("step"), 10)


@each({"stderr": "2>&-", "outputs": ">&- 2>&-", "all": "<&- >&- 2>&-"})
def test_closed_streams(closing):
    script = f"{build('short_threads')} 2 && test ! -e /proc/$$/fd/2"
    expect_success(run("sh", "-c", f'exec "$@" {closing}', "sh", INLAY, "run", "-o", PROFILE, "sh", "-c", script), b"")
    expect_equal("calls", inlay.calls("step"), 10)
