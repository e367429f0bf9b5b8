"""opencode's database. The same file holds its credentials, so only these tables may be read.

A record is one message with its parts. Its position is the time of its creation, which a fork keeps.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, ClassVar

import orjson

from canvasd.hosts.database import SessionDatabase
from canvasd.hosts.opencode import messages
from canvasd.hosts.values import integer, moment, name, string
from canvasd.model.events import Context
from canvasd.model.record import Record
from canvasd.stores.base import Stamp
from canvasd.stores.parse import parse_object
from canvasd.stores.sqlite import PAGE_ROWS, TooLarge

MESSAGES = "message"
API_MESSAGES = "session_message"  # the newer API's, with their parts inline

Key = tuple[int, str]  # a message's place in its session: time of creation, then id

_UNTITLED = re.compile(r"(New|Child) session - \d{4}-")
_FORK_MARK = re.compile(r" \(fork #\d+\)$")


@dataclass(frozen=True, slots=True)
class SessionRow:
    context: Context
    created: int = 0
    undone_from: str = ""  # the id of the first record that the user has undone


class OpencodeDatabase(SessionDatabase):
    readable = ("session", MESSAGES, "part", API_MESSAGES, "project", "event", "event_sequence")
    required: ClassVar = {
        "session": {"id", "directory", "time_created"},
        MESSAGES: {"id", "session_id", "time_created", "time_updated", "data"},
        "part": {"id", "message_id", "data"},
    }
    growing = (MESSAGES, API_MESSAGES, "event")  # an update in place adds a row only to `event`
    session_columns: ClassVar = {"event": "aggregate_id"}

    def sessions(self) -> dict[str, Stamp]:
        last_rows = [
            f"""coalesce((SELECT time_updated || ' ' || id || ' ' || length(data) FROM {table} WHERE session_id = s.id
                 ORDER BY time_created DESC, id DESC LIMIT 1), '')"""
            for table in (MESSAGES, API_MESSAGES)
            if self.columns[table]
        ]
        writes = "SELECT seq FROM event_sequence WHERE aggregate_id = s.id" if self.columns["event_sequence"] else "0"
        rows = self.db.query(
            f"SELECT id, ({writes}), max({', '.join(last_rows)}, '') FROM session s ORDER BY time_created, id"
        )
        return {
            session: Stamp(f"{count} {last}", moment(last.partition(" ")[0]) or 0.0)
            for session, count, last in rows
            if last and isinstance(session, str)
        }

    def describe(self, session: str) -> SessionRow:
        optional = ", ".join(
            self.column("session", column) for column in ("parent_id", "title", "revert", "project_id")
        )
        for directory, created, parent, title, revert, project in self.db.query(
            f"SELECT directory, time_created, {optional} FROM session WHERE id = ?", session
        ):
            title = "" if _UNTITLED.match(string(title)) else _FORK_MARK.sub("", string(title))
            context = Context(cwd=string(directory) or None, subagent=bool(parent), title=title or None)
            context.repository, context.parent = self._repository(project), name(parent) or None
            undone = name((parse_object(string(revert)) or {}).get("messageID"))
            times = self.db.query(f"SELECT time_created FROM {MESSAGES} WHERE id = ?", undone)
            return SessionRow(context, integer(created) or 0, _record_id("user", times[0][0]) if times else "")
        return SessionRow(Context())

    def holder_of(self, created: int, before: int) -> str | None:
        """The first session, begun `before` another, that has a message from this instant. A fork names no origin."""
        rows = self.db.query(
            f"""SELECT id FROM session s WHERE time_created < ?
                AND EXISTS (SELECT 1 FROM {MESSAGES} WHERE session_id = s.id AND time_created = ?)
                ORDER BY time_created LIMIT 1""",
            before,
            created,
        )
        return name(rows[0][0]) if rows else None

    def origins(self, session: str, created: int) -> list[str | None]:
        """The holders of a fork's first and last copied message, which change when an original is deleted."""
        sql = f"SELECT min(time_created), max(time_created) FROM {MESSAGES} WHERE session_id = ? AND time_created < ?"
        return [self.holder_of(copied, created) for copied in self.db.query(sql, session, created)[0] if copied]

    def has_up_to(self, session: str, key: Key, count: int) -> bool:
        """Whether that message is still there, and still the last of so many."""
        sql = f"SELECT count(*), sum(id = :id) FROM ({self._keys()}) WHERE (time_created, id) <= (:time, :id)"
        return self.db.query(sql, session=session, time=key[0], id=key[1]) == [(count, 1)]

    def messages(self, session: str, after: Key) -> Iterator[tuple[Key, Record]]:
        """A message that cannot be read has empty `data`."""
        sql = f"SELECT * FROM ({self._keys()}) WHERE (time_created, id) > (:time, :id) ORDER BY 1, 2 LIMIT {PAGE_ROWS}"
        while rows := self.db.query(sql, session=session, time=after[0], id=after[1]):
            for created, message, table in rows:
                after, data = (created, message), self._content(table, message)
                record = Record(self.store, session, created, orjson.dumps(messages.lasting(data)), data)
                record.id = _record_id(string(data.get("role")), created)
                record.time = moment(data.get("completed")) or moment(created)
                yield after, record

    def records(self, session: str, after: int = -1) -> Iterator[Record]:
        return (record for _, record in self.messages(session, (after + 1, "")))

    def records_at(self, session: str, position: int) -> list[Record]:
        return list(takewhile(lambda record: record.position == position, self.records(session, position - 1)))

    def _keys(self) -> str:
        """A query for a session's messages, in which the newer API's count from its first prompt after all others."""
        ours = "session_id = :session AND typeof(time_created) = 'integer' AND typeof(id) = 'text'"
        keys = f"SELECT time_created, id, '{MESSAGES}' FROM {MESSAGES} WHERE {ours}"
        if not self.columns[API_MESSAGES]:
            return keys
        last = f"SELECT coalesce(max(time_created), 0) FROM {MESSAGES} WHERE {ours}"
        first = (
            f"SELECT min(time_created) FROM {API_MESSAGES} WHERE {ours} AND type = 'user' AND time_created > ({last})"
        )
        return f"""{keys} UNION ALL SELECT time_created, id, '{API_MESSAGES}' FROM {API_MESSAGES}
                   WHERE {ours} AND time_created >= ({first})"""

    def _content(self, table: str, message: str) -> dict[str, Any]:
        """The message is read before its parts: once it says that it is complete, so are they."""
        kind = self.column(table, "type")
        with suppress(TooLarge):
            for role, text in self.db.query(f"SELECT {kind}, CAST(data AS BLOB) FROM {table} WHERE id = ?", message):
                if (data := parse_object(text or b"")) is None:
                    break
                if table == API_MESSAGES:
                    return messages.from_api(string(role), data)
                parent = name(data.get("parentID"))
                if parent and not self.db.query(f"SELECT 1 FROM {table} WHERE id = ?", parent):
                    return {"role": messages.ORPHAN}
                ids = self.db.query("SELECT id FROM part WHERE message_id = ? ORDER BY id", message)
                return messages.from_rows(data, [self._part(part) for (part,) in ids])
        return {}

    def _part(self, part: str) -> dict[str, Any]:
        with suppress(TooLarge):
            for (text,) in self.db.query("SELECT CAST(data AS BLOB) FROM part WHERE id = ?", part):
                return parse_object(text or b"") or {}
        return {}

    def _repository(self, project: object) -> str | None:
        rows = (
            self.db.query("SELECT worktree FROM project WHERE id = ?", project)
            if "worktree" in self.columns["project"]
            else []
        )
        return next((string(folder) for (folder,) in rows if folder != "/"), None)  # "/" stands for no repository


def _record_id(role: str, created: int) -> str:
    """A fork gives its copies new ids, so those cannot serve."""
    return f"{role}-{created}"
