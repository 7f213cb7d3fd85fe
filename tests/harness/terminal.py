"""An interactive shell on a pseudo-terminal, to type at."""
import fcntl
import os
import shlex
import termios

from .checks import Failure
from .commands import start

PROMPT = "prompt> "


class Terminal:
    """When the test ends the terminal hangs up, which ends the shell and its jobs."""

    def __init__(self):
        self.master, slave = os.openpty()
        self.unread = ""
        start("bash", "--norc", "--noediting", "-i", env={"PS1": PROMPT}, stdin=slave, stdout=slave, stderr=slave,
              start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(slave)
        self.read_until(PROMPT)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def enter(self, *command):
        self.type(shlex.join(map(str, command)) + "\n")

    def read_until(self, wanted):
        """What appears before `wanted`. An unexpected prompt means that it never will."""
        while wanted not in self.unread:
            if PROMPT in self.unread:
                raise Failure(f"the shell came back without '{wanted}': {self.unread!r}")
            self.unread += os.read(self.master, 4096).decode(errors="replace")
        before, _, self.unread = self.unread.partition(wanted)
        print(before + wanted)
        return before

    def status(self):
        """Wait for the job in the foreground to end or stop."""
        self.read_until(PROMPT)
        self.type("echo $?\n")
        return int(self.read_until(PROMPT).split()[-1])
