"""Whatever state the translation cache is in, `inlay run` gives the same counts; `inlay cache` shows and clears it."""
import os
from pathlib import Path

from harness import inlay
from harness.checks import expect, expect_equal, expect_one_message, expect_success
from harness.commands import finish, run, start, succeed
from harness.inlay import CACHE, own_cache
from harness.places import INLAY
from harness.programs import build
from harness.runner import each
from harness.users import observe_as_ordinary_user


def observe_with_own_cache(*command):
    return inlay.observe_tree(*command, env=own_cache())


def count_correctly(observe=observe_with_own_cache):
    expect_success(observe(build("short_threads"), 2), b"")
    expect_equal("calls", inlay.calls("step"), 10)


def entries():
    """A file that is written again gets another inode, since the old one is there until it is replaced."""
    return {path: path.stat().st_ino for path in CACHE.iterdir()}


def filled_cache():
    count_correctly()
    expect(len(entries()) >= 3, "the program, the loader and libc are not all in the cache")
    return entries()


def test_private_and_reused():
    before = filled_cache()
    expect_equal("modes", (CACHE.stat().st_mode & 0o777, {path.stat().st_mode & 0o777 for path in before}),
                 (0o700, {0o600}))
    count_correctly()
    expect_equal("entries", entries(), before)


def test_keyed_by_content():
    """Another program takes the first one's path, inode and time."""
    program = Path("program").absolute()
    for name, steps in (("endings", 1000), ("short_threads", 10)):
        program.write_bytes(build(name).read_bytes())
        program.chmod(0o755)
        os.utime(program, (1, 1))
        expect_equal("ending", observe_with_own_cache(program, 2).ending, "exit 0")
        expect_equal("calls", inlay.calls("step"), steps)


DAMAGE = {"emptied": lambda data: b"", "cut_short": lambda data: data[:len(data) // 2],
          "overwritten": lambda data: b"\xcc" * (len(data) // 2) + data[len(data) // 2:]}


@each(DAMAGE)
def test_damaged_entries_are_rebuilt(damage):
    damaged = {path: damage(path.read_bytes()) for path in filled_cache()}
    for path, data in damaged.items():
        path.write_bytes(data)
    count_correctly()
    expect_equal("entries still damaged", [path for path, data in damaged.items() if path.read_bytes() == data], [])


def test_concurrent_runs():
    program = build("short_threads")
    runs = {threads: start(INLAY, "run", "-q", "-o", f"{threads}.prof", program, threads, env=own_cache())
            for threads in range(1, 21)}
    for threads, process in runs.items():
        expect_success(finish(process), b"")
        expect_equal("calls", inlay.calls("step", f"{threads}.prof"), 5 * threads)
    together = set(entries())
    succeed(INLAY, "cache", "clear", env=own_cache())
    expect_equal("files, beside those of a single run", together, set(filled_cache()))


def test_read_only():
    expect_success(observe_as_ordinary_user("true"), b"")
    before = entries()
    CACHE.chmod(0o500)
    try:
        count_correctly(observe_as_ordinary_user)
    finally:
        CACHE.chmod(0o700)
    expect_equal("entries", entries(), before)


def test_limit():
    count_correctly(lambda *command: inlay.observe_tree(*command, env=own_cache() | {"INLAY_CACHE_LIMIT": 1}))
    size = sum(path.stat().st_size for path in entries())
    expect(0 < size <= 1 << 20, f"the cache holds {size} bytes")


@each(["--clear", "clear"])
def test_show_and_clear(word):
    def expect_shown(*arguments, count, size):
        want = f"folder:  {CACHE.absolute()}\nentries: {count}\nsize:    {size} MiB\nlimit:   2048 MiB\n"
        expect_success(run(INLAY, "cache", *arguments, env=own_cache()), want.encode())

    CACHE.mkdir(0o700, parents=True)
    for digit in "abc":
        (CACHE / (digit * 32)).write_bytes(bytes(1 << 19))
    expect_shown(count=3, size="1.5")
    expect_shown(word, count=0, size="0.0")
    expect_equal("entries", entries(), {})


@each({"argument": (["purge"], {}, 2, "purge"), "limit": ([], {"INLAY_CACHE_LIMIT": "2G"}, 1, "INLAY_CACHE_LIMIT"),
       "open_folder": ([], {}, 1, "other users")})
def test_cache_command_refuses(arguments, env, status, about):
    CACHE.mkdir(parents=True)
    CACHE.chmod(0o777)
    result = run(INLAY, "cache", *arguments, env=own_cache() | env)
    expect_equal("ending", result.ending, f"exit {status}")
    expect_one_message(result, about)
