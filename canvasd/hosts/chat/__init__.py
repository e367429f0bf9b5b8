"""Any other agent: a folder of JSONL files, with one OpenAI-style message per line."""

from typing import Any

from canvasd.hosts.base import Host
from canvasd.hosts.chat.reader import ChatReader, is_message, role_of
from canvasd.stores.base import Store


class Chat(Host):
    name = "chat"
    transcript_folders = (".",)
    has_timestamps = False

    def recognises(self, record: dict[str, Any]) -> bool:
        """Cursor's records have a role too, but keep their content elsewhere."""
        return role_of(record) in ("system", "developer") or is_message(record)

    def reader(self, store: Store) -> ChatReader:
        return ChatReader()
