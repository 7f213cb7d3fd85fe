"""Run programs in a fixed environment, in which only Debian's own tools are found."""
import dataclasses
import os
import resource
import shlex
import subprocess

from . import places
from .checks import Failure, expect

ENVIRONMENT = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "LANG": "C.UTF-8", "TZ": "UTC"}


@dataclasses.dataclass
class Result:
    pid: int
    ending: str  # "exit N" or "signal N"
    stdout: bytes
    stderr: bytes

    @property
    def text(self):
        return self.stdout.decode()

    def tail(self):
        return (self.stdout[-500:] + self.stderr[-2000:]).decode(errors="replace")


def run(*argv, env=None, stdin=b"", **options):
    """Run a command, however it ends. `env` adds variables; other options are those of Popen."""
    argv = [str(word) for word in argv]
    env = {name: str(value) for name, value in (env or {}).items()}
    print("$", shlex.join([f"{name}={value}" for name, value in env.items()] + argv))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    try:
        process = subprocess.Popen(argv, env=ENVIRONMENT | {"HOME": os.getcwd()} | env, **pipes, **options)
    except OSError as error:
        raise Failure(f"cannot run {error.filename}: {error.strerror}") from None
    stdout, stderr = process.communicate(stdin)
    status = process.returncode
    return Result(process.pid, f"exit {status}" if status >= 0 else f"signal {-status}", stdout, stderr)


def succeed(*argv, **options):
    result = run(*argv, **options)
    expect(result.ending == "exit 0", f"{argv[0]} ended by {result.ending}\n{result.tail()}")
    return result


def make(*arguments):
    return succeed("make", "-s", "-C", places.ROOT, f"BUILD={places.BUILD}", *arguments)


def file_size_limit(size):
    """Options for `run` that act as `ulimit -f`. Unlike permissions, the limit binds root too."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}
