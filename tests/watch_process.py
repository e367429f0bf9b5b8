"""The real `canvasd watch`, with this process in systemd's place."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import suppress

from tests.support import CANVASD

PATIENCE = 30  # only a failing test waits this long


def eventually(condition, what="it"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{what} did not happen"
        time.sleep(0.02)
    return result


class Watch:
    """Entering it waits for READY=1. `wrapper` is a command to run the daemon under."""

    def __init__(self, rig, wrapper=(), **environment):
        self.log_path = rig.root / "watch.log"
        self.heard = []
        name = f"canvasd-test-{os.urandom(8).hex()}"
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(f"\0{name}")
        self._socket.settimeout(PATIENCE)
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [*map(str, wrapper), *CANVASD, "--config", str(rig.config), "watch"],
                env=os.environ | {"NOTIFY_SOCKET": f"@{name}"} | environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        try:
            self.hear("READY=1")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._socket.close()

    def hear(self, message):
        """Wait for the next such notification."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            self.heard.append(self._socket.recv(4096).decode())
            if self.heard[-1] == message:
                return
        raise AssertionError(f"no {message}")

    def log(self, event=None):
        entries = [json.loads(line) for line in self.log_path.read_bytes().split(b"\n")[:-1]]
        return [entry for entry in entries if event in (None, entry["event"])]

    def stop(self):
        os.kill(eventually(lambda: self.log("daemon.ready"))[-1]["pid"], signal.SIGTERM)
        return self.process.wait(PATIENCE)
