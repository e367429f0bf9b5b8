"""The daemon's memory: one SQLite file per config file. It holds no unredacted text, and losing it loses no receipt."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import orjson

from canvasd.model.errors import UserError
from canvasd.model.record import Health
from canvasd.stores.jsonl import Cursor
from canvasd.stores.paths import status_of

VERSION = 1
SNAPSHOT_DAYS = 90
MAX_TROUBLES = 20
BUSY_MS = 2000

_KEY = "source = ? AND path = ? AND session = ?"
_SIGNS_OF_DAMAGE = ("no such", "Could not decode", "malformed")

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sources (source TEXT PRIMARY KEY, since REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS baselines (
    source TEXT NOT NULL, path TEXT NOT NULL, inode TEXT NOT NULL, cursor TEXT NOT NULL, PRIMARY KEY (source, path)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS baselines_by_inode ON baselines (inode);
CREATE TABLE IF NOT EXISTS sessions (
    path TEXT NOT NULL, session TEXT NOT NULL, source TEXT NOT NULL, mark TEXT NOT NULL, health TEXT NOT NULL,
    saved_at REAL NOT NULL, flavour TEXT NOT NULL, snapshot BLOB, PRIMARY KEY (source, path, session)
);
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY, reason TEXT NOT NULL, written INTEGER NOT NULL, at REAL NOT NULL
) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Key(NamedTuple):
    source: str
    path: str  # printable
    session: str = ""

    @property
    def where(self) -> str:
        return f"{self.path}, session {self.session}" if self.session else self.path


def is_damage(error: sqlite3.Error) -> bool:
    is_corrupt = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return is_corrupt or any(sign in str(error) for sign in _SIGNS_OF_DAMAGE)


def open_state(path: Path, *, known_damaged: bool = False) -> tuple["State", Path | None]:
    """The state, and the place to which a damaged one was moved."""
    if not known_damaged:
        try:
            return State(path, check=True), None
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
    aside = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            os.rename(f"{path}{suffix}", f"{aside}{suffix}")
    return State(path), aside


class State:
    def __init__(self, path: Path, *, check: bool = False) -> None:
        self.path = path
        self._erased = True  # text was removed that the -wal file may still hold
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):  # SQLite would make it readable by everyone
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        self._db = sqlite3.connect(path, timeout=BUSY_MS / 1000, isolation_level=None)
        try:
            self._prepare()
            # Damage that is found only when a run needs that page would cost that run its receipt.
            if check and self._db.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
                raise sqlite3.DatabaseError("database disk image is malformed")
            self._inode = os.stat(path).st_ino
        except BaseException:
            self._db.close()
            raise

    def _prepare(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise UserError(f"{self.path}: written by a newer canvasd; upgrade, or delete it to start from now")
        # A power cut may lose the last commits. Those runs are then read again, and their receipts found in place.
        for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "temp_store = MEMORY", "cache_size = -512"):
            self._db.execute(f"PRAGMA {pragma}")
        self._db.execute("PRAGMA secure_delete = ON")
        if version < VERSION:
            self._db.executescript(_SCHEMA)
        self._db.execute("SELECT 1 FROM facts, sources, baselines, sessions, runs LIMIT 1").fetchall()

    def is_in_place(self) -> bool:
        return (status := status_of(self.path)) is not None and status.st_ino == self._inode

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def durably(self) -> Iterator[None]:
        """One transaction that survives a power cut, as a flip of the switch must."""
        self._db.execute("PRAGMA synchronous = FULL")
        try:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield
        finally:
            self._db.execute("PRAGMA synchronous = NORMAL")

    def finish_erasing(self) -> None:
        """Empty the -wal file if text was removed. While someone reads the state, that waits for a later call."""
        if self._erased:
            self._db.execute("PRAGMA busy_timeout = 0")
            self._erased = bool(self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
            self._db.execute(f"PRAGMA busy_timeout = {BUSY_MS}")

    def _set_fact(self, name: str, value: str) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def try_a_write(self) -> None:
        self._set_fact("written_at", repr(time.time()))

    def troubles(self) -> list[tuple[str, str, float]]:
        """What `status` must still tell after a restart: each problem, under which flavour, and when it last arose."""
        row = self._db.execute("SELECT value FROM facts WHERE name = 'troubles'").fetchone()
        return orjson.loads(row[0]) if row else []

    def note_trouble(self, problem: str, flavour: str) -> None:
        troubles = [*(old for old in self.troubles() if old[0] != problem), (problem, flavour, time.time())]
        self._set_fact("troubles", orjson.dumps(troubles[-MAX_TROUBLES:]).decode())

    def alerts_since(self) -> float | None:
        """Since when the switch has been on and there has been a command."""
        row = self._db.execute("SELECT value FROM facts WHERE name = 'alerts_since'").fetchone()
        return float(row[0]) if row else None

    def arm_alerts(self, since: float | None) -> None:
        if since is None:
            self._db.execute("DELETE FROM facts WHERE name = 'alerts_since'")
        else:
            self._db.execute("INSERT OR IGNORE INTO facts VALUES ('alerts_since', ?)", (repr(since),))

    def alerted(self) -> dict[str, float]:
        """Each need that an alert told of, and when its run ended."""
        rows = self._db.execute("SELECT substr(name, 9), value FROM facts WHERE name GLOB 'alerted *'")
        return {key: float(ended) for key, ended in rows}

    def note_alerted(self, needs: dict[str, float]) -> None:
        with self.durably():
            for key, ended in needs.items():
                self._set_fact(f"alerted {key}", repr(ended))

    def sources(self) -> dict[str, float]:
        """Each source that is being followed, and since when. None while the switch is off."""
        return dict(self._db.execute("SELECT source, since FROM sources"))

    def add_source(self, source: str, since: float, baselines: dict[str, Cursor]) -> None:
        self._db.execute("REPLACE INTO sources VALUES (?, ?)", (source, since))
        rows = [(source, path, str(end.inode), orjson.dumps(end).decode()) for path, end in baselines.items()]
        self._db.executemany("REPLACE INTO baselines VALUES (?, ?, ?, ?)", rows)

    def drop_source(self, source: str) -> None:
        self._db.execute("DELETE FROM sources WHERE source = ?", (source,))
        self._db.execute("DELETE FROM baselines WHERE source = ?", (source,))

    def baselines(self, key: Key, inode: int) -> list[Cursor]:
        """Where the file ended when its source was switched on. It may have been renamed since."""
        sql = "SELECT cursor FROM baselines WHERE (source = ? AND path = ?) OR inode = ?"
        return [Cursor(**orjson.loads(row[0])) for row in self._db.execute(sql, (key.source, key.path, str(inode)))]

    def marks(self, source: str) -> dict[Key, str]:
        rows = self._db.execute("SELECT path, session, mark FROM sessions WHERE source = ?", (source,))
        return {Key(source, path, session): mark for path, session, mark in rows}

    def snapshot(self, key: Key, flavour: str) -> tuple[bytes | None, str]:
        """With the session's mark, which is empty unless it had been read to its end."""
        sql = f"SELECT snapshot, mark FROM sessions WHERE {_KEY} AND flavour = ?"
        return self._db.execute(sql, (*key, flavour)).fetchone() or (None, "")

    def save_session(self, key: Key, mark: str, health: Health, flavour: str, snapshot: bytes | None) -> None:
        self._erased |= snapshot is None and self._has_text(key)
        values = (key.path, key.session, key.source, mark, orjson.dumps(health).decode(), time.time(), flavour)
        self._db.execute("REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*values, snapshot))

    def forget_session(self, key: Key) -> None:
        self._erased |= self._has_text(key)
        self._db.execute(f"DELETE FROM sessions WHERE {_KEY}", key)

    def drop_snapshots_naming(self, name: str) -> None:
        sql = "UPDATE sessions SET snapshot = NULL WHERE instr(snapshot, ?)"
        self._erased |= bool(self._db.execute(sql, (name.encode(),)).rowcount)

    def drop_snapshots(self, keep_flavour: str) -> None:
        """Those made under other settings may hold what is now to be redacted. All can be made again."""
        sql = "UPDATE sessions SET snapshot = NULL, flavour = '' WHERE flavour != '' AND (flavour != ? OR saved_at < ?)"
        if self._db.execute(sql, (keep_flavour, time.time() - SNAPSHOT_DAYS * 86_400)).rowcount:
            self._erased = True
            self._db.execute("VACUUM")  # the first release left old text in free pages

    def _has_text(self, key: Key) -> bool:
        return bool(self._db.execute(f"SELECT 1 FROM sessions WHERE {_KEY} AND snapshot NOT NULL", key).fetchall())

    def healths(self, source: str) -> list[tuple[Key, float, Health]]:
        rows = self._db.execute("SELECT path, session, saved_at, health FROM sessions WHERE source = ?", (source,))
        return [(Key(source, *name), saved_at, Health(**orjson.loads(health))) for *name, saved_at, health in rows]

    def reason_for(self, run_id: str) -> str | None:
        row = self._db.execute("SELECT reason FROM runs WHERE id = ?", (run_id,)).fetchone()
        return row[0] if row else None

    def record_run(self, run_id: str, reason: str, *, written: bool = False) -> None:
        self._db.execute("REPLACE INTO runs VALUES (?, ?, ?, ?)", (run_id, reason, written, time.time()))

    def run_counts(self) -> list[tuple[str, bool, int, float]]:
        """For each reason: whether it writes, how many runs had it, and when the last one did."""
        sql = "SELECT reason, written, count(*), max(at) FROM runs GROUP BY 1, 2 ORDER BY 3 DESC"
        return self._db.execute(sql).fetchall()
