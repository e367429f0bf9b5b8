"""Gemini CLI: one JSONL log of changes per session and per subagent. Older releases keep one JSON document."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from canvasd.hosts.base import Host, Reader, Store, Stream, children, home_from
from canvasd.hosts.values import main_folder, name
from canvasd.model.errors import StoreError
from canvasd.model.events import Context
from canvasd.model.record import Record
from canvasd.stores.jsonl import JsonlFile, opened
from canvasd.stores.parse import MAX_RECORD_BYTES, decode, parse_object
from canvasd.stores.paths import printable

WRITING_SECONDS = 2.0  # a document that does not parse, and is younger than this, is still being written
MAX_PATH_BYTES = 4096


class GeminiCli(Host):
    name = "gemini-cli"
    transcript_folders = ("tmp",)
    transcript_files = re.compile(r"/chats/([^/]+/)?[^/]+\.jsonl$|/session-[^/]+\.json$")
    home_variables = ("GEMINI_CLI_HOME",)
    resume_command = "gemini --resume {}"

    def usual_homes(self) -> list[Path]:
        home = home_from("GEMINI_CLI_HOME", Path.home())
        sandboxed = home / ".cache/.gemini"  # on macOS
        return [home / ".gemini", *([sandboxed] if os.path.isdir(sandboxed) else [])]

    def recognises(self, record: dict[str, Any]) -> bool:
        return record.keys() >= {"sessionId", "projectHash"} or (record.get("type") == "gemini" and "id" in record)

    def facts_beside(self, stream: Stream) -> object:
        return project_of(stream.path)

    def stream(self, path: str) -> Stream:
        return Stream(self, _store_at(path))

    def files_of(self, session_id: str, near: Path) -> list[Path]:
        chats = near.parent.parent if near.parent.parent.name == "chats" else near.parent
        named = [*chats.glob(f"session-*{session_id[:8]}*.json*"), *chats.glob(f"*/{session_id}.jsonl")]
        return [path for path in named if session_in(str(path)) == session_id]

    def reader(self, store: Store) -> Reader:
        from canvasd.hosts.gemini_cli.transcript import GeminiDocumentReader, GeminiLogReader

        return GeminiDocumentReader() if isinstance(store, Document) else GeminiLogReader()


class Document(JsonlFile, frozen=True):
    """The older kind: one JSON object with a list of messages, which is written anew at each change."""

    def records(self, session: str = "") -> Iterator[Record]:
        """The object without its list, at position 0, and then each item. Nothing while the file is being written."""
        with opened(self.path) as (stream, _):
            raw = stream.read(MAX_RECORD_BYTES + 1)
        if len(raw) > MAX_RECORD_BYTES:
            raise StoreError("it is one JSON document of over 64 MiB; resume it with a current release of its agent")
        document = parse_object(decode(raw, "replace")) or {}
        items = document.pop("messages", None)
        if isinstance(items, list):
            for position, item in enumerate([document, *items]):
                data = item if isinstance(item, dict) else {}
                yield Record(printable(self.path), None, position, orjson.dumps(data), data)
        elif abs(time.time() - os.stat(self.path).st_mtime) > WRITING_SECONDS:
            raise StoreError("it is not a whole JSON object with a list of messages; mend or remove it")

    def records_at(self, session: str, position: int) -> list[Record]:
        return list(islice(self.records(session), position, position + 1))


def _store_at(path: str) -> Store:
    return Document(path) if path.lower().endswith(".json") else JsonlFile(path)


def session_in(path: str) -> str:
    with suppress(OSError, StoreError, ValueError):
        for header in _store_at(path).records_at("", 0):
            return name(header.data.get("sessionId"))
    return ""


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
