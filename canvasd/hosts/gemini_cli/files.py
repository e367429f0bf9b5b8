"""Gemini CLI's two kinds of file, and what only the files beside them say."""

import os
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from canvasd.hosts.base import children
from canvasd.hosts.coding import main_folder
from canvasd.hosts.gemini_cli.transcript import TranscriptReader
from canvasd.hosts.reader import FileReader, Reading, Stream
from canvasd.hosts.values import digest, name
from canvasd.model.errors import Rewritten, StoreError
from canvasd.model.events import Context, End
from canvasd.model.record import Record
from canvasd.stores.base import Store
from canvasd.stores.document import Document
from canvasd.stores.jsonl import JsonlFile, opened
from canvasd.stores.paths import actual, printable

MAX_PATH_BYTES = 4096


def store_at(path: str) -> Store:
    return Document(path, "messages") if path.lower().endswith(".json") else JsonlFile(path)


def session_in(path: str) -> str:
    with suppress(OSError, StoreError, ValueError):
        for header in store_at(path).records_at("", 0):
            return name(header.data.get("sessionId"))
    return ""


@dataclass
class _InFolder(TranscriptReader):
    def origin_named(self, record: Record, path: str) -> str:
        """Only a file beside this one is looked at: a transcript must not choose what we open."""
        return session_in(os.path.join(os.path.dirname(actual(record.store)), os.path.basename(path)))


@dataclass
class GeminiLogReader(_InFolder, FileReader):
    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        yield [project_of(stream.path)]
        yield from super().read(stream, to_end=to_end)


@dataclass
class GeminiDocumentReader(_InFolder):
    count: int = 0  # of the records read
    ids: str = ""  # a digest of theirs
    response_at: int = 0  # the last response is read again, since it gains calls in place

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        records = list(stream.records())
        ids = ""
        for record in records[: self.count]:
            ids = digest(ids, record.data.get("id"))
        if records and ids != self.ids:
            raise Rewritten
        again = records[self.response_at : self.response_at + 1] if self.response_at else []
        yield [project_of(stream.path), *(event for record in again for event in self.decode(record))]
        for record in records[self.count :]:
            self.count, self.ids = self.count + 1, digest(self.ids, record.data.get("id"))
            if record.data.get("type") == "gemini":
                self.response_at = record.position
            yield self.decode(record)

    def place(self) -> int:
        return self.count

    def ending(self) -> End | None:
        end = super().ending()
        if end:
            end.marker_due = True  # calls are recorded only once they finish, so any response may yet gain some
        return end


def project_of(transcript: str) -> Context:
    """A project's folder names it in a file. An older one is named by a hash, and has a twin after an upgrade."""
    folder = next((parent.parent for parent in Path(transcript).parents[:2] if parent.name == "chats"), None)
    if folder is None:
        return Context()
    twins = (root for root in map(_root_in, children(folder.parent)) if sha256(root).hexdigest() == folder.name)
    cwd = printable(os.fsdecode(_root_in(folder) or next(twins, b"")))
    holder = Path(transcript).parent.name  # a subagent's is named after its parent
    return Context(cwd=cwd or None, repository=main_folder(cwd), parent=None if holder == "chats" else holder)


def _root_in(folder: Path) -> bytes:
    with suppress(OSError, StoreError), opened(str(folder / ".project_root")) as (file, _):
        return file.read(MAX_PATH_BYTES).strip()
    return b""
