"""Run the user's alert command. Transcript text reaches it only on stdin and in its environment."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import msgspec

from canvasd.views.alert import Alert

PATIENCE = 30
Parcel = tuple[list[str], Alert, dict[str, str]]  # with the command and its environment


def deliver(command: Sequence[str], alert: Alert, *, shown: bool = False) -> str:
    """Returns what went wrong, if anything. The command may echo the alert, so its output is dropped unless `shown`."""
    variables = {"CANVASD_TITLE": alert.title, "CANVASD_BODY": alert.body, "CANVASD_JSON": alert.json}
    output, name = None if shown else DEVNULL, f"notify.command ({command[0]})"
    try:
        process = Popen(command, stdin=PIPE, stdout=output, stderr=output, env=os.environ | variables, process_group=0)
    except OSError as error:
        return f"{name} cannot be run: {error.strerror}; install it, or give its full path"
    with process:
        try:
            process.communicate(f"{alert.body}\n".encode(), PATIENCE)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return f"{name} did not end within {PATIENCE} s; try it with `canvasd inbox --notify`"
    failure = f"{name} exited with {process.returncode}; `canvasd inbox --notify` in a terminal shows its output"
    return failure if process.returncode else ""


def deliver_unconfined(command: Sequence[str], alert: Alert) -> str:
    """A child of the service would inherit its ban on networks, so systemd starts this module in a unit of its own.

    A file carries the alert: a unit's settings can reach the journal, and `--pipe` needs a bus that servers may lack.
    """
    with tempfile.NamedTemporaryFile(prefix="canvasd-alert-", dir=os.environ.get("XDG_RUNTIME_DIR")) as file:
        parcel = Path(file.name)
        parcel.write_bytes(msgspec.json.encode((command, alert, dict(os.environ))))
        settings = ["Description=canvasd alert", "Type=oneshot", f"TimeoutStartSec={PATIENCE + 10}", "LimitCORE=0"]
        words = ["/usr/bin/env", sys.executable, "-P", "-m", __name__, file.name]
        runner = ["systemd-run", "--user", "--quiet", "--collect", *(f"--property={each}" for each in settings)]
        if subprocess.call([*runner, *(word.replace("$", "$$") for word in words)]):
            return "systemd-run could not start notify.command; see `journalctl --user`"
        return parcel.read_text()


if __name__ == "__main__":
    _parcel = Path(sys.argv[1])
    _command, _alert, _variables = msgspec.json.decode(_parcel.read_bytes(), type=Parcel)
    os.environ.update(_variables)
    _parcel.write_text(deliver(_command, _alert))
