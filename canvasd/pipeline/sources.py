"""Find the sessions in the configured sources, or under paths that the user names."""

import os
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from canvasd.config import Config
from canvasd.hosts import HOST_NAMES, HOSTS, holds_a_run, recognise, usual_sources
from canvasd.hosts.base import Host, Store, Stream
from canvasd.hosts.database import SessionDatabase
from canvasd.index.sessions import key_of
from canvasd.model.errors import StoreError, UserError
from canvasd.model.policy import Source
from canvasd.stores.paths import files_under, mark_of, printable

IN_USE_SECONDS = 24 * 3600  # an unread layout that was written to this lately is a problem, and not only history
TYPICAL_BYTES = 20_000

_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_UNKNOWN = (
    f"not a transcript of a known host ({', '.join(HOST_NAMES)}); "
    "for any other agent, write one JSON message with a role and content on each line"
)


def active_sources(config: Config) -> list[Source]:
    return list(config.sources) or usual_sources()


def describe_session(stream: Stream) -> str:
    return printable(stream.path) + (f", session {stream.session}" if stream.session else "")


def describe_error(path: str, error: Exception) -> str:
    if isinstance(error, OSError):
        fix = "; run canvasd as the user who runs the agent" if isinstance(error, PermissionError) else ""
        return f"{printable(path)}: {error.strerror or error}{fix}"
    return f"{printable(path)}: {error}"


class FoundSession(Struct, eq=False, gc=False):  # there may be very many, and none is part of a cycle
    stream: Stream
    key: str  # in the index
    modified: float
    size: int  # of a file; 0 in a database
    mark: str  # differs whenever it has changed

    def is_since(self, moment: float | None) -> bool:
        return moment is None or self.modified >= moment - 1

    @property
    def weight(self) -> int:
        """About how many bytes there are to read."""
        return self.size or TYPICAL_BYTES


class Catalogue(Struct):
    """Sessions, and what went wrong while looking for them. Close it to let go of the databases."""

    found: list[FoundSession] = []
    problems: list[str] = []
    warnings: list[str] = []
    unrecognised: list[str] = []  # files in a named folder
    _stores: dict[str, Store] = {}
    _seen: set[tuple[int, int]] = set()

    def since(self, moment: float | None, among: Container[str] | None = None) -> list[FoundSession]:
        """Oldest first, so that an original comes before its copies. A database keeps its own order."""
        wanted = [found for found in self.found if (among is None or found.key in among) and found.is_since(moment)]
        newest = {found.stream.path: found.modified for found in sorted(wanted, key=lambda found: found.modified)}
        return sorted(wanted, key=lambda found: (newest[found.stream.path], found.stream.path))

    def close(self) -> None:
        for store in self._stores.values():
            store.close()

    def stream(self, host: Host, path: str, session: str | None) -> Stream | None:
        """The session that a locator names. None if its database cannot be read."""
        if session is None:
            return host.stream(path)
        with suppress(OSError, StoreError):
            if path not in self._stores and (database := host.database(path)) and database.probe():
                self._stores[path] = database
        return Stream(host, self._stores[path], session) if path in self._stores else None

    def add_source(self, source: Source) -> None:
        host = HOSTS[source.host]
        for folder in host.folders(source.path):
            for path in self._files(str(folder)):
                if host.transcript_of(path) == path:
                    self._add(host, host.stream(path).store)
        for database in filter(None, (host.database(str(path)) for path in host.databases(source.path))):
            self._add(host, database)
        if host.unread_layout:
            with suppress(OSError):
                self._note_unread(host, str(source.path), list(source.path.glob(host.unread_layout)))

    def add_path(self, path: str) -> None:
        if os.path.isdir(path):
            files = self._files(path)
            for inner in files:
                is_database = inner.endswith(_DATABASE_SUFFIXES)
                if is_database or any(host.transcript_of(inner) == inner for host in HOSTS.values()):
                    self._add_unknown(inner, named=False)
            for host in HOSTS.values():
                if layout := host.unread_layout:
                    self._note_unread(host, path, [file for file in map(Path, files) if file.match(layout)])
        elif not os.path.exists(path):
            raise UserError(f"{printable(path)}: no such file or folder; give a transcript, a database or a folder")
        elif not os.path.isfile(path):
            raise UserError(f"{printable(path)}: not a regular file; save the transcript to a file first")
        else:
            self._add_unknown(path, named=True)

    def _files(self, folder: str) -> list[str]:
        errors: list[OSError] = []
        files = list(files_under(folder, errors))
        self.problems += [describe_error(error.filename or folder, error) for error in errors]
        return files

    def _note_unread(self, host: Host, folder: str, sessions: list[Path]) -> None:
        if sessions:
            written = max((os.path.getmtime(path) for path in sessions if path.exists()), default=0.0)
            read = max((found.modified for found in self.found if found.stream.host is host), default=0.0)
            in_use = written > max(read, time.time() - IN_USE_SECONDS)
            (self.problems if in_use else self.warnings).append(
                f"{printable(folder)}: {len(sessions)} session(s) in an older layout ({host.unread_layout}) "
                f"are not read; canvasd reads the sessions of a current {host.name}"
            )

    def _add_unknown(self, path: str, *, named: bool) -> None:
        is_side_file = any(host.is_side_file(path) for host in HOSTS.values())
        if is_side_file and not named:
            return
        try:
            status = os.stat(path)
            if (status.st_dev, status.st_ino) in self._seen:  # a database must not be opened while we are connected
                return
            if not status.st_size:
                self.warnings += [f"{printable(path)}: it is empty"] * named
            elif known := recognise(path):
                start = len(self.found)
                if self._add(*known) and named and not any(holds_a_run(new.stream) for new in self.found[start:]):
                    self.warnings.append(f"{printable(path)}: read as {known[0].name}'s, but it holds no run")
            elif is_side_file:  # a shell's `*.jsonl` catches those too
                return
            elif named:
                self.problems.append(f"{printable(path)}: {_UNKNOWN}")
            elif not path.endswith(_DATABASE_SUFFIXES):
                self.unrecognised.append(printable(path))
        except (OSError, StoreError) as error:
            self.problems.append(describe_error(path, error))

    def _add(self, host: Host, store: Store) -> bool:
        """The session in a file, or all those in a database. Returns whether they could be listed."""
        try:
            status = os.stat(store.path)
            if (status.st_dev, status.st_ino) not in self._seen:
                self.found += self._sessions_in(host, store, status)
                self._seen.add((status.st_dev, status.st_ino))
        except FileNotFoundError:
            return False
        except (OSError, StoreError) as error:
            self.problems.append(describe_error(store.path, error))
            return False
        return True

    def _sessions_in(self, host: Host, store: Store, status: os.stat_result) -> Iterator[FoundSession]:
        path = store.path
        if not isinstance(store, SessionDatabase):
            yield FoundSession(Stream(host, store), key_of(path, ""), status.st_mtime, status.st_size, mark_of(status))
            return
        with closing(database := self._stores.get(path, store)):
            if database.probe():
                self._stores[path] = database
                for name, stamp in database.sessions().items():
                    yield FoundSession(Stream(host, database, name), key_of(path, name), stamp.time, 0, stamp.mark)


def catalogue(sources: Iterable[Source] = (), paths: Sequence[Path] = ()) -> Catalogue:
    """Raises UserError if a path does not exist, or if all that the paths hold cannot be read."""
    found = Catalogue()
    for source in sources:
        found.add_source(source)
    for path in paths:
        found.add_path(os.path.abspath(path))
    if paths and not found.found and (found.problems or found.unrecognised):
        found.close()
        raise UserError("\n".join([*found.problems, *(f"{path}: {_UNKNOWN}" for path in found.unrecognised[:10])]))
    return found
