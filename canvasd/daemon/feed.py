"""One source: which of its sessions have something new."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from canvasd.daemon.log import log
from canvasd.daemon.state import Key
from canvasd.daemon.switch import CLOCK_GRAIN, is_before, source_key
from canvasd.daemon.tree import RECENT_FOLDERS, Change, Tree
from canvasd.hosts import HOSTS
from canvasd.hosts.database import SessionDatabase
from canvasd.hosts.reader import Reader, Stream
from canvasd.model.errors import StoreError
from canvasd.model.source import Source
from canvasd.pipeline.sources import describe_error
from canvasd.stores.paths import printable

SWEEP_SHARE = 200  # listing all of a database's sessions may take at most one part in this of the time


class News(NamedTuple):
    key: Key
    stream: Stream
    mark: str = ""  # as the session stood before it is read; empty if not known
    modified: float | None = None
    gone: bool = False


class _Watched:
    def __init__(self, database: SessionDatabase) -> None:
        self.database = database
        self.version: tuple[int, int] | None = None
        self.ready = False
        self.unswept = True
        self.next_sweep = 0.0
        self.marks: dict[str, int] = {}


class Feed:
    def __init__(self, source: Source, since: float, saved_marks: dict[Key, str]) -> None:
        self.source = source
        self.name = source_key(source)
        self.since = since
        self._host = HOSTS[source.host]
        self._saved = saved_marks
        self._trees: dict[str, Tree] = {}
        self._databases: dict[str, _Watched] = {}
        self._database_errors: dict[str, str] = {}
        self._database_files: dict[str, object] = {}
        self._surveyed = False

    def rescan(self, *, everything: bool = False) -> list[News]:
        news = []
        for folder in map(str, self._host.folders(self.source.path)):
            if folder not in self._trees:
                self._trees[folder] = Tree(folder, lambda path: self._host.transcript_of(path) == path)
        for tree in self._trees.values():
            news += self._file_news(tree.rescan(everything=everything))
        paths = set(map(str, self._host.databases(self.source.path)))
        for path in self._databases.keys() - paths:
            self._databases.pop(path).database.db.close()
            self._database_errors.pop(path, None)
        for path in paths - self._databases.keys():
            if database := self._host.database(path):
                self._databases[path] = _Watched(database)
        news += self.poll_databases(sweep=True, at_once=everything)
        if not self._surveyed:
            self._surveyed = True
            vanished = [key for key in self._saved if not key.session and not os.path.lexists(key.path)]
            news += [News(key, Stream(self._host, key.path), gone=True) for key in vanished]
            self._saved = {key: mark for key, mark in self._saved.items() if key.session}
        return news

    def notice(self, path: str) -> list[News]:
        for root, tree in self._trees.items():
            if path == root or path.startswith(root + "/"):
                transcript = self._host.transcript_of(path)
                if transcript and transcript != path:  # a file that accompanies it
                    return [News(Key(self.name, printable(transcript)), Stream(self._host, transcript))]
                return self._file_news(tree.notice(path))
        return []

    def poll_databases(self, *, sweep: bool = False, at_once: bool = False) -> list[News]:
        """A commit may become visible only after its file event, so databases are asked on every turn."""
        news: list[News] = []
        for path, watched in self._databases.items():
            if path in self._database_errors and not sweep:
                continue
            try:
                news += self._poll(path, watched, sweep and (at_once or time.monotonic() >= watched.next_sweep))
                self._database_errors.pop(path, None)
            except FileNotFoundError:
                watched.version = None
            except (OSError, StoreError) as error:
                watched.version, watched.ready = None, False
                why = describe_error(path, error)
                host_is_writing = str(error).endswith("is locked")
                if not host_is_writing and why != self._database_errors.get(path):
                    self._database_errors[path] = why
                    log.error("source.failed", error=why)
        return news

    def targets(self) -> dict[str, object]:
        """What to watch, each with its identity: a watch does not survive its target being replaced."""
        targets: dict[str, object] = {root: tree.identity for root, tree in self._trees.items() if tree.identity}
        self._database_files = {}
        for path in self._databases:
            for file in (path, f"{path}-wal"):
                with suppress(OSError):
                    self._database_files[file] = os.stat(file).st_ino
        return targets | self._database_files

    def busy_places(self) -> list[Mapping[str, object]]:
        """Where the next write is likely."""
        return [self._database_files, *(tree.newest_folders() for tree in self._trees.values() if tree.identity)]

    def has_quiet_places(self) -> bool:
        return any(tree.folder_count > RECENT_FOLDERS for tree in self._trees.values())

    def readers(self) -> list[Reader]:
        """One of each kind that this source needs."""
        readers = [watched.database.reader() for watched in self._databases.values()]
        return [*readers, self._host.file_reader()] if any(tree.identity for tree in self._trees.values()) else readers

    def is_database_file(self, path: str) -> bool:
        return path.removesuffix("-wal") in self._databases

    def errors(self) -> list[str]:
        folders = [describe_error(path, error) for tree in self._trees.values() for path, error in tree.errors.items()]
        return [*folders, *self._database_errors.values()]

    def close(self) -> None:
        for watched in self._databases.values():
            watched.database.db.close()

    def _is_old(self, modified: float) -> bool:
        return is_before(modified + CLOCK_GRAIN, self.since)

    def _file_news(self, changes: list[Change]) -> list[News]:
        news = []
        for change in changes:
            # A file that has not changed since the switch was flipped need not even be opened.
            old = change.mark is not None and self._is_old(change.modified)
            if old and change.first_sight and (self._surveyed or not self._saved):
                continue
            key = Key(self.name, printable(change.path))
            if self._surveyed or not (self._saved.pop(key, None) == str(change.mark) or old):
                stream = Stream(self._host, change.path)
                news.append(News(key, stream, str(change.mark), change.modified, gone=change.mark is None))
        return news

    def _poll(self, path: str, watched: _Watched, sweep: bool) -> list[News]:
        database, news = watched.database, []

        def about(session: str, mark: str = "", gone: bool = False) -> News:
            return News(
                Key(self.name, database.store, session), Stream(self._host, path, database, session), mark, gone=gone
            )

        version = database.db.version()
        if version != watched.version:
            fresh = watched.version is None or version[0] != watched.version[0] or not watched.ready
            if fresh:
                watched.ready = database.probe()
            lately = database.lately_written() if watched.ready else set()
            news += [about(session) for session in lately if not fresh]
            watched.version, watched.unswept, sweep = version, True, sweep or fresh
        if sweep and watched.unswept and watched.ready:
            started = time.monotonic()
            watched.ready = database.probe()
            stamps = database.sessions() if watched.ready else {}
            for session, (mark, modified) in stamps.items():
                if watched.marks.get(session) != hash(mark):
                    saved = self._saved.pop(Key(self.name, database.store, session), None) if self._saved else None
                    if session in watched.marks or (saved != mark and not self._is_old(modified)):
                        news.append(about(session, mark))
            news += [about(session, gone=True) for session in watched.marks.keys() - stamps.keys()]
            watched.marks = {session: hash(stamp.mark) for session, stamp in stamps.items()}
            watched.unswept = False
            watched.next_sweep = started + (time.monotonic() - started) * SWEEP_SHARE
        return news
