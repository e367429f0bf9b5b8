"""OpenClaw's SQLite store. The same file holds its credentials, so only these tables may be read."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple
from zlib import crc32

from msgspec.structs import replace

from canvasd.hosts.base import Reading, Stream
from canvasd.hosts.database import SessionDatabase
from canvasd.hosts.openclaw.transcript import TranscriptReader
from canvasd.hosts.values import moment, name
from canvasd.model.errors import Rewritten, StoreError
from canvasd.model.events import Context
from canvasd.model.record import Health, Record
from canvasd.stores.parse import parse_line
from canvasd.stores.sqlite import Row

DATABASE = "openclaw-agent.sqlite"
SESSIONS = "session_windows"
EVENTS = "transcript_events"
GENERATIONS = "transcript_rewrite_watermarks"
TRAJECTORY = "trajectory_runtime_events"

_CARRIES_ON = ("fork", "rewind", "recovery", "compaction")
_FACTS = ("session_key", "spawned_by", "display_name", "channel", "previous_session_id", "reason", "created_at")


class SessionRow(NamedTuple):
    context: Context
    generation: str  # it changes when rows are rewritten
    previous: str  # a rewind starts a session with a copy of this one
    created: float | None


class OpenClawDatabase(SessionDatabase):
    readable = (SESSIONS, EVENTS, GENERATIONS, TRAJECTORY)
    required: ClassVar = {
        SESSIONS: {"session_id", "session_key"},
        EVENTS: {"session_id", "seq", "event_json", "created_at"},
    }
    growing: ClassVar = {EVENTS: "session_id", TRAJECTORY: "session_id"}

    def probe(self) -> bool:
        # Releases that keep transcripts in files have a database of the usual name too, for credentials alone.
        tables = self.tables()
        may_be_another = "auth_profile_store" in tables or not self.path.endswith(DATABASE)
        if may_be_another and not any("transcript" in table or table == SESSIONS for table in tables):
            return False
        return super().probe()

    def marks(self) -> list[tuple[object, str, object]]:
        generation = f"SELECT generation FROM {GENERATIONS} WHERE session_id = w.session_id"
        rows = self.query(
            f"""SELECT session_id, ({generation if "generation" in self.columns[GENERATIONS] else "NULL"}),
                (SELECT seq || ' ' || created_at FROM {EVENTS} WHERE session_id = w.session_id
                 ORDER BY seq DESC LIMIT 1)
                FROM {SESSIONS} w ORDER BY {self.column(SESSIONS, "created_at")}, session_id"""
        )
        return [(session, f"{generation} {last}", last.partition(" ")[2]) for session, generation, last in rows if last]

    def facts(self, session: str) -> SessionRow:
        row = self.row(SESSIONS, "session_id", session, *_FACTS)
        key, parent, title, channel, previous, reason, created = (name(row.get(column)) for column in _FACTS)
        context = Context(session, key or None, subagent=bool(parent) or ":subagent:" in key or None)
        context.title = None if channel or key.endswith(f":{title}") else title or None  # those only name the place
        context.continues = previous or None if reason in _CARRIES_ON else None
        if parent:  # a session's key, which passes from each session to the next
            newest = f"ORDER BY {self.column(SESSIONS, 'created_at')} > ?, rowid DESC"
            found = self.find(f"session_key = ? {newest}", parent, int(created or 0))
            context.parent = found and found[1]
        generation = name(self.row(GENERATIONS, "session_id", session, "generation").get("generation"))
        return SessionRow(context, generation, previous, moment(row.get("created_at")))

    def find(self, where: str, *values: object) -> "tuple[OpenClawDatabase, str] | None":
        """The first such session, here or among another agent's."""
        sql = f"SELECT session_id FROM {SESSIONS} WHERE {where} LIMIT 1"
        for (session,) in self.query(sql, *values):
            return self, name(session)
        for path in Path(self.path).parent.parent.parent.glob(f"*/agent/{DATABASE}"):
            with suppress(OSError, StoreError), closing(OpenClawDatabase(str(path))) as other:
                for (session,) in other.query(sql, *values) if other.probe() else ():
                    return other, name(session)
        return None

    def rows(self, session: str, after: int) -> Iterator[Row]:
        columns = f"CAST(event_json AS BLOB), {self.column(EVENTS, 'event_zstd')}"
        return self.follow(EVENTS, "seq", columns, session, after)

    def parse(self, session: str, row: Row, health: Health) -> list[Record]:
        line = None if len(row) < 3 else row[1] or (self.unpack(row[2]) if isinstance(row[2], bytes) else None)
        if line is None:
            health.count_unreadable()
            return []
        return [Record(self.store, session, row[0], raw, data) for raw, data in parse_line(line, health)]

    def records(self, session: str, after: int = -1) -> Iterator[Record]:
        return (record for row in self.rows(session, after) for record in self.parse(session, row, Health()))

    def markers(self, session: str, after: int) -> Iterator[Row]:
        """Trajectory rows. The bulky ones come without their text: an event's type stands near its start."""
        if not self.columns[TRAJECTORY]:
            return iter(())
        marker = """CASE WHEN length(event_json) < 2048 OR instr(substr(event_json, 1, 512), '"session.')
                    THEN CAST(event_json AS BLOB) END"""
        return self.follow(TRAJECTORY, "seq", marker, session, after)

    def last_marker_row(self, session: str) -> int:
        sql = f"SELECT coalesce(max(seq), -1) FROM {TRAJECTORY} WHERE session_id = ?"
        return int(self.query(sql, session)[0][0]) if self.columns[TRAJECTORY] else -1


@dataclass
class OpenClawRowReader(TranscriptReader):
    generation: str = ""
    row_sum: int = 0  # of the row at `position`, since a restored or replaced file keeps its generations
    trajectory_seq: int = -1
    past_copies: bool = False

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        database, session = stream.store, stream.session
        assert isinstance(database, OpenClawDatabase)
        self._read_trajectory(database, session)
        context, generation, previous, created = database.facts(session)
        rows = database.rows(session, self.position - 1)
        if self.position >= 0 and (generation != self.generation or _checksum(next(rows, ())) != self.row_sum):
            raise Rewritten
        self.generation = generation
        self.take_key(context.key)
        self.past_copies |= not (previous and created)
        yield [context if self.past_copies else replace(context, session_id=previous)]
        for row in rows:
            self.position, self.row_sum = row[0], _checksum(row)
            events = [event for record in database.parse(session, row, self.health) for event in self.decode(record)]
            if created and not self.past_copies and self.run:
                # Copied runs keep their session's name, so they read the same from either.
                self.past_copies = (self.run.time or 0) >= created
                origin = previous if self.health.messages > 1 else None  # it may have copied nothing
                events.append(Context(session, continues=origin) if self.past_copies else Context(previous))
            yield events
        yield self.caught_up()

    def _read_trajectory(self, database: OpenClawDatabase, session: str) -> None:
        again = database.last_marker_row(session) < self.trajectory_seq  # expired rows' numbers are used anew
        seq, events = -1 if again else self.trajectory_seq, []
        for seq, *text in database.markers(session, seq):  # noqa: B007, B020
            if text and text[0] and b'"session.' in text[0]:
                events += [data for _, data in parse_line(text[0], Health())]
        self.trajectory_seq = seq
        self.add_markers(events, again=again)


def _checksum(row: Row) -> int:
    return crc32(repr(row).encode())
