"""Find text in titles, labels and excerpts. There is no index, so a deleted receipt leaves nothing behind."""

import os
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import orjson

from canvasd.receipts.read import read_bytes, read_excerpt
from canvasd.receipts.values import Receipt, TaskMap

_BATCH = 250


class Match(NamedTuple):
    node_id: str
    where: str  # "title", "label" or "excerpt"
    line: str


def search(receipts: Iterable[Receipt], text: str, workers: int = 1) -> Iterator[Receipt]:
    """Those that may hold `text`, in any case, and in the order given. `first_match` has the last word.

    Nearly all the time goes into opening small files, so a long search is shared among `workers` forked processes.
    """
    needle, waiting = text.casefold(), iter(receipts)
    for receipt in islice(waiting, _BATCH if workers > 1 else None):
        if needle in receipt.title.casefold() or _holds(receipt.folder, needle):
            yield receipt
    if not (batch := list(islice(waiting, _BATCH))):
        return

    from concurrent.futures import Future, ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(workers, get_context("fork"), signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        begun: deque[tuple[list[Receipt], Future[list[bool]]]] = deque()
        while batch or begun:
            if batch:
                begun.append((batch, pool.submit(_each_holds, [receipt.folder for receipt in batch], needle)))
                batch = list(islice(waiting, _BATCH))
            if not batch or len(begun) > workers:
                asked, answers = begun.popleft()
                for receipt, holds in zip(asked, answers.result(), strict=True):
                    if holds or needle in receipt.title.casefold():
                        yield receipt


def first_match(receipt: Receipt, task: TaskMap, text: str) -> Match | None:
    needle = text.casefold()
    if needle in receipt.title.casefold():
        return Match("", "title", receipt.title)
    for node in task.nodes:
        if needle in node.label.casefold():
            return Match(node.id, "label", _around(node.label, needle))
    for node in task.nodes:
        if needle in (excerpt := read_excerpt(receipt, node.id) or "").casefold():
            return Match(node.id, "excerpt", _around(excerpt, needle))
    return None


def _around(text: str, needle: str) -> str:
    line = next((line for line in text.splitlines() if needle in line.casefold()), text).strip()
    at = line.casefold().find(needle)
    return ("…" + line[at - 16 :] if at > 20 else line)[:300]


def _each_holds(folders: list[str], needle: str) -> list[bool]:
    return [_holds(folder, needle) for folder in folders]


def _holds(folder: str, needle: str) -> bool:
    try:
        labels = [node.get("label", "") for node in orjson.loads(read_bytes(f"{folder}/trace.json"))["nodes"]]
        return needle in "\n".join(labels).casefold() or _excerpts_hold(folder, needle)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return True  # so that whoever reads it next names the damage


def _excerpts_hold(folder: str, needle: str) -> bool:
    try:
        refs = os.open(f"{folder}/refs", os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        return False
    try:
        excerpts = b"\n".join([read_bytes(name, refs) for name in os.listdir(refs)])
    finally:
        os.close(refs)
    if all(letter.isascii() or letter == letter.upper() for letter in needle):  # most searches need no decoding
        return needle.encode("utf-8", "replace") in excerpts.lower()
    return needle in excerpts.decode("utf-8", "replace").casefold()
