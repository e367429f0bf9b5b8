"""Codex CLI: one JSONL "rollout" per thread, compressed when cold."""

import re
from pathlib import Path
from typing import Any

from canvasd.hosts.base import Host, Reader, Stream
from canvasd.hosts.codex.home import FOLDERS, INDEX, rollouts_of, thread_names
from canvasd.stores.base import Store

_ID_CHARS = 36  # a rollout's name ends with its thread's id


class Codex(Host):
    name = "codex"
    usual_home = ".codex"
    transcript_folders = FOLDERS
    side_files = re.compile(rf"/{re.escape(INDEX)}\Z")
    home_variables = ("CODEX_HOME",)
    resume_command = "codex resume {}"

    def recognises(self, record: dict[str, Any]) -> bool:
        return record.get("type") in ("session_meta", "event_msg", "response_item") and "payload" in record

    def facts_beside(self, stream: Stream) -> object:
        return thread_names(stream.path, stream.path.rpartition(".jsonl")[0][-_ID_CHARS:])

    def files_of(self, session_id: str, near: Path) -> list[str]:
        return rollouts_of(session_id, str(near))

    def reader(self, store: Store) -> Reader:
        from canvasd.hosts.codex.reader import CodexReader

        return CodexReader()
