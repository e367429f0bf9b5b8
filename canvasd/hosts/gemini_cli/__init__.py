"""Gemini CLI: one JSONL log of changes per session and per subagent. Older releases keep one JSON document."""

import os
import re
from pathlib import Path
from typing import Any

from canvasd.hosts.base import Host, Reader, Stream, home_from
from canvasd.hosts.gemini_cli.files import Document, project_of, session_in, store_at
from canvasd.hosts.gemini_cli.transcript import GeminiDocumentReader, GeminiLogReader
from canvasd.stores.base import Store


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
        return Stream(self, store_at(path))

    def files_of(self, session_id: str, near: Path) -> list[Path]:
        chats = near.parent.parent if near.parent.parent.name == "chats" else near.parent
        named = [*chats.glob(f"session-*{session_id[:8]}*.json*"), *chats.glob(f"*/{session_id}.jsonl")]
        return [path for path in named if session_in(str(path)) == session_id]

    def reader(self, store: Store) -> Reader:
        return GeminiDocumentReader() if isinstance(store, Document) else GeminiLogReader()
