"""Hermes' `state.db`. Columns are probed, since its schema number moves with changes that do not concern us."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import orjson

from canvasd.hosts.database import SessionDatabase
from canvasd.hosts.values import moment, name, string
from canvasd.model.checks import Routine
from canvasd.model.record import Record
from canvasd.stores.base import Stamp

MAX_ANCESTORS = 64
IDS_PER_QUERY = 250

_TICK = re.compile(r"cron_(.+)_\d{8}_\d{6}")
_FIELDS = ("role", "content", "tool_calls", "tool_call_id", "tool_name")
_MARKS = ("finish_reason", "timestamp", "display_kind", "observed")  # a copy of the row may change these
_SESSION_FIELDS = (
    *("parent_session_id", "cwd", "git_branch", "git_repo_root", "title", "source", "model_config", "billing_mode"),
    *("started_at", "ended_at", "end_reason"),
)


@dataclass(frozen=True, slots=True)
class SessionRow:
    id: str
    parent: str = ""
    cwd: str = ""
    branch: str = ""
    repository: str = ""
    title: str = ""
    started_at: float | None = None
    end_reason: str | None = None  # None while the session is open
    subagent: bool = False
    branched: bool = False
    subscription: bool = False  # true of every session on the Codex runtime, and of some others


class HermesDatabase(SessionDatabase):
    readable = ("sessions", "messages")
    required: ClassVar = {
        "sessions": {"id"},
        "messages": {"id", "session_id", "role", "content", "timestamp", "tool_calls", "finish_reason"},
    }
    growing = ("messages",)

    def sessions(self) -> dict[str, Stamp]:
        rows = self.db.query(
            "SELECT session_id, min(id), max(id), max(timestamp) FROM messages GROUP BY session_id ORDER BY 2"
        )
        return {
            session: Stamp(f"{first} {last} {time}", moment(time) or 0.0)
            for session, first, last, time in rows
            if isinstance(session, str)
        }

    def lineage(self, session: str) -> list[SessionRow]:
        """The sessions that this one continues or branched from, oldest first, and then itself."""
        chain = [self._session(session)]
        while chain[0].parent and not chain[0].subagent and len(chain) < MAX_ANCESTORS:
            if any(row.id == chain[0].parent for row in chain):
                break
            chain.insert(0, self._session(chain[0].parent))
        return chain

    def routine_of(self, session: str) -> Routine | None:
        """A job's name is only in its sessions' titles, and each gets one as it ends."""
        if not (tick := _TICK.fullmatch(session)):
            return None
        title = self.column("sessions", "title")
        sql = f"SELECT {title} FROM sessions WHERE id BETWEEN ? AND ? AND {title} != '' ORDER BY id DESC LIMIT 1"
        titles = [string(title) for (title,) in self.db.query(sql, f"cron_{tick[1]}_", session)]
        return Routine(tick[1], titles[0].rsplit(" · ", 1)[0] if titles else f"job {tick[1]}")

    def first_row(self, session: str) -> int:
        (first,) = self.db.query("SELECT min(id) FROM messages WHERE session_id = ?", session)[0]
        return first if isinstance(first, int) else 2**62

    def records(self, session: str, after: int = -1) -> Iterator[Record]:
        """A row over the size limit has empty `data`."""
        columns = ", ".join(self.column("messages", field) for field in (*_FIELDS, *_MARKS))
        # Sessions interleave, and the host's index does not order a session's rows by id. So find the ids first.
        found = self.db.query("SELECT id FROM messages WHERE session_id = ? AND id > ? ORDER BY id", session, after)
        for start in range(0, len(found), IDS_PER_QUERY):
            ids = tuple(row_id for (row_id,) in found[start : start + IDS_PER_QUERY])
            where = f"id IN ({', '.join('?' * len(ids))})"
            for row_id, *values in self.db.follow("messages", "id", columns, where, ids, after):
                data = {field: string(value) for field, value in zip(_FIELDS, values, strict=False)}
                record = Record(self.store, session, row_id, orjson.dumps(data), data, str(row_id))
                record.data.update(zip(_MARKS, values[len(_FIELDS) :], strict=False))
                record.time = moment(record.data.get("timestamp"))
                yield record

    def has_earlier_row(self, sessions: list[str], record: Record, *, same: str) -> bool:
        """Whether one of the sessions has an older row with the same "timestamp" or "content"."""
        value = record.time if same == "timestamp" else record.data["content"]
        column = same if same == "timestamp" else "coalesce(content, '')"
        sql = f"SELECT 1 FROM messages WHERE session_id = ? AND {column} = ? AND id < ? AND role = ? LIMIT 1"
        return any(self.db.query(sql, session, value, record.position, record.data["role"]) for session in sessions)

    def _session(self, session: str) -> SessionRow:
        columns = ", ".join(self.column("sessions", column) for column in _SESSION_FIELDS)
        rows = self.db.query(f"SELECT {columns} FROM sessions WHERE id = ?", session)
        if not rows:
            return SessionRow(session)
        row = dict(zip(_SESSION_FIELDS, rows[0], strict=True))
        config = string(row["model_config"])
        return SessionRow(
            session,
            parent=name(row["parent_session_id"]),
            cwd=string(row["cwd"]),
            branch=string(row["git_branch"]),
            repository=string(row["git_repo_root"]),
            title=string(row["title"]),
            started_at=moment(row["started_at"]),
            end_reason=string(row["end_reason"]) if row["ended_at"] else None,
            subagent=row["source"] == "subagent" or '"_delegate_from"' in config,
            branched='"_branched_from"' in config,
            subscription=row["billing_mode"] == "subscription_included",
        )
