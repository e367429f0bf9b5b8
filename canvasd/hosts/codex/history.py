"""A fork or a rewind copies nothing: its file names the rollout that holds the turns before it."""

import os

from canvasd.hosts.codex import FOLDERS
from canvasd.hosts.values import integer
from canvasd.model.errors import StoreError
from canvasd.stores.jsonl import records_at
from canvasd.stores.walk import files_under


def base_rollout(path: str, thread_id: str, end_ordinal: int) -> str | None:
    """A thread that was rewound has several files. The base is the newest one that starts before `end_ordinal`."""
    own_name = os.path.basename(path)
    candidates = [
        other
        for folder in _folders(path)
        for other in files_under(folder)
        if thread_id and thread_id in os.path.basename(other) and other != path
    ]
    older = [other for other in candidates if os.path.basename(other) < own_name]
    for other in sorted(older or candidates, key=os.path.basename, reverse=True):
        try:
            first = records_at(other, 0)
        except (OSError, StoreError):
            continue
        if first and (integer(first[0].data.get("ordinal")) or 0) < end_ordinal:
            return other
    return None


def _folders(path: str) -> list[str]:
    folder = os.path.dirname(path)
    for _ in range(4):  # sessions/YYYY/MM/DD
        home, last = os.path.split(folder)
        if last in FOLDERS:
            return [os.path.join(home, name) for name in FOLDERS]
        folder = home
    return [os.path.dirname(path)]
