"""Text by which a search can pass over most receipts unopened. The receipts themselves still give the answer."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from canvasd.index.file import Index
from canvasd.stores.walk import file_mark

SAVE_EVERY = 250  # receipts to a transaction
MAX_TRIGRAMS = 64

_DELETE = "DELETE FROM receipts WHERE folder = ? AND name = ?"
_KNOWN = "folder = ? AND has_text >= ?"
_NUMBER = "(SELECT number FROM receipts WHERE folder = ? AND name = ?)"


class Searchable(NamedTuple):
    supersedes: bool
    deeds: str
    text: str | None  # None where it was not asked for, since it is by far the dearer to gather


class Clues(NamedTuple):
    """What a matching receipt's `Searchable` is sure to hold."""

    deeds: Sequence[Sequence[str]]  # one of each group
    text: Sequence[str]  # all of them


def forget_deleted_receipts(index: Index) -> None:
    for folder, names in index.rows("SELECT folder, group_concat(name, '/') FROM receipts GROUP BY folder"):
        gone = set(str(names).split("/"))
        with suppress(OSError, TypeError, ValueError):
            gone.difference_update(os.listdir(os.fsdecode(folder)))
        index.write((_DELETE, [(folder, name) for name in gone]))


def ruled_out(
    index: Index, folder: str, names: Sequence[str], clues: Clues, read: Callable[[str], Searchable | None]
) -> set[str]:
    """Those of `names` that neither match nor supersede another. `read` gives None for a damaged receipt."""
    forget_deleted_receipts(index)
    place, marks = os.fsencode(folder), {name: file_mark(f"{folder}/{name}/receipt.json") for name in names}
    condition, values = zip(*_conditions(clues), strict=True)
    sql = f"SELECT name, mark, supersedes OR ({' AND '.join(condition)}) FROM receipts WHERE {_KNOWN}"

    def may_matter() -> dict[str, bool]:
        rows = index.rows(sql, *(value for some in values for value in some), place, bool(clues.text))
        return {name: matters for name, mark, matters in rows if marks.get(name) == mark}

    known = may_matter()
    new = [name for name in names if name not in known]
    for start in range(0, len(new), SAVE_EVERY):
        if index.usable:
            batch = {name: searchable for name in new[start : start + SAVE_EVERY] if (searchable := read(name))}
            _add(index, place, batch, marks)
    return {name for name, matters in (may_matter() if new else known).items() if not matters}


def _add(index: Index, place: bytes, batch: dict[str, Searchable], marks: dict[str, str]) -> None:
    index.write(
        (_DELETE, ((place, name) for name in batch)),
        (
            "INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?, ?)",
            ((place, name, marks[name], each.supersedes, each.text is not None) for name, each in batch.items()),
        ),
        (
            f"INSERT INTO deeds VALUES ({_NUMBER}, ?)",
            ((place, name, _storable(each.deeds)) for name, each in batch.items()),
        ),
        (
            f"INSERT INTO texts (rowid, text) VALUES ({_NUMBER}, ?)",
            ((place, name, _storable(each.text)) for name, each in batch.items() if each.text),
        ),
    )


def _conditions(clues: Clues) -> Iterator[tuple[str, Sequence[str]]]:
    for group in clues.deeds:
        holds = " OR ".join(["instr(text, ?)"] * len(group))
        yield f"number IN (SELECT number FROM deeds WHERE {holds})", list(map(_storable, group))
    for piece in map(_storable, clues.text):
        trigrams = [piece[at : at + 3].replace('"', '""') for at in range(len(piece) - 2)][:MAX_TRIGRAMS]
        if trigrams:
            sql = "number IN (SELECT rowid FROM texts WHERE texts MATCH ? AND instr(text, ?))"
            yield sql, (" ".join(f'"{trigram}"' for trigram in trigrams), piece)
        else:
            yield "number IN (SELECT rowid FROM texts WHERE instr(text, ?))", (piece,)


def _storable(text: str) -> str:
    """SQLite takes no half of a surrogate pair, and FTS5 stops at a NUL."""
    return text.encode(errors="replace").decode().replace("\0", "?")
