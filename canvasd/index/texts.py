"""The text of each session and receipt, by which a search passes over most of them unopened."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from canvasd.index.file import Index
from canvasd.index.sessions import Entry, SessionEntries, pack
from canvasd.model.policy import Policy
from canvasd.stores.paths import actual

MAX_TRIGRAMS = 64

Clues = Sequence[Sequence[str]]  # a text fits if it holds every piece of one of these
Text = tuple[str, str | None, Sequence[str]]  # a key, its text if that can be told, and its family


def fitting(
    index: Index, policy: Policy, marks: Mapping[str, str], clues: Clues, read: Callable[[list[str]], Iterable[Text]]
) -> set[str]:
    """The keys of `marks` whose text fits, or cannot be told. `read` is given those that are new or have changed."""
    entries, clues = SessionEntries(index, "text", policy), [list(map(_folded, pieces)) for pieces in clues]
    known = entries.numbers(marks)
    numbers = {number for pieces in clues for number in _holding(index, pieces)}
    if not index.usable:  # it may have failed in the middle
        known = {}
    found = {key for key, number in known.items() if number in numbers}
    for key, text, family in read([key for key in marks if key not in known]):
        if text is not None:
            text = "\n".join(dict.fromkeys(_folded(text).split("\n")))
            entries.put(Entry(key, marks[key], pack(None), {}, family, text))
        if text is None or any(all(piece in text for piece in pieces) for pieces in clues):
            found.add(key)
    entries.save()
    return found


def forget_deleted_receipts(index: Index) -> None:
    """A receipt's key is its folder."""
    gone = {actual(str(key)): key for (key,) in index.rows("SELECT key FROM sessions WHERE key GLOB '/*'")}
    for output_dir in {folder.rpartition("/")[0] for folder in gone}:
        with suppress(OSError, ValueError):
            for name in os.listdir(output_dir):
                gone.pop(f"{output_dir}/{name}", None)
    index.write(("DELETE FROM sessions WHERE key = ?", [(key,) for key in gone.values()]))


def _holding(index: Index, pieces: Sequence[str]) -> list[int]:
    trigrams = [piece[at : at + 3].replace('"', '""') for piece in pieces for at in range(len(piece) - 2)]
    match = [" ".join(f'"{trigram}"' for trigram in trigrams[:MAX_TRIGRAMS])] if trigrams else []
    conditions = " AND ".join(["texts MATCH ?"] * len(match) + ["instr(text, ?)"] * len(pieces))
    return [number for (number,) in index.rows(f"SELECT rowid FROM texts WHERE {conditions}", *match, *pieces)]


def _folded(text: str) -> str:
    """SQLite takes no half of a surrogate pair, and FTS5 stops at a NUL."""
    return text.casefold().encode(errors="replace").decode().replace("\0", "?")
