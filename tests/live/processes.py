"""Waiting on real programs, and a terminal for those that need one."""

import os
import pty
import subprocess
import termios
import threading
import time
from contextlib import suppress

PATIENCE = 240  # seconds: OpenClaw is slow to start on a busy machine


def wait_for(condition, what, process=None):
    """Give up early if the `process` that should bring it about has exited."""
    deadline = time.monotonic() + PATIENCE
    while True:
        exited = process is not None and process.poll() is not None
        if condition():
            return
        assert not exited, f"{process.args} exited {process.returncode} during the wait for {what}"
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)


class Terminal:
    def __init__(self, command, screen):
        """Run `command`, and copy what it shows to the file `screen`."""
        self.screen = screen
        screen.touch()
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, 160))
        self.process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
        os.close(theirs)
        threading.Thread(target=self._record, daemon=True).start()

    def shows(self, text):
        return text.encode() in self.screen.read_bytes()

    def enter(self, text, until):
        """Type a line. A program that is still starting can drop an Enter, so press it until it has its effect."""

        def press(keys):
            with suppress(OSError):  # the program has exited
                os.write(self._ours, keys.encode())
            time.sleep(2)  # keys that come together are taken for a paste
            return until()

        time.sleep(2)
        press(text)
        wait_for(lambda: press("\r"), f"an answer to {text!r} in {self.screen}", self.process)

    def _record(self):
        with self.screen.open("ab", buffering=0) as screen, suppress(OSError):  # the program's exit is an OSError
            while shown := os.read(self._ours, 65536):
                screen.write(shown)
