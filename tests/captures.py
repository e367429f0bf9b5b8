"""The real hosts' recorded output: laid out whole, or replayed one record at a time."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial

from tests.support import SHARED, shared

HOMES = {"openclaw": ".openclaw", "claude-code": ".claude", "codex": ".codex", "hermes": ".hermes"}
HOMES |= {"opencode": ".local/share/opencode", "gemini-cli": ".gemini"}
GROWING_TABLES = {"openclaw": ("transcript_events", "trajectory_runtime_events"), "hermes": ("messages",)}

NOT_READ = "next-hosts/opencode/captures/1.1.65/legacy"

_RECORDED = {str(path.parent.relative_to(SHARED)) for path in SHARED.glob("*hosts/*/captures/*/*/expected.json")}
CAPTURES = sorted(_RECORDED - {NOT_READ})


class Capture:
    def __init__(self, name):
        self.folder = shared(name)
        self.host = name.split("/")[1]
        expected = json.loads((self.folder / "expected.json").read_text())
        self.runs = expected if isinstance(expected, list) else expected["runs"]

    def files(self):
        """Each of the host's files, by its place under the host's folder."""
        if self.host == "hermes":
            return {"state.db.sql": self.folder / "state.sql"}
        home = self.folder / HOMES[self.host]
        return {str(path.relative_to(home)): path for path in sorted(home.rglob("*")) if path.is_file()}

    def lay_out(self, home):
        for name, source in self.files().items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            if name.endswith(".sql"):
                load_dump(source, home / name.removesuffix(".sql")).close()
            else:
                shutil.copyfile(source, home / name)
        return home

    def replay(self, home, order="time"):
        """Write the same data in steps, yielding after each. `order` says how a transcript and its trajectory mix."""
        steps = []
        for name, source in self.files().items():
            target = home / name.removesuffix(".sql")
            target.parent.mkdir(parents=True, exist_ok=True)
            if name.endswith(".sql"):
                steps += _writes(source, target) if self.host == "opencode" else self._rows(source, target)
            elif ".jsonl" in name and not name.endswith((".zst", ".record")):
                steps += _lines(source, target)
            else:
                shutil.copyfile(source, target)
        keys = {"time": lambda step: step[0], "transcript first": lambda step: (step[1], step[0])}
        for _, _, write in sorted(steps, key=keys.get(order, lambda step: (not step[1], step[0]))):
            write()
            yield

    def _rows(self, dump, target):
        steps = []
        with closing(load_dump(dump, target)) as db:
            for table in GROWING_TABLES[self.host]:
                rows = db.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
                column = "id" if self.host == "hermes" else "created_at"
                latest = (
                    dict(db.execute("SELECT session_id, created_at FROM session_windows"))
                    if self.host == "openclaw"
                    else {}
                )
                for row, (session, when) in zip(
                    rows, db.execute(f"SELECT session_id, {column} FROM {table} ORDER BY rowid"), strict=True
                ):
                    # A copy keeps its rows' old times, but is written only when its session begins.
                    latest[session] = max(when, latest.get(session, 0))
                    steps.append((latest[session], "trajectory" in table, lambda t=table, r=row: _insert(target, t, r)))
                db.execute(f"DELETE FROM {table}")
            db.commit()
        return steps


def load_dump(dump, target):
    db = sqlite3.connect(target)
    db.executescript(dump.read_text())
    db.execute("PRAGMA foreign_keys = OFF")
    db.execute("PRAGMA journal_mode = WAL")
    return db


def _insert(path, table, row):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _writes(dump, target):
    """opencode logs each write to its rows, so they can be made again as they happened: early, and then in place."""
    with closing(load_dump(dump, target)) as db, db:
        events = db.execute("SELECT * FROM event ORDER BY rowid").fetchall()
        api_rows = db.execute("SELECT * FROM session_message ORDER BY seq").fetchall()
        for table in ("event", "message", "part", "session_message"):
            db.execute(f"DELETE FROM {table}")

    def write(event):
        _, session, _, kind, text = event
        data = json.loads(text)
        with closing(sqlite3.connect(target)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("INSERT INTO event VALUES (?, ?, ?, ?, ?)", event)
            if kind == "message.updated.1":
                row, times = data["info"], data["info"]["time"]
                values = (row["id"], session, times["created"], max(times.values()), json.dumps(row))
                db.execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", values)
            elif kind == "message.part.updated.1":
                row = data["part"]
                values = (row["id"], row["messageID"], session, data["time"], data["time"], json.dumps(row))
                db.execute("REPLACE INTO part VALUES (?, ?, ?, ?, ?, ?)", values)
            elif kind == "message.removed.1":
                db.execute("DELETE FROM message WHERE id = ?", [data["messageID"]])
                db.execute("DELETE FROM part WHERE message_id = ?", [data["messageID"]])

    steps = [partial(write, event) for event in events]
    steps += [partial(_insert, target, "session_message", row) for row in api_rows]
    return [(number, False, step) for number, step in enumerate(steps)]


def _lines(source, target):
    def append(line):
        with target.open("ab") as file:
            file.write(line)

    steps, latest = [], ""
    for line in source.read_bytes().splitlines(keepends=True):
        record = json.loads(line)
        latest = max(latest, record.get("timestamp") or record.get("ts") or "")
        steps.append((latest, "trajectory" in source.name, lambda line=line: append(line)))
    return steps
