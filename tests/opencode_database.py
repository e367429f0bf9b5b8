"""The writer's side of opencode's database: the tables that canvasd reads, and those that it must not."""

import json
import sqlite3
import time
from itertools import count

SECRET_TABLES = ("account", "control_account", "credential", "session_share")
SCHEMA = """
CREATE TABLE project (id TEXT PRIMARY KEY, worktree TEXT);
CREATE TABLE session (
    id TEXT PRIMARY KEY, project_id TEXT, parent_id TEXT, directory TEXT, title TEXT, revert TEXT, time_created INTEGER
);
CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT);
CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data TEXT);
CREATE TABLE session_message (
    id TEXT PRIMARY KEY, session_id TEXT, type TEXT, time_created INTEGER, time_updated INTEGER, data TEXT
);
CREATE TABLE event (aggregate_id TEXT);
""" + "".join(f"CREATE TABLE {table} AS SELECT 'dummy' AS token;" for table in SECRET_TABLES)

_numbers = count(1)


def text(words, **more):
    return {"type": "text", "text": words, **more}


def tool(name, status="completed", output="", error=None, metadata=None, **arguments):
    state = {"status": status, "input": arguments, "output": output, "error": error, "metadata": metadata or {}}
    return {"type": "tool", "tool": name, "callID": f"call_{next(_numbers)}", "state": state}


class OpencodeWriter:
    def __init__(self, path, journal="WAL"):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = {journal};")
        if not self.db.execute("SELECT 1 FROM sqlite_master").fetchall():
            self.db.executescript(f"BEGIN; {SCHEMA} COMMIT;")
        self.clock = round(time.time() * 1000)

    def session(self, name, title="New session - 2026-01-01", directory="/srv/shop", parent=None):
        values = (name, parent, directory, title, self._tick())
        self.db.execute("INSERT OR IGNORE INTO session VALUES (?, 'p', ?, ?, ?, NULL, ?)", values)

    def message(self, session, role, *parts, at=None, **facts):
        """The row first, and then its parts. Returns its id."""
        self.session(session)
        message, at = f"msg_{next(_numbers):08}", at or self._tick()
        data = json.dumps({"role": role, "time": {"created": at}, **facts})
        self._write(session, "INSERT INTO message VALUES (?, ?, ?, ?, ?)", message, session, at, at, data)
        for part in parts:
            self.add_part(session, message, part)
        return message

    def add_part(self, session, message, part):
        self._write(session, "INSERT INTO part VALUES (?, ?, ?)", f"prt_{next(_numbers):08}", message, json.dumps(part))

    def complete(self, session, message, finish="stop", at=None):
        at = at or self._tick()
        sql = "UPDATE message SET time_updated = ?, data = json_set(data, '$.finish', ?, '$.time.completed', ?)"
        self._write(session, f"{sql} WHERE id = ?", at, finish, at, message)

    def prompt(self, words, session="s"):
        return self.message(session, "user", text(words))

    def step(self, *parts, session="s", finish="stop", **facts):
        self.complete(session, self.message(session, "assistant", *parts, **facts), finish)

    def run(self, prompt, reply, *tools, session="s"):
        first = self.prompt(prompt, session)
        if tools:
            self.step(*tools, session=session, finish="tool-calls")
        self.step(text(reply), session=session)
        return first

    def fork(self, session, to):
        """Yields after each write."""
        self.session(to)
        rows = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created"
        for message, at, data in self.db.execute(rows, [session]).fetchall():
            copy = self.message(to, at=at, **json.loads(data))
            yield
            for (part,) in self.db.execute("SELECT data FROM part WHERE message_id = ?", [message]).fetchall():
                self.add_part(to, copy, json.loads(part))
                yield

    def truncate(self, session, keep):
        later = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created LIMIT -1 OFFSET ?"
        self._write(session, f"DELETE FROM message WHERE id IN ({later})", session, keep)

    def delete(self, session):
        self.truncate(session, 0)
        self.db.execute("DELETE FROM session WHERE id = ?", [session])

    def close(self):
        self.db.close()

    def _write(self, session, sql, *values):
        self.db.execute(sql, values)
        self.db.execute("INSERT INTO event VALUES (?)", [session])

    def _tick(self):
        self.clock = max(self.clock + 1, round(time.time() * 1000))
        return self.clock
