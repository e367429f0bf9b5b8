"""A reader turns one session's records into events, and says when a run ends.

Readers are dataclasses of plain values, which the daemon saves as they stand. So they must never hold
transcript text: use `values.digest` to remember one.
"""

from collections.abc import Container, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec import Struct

from canvasd.hosts.voices import is_chore, opens_an_observer, own_words
from canvasd.model.checks import Routine
from canvasd.model.events import Call, End, Event, Halt, Outcome, Prompt, Steer, Withdraw
from canvasd.model.record import Health, Record
from canvasd.stores.base import Store
from canvasd.stores.jsonl import Cursor, read_records

if TYPE_CHECKING:
    from canvasd.hosts.base import Host

MAX_FALSE_ENDS = 64

# One item per record. After each, the reader may be saved and dropped.
Reading = Generator[Iterable[Event], None, None]


class Stream(Struct, frozen=True, gc=False):
    """The address of one session."""

    host: "Host"
    store: Store
    session: str = ""

    @property
    def path(self) -> str:
        return self.store.path

    def reader(self) -> "Reader":
        return self.host.reader(self.store)

    def records(self) -> Iterator[Record]:
        return self.store.records(self.session)

    def records_at(self, position: int) -> list[Record]:
        return self.store.records_at(self.session, position)


@dataclass(slots=True)
class OpenRun:
    anchor: str
    time: float | None
    position: int
    tentative: bool = False  # it is a run only if a model answers
    looks: Outcome | None = None  # how it ended, if nothing more comes
    false_ends: list[str] = field(default_factory=list)


@dataclass
class Reader:
    health: Health = field(default_factory=Health)
    run: OpenRun | None = None
    housekeeping: bool = False  # true of the whole session
    has_delegated: bool = False
    position: int = -1  # of the last record read, in a store that has no cursor of its own

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        """Carry on from where the last call stopped; raises `Rewritten` if that place is gone.

        With `to_end`, no later call will come, so nothing may be held back for one.
        """
        raise NotImplementedError

    def decode(self, record: Record) -> list[Event]:
        """One record's events. On a new reader this gives a lone record's text, which is how evidence is shown."""
        events = self.events_of(record)
        for call in (event for event in events if type(event) is Call):
            self.health.unread_calls += call.action == "unread"
            self.has_delegated |= call.action == "delegation"
        return events

    def events_of(self, record: Record) -> list[Event]:
        raise NotImplementedError

    def place(self) -> int:
        """How far it has read."""
        return self.position

    @property
    def looks(self) -> Outcome | None:
        """How the open run ended, if nothing more comes."""
        return self.run.looks if self.run else None

    @property
    def working(self) -> bool:
        return self.run is not None and not self.run.looks

    def ending(self) -> End | None:
        """How the open run stands: `running`, unless it looks finished."""
        run = self.run
        if run is None or run.tentative:
            return None
        return End(run.looks or "running", run.anchor, run.time, run.position, tuple(run.false_ends))

    def begin(
        self,
        record: Record,
        text: str | None,
        routine: Routine | None = None,
        *,
        chore: bool = False,
        tentative: bool = False,
    ) -> list[Event]:
        self.run = OpenRun(self.anchor_of(record), record.time, record.position, tentative)
        self.housekeeping |= self.health.messages <= 1 and opens_an_observer(text or "")
        if chore or self.housekeeping or is_chore(text or ""):
            return [Prompt(record, None, housekeeping=True)]
        return [Prompt(record, text and own_words(text), routine)]

    def steer(self, record: Record, text: str | None) -> list[Event]:
        words = text and own_words(text)
        return [Steer(record, words)] if words else []

    def halt(self, record: Record, cause: str) -> list[Event]:
        """The host stopped the open run."""
        if not self.run:
            return []
        self.run.looks, self.run.tentative = "failed", False
        return [Halt(record, cause)]

    def advance(self, record: Record, looks: Outcome | None = None) -> list[Event]:
        """The run goes on with this record. One that comes with no run open starts a run without a prompt."""
        events = [] if self.run else self.begin(record, None)
        run = self.run
        assert run
        anchor = self.anchor_of(record)
        if run.looks == "success" and run.anchor != anchor:
            self.doubt()
        run.anchor, run.position, run.looks, run.tentative = anchor, record.position, looks, False
        run.time = record.time or run.time
        return events

    def pass_over(self, kind: object = None, known: Container[str] = ()) -> list[Event]:
        """A record that gives no events. Unless its kind is known, it may be a sign of a new format."""
        if not (isinstance(kind, str) and kind in known):
            self.health.count_unknown()
        return []

    def doubt(self) -> None:
        """What looked like an ending was none."""
        if self.run and self.run.looks:
            self.run.false_ends = [*self.run.false_ends[-MAX_FALSE_ENDS:], self.run.anchor]
            self.run.looks = None

    def finish(self, otherwise: Outcome) -> list[Event]:
        """Close the open run as it looks, or else as `otherwise`."""
        if self.run is None:
            return []
        self.run.looks = self.run.looks or otherwise
        end = self.ending()
        self.run = None
        return [end or Withdraw()]

    def anchor_of(self, record: Record) -> str:
        return record.id


@dataclass
class FileReader(Reader):
    cursor: Cursor = field(default_factory=Cursor)

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        with closing(read_records(stream.path, self.cursor, self.health)) as lines:
            for records in lines:
                yield [event for record in records for event in self.decode(record)]

    def place(self) -> int:
        return self.cursor.offset
