"""Which needs the user has dismissed. This is their data, so it lies with the state. It holds only ids and times."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from canvasd.config.paths import state_home
from canvasd.model.errors import UserError

VERSION = 1
FILE = "dismissed.sqlite"


def read() -> tuple[set[str], list[str]]:
    """Their keys, and what went wrong. If they cannot be read, the inbox shows too much and not too little."""
    try:
        if (state_home() / FILE).exists():
            with _opened() as database:
                return {key for (key,) in database.execute("SELECT key FROM dismissed")}, []
    except (UserError, OSError) as error:
        return set(), [str(error)]
    return set(), []


def change(keys: Iterable[str], *, undo: bool) -> None:
    """All of them, or none. Raises UserError."""
    with _opened() as database, database:
        sql = "DELETE FROM dismissed WHERE key = ?" if undo else "REPLACE INTO dismissed VALUES (?)"
        database.executemany(sql, [(key,) for key in keys])


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    path = state_home() / FILE
    try:
        if not path.exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            path.touch(0o600)
        with closing(sqlite3.connect(path, timeout=30)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise UserError(f"{path}: a newer canvasd wrote these dismissals; upgrade")
            if version < VERSION:
                database.execute("CREATE TABLE IF NOT EXISTS dismissed (key TEXT PRIMARY KEY) WITHOUT ROWID")
                database.execute(f"PRAGMA user_version = {VERSION}")
            yield database
    except (OSError, sqlite3.Error) as error:
        fix = "make that folder writable, or move a damaged file away"
        raise UserError(f"{path}: cannot use the dismissals ({error}); {fix}") from error
