"""Gemini CLI's two kinds of file, and what only the files beside them say."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from canvasd.hosts.base import children
from canvasd.hosts.coding import main_folder
from canvasd.hosts.values import name
from canvasd.model.errors import StoreError
from canvasd.model.events import Context
from canvasd.stores.base import Store
from canvasd.stores.document import Document
from canvasd.stores.jsonl import JsonlFile, opened
from canvasd.stores.paths import printable

MAX_PATH_BYTES = 4096


def store_at(path: str) -> Store:
    return Document(path, "messages") if path.lower().endswith(".json") else JsonlFile(path)


def session_in(path: str) -> str:
    with suppress(OSError, StoreError, ValueError):
        for header in store_at(path).records_at("", 0):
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
