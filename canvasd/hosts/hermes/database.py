"""Hermes' `state.db`. Columns are probed, since its schema number moves with changes that do not concern us."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import orjson

from canvasd.hosts.database import SessionDatabase
from canvasd.hosts.values import moment, name, string
from canvasd.model.record import Record
from canvasd.stores.base import Stamp

MAX_ANCESTORS = 64

_FIELDS = ("role", "content", "tool_calls", "tool_call_id", "tool_name")


@dataclass(frozen=True, slots=True)
class SessionRow:
    id: str
    parent: str = ""
    cwd: str = ""
    branch: str = ""
    started_at: float | None = None
    end_reason: str | None = None  # None while the session is open
    subagent: bool = False
    branched: bool = False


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

    def first_row(self, session: str) -> int:
        (first,) = self.db.query("SELECT min(id) FROM messages WHERE session_id = ?", session)[0]
        return first if isinstance(first, int) else 2**62

    def records(self, session: str, after: int = -1) -> Iterator[Record]:
        """A row over the size limit has empty `data`."""
        columns = ", ".join(self.column("messages", field) for field in (*_FIELDS, "finish_reason", "timestamp"))
        # The plus keeps SQLite on the primary key, so that an append costs only the rows after the cursor.
        after = max(after, self.first_row(session) - 1) if after < 0 else after
        (last,) = self.db.query("SELECT max(id) FROM messages WHERE session_id = ?", session)[0]
        where = "+session_id = ? AND id <= ?"
        for row_id, *values in self.db.follow("messages", "id", columns, where, (session, last), after):
            data = {field: string(value) for field, value in zip(_FIELDS, values, strict=False)}
            # The hash leaves out what a copy of the row would change.
            record = Record(self.store, session, row_id, orjson.dumps(data), data, str(row_id))
            if values:
                record.data["finish_reason"], record.time = string(values[-2]), moment(values[-1])
            yield record

    def has_earlier_row(self, sessions: list[str], record: Record, *, same: str) -> bool:
        """Whether one of the sessions has an older row with the same "timestamp" or "content"."""
        value = record.time if same == "timestamp" else record.data["content"]
        column = same if same == "timestamp" else "coalesce(content, '')"
        sql = f"SELECT 1 FROM messages WHERE session_id = ? AND {column} = ? AND id < ? AND role = ? LIMIT 1"
        return any(self.db.query(sql, session, value, record.position, record.data["role"]) for session in sessions)

    def _session(self, session: str) -> SessionRow:
        wanted = ("parent_session_id", "cwd", "git_branch", "started_at", "ended_at", "end_reason", "source")
        columns = ", ".join(self.column("sessions", column) for column in (*wanted, "model_config"))
        for parent, cwd, branch, started, ended, reason, source, config in self.db.query(
            f"SELECT {columns} FROM sessions WHERE id = ?", session
        ):
            subagent = source == "subagent" or '"_delegate_from"' in string(config)
            end_reason = string(reason) if ended else None
            branched = '"_branched_from"' in string(config)
            return SessionRow(
                session, name(parent), string(cwd), string(branch), moment(started), end_reason, subagent, branched
            )
        return SessionRow(session)
