"""Any other agent: a folder of JSONL files, with one OpenAI-style message per line."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from canvasd.hosts.base import Host

if TYPE_CHECKING:
    from canvasd.hosts.reader import FileReader


class Chat(Host):
    name = "chat"
    has_timestamps = False

    def folders(self, home: Path) -> list[Path]:
        return [home]

    def recognises(self, record: dict[str, Any]) -> bool:
        return str(record.get("role")).strip().lower() in ("user", "assistant", "system", "developer", "tool")

    def file_reader(self) -> FileReader:
        from canvasd.hosts.chat.reader import ChatReader

        return ChatReader()
