"""The index's SQLite file. Nothing here raises: when it cannot be used, reads find nothing and writes are lost."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from canvasd.stores.paths import files_under

Row = tuple[Any, ...]

# The default journal is deleted at each commit, so unlike a write-ahead log it keeps no text that was erased.
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sessions (
    number INTEGER PRIMARY KEY, purpose TEXT, key TEXT, flavour TEXT, mark TEXT, family TEXT, value BLOB,
    UNIQUE (key, purpose));
CREATE INDEX IF NOT EXISTS session_marks ON sessions (purpose, key, flavour, mark, family);
CREATE TABLE IF NOT EXISTS parts (purpose TEXT, key TEXT, name TEXT, value BLOB, PRIMARY KEY (purpose, key, name));
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5 (
    text, tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0);
CREATE TRIGGER IF NOT EXISTS forget_session AFTER DELETE ON sessions BEGIN
    DELETE FROM parts WHERE purpose = old.purpose AND key = old.key;
    DELETE FROM texts WHERE rowid = old.number;
END;
PRAGMA user_version = {};
COMMIT;
"""
_NOT_DAMAGE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


@cache
def release() -> int:
    """Differs whenever canvasd's own files do. An install from git changes them, and keeps the version number."""
    files = (path for path in files_under(str(Path(__file__).parents[1])) if path.endswith((".py", ".toml", ".txt")))
    return crc32(b"".join(Path(path).read_bytes() for path in files)) >> 1 or 1


class Index:
    def __init__(self, path: Path | None, *, create: bool = True, patience: float = 1.0) -> None:
        """It is opened when first needed. `patience` is how long to wait for another process's write."""
        self._path = path if path and (create or os.path.isfile(path)) else None
        self._patience = patience
        self._connection: sqlite3.Connection | None = None

    @property
    def usable(self) -> bool:
        return self._connect() is not None

    def rows(self, sql: str, *values: object) -> list[Row]:
        with self._giving_up_on_failure():
            if connection := self._connect():
                return connection.execute(sql, values).fetchall()
        return []

    def write(self, *changes: tuple[str, Iterable[Row]]) -> None:
        """One transaction. Each statement runs once for each of its rows."""
        with self._giving_up_on_failure():
            if connection := self._connect():
                with connection:
                    for sql, rows in changes:
                        connection.executemany(sql, rows)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection | None:
        if self._path and not self._connection:
            with self._giving_up_on_failure():
                try:
                    self._open(self._path)
                except sqlite3.Error as error:
                    if not self._discard_if_damaged(error):
                        raise
                    self._open(self._path)
        return self._connection

    def _open(self, path: Path) -> None:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):  # SQLite would make it readable by everyone
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        connection = self._connection = sqlite3.connect(path, timeout=self._patience, isolation_level="IMMEDIATE")
        connection.executescript("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;")
        (made_by,) = connection.execute("PRAGMA user_version").fetchone()
        if not made_by:
            connection.executescript(_SCHEMA.format(release()))
        elif made_by != release():
            raise sqlite3.DatabaseError("another release made it")

    @contextmanager
    def _giving_up_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self._discard_if_damaged(error)
            self._path = None

    def _discard_if_damaged(self, error: Exception) -> bool:
        """A full disk counts too, since deleting the file is then the only way to erase anything in it."""
        self.close()
        if not self._path or getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_DAMAGE:
            return False
        for suffix in ("-journal", ""):
            with suppress(OSError):
                os.unlink(f"{self._path}{suffix}")
        return True
