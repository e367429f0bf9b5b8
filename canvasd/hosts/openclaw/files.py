"""OpenClaw's JSONL store: a transcript, and its trajectory beside it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf
from pathlib import Path

from canvasd.hosts.base import FileReader, Reading, Stream, children
from canvasd.hosts.openclaw.transcript import MARKERS, TranscriptReader
from canvasd.hosts.values import mapping, moment, name
from canvasd.model.errors import Rewritten, StoreError
from canvasd.model.events import Context
from canvasd.model.record import Health
from canvasd.stores.jsonl import Cursor, JsonlFile, read_records, still_holds
from canvasd.stores.parse import MAX_RECORD_BYTES, parse_object

TRAJECTORY = ".trajectory.jsonl"
SIDE_FILE = re.compile(r"\.(trajectory|checkpoint\.[^/]*)\.jsonl[^/]*$|\.jsonl\.bak-[^/]*$|\.(tmp|lock)$")

# A reset or a delete renames the transcript, which may hold runs that we have yet to read.
_TRANSCRIPT = re.compile(r"\.jsonl(\.(reset|deleted)\.[^/]*)?$")


@dataclass
class OpenClawFileReader(TranscriptReader, FileReader):
    trajectory: Cursor = field(default_factory=Cursor)
    key: str = ""

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        # The trajectory comes first, so that any end seen in it has its messages in the transcript already.
        with suppress(OSError, StoreError, Rewritten):  # the transcript alone is enough
            self._read_trajectory(trajectory_of(stream.path))
        key, parent = from_index(stream.path)
        self.key = self.key or key
        self.take_key(self.key)
        spawned = bool(parent) or ":subagent:" in self.key
        if spawned and not self.cursor.offset:
            parent = parent or _spawner(stream.path, self.key)
        yield [Context(key=self.key or None, subagent=spawned or None, parent=parent or None)]
        yield from super().read(stream, to_end=to_end)
        yield self.caught_up()

    def _read_trajectory(self, path: str) -> None:
        if again := not still_holds(path, self.trajectory):  # it is capped, and loses its start
            self.trajectory = Cursor()
        lines = read_records(path, self.trajectory, Health(), any_inode=True)
        events = [record.data for line in lines for record in line if record.data.get("type") in MARKERS]
        self.add_markers(events, again=again)
        self.key = (events and name(events[-1].get("sessionKey"))) or self.key


def trajectory_of(path: str) -> str:
    return _stem(path) + TRAJECTORY


def _stem(path: str) -> str:
    return path.rpartition(".jsonl")[0] or path


def is_transcript(path: str) -> bool:
    return bool(_TRANSCRIPT.search(path)) and not SIDE_FILE.search(path)


def folders_near(transcript: Path) -> set[Path]:
    """An agent may start another agent's session."""
    agents = transcript.parent.parent.parent
    return {transcript.parent, *(agents.glob("*/sessions") if agents.name == "agents" else ())}


def from_index(path: str) -> tuple[str, str]:
    """The session's key, which `exclude` must know without a trajectory too, and its parent's id."""
    folder, session_id = os.path.split(_stem(path))
    index = os.path.join(folder, "sessions.json")
    with suppress(OSError):
        status = os.stat(index)
        if os.path.isfile(index) and status.st_size <= MAX_RECORD_BYTES:
            return _index(index, status.st_mtime_ns, status.st_size).get(session_id.partition("-topic-")[0], ("", ""))
    return "", ""


@lru_cache(maxsize=2)
def _index(index: str, _mtime: int, _size: int) -> dict[str, tuple[str, str]]:
    with open(index, "rb") as file:
        sessions = {key: mapping(entry) for key, entry in (parse_object(file.read()) or {}).items()}
    found = {}
    for key, entry in sessions.items():
        parent = sessions.get(name(entry.get("spawnedBy")), {})
        was_reset = (moment(parent.get("sessionStartedAt")) or 0) > (moment(entry.get("sessionStartedAt")) or inf)
        found[name(entry.get("sessionId"))] = key, "" if was_reset else name(parent.get("sessionId"))
    return found


def _spawner(path: str, key: str) -> str:
    """The index soon forgets. Then the parent is the session, alive at the time, that was given this one's key."""
    began = _header(path)[1]
    for other in (str(file) for folder in folders_near(Path(path)) for file in children(folder)):
        with suppress(OSError, StoreError):
            if is_transcript(other) and os.path.getmtime(other) >= began > (header := _header(other))[1]:
                spawns = (record.raw for record in JsonlFile(other).records() if b"childSessionKey" in record.raw)
                if any(key.encode() in spawn for spawn in spawns):
                    return header[0]
    return ""


def _header(path: str) -> tuple[str, float]:
    data = next((record.data for record in JsonlFile(path).records_at("", 0)), {})
    return name(data.get("id")), moment(data.get("timestamp")) or 0.0
