"""Read a SQLite database beside its live writer.

The connection is read-only, and no transaction outlives a call, so the owner can always checkpoint. Close it when
there is nothing to read: a host may refuse to repair a database that someone holds. Never open the file itself while
connected, since closing any descriptor on it drops this process's locks.
"""

import os
import sqlite3
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import zstandard

from canvasd.model.errors import StoreError
from canvasd.stores.parse import MAX_RECORD_BYTES

Row = tuple[Any, ...]

BUSY_SECONDS = 0.25
CLOCK_GRAIN = 0.02  # two writes this close can leave a file with the same date
LATE_LOOKS = 11  # at doubling intervals, so the last is 20 seconds after the write


class TooLarge(StoreError):
    """A value is over the size limit of a record."""


class Database:
    def __init__(self, path: str, tables: Sequence[str]) -> None:
        """Only `tables` can be read: hosts keep credentials in the same file."""
        self.path = path
        self._readable = {*tables, "sqlite_master", "sqlite_schema"}
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._zstd = zstandard.ZstdDecompressor()

    def version(self) -> tuple[int, int]:
        """The file's inode, and a value that differs whenever there may be more to read. It opens nothing.

        A commit becomes visible only once the disk has it, which leaves no trace in the files. So the value
        changes a few more times after each write.
        """
        files = [os.stat(self.path)]
        with suppress(FileNotFoundError):
            if (log := os.stat(f"{os.path.realpath(self.path)}-wal")).st_size:  # our own visit leaves an empty one
                files.append(log)
        if files[0].st_ino != self._inode:
            self.close()
        age = abs(time.time() - max(file.st_mtime for file in files)) / CLOCK_GRAIN
        look = age if age < 1 else min(int(age).bit_length(), LATE_LOOKS)
        return files[0].st_ino, hash((look, *((file.st_size, file.st_mtime_ns) for file in files)))

    def tables(self) -> set[str]:
        return {name for (name,) in self.query("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def columns_of(self, table: str) -> set[str]:
        return {row[1] for row in self.query(f"PRAGMA table_info({table})")}

    def query(self, sql: str, *values: object, **named: object) -> list[Row]:
        try:
            return self._connect().execute(sql, named or values).fetchall()
        except sqlite3.DataError as error:
            raise TooLarge("it holds a value of over 64 MiB") from error
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_ERROR):
                self.close()  # a connection that met a damaged file keeps its pages, even after a repair
            raise StoreError(f"SQLite says: {error}") from error

    def follow(self, table: str, key: str, columns: str, session: str, after: int) -> Iterator[Row]:
        """A session's rows as `(key, *columns)`, in key order. A row over the size limit is only `(key,)`."""
        rows = f"FROM {table} WHERE session_id = ? AND {key}"
        for (at,) in self.query(f"SELECT {key} {rows} > ? ORDER BY {key}", session, after):
            try:  # one at a time, since any may be huge
                yield from self.query(f"SELECT {key}, {columns} {rows} = ?", session, at)
            except TooLarge:
                yield (at,)

    def unpack(self, frame: bytes) -> bytes | None:
        """One zstd frame, or None if it is damaged or unpacks to more than a record may hold."""
        with suppress(zstandard.ZstdError):
            if zstandard.frame_content_size(frame) <= MAX_RECORD_BYTES:
                return self._zstd.decompress(frame, max_output_size=MAX_RECORD_BYTES)
        return None

    def close(self) -> None:
        """Let go of the host's files. The next call opens them again."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            status = os.stat(self.path)
            if not stat.S_ISREG(status.st_mode):
                raise StoreError("it is not a regular file")
            uri = f"file:{quote(os.fsencode(self.path))}?mode=ro"
            connection = sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)
            connection.text_factory = lambda text: text.decode("utf-8", "replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_RECORD_BYTES)
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.set_authorizer(self._authorize)
            self._connection, self._inode = connection, status.st_ino
        return self._connection

    def _authorize(self, action: int, name: str | None, *_: str | None) -> int:
        allowed = (
            action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
            or (action == sqlite3.SQLITE_READ and name in self._readable)
            or (action == sqlite3.SQLITE_PRAGMA and name == "table_info")
        )
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
