"""Find receipts by what they hold."""

from collections.abc import Iterator
from typing import NamedTuple

from canvasd.model.filter import Filter
from canvasd.model.receipt import Receipt
from canvasd.receipts.read import Stored, StoredReceipts


class Hit(NamedTuple):
    receipt: Receipt
    node_id: str = ""  # where the text was found; empty for the title
    line: str = ""


def search(receipts: StoredReceipts, wanted: Filter, text: str | None = None) -> Iterator[Hit]:
    """The whole receipts that hold `text`, in any case, newest first."""
    for stored in receipts.receipts(wanted):
        with receipts.noting_damage():
            hit = _first_hit(stored, text.casefold()) if text else Hit(stored.receipt)
            if hit and receipts.whole(stored):
                yield hit


def _first_hit(stored: Stored, needle: str) -> Hit | None:
    if needle in stored.receipt.title.casefold():
        return Hit(stored.receipt, "", stored.receipt.title)
    nodes = stored.trace().nodes
    for node in nodes:
        if needle in node.label.casefold():
            return Hit(stored.receipt, node.id, _around(node.label, needle))
    for node in nodes:
        if needle in (excerpt := stored.excerpt(node.id) or "").casefold():
            return Hit(stored.receipt, node.id, _around(excerpt, needle))
    return None


def _around(text: str, needle: str) -> str:
    line = next((line for line in text.splitlines() if needle in line.casefold()), text).strip()
    at = line.casefold().find(needle)
    return ("…" + line[at - 16 :] if at > 20 else line)[:300]
