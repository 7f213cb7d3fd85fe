"""Run Inlay without privileges, whoever runs the tests."""
import os
import shutil
from pathlib import Path

from . import inlay, places
from .commands import run

NOBODY = 65534


def is_root():
    return os.geteuid() == 0


def observe_as_ordinary_user(*command):
    """`inlay run`, with its cache in the current folder. Root hands that folder over and runs it as nobody."""
    copy = Path("inlay").absolute()  # the build may be out of that user's reach
    copy.unlink(missing_ok=True)  # the last run's supervisor may not have quite ended
    shutil.copy(places.INLAY, copy)
    drop = []
    if is_root():
        os.chown(".", NOBODY, NOBODY)
        drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    return run(*drop, *inlay.run_command(inlay=copy), *command, env=inlay.own_cache())
