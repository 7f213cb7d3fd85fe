"""Run programs in a fixed environment, in which only Debian's own tools are found."""
import ctypes
import dataclasses
import os
import resource
import shlex
import subprocess
import tempfile

from . import places
from .checks import Failure, expect

ENVIRONMENT = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "LANG": "C.UTF-8", "TZ": "UTC"}
ADDR_NO_RANDOMIZE = 0x40000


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


def start(*argv, env=None, **options):
    """Start a command, with pipes for its standard streams. `env` adds variables; other options are those of Popen."""
    argv = [str(word) for word in argv]
    env = {name: str(value) for name, value in (env or {}).items()}
    print("$", shlex.join([f"{name}={value}" for name, value in env.items()] + argv))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    folders = {"HOME": os.getcwd(), "XDG_CACHE_HOME": str(places.shared_cache())}
    try:
        return subprocess.Popen(argv, env=ENVIRONMENT | folders | env, **pipes | options)
    except OSError as error:
        raise Failure(f"cannot run {error.filename}: {error.strerror}") from None


def finish(process, stdin=b""):
    stdout, stderr = process.communicate(stdin)
    status = process.returncode
    return Result(process.pid, f"exit {status}" if status >= 0 else f"signal {-status}", stdout, stderr)


def run(*argv, stdin=b"", **options):
    """Run a command, however it ends."""
    if not stdin:
        return finish(start(*argv, **options))
    with tempfile.TemporaryFile() as file:  # from a pipe, the sizes of the reads would vary from run to run
        file.write(stdin)
        file.seek(0)
        return finish(start(*argv, stdin=file, **options), None)


def succeed(*argv, **options):
    result = run(*argv, **options)
    expect(result.ending == "exit 0", f"{argv[0]} ended by {result.ending}\n{result.tail()}")
    return result


def make(*arguments):
    return succeed("make", "-s", "-C", places.ROOT, f"BUILD={places.BUILD}", *arguments)


def file_size_limit(size):
    """Options for `run` that act as `ulimit -f`. Unlike permissions, the limit binds root too."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def fix_addresses():
    """A `preexec_fn` that acts as `setarch -R`. Where that is forbidden, most programs still take the same path."""
    ctypes.CDLL(None).personality(ADDR_NO_RANDOMIZE)
