"""The real daemon on an invented session, in a temporary folder."""

import os
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL, Popen

import orjson
import tomli_w

from canvasd.model.errors import UserError

PATIENCE = 60
SAMPLE = Path(__file__).with_name("sample.jsonl")  # a `chat` session that ends in a handoff

CONFIG = {
    "stateDir": ".",
    "symbolicCanvas": {"autoBuild": {"enabled": True}},
    "sources": [{"host": "chat", "path": "sessions"}],
    "notify": {"command": ["sh", "-c", "cat > alert.txt"], "afterSeconds": 0},
}


def demo_receipt() -> tuple[Path, str]:
    """Its folder, and the alert that was sent."""
    home = Path(tempfile.mkdtemp(prefix="canvasd-demo-"))
    (home / "sessions").mkdir()
    (home / "config.toml").write_text(tomli_w.dumps(CONFIG))
    log = home / "daemon.log"
    command = [sys.executable, "-P", "-m", "canvasd", "--config", str(home / "config.toml"), "watch"]
    environment = {name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"}
    environment |= {"XDG_STATE_HOME": str(home / "state"), "XDG_CACHE_HOME": str(home / "cache")}
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, filter(None, sys.path)))
    with log.open("wb") as sink, Popen(command, stdin=DEVNULL, stderr=sink, env=environment, cwd=home) as daemon:
        try:
            _await(log, "daemon.ready", daemon)
            (home / "sessions/shop-api.jsonl").write_bytes(SAMPLE.read_bytes())
            _await(log, "alert.sent", daemon)
            return Path(_await(log, "receipt.written", daemon)["path"]), (home / "alert.txt").read_text("utf-8")
        finally:
            daemon.terminate()


def _await(log: Path, event: str, daemon: Popen[bytes]) -> dict[str, str]:
    deadline = time.monotonic() + PATIENCE
    while daemon.poll() is None and time.monotonic() < deadline:
        for line in log.read_bytes().split(b"\n")[:-1]:
            if f'"event": "{event}"'.encode() in line:
                return dict(orjson.loads(line))
        time.sleep(0.02)
    raise UserError(f"{log}: the demo's daemon did not get as far as {event}; that log says why")
