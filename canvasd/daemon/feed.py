"""One source: which of its sessions have something new."""

import os
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from canvasd.daemon.log import log
from canvasd.daemon.state import Key
from canvasd.daemon.switch import CLOCK_GRAIN, is_before, source_key
from canvasd.daemon.tree import Change, Tree
from canvasd.hosts import HOSTS
from canvasd.hosts.base import Stream
from canvasd.hosts.database import SessionDatabase
from canvasd.model.errors import StoreError
from canvasd.model.policy import Source
from canvasd.pipeline.history import describe_bug
from canvasd.pipeline.sources import describe_error
from canvasd.stores.paths import Stamp, printable

SWEEP_SHARE = 200  # listing all of a database's sessions may take at most one part in this of the time


class News(NamedTuple):
    key: Key
    stream: Stream
    mark: str = ""  # as the session stood before it is read; empty if not known
    modified: float | None = None
    gone: bool = False


def describe_failure(stream: Stream, error: Exception) -> str:
    if isinstance(error, OSError | StoreError):
        return describe_error(stream.path, error)
    return describe_bug(stream, [type(error).__name__])


class WatchedDatabase:
    def __init__(self, database: SessionDatabase) -> None:
        self.database = database
        self.files = (database.path, f"{database.path}-wal")
        self.written_at = float("-inf")
        self.error = ""
        self._marks: dict[str, int] = {}  # of its sessions at the last sweep, hashed
        self._version: tuple[int, int] | None = None  # None until it has the tables that we need
        self._unswept = True
        self._next_sweep = 0.0

    def changes(self, timed: bool, at_once: bool) -> Iterator[Change]:
        """Each is named by its session. Raises OSError or StoreError."""
        yield from map(Change, self._lately_written())
        if (stamps := self._sweep(timed, at_once)) is not None:
            known, self._marks = self._marks, {session: hash(stamp.mark) for session, stamp in stamps.items()}
            for session, stamp in stamps.items():
                if known.get(session) != self._marks[session]:
                    yield Change(session, *stamp, first_sight=session not in known)
            yield from (Change(session, gone=True) for session in known.keys() - stamps.keys())

    def _lately_written(self) -> set[str]:
        """A quick hint at the sessions that changed."""
        before, self._version = self._version, None
        version = self.database.version()
        is_new = before is None or before[0] != version[0]
        if is_new and not self.database.probe():
            return set()
        sessions = self.database.lately_written() if version != before else set()
        self._version, self._unswept = version, self._unswept or version != before
        if is_new:
            self._next_sweep = 0.0
        return set() if is_new else sessions

    def _sweep(self, timed: bool, at_once: bool) -> dict[str, Stamp] | None:
        """Every session, if anything was written since the last sweep and another is due."""
        started = time.monotonic()
        due = at_once or not self._next_sweep or (timed and started >= self._next_sweep)
        if not (due and self._unswept and self._version):
            return None
        stamps = self.database.sessions() if self.database.probe() else {}
        self._unswept, self._next_sweep = False, started + (time.monotonic() - started) * SWEEP_SHARE
        return stamps


class Feed:
    def __init__(self, source: Source, since: float, saved_marks: dict[Key, str]) -> None:
        self.name = source_key(source)
        self.since = since
        self.databases: dict[str, WatchedDatabase] = {}
        self._home = source.path
        self._host = HOSTS[source.host]
        self._saved = saved_marks  # each is used once, to tell what changed while the daemon was down
        self._trees: dict[str, Tree] = {}
        self._companions: dict[str, str] = {}
        self._rescanned = False

    def rescan(self, *, everything: bool) -> Iterator[News]:
        for folder in map(str, self._host.folders(self._home)):
            if folder not in self._trees:
                self._trees[folder] = Tree(folder, lambda path: self._host.transcript_of(path) == path)
        for tree in self._trees.values():
            yield from self._news(tree.rescan(everything=everything))
        paths = set(map(str, self._host.databases(self._home)))
        for path in self.databases.keys() - paths:
            self.databases.pop(path).database.close()
        for path in paths - self.databases.keys():
            if database := self._host.database(path):
                self.databases[path] = WatchedDatabase(database)
        yield from self.poll_databases(timed=True, at_once=everything)
        if not self._rescanned:
            self._rescanned = True
            for key in self._saved:
                if not key.session and not os.path.lexists(key.path):
                    yield News(key, self._host.stream(key.path), gone=True)
            self._saved = {key: mark for key, mark in self._saved.items() if key.session}

    def notice(self, path: str, now: float) -> Iterator[News]:
        if watched := self.databases.get(path.removesuffix("-wal")):
            watched.written_at = now
            return
        for root, tree in self._trees.items():
            if path == root or path.startswith(root + "/"):
                transcript = self._host.transcript_of(path)
                if transcript and transcript != path:
                    self._companions[transcript] = path
                    yield News(Key(self.name, printable(transcript)), self._host.stream(transcript))
                else:
                    yield from self._news(tree.notice(path))

    def poll_databases(self, *, timed: bool = False, at_once: bool = False) -> Iterator[News]:
        for watched in self.databases.values():
            if watched.error and not timed:
                continue
            try:
                yield from self._news(watched.changes(timed, at_once), watched.database)
                watched.error = ""
            except Exception as error:
                why = describe_failure(Stream(self._host, watched.database), error)
                will_pass = isinstance(error, FileNotFoundError) or str(error).endswith("is locked")
                if not will_pass and why != watched.error:
                    watched.error = why
                    log.error("source.failed", error=why)

    def roots(self) -> dict[str, object]:
        return {root: tree.identity for root, tree in self._trees.items() if tree.identity}

    def files_of(self, stream: Stream) -> list[str]:
        """Where a session's next record will show, unless that is in a database."""
        return [] if stream.session else [stream.path, self._companions.get(stream.path, stream.path)]

    def errors(self) -> list[str]:
        folders = [describe_error(path, error) for tree in self._trees.values() for path, error in tree.errors.items()]
        return folders + [watched.error for watched in self.databases.values() if watched.error]

    def close(self) -> None:
        """Let go of the databases. The next query opens them again."""
        for watched in self.databases.values():
            watched.database.close()

    def _news(self, changes: Iterable[Change], database: SessionDatabase | None = None) -> Iterator[News]:
        """A session that has not changed since it was saved, or since the switch was flipped, need not be opened."""
        for name, mark, modified, first_sight, gone in changes:
            key = Key(self.name, database.store, name) if database else Key(self.name, printable(name))
            unchanged = mark and self._saved.pop(key, None) == mark
            if not (first_sight and (unchanged or is_before(modified + CLOCK_GRAIN, self.since))):
                stream = Stream(self._host, database, name) if database else self._host.stream(name)
                yield News(key, stream, mark, None if database else modified, gone)
