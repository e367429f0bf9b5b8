"""Folders that openclaw-mem wrote in the same place. They have no receipt.json, so one is worked out from the trace."""

import re
from typing import Any

from canvasd.receipts.values import Receipt, map_of, receipt_of

WRITER = "openclaw-mem"
NAME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d)-(\d\d)-(\d\d)-(\d{3})Z-(.+)")


def imported_id(name: str) -> str:
    from hashlib import sha256  # here, since most listings have no such folder

    return sha256(name.encode("utf-8", "surrogateescape")).hexdigest()[:12]


def imported_receipt(name: str, trace: Any, folder: str) -> Receipt:
    """`name` matches NAME. Raises Malformed."""
    nodes = map_of(trace).nodes
    meta = trace["meta"] if isinstance(trace.get("meta"), dict) else {}
    asked = next((node.label for node in nodes if node.kind == "user"), nodes[0].label if nodes else "")
    document = {
        "format": 1,
        "id": imported_id(name),
        "host": WRITER,
        "session_id": meta.get("sessionId") or meta.get("sessionKey") or trace.get("task_id"),
        "ended_at": NAME.sub(r"\1T\2:\3:\4.\5Z", name),
        "title": asked.removeprefix("user: "),
        "cwd": None,
        "branch": None,
        "trigger": {"reason": "imported", "matched": None, "boundary": None},
        "previous": None,
        "supersedes": None,
        "counts": {"failing": 0, "open": 0, "blocked": 0},
        "findings": [],
        "locators": {},
    }
    receipt = receipt_of(document, folder)
    receipt.imported = True
    return receipt
