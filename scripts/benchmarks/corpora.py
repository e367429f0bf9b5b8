"""Hosts' homes, made once and kept in the cache. Nothing may write to them: copy one first."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from zlib import crc32

from benchmarks import sessions
from benchmarks.harness import CACHE, ROOT
from benchmarks.sessions import ClaudeSession, OpenClawSession, Session, openclaw_database

LAY_OUT_RECORDED = ROOT.parent / "shared/tools/make-corpus.py"
DATABASE_SESSIONS = 10_000

_RECIPE = f"{crc32(Path(__file__).read_bytes() + Path(sessions.__file__).read_bytes()):08x}"


def everyday() -> tuple[Path, str]:
    """200 MB of Claude Code sessions, and whether they are recorded or invented."""
    if not LAY_OUT_RECORDED.exists():
        return _cached("everyday", lambda home: _claude(home, 884, runs=20, read_bytes=7000)), "invented"

    def lay_out(home: Path) -> None:
        subprocess.run([sys.executable, LAY_OUT_RECORDED, home, "200"], check=True, stdout=subprocess.DEVNULL)

    return _cached("recorded", lay_out) / ".claude", "recorded"


def many(count: int) -> Path:
    """Short Claude Code sessions, 25 to a project. One in ten ends in a handoff."""
    return _cached(f"many-{count}", lambda home: _claude(home, count, runs=2, read_bytes=2000))


def one(runs: int, read_bytes: int) -> Path:
    """One long Claude Code session."""
    return _cached(f"one-{runs}-{read_bytes}", lambda home: _claude(home, 1, runs, read_bytes))


def database() -> Path:
    """An OpenClaw home. Each run has one zstd row, and one session in ten ends in a handoff."""

    def fill(home: Path) -> None:
        with closing(openclaw_database(home)) as store:
            for number in range(DATABASE_SESSIONS):
                _converse(OpenClawSession(store, str(number), old=True), number, runs=2, read_bytes=7000)

    return _cached("openclaw", fill)


def transcripts(home: Path) -> list[Path]:
    return sorted(home.glob("projects/*/*.jsonl"))


def _claude(home: Path, count: int, runs: int, read_bytes: int) -> None:
    for number in range(count):
        session = ClaudeSession(home / f"projects/-srv-shop-{number // 25}", str(number), old=True)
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
