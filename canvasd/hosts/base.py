"""What canvasd needs to know about a host."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from canvasd.hosts.database import SessionDatabase
from canvasd.hosts.reader import Reader, Stream
from canvasd.stores.base import Store
from canvasd.stores.jsonl import JsonlFile

_PLAIN_ID = re.compile(r"[\w-]{1,128}")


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
