"""What every host provides: where its sessions are, and a reader for them."""

import os
import re
from collections.abc import Container, Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import Struct

from canvasd.hosts.database import SessionDatabase
from canvasd.hosts.voices import OBSERVER, is_chore, own_words
from canvasd.model.checks import Routine
from canvasd.model.events import Call, End, Event, Halt, Outcome, Prompt, Steer, Withdraw
from canvasd.model.record import Health, Record
from canvasd.stores.jsonl import Cursor, JsonlFile, read_records

MAX_FALSE_ENDS = 64

_PLAIN_ID = re.compile(r"[\w-]{1,128}")

# Any call to one may raise OSError or StoreError.
Store = JsonlFile | SessionDatabase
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


class OpenRun(Struct):
    anchor: str
    time: float | None
    position: int
    tentative: bool = False  # it is a run only if a model answers
    looks: Outcome | None = None  # how it ended, if nothing more comes
    false_ends: list[str] = []


@dataclass
class Reader:
    """Turns one session's records into events, and says when a run ends.

    The daemon saves its fields as they stand, so they must never hold transcript text: remember a `values.digest`.
    """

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
        self.housekeeping |= self.health.messages <= 1 and bool(OBSERVER.match(text or ""))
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


class Host:
    name: str
    database_type: type[SessionDatabase] | None = None
    usual_home: str | None = None  # under the user's; the first of `home_variables` replaces it
    transcript_folders: tuple[str, ...] = ()  # under the host's folder
    transcript_files = re.compile(r"\.jsonl(\.zst)?\Z", re.I)
    side_files: re.Pattern[str] | None = None  # its copies and logs that may look like transcripts, wherever they lie
    home_variables: tuple[str, ...] = ()
    other_variables: tuple[str, ...] = ()  # these steer it too, and are not relative to the current folder
    has_timestamps = True  # if not, "from now on" goes by each file's size
    resume_command: str | None = None  # with {} for the session's id
    resumes_anywhere = False  # and not only in the folder where the session began
    unread_layout: str | None = None  # a glob, under the host's folder, for sessions that canvasd cannot read

    def resume(self, session_id: str, key: str | None, path: str) -> str | None:
        return self.resume_command and self.resume_command.format(session_id)

    def usual_homes(self) -> list[Path]:
        return [home_from(self.home_variables[0], Path.home() / self.usual_home)] if self.usual_home else []

    def state_dir(self) -> Path | None:
        """Where receipts go by default, for a host that has such a place."""
        return None

    def folders(self, home: Path) -> list[Path]:
        """The folders that hold transcript files, at any depth. They need not exist."""
        return [home / folder for folder in self.transcript_folders]

    def databases(self, home: Path) -> list[Path]:
        """The databases that exist now."""
        return []

    def transcript_of(self, path: str) -> str | None:
        """The transcript that a file in `folders` is or accompanies; None for any other file."""
        return path if self.transcript_files.search(path) and not self.is_side_file(path) else None

    def growth_beside(self, stream: Stream) -> object:
        """How far a log that is read with the session has got. When its `repr` changes, the session is read on."""
        return None

    def facts_beside(self, stream: Stream) -> object:
        """What the reader learns of a session from elsewhere. When its `repr` changes, the session is read anew."""
        return stream.store.facts(stream.session) if isinstance(stream.store, SessionDatabase) else None

    def is_side_file(self, path: str) -> bool:
        return bool(self.side_files and self.side_files.search(path))

    def recognises(self, record: dict[str, Any]) -> bool:
        """Whether only this host writes such a record."""
        return False

    def stream(self, path: str) -> Stream:
        """The session in a transcript file."""
        return Stream(self, JsonlFile(path))

    def relatives(self, stream: Stream, session_id: str) -> list[Stream]:
        """The streams of the session that this one names as its `parent`, or `continues`. Close their stores."""
        if stream.session:
            return [Stream(self, stream.store, session_id)]
        if not _PLAIN_ID.fullmatch(session_id):  # a transcript must not choose what we open
            return []
        paths = sorted(map(str, self.files_of(session_id, Path(stream.path))))
        return [self.stream(path) for path in paths if path != stream.path and self.transcript_of(path) == path]

    def files_of(self, session_id: str, near: Path) -> Iterable[Path | str]:
        return []

    def reader(self, store: Store) -> Reader:
        """A host may import its reader only here: most commands list every host's sessions, and read few."""
        raise NotImplementedError

    def database(self, path: str) -> SessionDatabase | None:
        """None for a host that keeps no database."""
        return self.database_type(path) if self.database_type else None


def home_from(variable: str, default: Path) -> Path:
    value = os.environ.get(variable, "").strip()
    return Path(os.path.abspath(os.path.expanduser(value))) if value else default


def children(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def existing(paths: list[Path]) -> list[Path]:
    return [path for path in paths if os.path.isfile(path)]
