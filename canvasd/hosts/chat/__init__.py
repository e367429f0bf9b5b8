"""Any other agent: a folder of JSONL files, with one OpenAI-style message per line."""

from pathlib import Path
from typing import Any

from canvasd.hosts.base import Host
from canvasd.hosts.chat.reader import ChatReader


class Chat(Host):
    name = "chat"
    has_timestamps = False

    def folders(self, home: Path) -> list[Path]:
        return [home]

    def recognises(self, record: dict[str, Any]) -> bool:
        return str(record.get("role")).strip().lower() in ("user", "assistant", "system", "developer", "tool")

    def file_reader(self) -> ChatReader:
        return ChatReader()
