"""Checks that say what was wanted and what came instead."""


class Failure(Exception):
    pass


def expect(condition, message):
    if not condition:
        raise Failure(message)


def expect_equal(what, got, want):
    if got != want:
        raise Failure(f"{what} differs\n  got:  {got!r:.1000}\n  want: {want!r:.1000}")


def expect_same_behaviour(got, native):
    expect(got.ending == native.ending, f"ended by {got.ending}, natively by {native.ending}\n{got.tail()}")
    expect_equal("stdout", got.stdout, native.stdout)
    expect_equal("stderr", got.stderr, native.stderr)


def expect_success(result, stdout):
    expect(result.ending == "exit 0", f"ended by {result.ending}\n{result.tail()}")
    expect_equal("stdout and stderr", (result.stdout, result.stderr), (stdout, b""))


def expect_one_message(result, about=""):
    """Standard error is one line from Inlay, which mentions `about`."""
    lines = result.stderr.decode(errors="replace").splitlines()
    expect(len(lines) == 1 and lines[0].startswith("inlay: "), f"want one line from inlay on stderr, got {lines}")
    expect(str(about) in lines[0], f"the message does not mention '{about}': {lines[0]}")
