"""Where things are: the source tree, the build under test, and files that several tests share."""
import fcntl
import os
import shutil
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
ROOT = TESTS.parent
INLAY = Path(os.environ.get("INLAY") or Path(os.environ.get("BUILD") or ROOT / "build") / "inlay").absolute()
BUILD = Path(os.environ.get("BUILD") or INLAY.parent).absolute()

_shared = None


def use_scratch(folder):
    global _shared
    _shared = folder / "shared"
    _shared.mkdir()


def shared_cache():
    """XDG_CACHE_HOME for all tests that need no cache of their own, so that each library is translated once."""
    return _shared / "cache"


def built_once(name, build):
    """The folder that `build(folder)` filled, for whichever test of this run asked first."""
    folder, done = _shared / name, _shared / f"{name}.done"
    with open(_shared / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            done.touch()
    return folder
