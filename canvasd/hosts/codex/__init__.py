"""Codex CLI: one JSONL "rollout" per thread. The turns before a fork, and the thread's name, are in other files."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from canvasd.hosts.base import Host, Reader, Store, Stream
from canvasd.hosts.values import integer, moment, name, string
from canvasd.model.errors import StoreError
from canvasd.stores.jsonl import JsonlFile
from canvasd.stores.paths import files_under

_ID_CHARS = 36  # a rollout's name ends with its thread's id
_INDEX = "session_index.jsonl"


class Codex(Host):
    name = "codex"
    usual_home = ".codex"
    transcript_folders = ("sessions", "archived_sessions")
    side_files = re.compile(rf"/{re.escape(_INDEX)}\Z")
    home_variables = ("CODEX_HOME",)
    resume_command = "codex resume {}"

    def recognises(self, record: dict[str, Any]) -> bool:
        return record.get("type") in ("session_meta", "event_msg", "response_item") and "payload" in record

    def facts_beside(self, stream: Stream) -> object:
        return _thread_names(stream.path, stream.path.rpartition(".jsonl")[0][-_ID_CHARS:])

    def files_of(self, session_id: str, near: Path) -> list[str]:
        return _rollouts_of(session_id, str(near))

    def reader(self, store: Store) -> Reader:
        from canvasd.hosts.codex.reader import CodexReader

        return CodexReader()


def _rollouts_of(thread_id: str, near: str) -> list[str]:
    home = _home_of(near)
    folders = [home / folder for folder in Codex.transcript_folders] if home else [Path(near).parent]
    paths = (path for folder in folders for path in files_under(str(folder)))
    return [path for path in paths if thread_id and thread_id in os.path.basename(path)]


def base_rollout(path: str, thread_id: str, end_ordinal: int) -> str | None:
    """A thread that was rewound has several files. The base is the newest one that starts before `end_ordinal`."""
    candidates = [other for other in _rollouts_of(thread_id, path) if other != path]
    older = [other for other in candidates if os.path.basename(other) < os.path.basename(path)]
    for other in sorted(older or candidates, key=os.path.basename, reverse=True):
        with suppress(OSError, StoreError):
            first_line = JsonlFile(other).records_at("", 0)
            if any((integer(first.data.get("ordinal")) or 0) < end_ordinal for first in first_line):
                return other
    return None


def thread_name(path: str, thread_id: str, time: float | None) -> str | None:
    """The name that the thread had at `time`, so that a later rename changes no earlier receipt."""
    names = reversed(_thread_names(path, thread_id))
    return next((title for named_at, title in names if time is not None and named_at <= time), None)


def _thread_names(path: str, thread_id: str) -> list[tuple[float, str]]:
    """Each name that the thread was given, and when."""
    with suppress(OSError, StoreError):
        if home := _home_of(path):
            return _names(str(home / _INDEX), (home / _INDEX).stat().st_mtime_ns).get(thread_id, [])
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
    return next((folder.parent for folder in above if folder.name in Codex.transcript_folders), None)
