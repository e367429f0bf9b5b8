"""Hermes' `state.db`. Columns are probed, since its schema number moves with changes that do not concern us."""

import re
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import orjson

from canvasd.hosts.database import SessionDatabase
from canvasd.hosts.values import moment, string
from canvasd.model.checks import Routine
from canvasd.model.events import Context
from canvasd.model.record import Record

MAX_ANCESTORS = 64

_TICK = re.compile(r"cron_(.+)_\d{8}_\d{6}")
_FIELDS = ("role", "content", "tool_calls", "tool_call_id", "tool_name")
_MARKS = ("finish_reason", "timestamp", "display_kind", "observed")  # a copy of the row may change these
_CONTEXT = ("parent_session_id", "cwd", "git_branch", "git_repo_root", "title")
_FACTS = ("source", "model_config", "started_at", "ended_at", "end_reason", "billing_mode")


class SessionRow(NamedTuple):
    id: str
    context: Context
    started_at: float
    end_reason: str | None  # None while the session is open
    branched: bool
    subscription: bool  # true of every session on the Codex runtime, and of some others


class HermesDatabase(SessionDatabase):
    readable = ("sessions", "messages")
    required: ClassVar = {
        "sessions": {"id"},
        "messages": {"id", "session_id", "role", "content", "timestamp", "tool_calls", "finish_reason"},
    }
    growing: ClassVar = {"messages": "session_id"}

    def marks(self) -> list[tuple[object, str, object]]:
        sql = "SELECT session_id, min(id), max(id), max(timestamp) FROM messages GROUP BY session_id ORDER BY 2"
        return [(session, f"{first} {last} {time}", time) for session, first, last, time in self.query(sql)]

    def facts(self, session: str) -> list[SessionRow]:
        """Its lineage: the sessions that it continues or branched from, oldest first, and then itself."""
        chain = {session: (row := self._session(session))}
        while (parent := row.context.continues) and parent not in chain and len(chain) < MAX_ANCESTORS:
            chain[parent] = row = self._session(parent)
        return list(reversed(chain.values()))

    def routine_of(self, session: str) -> Routine | None:
        """A job's name is only in its sessions' titles, and each gets one as it ends."""
        if not (tick := _TICK.fullmatch(session)):
            return None
        title = self.column("sessions", "title")
        sql = f"SELECT {title} FROM sessions WHERE id BETWEEN ? AND ? AND {title} != '' ORDER BY id DESC LIMIT 1"
        titles = [string(title) for (title,) in self.query(sql, f"cron_{tick[1]}_", session)]
        return Routine(tick[1], titles[0].rsplit(" · ", 1)[0] if titles else f"job {tick[1]}")

    def first_row(self, session: str) -> int:
        (first,) = self.query("SELECT min(id) FROM messages WHERE session_id = ?", session)[0]
        return first if isinstance(first, int) else 2**62

    def records(self, session: str, after: int = -1) -> Iterator[Record]:
        """A row over the size limit has empty `data`."""
        columns = ", ".join(self.column("messages", field) for field in (*_FIELDS, *_MARKS))
        for row_id, *values in self.follow("messages", "id", columns, session, after):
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
        return any(self.query(sql, session, value, record.position, record.data["role"]) for session in sessions)

    def _session(self, session: str) -> SessionRow:
        row = self.row("sessions", "id", session, *_CONTEXT, *_FACTS)
        parent, cwd, branch, repository, title = (string(row.get(column)) or None for column in _CONTEXT)
        config, subscription = string(row.get("model_config")), row.get("billing_mode") == "subscription_included"
        subagent = row.get("source") == "subagent" or '"_delegate_from"' in config
        context = Context(session, cwd=cwd, branch=branch, subagent=subagent, title=title, repository=repository)
        context.parent, context.continues = (parent, None) if subagent else (None, parent)
        started_at = moment(row.get("started_at")) or 0.0
        end_reason = string(row.get("end_reason")) if row.get("ended_at") else None
        return SessionRow(session, context, started_at, end_reason, '"_branched_from"' in config, subscription)
