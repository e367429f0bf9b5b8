"""The peer, agentsview. It runs only in a scratch home, and only where loopback is the whole network."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.harness import CACHE, PATIENCE, BenchError, Service, Timed, timed

VERSION = "0.46.1"
FOLDER = CACHE / f"agentsview-{VERSION}"
PROGRAM = FOLDER / "agentsview/bin/agentsview"  # the Go binary, without its Python launcher
QUIET = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "DO_NOT_TRACK": "1", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}

# With process ids of its own, nothing that the peer starts outlives the benchmark.
_UNSHARE = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", *["--map-root-user"] * (os.geteuid() != 0)]


def prepare() -> bool:
    """Install the peer, and start this program again in new namespaces. False, with the reason, if that cannot be."""
    if os.getpid() == 1 and PROGRAM.exists() and _is_offline():
        return True
    if not PROGRAM.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--upgrade"]
        if subprocess.run([*pip, "--target", FOLDER, f"agentsview=={VERSION}"], stdout=sys.stderr).returncode:
            print("Leaving the peer out: pip could not install it.", file=sys.stderr)
            return False
        PROGRAM.chmod(0o755)
    ip = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    enter = [*_UNSHARE, "sh", "-c", '"$0" link set lo up && exec "$@"', ip or "ip"]
    if os.getpid() != 1 and shutil.which("unshare") and subprocess.run([*enter, "true"]).returncode == 0:
        os.execvp(enter[0], [*enter, *sys.orig_argv])
    print("Leaving the peer out: it needs `unshare`, `ip` and leave to make a network namespace.", file=sys.stderr)
    return False


def backfill(home: Path, source: Path) -> Timed:
    cost = timed([PROGRAM, "sync"], home, AGENTSVIEW_NO_DAEMON="1", **_variables(source))
    if not _ask(home, "SELECT count(*) FROM sessions"):
        raise BenchError(f"{source}: the peer indexed no session")
    return cost


@contextmanager
def serving(home: Path, source: Path) -> Iterator[Service]:
    """The peer's daemon, once it has indexed `source` and come to rest."""
    command: list[str | Path] = [PROGRAM, "serve", "--no-browser", "--no-update-check", "--port", "0"]
    server, deadline = Service(command, home, **_variables(source)), time.monotonic() + PATIENCE
    try:
        while "listening at" not in server.log.read_text():
            server.check()
            if time.monotonic() > deadline:
                raise server.failure("never began to listen")
            time.sleep(0.2)
        server.await_quiet(3)
        yield server
    finally:
        server.stop()


def messages(home: Path, session: str) -> int:
    """How many of a session's messages are in its index: the earliest moment at which it could show them."""
    return _ask(home, "SELECT coalesce(max(message_count), 0) FROM sessions WHERE id = ?", session)


def _ask(home: Path, query: str, *values: str) -> int:
    with closing(sqlite3.connect(f"{(home / '.agentsview/sessions.db').as_uri()}?mode=ro", uri=True)) as index:
        return int(index.execute(query, values).fetchone()[0])


def _variables(source: Path) -> dict[str, str]:
    if not _is_offline():
        raise BenchError("the peer may only run with loopback as its whole network")
    return {**QUIET, "CLAUDE_PROJECTS_DIR": str(source / "projects"), "CODEX_SESSIONS_DIR": str(source / "sessions")}


def _is_offline() -> bool:
    return [name for _, name in socket.if_nameindex()] == ["lo"]
