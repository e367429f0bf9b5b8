"""Find the sessions in the configured sources, or under paths that the user names."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from canvasd.config import Config
from canvasd.hosts import HOST_NAMES, HOSTS, usual_sources
from canvasd.hosts.base import Host
from canvasd.hosts.database import SessionDatabase
from canvasd.hosts.reader import Stream
from canvasd.model.errors import StoreError, UserError
from canvasd.model.record import Health
from canvasd.model.source import Source
from canvasd.stores.base import Store
from canvasd.stores.jsonl import Cursor, read_records
from canvasd.stores.paths import printable
from canvasd.stores.walk import files_under

SNIFFED_LINES = 200

_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


def active_sources(config: Config) -> list[Source]:
    return list(config.sources) or usual_sources()


def describe_error(path: str, error: Exception) -> str:
    if isinstance(error, OSError):
        fix = "; run canvasd as the user who runs the agent" if isinstance(error, PermissionError) else ""
        return f"{printable(path)}: {error.strerror or error}{fix}"
    return f"{printable(path)}: {error}"


@dataclass(frozen=True, slots=True)
class FoundSession:
    stream: Stream
    modified: float
    size: int = 0  # of a file
    mark: str = ""  # of a session in a database


@dataclass(slots=True)
class Catalogue:
    """Sessions, and what went wrong while looking for them. Close it to let go of the databases."""

    found: list[FoundSession] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unrecognised: list[str] = field(default_factory=list)
    databases: list[SessionDatabase] = field(default_factory=list)
    _stores: dict[str, Store] = field(default_factory=dict)
    _seen: set[tuple[int, int]] = field(default_factory=set)

    def since(self, moment: float | None) -> list[FoundSession]:
        """Oldest first, so that an original comes before its copies. A database keeps its own order."""
        newest = {found.stream.path: found.modified for found in sorted(self.found, key=lambda found: found.modified)}
        wanted = [found for found in self.found if moment is None or found.modified >= moment - 1]
        return sorted(wanted, key=lambda found: (newest[found.stream.path], found.stream.path))

    def close(self) -> None:
        for store in (*self._stores.values(), *self.databases):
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
        for database in host.databases(source.path):
            self._add(host, host.database(str(database)))

    def add_path(self, path: str) -> None:
        if os.path.isdir(path):
            for inner in self._files(path):
                is_database = inner.endswith(_DATABASE_SUFFIXES)
                if is_database or any(host.transcript_of(inner) == inner for host in HOSTS.values()):
                    self._add_unknown(inner, named=False)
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

    def _add_unknown(self, path: str, *, named: bool) -> None:
        is_side_file = any(host.is_side_file(path) for host in HOSTS.values())
        if is_side_file and not named:
            return
        try:
            status = os.stat(path)
            if not status.st_size or (status.st_dev, status.st_ino) in self._seen:
                return
            with open(path, "rb") as file:  # before any connection to it exists
                is_database = file.read(16) == b"SQLite format 3\0"
            host = _host_of_database(path) if is_database else _host_of_file(path)
        except (OSError, StoreError) as error:
            self.problems.append(describe_error(path, error))
            return
        if host:
            self._add(host, host.database(path) if is_database else host.stream(path).store)
        elif named and not is_side_file:  # a shell's `*.jsonl` catches those too
            self.problems.append(
                f"{printable(path)}: not a transcript of a known host ({', '.join(HOST_NAMES)}); "
                "for any other agent, write one JSON message with a role and content on each line"
            )
        elif not (is_database or is_side_file):
            self.unrecognised.append(printable(path))

    def _add(self, host: Host, store: Store | None) -> None:
        if store is None:
            return
        try:
            status = os.stat(store.path)
            with closing(store):
                if (status.st_dev, status.st_ino) not in self._seen and store.probe():
                    self._seen.add((status.st_dev, status.st_ino))
                    self._stores[store.path] = store
                    for name, stamp in store.sessions().items():
                        size = 0 if name else status.st_size
                        self.found.append(FoundSession(Stream(host, store, name), stamp.time, size, stamp.mark))
        except FileNotFoundError:
            return
        except (OSError, StoreError) as error:
            self.problems.append(describe_error(store.path, error))


def catalogue(sources: Iterable[Source] = (), paths: Sequence[Path] = ()) -> Catalogue:
    """Raises UserError if a path does not exist, or if none of the paths can be read."""
    found = Catalogue()
    for source in sources:
        found.add_source(source)
    for path in paths:
        found.add_path(os.path.abspath(path))
    if paths and found.problems and not found.found:
        found.close()
        raise UserError("\n".join(found.problems))
    return found


def _host_of_file(path: str) -> Host | None:
    """By the first record that only one host writes: the first few may be anyone's bookkeeping."""
    with closing(read_records(path, Cursor(), Health())) as lines:
        for records in islice(lines, SNIFFED_LINES):
            for record in records:
                if host := next((host for host in HOSTS.values() if host.recognises(record.data)), None):
                    return host
    return None


def _host_of_database(path: str) -> Host | None:
    for host in HOSTS.values():
        if database := host.database(path):
            with closing(database):
                if database.db.tables() >= database.required.keys():
                    return host
    # One that has lost a table is still that host's, and its probe will say what is missing.
    return next((host for host in HOSTS.values() if Path(path) in host.databases(Path(path).parent)), None)
