"""opencode's database. The same file holds its credentials, so only these tables may be read.

A record is one message with its parts. Its position is the time of its creation, which a fork keeps.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple

import orjson

from canvasd.hosts.database import SessionDatabase
from canvasd.hosts.values import first_string, integer, mapping, mappings, moment, name, string, text_of
from canvasd.model.events import Context
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object
from canvasd.stores.sqlite import TooLarge

PAGE_ROWS = 256
MESSAGES = "message"
API_MESSAGES = "session_message"  # the newer API's, with their parts inline
ORPHAN = "orphan"  # a step whose prompt is gone: an undo deletes its rows one by one, oldest first

Key = tuple[int, str]  # a message's place in its session: time of creation, then id
Message = dict[str, Any]  # the one shape to which both ways of storing it are brought

_SESSION_FIELDS = ("directory", "time_created", "parent_id", "title", "revert", "project_id")
_UNTITLED = re.compile(r"(New|Child) session - \d{4}-")
_FORK_MARK = re.compile(r" \(fork #\d+\)$")


class SessionRow(NamedTuple):
    context: Context
    created: int
    undone_from: str | None  # the id of the first record that the user has undone


class OpencodeDatabase(SessionDatabase):
    readable = ("session", MESSAGES, "part", API_MESSAGES, "project", "event", "event_sequence")
    required: ClassVar = {
        "session": {"id", "directory", "time_created"},
        MESSAGES: {"id", "session_id", "time_created", "time_updated", "data"},
        "part": {"id", "message_id", "data"},
    }
    # An update in place adds a row only to `event`.
    growing: ClassVar = {MESSAGES: "session_id", API_MESSAGES: "session_id", "event": "aggregate_id"}

    def marks(self) -> list[tuple[object, str, object]]:
        last_rows = [
            f"""coalesce((SELECT time_updated || ' ' || id || ' ' || length(data) FROM {table} WHERE session_id = s.id
                 ORDER BY time_created DESC, id DESC LIMIT 1), '')"""
            for table in (MESSAGES, API_MESSAGES)
            if self.columns[table]
        ]
        writes = "SELECT seq FROM event_sequence WHERE aggregate_id = s.id" if self.columns["event_sequence"] else "0"
        sql = f"SELECT id, ({writes}), max({', '.join(last_rows)}, '') FROM session s ORDER BY time_created, id"
        return [(session, f"{count} {last}", last.split(" ")[0]) for session, count, last in self.query(sql) if last]

    def describe(self, session: str) -> SessionRow:
        row = self.row("session", "id", session, *_SESSION_FIELDS)
        title, parent = _FORK_MARK.sub("", string(row.get("title"))), name(row.get("parent_id")) or None
        worktree = string(self.row("project", "id", row.get("project_id"), "worktree").get("worktree"))
        context = Context(cwd=string(row.get("directory")) or None, subagent=bool(parent), parent=parent)
        context.title = title if title and not _UNTITLED.match(title) else None
        context.repository = worktree if worktree not in ("", "/") else None  # "/" stands for no repository
        undone = name((parse_object(string(row.get("revert"))) or {}).get("messageID"))
        undone_at = self.row(MESSAGES, "id", undone, "time_created").get("time_created")
        return SessionRow(context, integer(row.get("time_created")) or 0, undone_at and _record_id("user", undone_at))

    def holder_of(self, created: int, before: int) -> str | None:
        """The first session, begun `before` another, that has a message from this instant. A fork names no origin."""
        has_it = f"EXISTS (SELECT 1 FROM {MESSAGES} WHERE session_id = s.id AND time_created = ?)"
        sql = f"SELECT id FROM session s WHERE time_created < ? AND {has_it} ORDER BY time_created LIMIT 1"
        return next((name(holder) for (holder,) in self.query(sql, before, created)), None)

    def facts(self, session: str) -> object:
        """With the holders of a fork's first and last copied message, which change when an original is deleted."""
        row = self.describe(session)
        sql = f"SELECT min(time_created), max(time_created) FROM {MESSAGES} WHERE session_id = ? AND time_created < ?"
        return row, [self.holder_of(copy, row.created) for copy in self.query(sql, session, row.created)[0] if copy]

    def has_up_to(self, session: str, key: Key, count: int) -> bool:
        """Whether that message is still there, and still the last of so many."""
        sql = f"SELECT count(*), sum(id = :id) FROM ({self._keys()}) WHERE (time_created, id) <= (:time, :id)"
        return self.query(sql, session=session, time=key[0], id=key[1]) == [(count, 1)]

    def messages(self, session: str, after: Key) -> Iterator[tuple[Key, Record]]:
        """A message that cannot be read has empty `data`."""
        sql = f"SELECT * FROM ({self._keys()}) WHERE (time_created, id) > (:time, :id) ORDER BY 1, 2 LIMIT {PAGE_ROWS}"
        while rows := self.query(sql, session=session, time=after[0], id=after[1]):
            for created, message, table in rows:
                after, data = (created, message), self._content(table, message)
                raw, record_id = orjson.dumps(_lasting(data)), _record_id(string(data.get("role")), created)
                time = moment(data.get("completed")) or moment(created)
                yield after, Record(self.store, session, created, raw, data, record_id, time)

    def records(self, session: str, after: int = -1) -> Iterator[Record]:
        return (record for _, record in self.messages(session, (after + 1, "")))

    def _keys(self) -> str:
        """A query for a session's messages, in which the newer API's count from its first prompt after all others."""
        ours = "session_id = :session AND typeof(time_created) = 'integer' AND typeof(id) = 'text'"
        keys = f"SELECT time_created, id, '{MESSAGES}' FROM {MESSAGES} WHERE {ours}"
        if not self.columns[API_MESSAGES]:
            return keys
        last = f"SELECT coalesce(max(time_created), 0) FROM {MESSAGES} WHERE {ours}"
        newer = f"FROM {API_MESSAGES} WHERE {ours}"
        first = f"SELECT min(time_created) {newer} AND type = 'user' AND time_created > ({last})"
        return f"{keys} UNION ALL SELECT time_created, id, '{API_MESSAGES}' {newer} AND time_created >= ({first})"

    def _content(self, table: str, message: str) -> dict[str, Any]:
        """The message is read before its parts: once it says that it is complete, so are they."""
        if (data := self._data(table, message)) is None:
            return {}
        if table == API_MESSAGES:
            return _from_api(string(self.row(table, "id", message, "type").get("type")), data)
        if (parent := name(data.get("parentID"))) and not self.row(table, "id", parent, "id"):
            return {"role": ORPHAN}
        parts = self.query("SELECT id FROM part WHERE message_id = ? ORDER BY id", message)
        return _from_rows(data, [self._data("part", part) or {} for (part,) in parts])

    def _data(self, table: str, row_id: str) -> dict[str, Any] | None:
        with suppress(TooLarge):
            for (text,) in self.query(f"SELECT CAST(data AS BLOB) FROM {table} WHERE id = ?", row_id):
                return parse_object(text or b"")
        return None


def _record_id(role: str, created: int) -> str:
    """A fork gives its copies new ids, so those cannot serve."""
    return f"{role}-{created}"


def _from_rows(data: dict[str, Any], parts: list[dict[str, Any]]) -> Message:
    error = mapping(data.get("error"))
    return {
        "role": data.get("role"),
        "completed": mapping(data.get("time")).get("completed"),
        "finish": string(data.get("finish")),
        "is_summary": data.get("summary") is True,  # on a user's message, it is an object
        "error": string(error.get("name")),
        "why": first_string(mapping(error.get("data")), "message"),
        "structured": data.get("structured"),  # the answer, where the prompt gave a schema
        "parts": parts,
    }


def _from_api(kind: str, data: dict[str, Any]) -> Message:
    if kind in ("user", "synthetic", "compaction"):
        part_type = "compaction" if kind == "compaction" else "text"
        part = {"type": part_type, "text": data.get("text"), "synthetic": kind == "synthetic"}
        return _from_rows(data | {"role": "user"}, [part])
    error = mapping(data.get("error"))
    as_a_row = data | {"role": kind, "error": {"name": error.get("type"), "data": error}}
    return _from_rows(as_a_row, [_api_part(part) for part in mappings(data.get("content"))])


def _lasting(message: Message) -> object:
    """What a locator's hash covers. The host goes on adding notes to rows long after a run."""
    parts = [
        (part.get("text"), part.get("callID"), [state.get(key) for key in ("input", "output", "error")])
        for part in message.get("parts", ())
        if (state := mapping(part.get("state"))) or part.get("type") == "text"
    ]
    return message.get("role"), message.get("why"), parts


def _api_part(part: dict[str, Any]) -> dict[str, Any]:
    if part.get("type") != "tool":
        return part
    state = mapping(part.get("state"))
    output, error = text_of(state.get("content")), mapping(state.get("error")).get("message")
    outcome = {"output": output, "error": error, "metadata": state.get("structured")}
    return {"type": "tool", "tool": part.get("name"), "callID": part.get("id"), "state": state | outcome}
