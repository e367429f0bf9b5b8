"""OpenClaw's JSONL store: a transcript, and its trajectory beside it."""

import os
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from canvasd.hosts.openclaw.transcript import TranscriptReader
from canvasd.hosts.reader import FileReader, Reading, Stream
from canvasd.hosts.values import mapping, name
from canvasd.model.errors import Rewritten, StoreError
from canvasd.model.events import Context
from canvasd.model.record import Health
from canvasd.stores.jsonl import Cursor, read_records
from canvasd.stores.parse import MAX_RECORD_BYTES, parse_object

TRAJECTORY = ".trajectory.jsonl"


@dataclass
class OpenClawFileReader(TranscriptReader, FileReader):
    trajectory: Cursor = field(default_factory=Cursor)
    key: str = ""

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        # The trajectory comes first, so that any end seen in it has its messages in the transcript already.
        self._read_trajectory(trajectory_of(stream.path))
        self.key = self.key or key_from_index(stream.path)
        yield [Context(key=self.key or None, subagent=":subagent:" in self.key or None)]
        yield from super().read(stream, to_end=to_end)
        yield self.caught_up()

    def _read_trajectory(self, path: str) -> None:
        try:
            try:
                events = self._new_markers(path)
                self.add_markers(events)
            except Rewritten:  # it is capped, and loses its start
                self.trajectory = Cursor()
                events = self._new_markers(path)
                self.add_markers(events, again=True)
        except (OSError, StoreError, Rewritten):  # the transcript alone is enough
            return
        if events:
            self.key = name(events[-1].get("sessionKey")) or self.key

    def _new_markers(self, path: str) -> list[dict[str, Any]]:
        lines = read_records(path, self.trajectory, Health(), ignore=_is_no_marker, any_inode=True)
        return [record.data for records in lines for record in records]


def _is_no_marker(line: bytes) -> bool:
    return b'"session.started"' not in line and b'"session.ended"' not in line


def trajectory_of(path: str) -> str:
    return _stem(path) + TRAJECTORY


def _stem(path: str) -> str:
    return path.rpartition(".jsonl")[0] or path


def key_from_index(path: str) -> str:
    """`exclude` matches session keys, so they must be known without a trajectory too."""
    folder, session_id = os.path.split(_stem(path))
    index = os.path.join(folder, "sessions.json")
    try:
        status = os.stat(index)
        if not os.path.isfile(index) or status.st_size > MAX_RECORD_BYTES:
            return ""
        return _keys(index, status.st_mtime_ns, status.st_size).get(session_id.partition("-topic-")[0], "")
    except OSError:
        return ""


@lru_cache(maxsize=2)
def _keys(index: str, _mtime: int, _size: int) -> dict[str, str]:
    with open(index, "rb") as file:
        sessions = parse_object(file.read()) or {}
    return {name(mapping(entry).get("sessionId")): key for key, entry in sessions.items()}
