"""The transcript files under one folder, and which of them changed. This, not the watcher, is the truth.

A rescan must cost next to nothing however many sessions there are. So each one looks at the newest folders, where
new files appear, at the files that changed last, and at one slice of all the rest.
"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from heapq import nlargest
from stat import S_ISREG
from typing import NamedTuple

from canvasd.stores.walk import entries

RECENT_FILES = 32
RECENT_FOLDERS = 400
SLICE_FILES = 32
SLICES = 150
_CLOCK_GRAIN_NS = 20_000_000  # a second change within one tick of the file system's clock leaves the same times


class Change(NamedTuple):
    path: str
    mark: int | None  # None when the file is gone
    modified: float = 0.0
    first_sight: bool = False


@dataclass(slots=True)
class _Folder:
    identity: tuple[int, int]
    modified: int = 0
    active: int = 0  # when it, or a file in it, last changed
    files: dict[str, int] = field(default_factory=dict)  # marks, by name
    folders: list[str] = field(default_factory=list)


def mark_of(status: os.stat_result) -> int:
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


class Tree:
    def __init__(self, root: str, is_transcript: Callable[[str], bool]) -> None:
        self.root = root
        self.errors: dict[str, OSError] = {}
        self._is_transcript = is_transcript
        self._folders: dict[str, _Folder] = {}
        self._identities: dict[tuple[int, int], str] = {}
        self._recent: dict[str, float] = {}
        self._unvisited: list[str] = []
        self._credit = 0  # how many files the slices may still look at
        self._file_count = 0

    @property
    def identity(self) -> tuple[int, int] | None:
        return folder.identity if (folder := self._folders.get(self.root)) else None

    def rescan(self, *, everything: bool = False) -> list[Change]:
        changes: list[Change] = []
        if everything:
            for path in list(self._folders) or [self.root]:
                self._visit(path, changes, every_file=True)
            return changes
        for path in (self.root, *nlargest(RECENT_FOLDERS, self._folders, key=lambda path: self._folders[path].active)):
            self._visit(path, changes)
        for path in list(self._recent):
            self._look(path, changes)
        self._visit_slice(changes)
        return changes

    def notice(self, path: str) -> list[Change]:
        """Something happened at `path`."""
        changes: list[Change] = []
        folder = os.path.dirname(path)
        if folder in self._folders and self._is_transcript(path):
            self._look(path, changes)
        else:
            while folder not in self._folders and len(folder) > len(self.root):
                folder = os.path.dirname(folder)
            self._visit(folder if len(folder) > len(self.root) else self.root, changes)
        return changes

    def _visit_slice(self, changes: list[Change]) -> None:
        self._credit += max(SLICE_FILES, (self._file_count + len(self._folders)) // SLICES)
        self._unvisited = self._unvisited or list(self._folders)
        while self._credit > 0 and self._unvisited:
            if folder := self._folders.get(path := self._unvisited.pop()):
                self._credit -= 1 + len(folder.files)
                self._visit(path, changes, every_file=True)
        self._credit = min(self._credit, 0)

    def _visit(self, start: str, changes: list[Change], *, every_file: bool = False) -> None:
        waiting = [start] if start == self.root or start in self._folders else []
        while waiting:
            path = waiting.pop()
            try:
                waiting += self._list(path, changes, every_file)
                self.errors.pop(path, None)
            except (FileNotFoundError, NotADirectoryError):
                self._drop(path, changes)
            except OSError as error:
                self.errors[path] = error

    def _list(self, path: str, changes: list[Change], every_file: bool) -> list[str]:
        """Bring one folder up to date, and return its sub-folders that are not known yet."""
        status = os.stat(path)
        identity, folder = (status.st_dev, status.st_ino), self._folders.get(path)
        if folder and folder.identity == identity and folder.modified == status.st_mtime_ns and not every_file:
            return []
        if folder is None or folder.identity != identity:
            self._drop(path, changes)
            if (twin := self._identities.get(identity)) is not None:
                if _identity(twin) == identity:
                    return []  # a link to a folder that we follow already
                self._drop(twin, changes)
            folder = self._folders[path] = _Folder(identity)
            self._identities[identity] = path
        folders, files = entries(path)
        folder.active = max(folder.active, status.st_mtime_ns)
        just_changed = abs(time.time_ns() - status.st_mtime_ns) < _CLOCK_GRAIN_NS
        folder.modified = 0 if just_changed else status.st_mtime_ns
        start = len(path) + 1
        present = {file[start:]: file for file in files if file[start:] in folder.files or self._is_transcript(file)}
        for name in folder.files.keys() - present.keys():
            self._forget(folder, f"{path}/{name}", changes)
        for name, file in present.items():
            if every_file or name not in folder.files:
                self._look(file, changes)
        for gone in set(folder.folders).difference(folders):
            self._drop(gone, changes)
        folder.folders = folders
        return [inner for inner in folders if inner not in self._folders]

    def _look(self, path: str, changes: list[Change]) -> None:
        parent, _, name = path.rpartition("/")
        if (folder := self._folders.get(parent)) is None:
            return
        try:
            status = os.stat(path)
        except OSError:
            self._forget(folder, path, changes)
            return
        mark = mark_of(status)
        if (known := folder.files.get(name)) != mark:
            if not S_ISREG(status.st_mode):
                self._forget(folder, path, changes)
                return
            self._file_count += known is None
            unsure = abs(time.time_ns() - status.st_ctime_ns) < _CLOCK_GRAIN_NS
            folder.files[name] = 0 if unsure else mark
            changes.append(Change(path, mark, status.st_mtime, first_sight=known is None))
            folder.active = max(folder.active, status.st_mtime_ns)
            self._recent[path] = status.st_mtime
            if len(self._recent) > RECENT_FILES * 3 // 2:
                self._recent = dict(nlargest(RECENT_FILES, self._recent.items(), key=lambda entry: entry[1]))

    def _forget(self, folder: _Folder, path: str, changes: list[Change]) -> None:
        self._recent.pop(path, None)
        if folder.files.pop(path.rpartition("/")[2], None) is not None:
            self._file_count -= 1
            changes.append(Change(path, None))

    def _drop(self, start: str, changes: list[Change]) -> None:
        waiting = [start]
        while waiting:
            path = waiting.pop()
            self.errors.pop(path, None)
            if folder := self._folders.pop(path, None):
                self._identities.pop(folder.identity, None)
                waiting += folder.folders
                for name in list(folder.files):
                    self._forget(folder, f"{path}/{name}", changes)


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
