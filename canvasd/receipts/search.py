"""Find text in titles, labels and excerpts. There is no index, so a deleted receipt leaves nothing behind."""

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import orjson

from canvasd.model.filter import Filter
from canvasd.receipts.read import SAFELY, StoredReceipts, read_bytes, read_excerpt
from canvasd.receipts.values import Receipt, TaskMap

_BATCH = 200
_USUAL_EXCERPT = 20_000
_SUPERSEDES = re.compile(rb'"supersedes"\s*:\s*"')


class Match(NamedTuple):
    node_id: str  # empty for the title
    line: str


def search(library: StoredReceipts, text: str, wanted: Filter, workers: int = 1) -> Iterator[tuple[Receipt, Match]]:
    """Receipts that hold `text`, in any case, newest first.

    Nearly all the time goes into opening small files, so a long search is shared among `workers` forked processes.
    """
    needle = text.casefold()
    for receipt in library.receipts(wanted, _sifted(library, needle, wanted, workers)):
        if (task := library.map(receipt)) and (match := _first_match(receipt, task, needle)):
            yield receipt, match


def _first_match(receipt: Receipt, task: TaskMap, needle: str) -> Match | None:
    if needle in receipt.title.casefold():
        return Match("", receipt.title)
    for node in task.nodes:
        if needle in node.label.casefold():
            return Match(node.id, _around(node.label, needle))
    for node in task.nodes:
        if needle in (excerpt := read_excerpt(receipt, node.id) or "").casefold():
            return Match(node.id, _around(excerpt, needle))
    return None


def _around(text: str, needle: str) -> str:
    line = next((line for line in text.splitlines() if needle in line.casefold()), text).strip()
    at = line.casefold().find(needle)
    return ("…" + line[at - 16 :] if at > 20 else line)[:300]


def _sifted(library: StoredReceipts, needle: str, wanted: Filter, workers: int) -> Iterator[str]:
    names = library.names_since(wanted.since)
    batches = [names[at : at + _BATCH] for at in range(0, len(names), _BATCH)]
    sift = partial(_sift, str(library.path), needle)
    alone = 1 if workers > 1 and len(batches) > 2 else len(batches)  # the first often fills the screen
    for batch in batches[:alone]:
        yield from sift(batch)
    if batches[alone:]:
        import signal
        from multiprocessing import get_context

        with get_context("fork").Pool(workers, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
            for found in pool.imap(sift, batches[alone:]):
                yield from found


def _sift(output_dir: str, needle: str, names: list[str]) -> list[str]:
    """Those worth a proper reading: they hold the text, hide another receipt, or have damage to be named."""
    sieve = _Sieve(needle)
    return [name for name in names if sieve.catches(f"{output_dir}/{name}")]


class _Sieve:
    """Looks at raw bytes, since decoding and parsing every file would take longer than opening it."""

    def __init__(self, needle: str) -> None:
        self._needle = needle
        self._bytes = needle.encode("utf-8", "replace")
        self._ascii_case = all(letter.isascii() or letter == letter.upper() for letter in needle)
        self._escaped_in_json = not needle.isprintable() or '"' in needle or "\\" in needle

    def catches(self, folder: str) -> bool:
        try:
            receipt, trace = read_bytes(f"{folder}/receipt.json"), read_bytes(f"{folder}/trace.json")
            if _SUPERSEDES.search(receipt) or not all(data.endswith((b"}\n", b"}")) for data in (receipt, trace)):
                return True
            if self._maybe_in_json(receipt) and self._needle in orjson.loads(receipt)["title"].casefold():
                return True
            nodes = orjson.loads(trace)["nodes"] if self._maybe_in_json(trace) else ()
            return any(self._needle in node["label"].casefold() for node in nodes) or self._within(_excerpts(folder))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return True

    def _maybe_in_json(self, data: bytes) -> bool:
        return self._escaped_in_json or self._within(data) or (not self._needle.isascii() and b"\\u" in data)

    def _within(self, data: bytes) -> bool:
        if self._ascii_case:
            return self._bytes in data.lower()
        return self._needle in data.decode("utf-8", "replace").casefold()


def _excerpts(folder: str) -> bytes:
    try:
        refs = os.open(f"{folder}/refs", os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        return b""
    found = []
    try:
        for name in os.listdir(refs):
            descriptor = os.open(name, SAFELY, dir_fd=refs)
            try:
                found.append(os.read(descriptor, _USUAL_EXCERPT))
            finally:
                os.close(descriptor)
            if len(found[-1]) == _USUAL_EXCERPT:
                found.append(read_bytes(f"{folder}/refs/{name}"))
    finally:
        os.close(refs)
    return b"\n".join(found)
