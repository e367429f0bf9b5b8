"""Hosts' homes, made once and kept in the cache. Nothing may write to them: copy one first."""

import re
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from itertools import cycle, product
from pathlib import Path
from zlib import crc32

from benchmarks import sessions
from benchmarks.harness import CACHE, ROOT
from benchmarks.sessions import (
    HERMES_SCHEMA,
    LONG_AGO,
    ClaudeSession,
    OpenClawSession,
    Session,
    hermes_run,
    openclaw_database,
)

LAY_OUT_RECORDED = ROOT.parent / "shared/tools/make-corpus.py"
REAL = ROOT.parent / "shared/real"
REAL_BYTES = 200_000_000
DATABASE_SESSIONS = 10_000

_ID = re.compile(rb"[0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_RECIPE = f"{crc32(Path(__file__).read_bytes() + Path(sessions.__file__).read_bytes()):08x}"


def everyday() -> tuple[Path, str]:
    """200 MB of short Claude Code sessions, and whether they are recorded or invented."""
    if not LAY_OUT_RECORDED.exists():
        return _cached("everyday", lambda home: _claude(home, 884, runs=20, read_bytes=7000)), "invented"

    def lay_out(home: Path) -> None:
        subprocess.run([sys.executable, LAY_OUT_RECORDED, home, "200"], check=True, stdout=subprocess.DEVNULL)

    return _cached("recorded", lay_out) / ".claude", "recorded"


def working() -> Path | None:
    """200 MB of real working sessions: Claude Code's in `projects`, and Codex's in `sessions`."""
    return _cached("real", _copy_real) if REAL.exists() else None


def many(count: int) -> Path:
    """Short Claude Code sessions, 25 to a project. One in ten ends in a handoff."""
    return _cached(f"many-{count}", lambda home: _claude(home, count, runs=2, read_bytes=2000))


def last_year(home: Path, count: int) -> None:
    """The same, spread evenly over the last 51 weeks. These go stale, so they are not kept."""
    span = 51 * 7 * 86_400
    _claude(home, count, runs=2, read_bytes=2000, began=time.time() - span, apart=span / count)


def one(runs: int, read_bytes: int) -> Path:
    """One long Claude Code session."""
    return _cached(f"one-{runs}-{read_bytes}", lambda home: _claude(home, 1, runs, read_bytes))


def database() -> Path:
    """An OpenClaw home. Each run has one zstd row, and one session in ten ends in a handoff."""

    def fill(home: Path) -> None:
        with closing(openclaw_database(home)) as store:
            for number in range(DATABASE_SESSIONS):
                _converse(OpenClawSession(store, str(number), LONG_AGO), number, runs=2, read_bytes=7000)

    return _cached("openclaw", fill)


def hermes(home: Path, sessions: int, *, interleaved: bool) -> Path:
    """Ten runs in each session. A gateway's sessions take turns, so their rows lie among each other's."""
    turns = sorted(product(range(sessions), range(10)), key=lambda turn: turn[::-1] if interleaved else turn)
    with closing(sqlite3.connect(home / "state.db")) as database, database:
        database.executescript(HERMES_SCHEMA)
        database.executemany("INSERT INTO sessions VALUES (?)", [(f"s{number}",) for number in range(sessions)])
        for clock, (session, run) in enumerate(turns):
            rows = [(f"s{session}", *row, LONG_AGO + 4 * clock + at) for at, row in enumerate(hermes_run(run))]
            database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)
    return home / "state.db"


def transcripts(home: Path) -> list[Path]:
    return sorted(home.glob("projects/*/*.jsonl"))


def _copy_real(home: Path) -> None:
    """Each copy has fresh ids, so that no reader takes it for a fork."""
    written = 0
    for number, path in enumerate(cycle(sorted(REAL.glob("*/*.jsonl")))):
        data, name = (_renumbered(text, number) for text in (path.read_bytes(), path.name.encode()))
        if b'"session_meta"' in data[:200]:
            copy = home / f"sessions/2026/01/01/rollout-2026-01-01T00-00-00-{name.decode()}"
        else:
            copy = home / f"projects/-srv-{number // 25}/{name.decode()}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        written += copy.write_bytes(data)
        if written >= REAL_BYTES:
            return


def _renumbered(text: bytes, number: int) -> bytes:
    return _ID.sub(lambda head: b"%08x" % crc32(head[0], number), text)


def _claude(home: Path, count: int, runs: int, read_bytes: int, began: float = LONG_AGO, apart: float = 0) -> None:
    for number in range(count):
        session = ClaudeSession(home / f"projects/-srv-shop-{number // 25}", str(number), began + number * apart)
        _converse(session, number, runs, read_bytes)


def _converse(session: Session, number: int, runs: int, read_bytes: int) -> None:
    for run in range(1, runs + 1):
        session.run(handoff=run == runs and number % 10 == 0, read_bytes=read_bytes)
        if run % 20 == 0 or run == runs:
            session.flush()


def _cached(name: str, make: Callable[[Path], None]) -> Path:
    home = CACHE / "corpora" / f"{name}.{_RECIPE}"
    if not home.exists():
        print(f"Making the corpus {name}, only this once", file=sys.stderr)
        for outdated in home.parent.glob(f"{name}.*"):
            shutil.rmtree(outdated)
        draft = home.with_suffix(".draft")
        draft.mkdir(parents=True)
        make(draft)
        draft.rename(home)
    return home
