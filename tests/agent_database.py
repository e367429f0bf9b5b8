"""The writer's side of OpenClaw's database: the tables that canvasd reads, and one that it must not."""

import json
import sqlite3
import time
from contextlib import contextmanager
from itertools import count

from tests.rig import stamp

CREDENTIAL = "dummy-credential-that-is-never-read"
SCHEMA = f"""
CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, session_key TEXT, created_at INTEGER);
CREATE TABLE transcript_events (
    session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, PRIMARY KEY (session_id, seq)
);
CREATE TABLE transcript_rewrite_watermarks (session_id TEXT PRIMARY KEY, generation TEXT);
CREATE TABLE auth_profile_store (store_key TEXT PRIMARY KEY, store_json TEXT);
INSERT INTO auth_profile_store VALUES ('primary', '{CREDENTIAL}');
"""

_numbers = count(1)


def database_in(home):
    return home / "agents/main/agent/openclaw-agent.sqlite"


def entry(role, text, at=None):
    message = {"role": role, "content": [{"type": "text", "text": text}]}
    if role == "assistant":
        message["stopReason"] = "stop"
    return {"type": "message", "id": f"e{next(_numbers)}", "timestamp": stamp(at), "message": message}


def numbered_entries(number, at=None):
    return [entry("user", f"please do job {number}", at), entry("assistant", f"That was number {number}.", at)]


class AgentDatabase:
    def __init__(self, path, journal="WAL", timeout=5.0):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.db = sqlite3.connect(path, timeout=timeout, isolation_level=None)
        self.db.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = {journal};")
        if not self.db.execute("SELECT 1 FROM sqlite_master").fetchall():
            self.db.executescript(f"BEGIN; {SCHEMA} COMMIT;")

    def append(self, session, entries):
        with self._transaction():
            self._insert(session, entries)

    def rewrite(self, session, entries):
        with self._transaction():
            self.db.execute("DELETE FROM transcript_events WHERE session_id = ?", (session,))
            self.db.execute("REPLACE INTO transcript_rewrite_watermarks VALUES (?, ?)", (session, next(_numbers)))
            self._insert(session, entries)

    def truncate(self, session, keep):
        self.db.execute("DELETE FROM transcript_events WHERE session_id = ? AND seq >= ?", (session, keep))

    def delete(self, session):
        with self._transaction():
            for table in ("transcript_events", "session_windows", "transcript_rewrite_watermarks"):
                self.db.execute(f"DELETE FROM {table} WHERE session_id = ?", (session,))

    def close(self):
        self.db.close()

    @contextmanager
    def _transaction(self):
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    def _insert(self, session, entries):
        now = round(time.time() * 1000)
        self.db.execute("INSERT OR IGNORE INTO session_windows VALUES (?, ?, ?)", (session, f"agent:{session}", now))
        sql = "SELECT coalesce(max(seq) + 1, 0) FROM transcript_events WHERE session_id = ?"
        (start,) = self.db.execute(sql, (session,)).fetchone()
        rows = [(session, seq, json.dumps(record), now) for seq, record in enumerate(entries, start)]
        self.db.executemany("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", rows)
