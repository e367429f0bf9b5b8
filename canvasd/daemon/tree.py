"""The transcript files under one folder, and which of them changed. This, not the watcher, is the truth.

A rescan must cost next to nothing however many sessions there are. So most look only at the newest folders, where
new files appear, and at the files that changed last. The larger the tree, the more seldom one looks at all of it.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from heapq import nlargest
from stat import S_ISREG
from typing import NamedTuple

from canvasd.stores.paths import entries, mark_of, status_of

RECENT_FILES = 8
RECENT_FOLDERS = 16
FILES_PER_RESCAN = 30  # on average, for the looks at everything
FILES_PER_RESCAN_ON_MACOS = 500  # its file events tell of no append while the writer holds the file open
UNSURE = 0  # in place of a mark or date so fresh that a second change could leave it the same
_CLOCK_GRAIN_NS = 20_000_000


class Change(NamedTuple):
    name: str  # a file's path, or a session of a database
    mark: str = ""
    modified: float = 0.0
    first_sight: bool = False
    gone: bool = False


class Tree:
    def __init__(self, root: str, is_transcript: Callable[[str], bool]) -> None:
        self.root = root
        self.identity: tuple[int, int] | None = None
        self.errors: dict[str, OSError] = {}
        self._is_transcript = is_transcript
        self._marks: dict[str, int] = {}  # hashed
        self._recent: dict[str, float] = {}
        self._folders: dict[str, int] = {}  # when each last changed
        self._names: dict[tuple[int, int] | None, str] = {}  # links can give one folder several
        self._credit = 0

    def rescan(self, *, everything: bool = False) -> Iterator[Change]:
        self._credit += FILES_PER_RESCAN_ON_MACOS if sys.platform == "darwin" else FILES_PER_RESCAN
        identity, self.identity = self.identity, _identity(self.root)
        if everything or identity != self.identity or self._credit >= len(self._marks) + len(self._folders):
            self._credit = 0
            yield from self._walk(self.root)
            return
        newest = nlargest(RECENT_FOLDERS, self._folders, key=lambda path: self._folders[path] or float("inf"))
        for folder in {self.root, *newest, *self.errors}:
            if folder in self.errors or self._folders.get(folder, UNSURE) != _modified(folder):
                yield from self._walk(folder)
        for path in list(self._recent):
            yield from self._look(path)

    def notice(self, path: str) -> Iterator[Change]:
        """Something happened at `path`."""
        if path in self._folders or os.path.isdir(path):
            yield from self._walk(path)
        elif self._is_transcript(path):
            folder = os.path.dirname(path)
            yield from self._look(path) if folder in self._folders else self._walk(folder)

    def _walk(self, top: str) -> Iterator[Change]:
        inside = top + "/"
        files = {path: None for path in self._marks if path.startswith(inside)}
        for known in (self._folders, self.errors):
            for path in [path for path in known if path == top or path.startswith(inside)]:
                del known[path]
        waiting = [top]
        while waiting:
            folder = waiting.pop()
            identity = _identity(folder)
            twin = self._names.get(identity)
            if twin and twin in self._folders and _identity(twin) == identity:
                continue
            try:
                modified = _modified(folder)
                folders, found = entries(folder)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                self.errors[folder] = error
                continue
            self._names[identity], self._folders[folder] = folder, UNSURE if _just_now(modified) else modified
            files |= {path: None for path in found if path in files or self._is_transcript(path)}
            waiting += folders
        for path in files:
            yield from self._look(path)

    def _look(self, path: str) -> Iterator[Change]:
        status = status_of(path)
        if status is None or not S_ISREG(status.st_mode):
            self._recent.pop(path, None)
            if self._marks.pop(path, None) is not None:
                yield Change(path, gone=True)
        elif (known := self._marks.get(path)) != hash(mark := mark_of(status)):
            self._marks[path] = UNSURE if _just_now(status.st_ctime_ns) else hash(mark)
            self._recent[path] = status.st_mtime
            if len(self._recent) > 2 * RECENT_FILES:
                self._recent = dict(nlargest(RECENT_FILES, self._recent.items(), key=lambda entry: entry[1]))
            yield Change(path, mark, status.st_mtime, first_sight=known is None)


def _just_now(moment_ns: int) -> bool:
    return abs(time.time_ns() - moment_ns) < _CLOCK_GRAIN_NS


def _modified(folder: str) -> int:
    return status.st_mtime_ns if (status := status_of(folder)) else UNSURE


def _identity(path: str) -> tuple[int, int] | None:
    return (status.st_dev, status.st_ino) if (status := status_of(path)) else None
