"""Run the real command on a real terminal of a given size."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
from contextlib import suppress

from tests.support import CANVASD

COLOUR = re.compile(r"\x1b\[\d+m")


def on_terminal(*args, columns=80, lines=24, **variables):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
    inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
    environment = inherited | {"TERM": "xterm", "PYTHONUTF8": "1"} | variables
    with subprocess.Popen([*CANVASD, *map(str, args)], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        output = b""
        with suppress(OSError):  # how Linux reports that the other end has closed
            while chunk := os.read(ours, 65_536):
                output += chunk
    os.close(ours)
    text = output.decode().replace("\r\n", "\n")
    assert "Traceback" not in text, text
    return text
