"""What a rollout leaves to other files in Codex's folder: the turns before a fork, and the thread's name."""

import os
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from canvasd.hosts.values import integer, moment, name, string
from canvasd.model.errors import StoreError
from canvasd.stores.jsonl import JsonlFile
from canvasd.stores.paths import files_under

FOLDERS = ("sessions", "archived_sessions")
INDEX = "session_index.jsonl"


def rollouts_of(thread_id: str, near: str) -> list[str]:
    home = _home_of(near)
    folders = [home / folder for folder in FOLDERS] if home else [Path(near).parent]
    paths = (path for folder in folders for path in files_under(str(folder)))
    return [path for path in paths if thread_id and thread_id in os.path.basename(path)]


def base_rollout(path: str, thread_id: str, end_ordinal: int) -> str | None:
    """A thread that was rewound has several files. The base is the newest one that starts before `end_ordinal`."""
    candidates = [other for other in rollouts_of(thread_id, path) if other != path]
    older = [other for other in candidates if os.path.basename(other) < os.path.basename(path)]
    for other in sorted(older or candidates, key=os.path.basename, reverse=True):
        with suppress(OSError, StoreError):
            first_line = JsonlFile(other).records_at("", 0)
            if any((integer(first.data.get("ordinal")) or 0) < end_ordinal for first in first_line):
                return other
    return None


def thread_name(path: str, thread_id: str, time: float | None) -> str | None:
    """The name that the thread had at `time`, so that a later rename changes no earlier receipt."""
    names = reversed(thread_names(path, thread_id))
    return next((title for named_at, title in names if time is not None and named_at <= time), None)


def thread_names(path: str, thread_id: str) -> list[tuple[float, str]]:
    """Each name that the thread was given, and when."""
    with suppress(OSError, StoreError):
        if home := _home_of(path):
            return _names(str(home / INDEX), (home / INDEX).stat().st_mtime_ns).get(thread_id, [])
    return []


@lru_cache(maxsize=2)
def _names(index: str, _version: int) -> dict[str, list[tuple[float, str]]]:
    names = defaultdict(list)
    for entry in (record.data for record in JsonlFile(index).records()):
        named_at = moment(entry.get("updated_at")) or 0
        names[name(entry.get("id"))].append((named_at, string(entry.get("thread_name"))))
    return names


def _home_of(path: str) -> Path | None:
    above = Path(path).parents[:4]  # sessions/YYYY/MM/DD
    return next((folder.parent for folder in above if folder.name in FOLDERS), None)
