"""What a command has worked out about each session. A session's name is kept only as a hash."""

import time
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import Literal, NamedTuple, TypeVar

import msgspec

from canvasd.index.file import Index
from canvasd.model.policy import Policy

Purpose = Literal["tasks", "runs", "privacy", "text"]
T = TypeVar("T")

BATCH = 500  # sessions to a transaction
_DELETE = "DELETE FROM sessions WHERE key = ?"
_DELETE_FAMILY = "DELETE FROM sessions WHERE rowid IN (SELECT rowid FROM sessions WHERE instr(family, ?))"
_ADD_TEXT = "INSERT INTO texts (rowid, text) SELECT number, ? FROM sessions WHERE key = ? AND purpose = 'text'"
_LIST = "(SELECT value FROM json_each(?))"


class Entry(NamedTuple):
    key: str
    mark: str  # differs whenever the session has changed
    value: bytes
    parts: Mapping[str, bytes]  # the large values that it names; empty for one that is stored already
    family: Sequence[str] = ()  # the keys and names of the sessions that would make it private
    text: str = ""  # to search


def key_of(path: str, session: str) -> str:
    return name_of(ascii((path, session)).encode())


def name_of(value: bytes) -> str:
    return blake2b(value, digest_size=10).hexdigest()


def pack(value: object) -> bytes:
    """zlib adds a checksum, which matters since SQLite does not notice damage inside a value."""
    return zlib.compress(msgspec.json.encode(value), 1)


def unpack(packed: bytes | None, schema: type[T]) -> T | None:
    try:
        return msgspec.json.decode(zlib.decompress(packed or b""), type=schema)
    except (zlib.error, msgspec.DecodeError, TypeError, MemoryError):
        return None


def forget(index: Index, key: str, family: Sequence[str] = ()) -> None:
    """With `family`, whatever came from a session of these names goes too."""
    index.write((_DELETE, [(key,)]), (_DELETE_FAMILY, [(name,) for name in family]))


class SessionEntries:
    def __init__(self, index: Index, purpose: Purpose, policy: Policy) -> None:
        self._index, self._purpose, self._unsaved = index, purpose, list[Entry]()
        self._flavour = name_of(ascii((policy, time.tzname, time.timezone)).encode())  # some dates have no zone

    def forget_other_settings(self) -> None:
        """What was made under them may hold text that is now to be excluded or redacted."""
        # `scan` has flags that change its policy.
        sql = "SELECT rowid FROM sessions WHERE (purpose = 'runs') = ? AND flavour != ?"
        stale = self._index.rows(sql, self._purpose == "runs", self._flavour)
        self._index.write(("DELETE FROM sessions WHERE rowid = ?", stale))

    def forget_outdated(self, marks: Mapping[str, str], spared: Collection[str]) -> None:
        """Forget the sessions that are gone or have changed, but for those that are about to be read."""
        self.forget_other_settings()
        known = self._index.rows("SELECT key, mark FROM sessions WHERE purpose IN (?, 'privacy')", self._purpose)
        gone = [(key,) for key, _ in known if key not in marks]
        changed = [(key,) for key, mark in known if mark and marks.get(key, mark) != mark and key not in spared]
        self._index.write((_DELETE, gone + changed), (_DELETE_FAMILY, changed))  # it may have turned private

    def numbers(self, marks: Mapping[str, str]) -> dict[str, int]:
        """Of those that are stored with these marks."""
        self.forget_other_settings()
        sql = "SELECT key, mark, number FROM sessions WHERE purpose = ? AND flavour = ? AND key BETWEEN ? AND ?"
        rows = self._index.rows(sql, self._purpose, self._flavour, min(marks, default=""), max(marks, default=""))
        return {key: number for key, mark, number in rows if marks.get(key) == mark}

    def values(self, keys: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        sql = f"SELECT key, value FROM sessions WHERE purpose = ? AND flavour = ? AND key IN {_LIST}"
        for batch in (keys[at : at + BATCH] for at in range(0, len(keys), BATCH)):
            yield from self._index.rows(sql, self._purpose, self._flavour, msgspec.json.encode(batch).decode())

    def part(self, key: str, name: str) -> bytes | None:
        sql = "SELECT value FROM parts WHERE purpose = ? AND key = ? AND name = ?"
        return next((value for (value,) in self._index.rows(sql, self._purpose, key, name)), None)

    def put(self, entry: Entry) -> None:
        self._unsaved.append(entry)
        if len(self._unsaved) >= BATCH:
            self.save()

    def save(self) -> None:
        entries, self._unsaved, purpose = self._unsaved, [], self._purpose
        outdated_texts = [(one.key,) for one in entries if purpose in ("tasks", "text")]
        kept_parts = [(purpose, one.key, msgspec.json.encode(list(one.parts)).decode()) for one in entries]
        new_parts = [(purpose, one.key, name, part) for one in entries for name, part in one.parts.items() if part]
        sessions = [(purpose, one.key, self._flavour, one.mark, " ".join(one.family), one.value) for one in entries]
        self._index.write(
            (f"{_DELETE} AND purpose = 'text'", outdated_texts),
            (f"DELETE FROM parts WHERE purpose = ? AND key = ? AND name NOT IN {_LIST}", kept_parts),
            ("REPLACE INTO parts VALUES (?, ?, ?, ?)", new_parts),
            ("REPLACE INTO sessions VALUES (NULL, ?, ?, ?, ?, ?, ?)", sessions),
            (_ADD_TEXT, [(one.text, one.key) for one in entries if one.text]),
        )
