"""A host's database of many sessions."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, ClassVar

from canvasd.hosts.values import moment
from canvasd.model.errors import StoreError
from canvasd.model.record import Record
from canvasd.stores.paths import Stamp, printable
from canvasd.stores.sqlite import Database


class SessionDatabase(Database):
    """Each host supplies the last three methods."""

    readable: ClassVar[tuple[str, ...]]  # the only tables that may be read
    required: ClassVar[dict[str, set[str]]]  # the columns that we cannot do without
    growing: ClassVar[dict[str, str]]  # tables whose new rows show where to look, each with its column for the session

    def __init__(self, path: str) -> None:
        super().__init__(path, self.readable)
        self.store = printable(path)
        self.columns: dict[str, set[str]] = {}
        self._last_rows: dict[str, int] = {}

    def probe(self) -> bool:
        """Call this first. False if the host has made no table yet; an error if the columns are not what we need."""
        if not self.tables():
            return False
        self.columns = {table: self.columns_of(table) for table in self.readable}
        missing = [
            f"{table}.{column}" if self.columns[table] else f"the table {table}"
            for table, columns in self.required.items()
            for column in sorted(columns - self.columns[table])
        ]
        if missing:
            lacks = ", ".join(dict.fromkeys(missing))
            raise StoreError(f"it lacks {lacks}, so the host's format may have changed; try a newer canvasd")
        return True

    def column(self, table: str, name: str) -> str:
        """For a query: the column, or NULL where this version of the host has none."""
        return name if name in self.columns[table] else "NULL"

    def row(self, table: str, key: str, value: object, *wanted: str) -> dict[str, Any]:
        """The wanted columns of the row with this key, as far as this version of the host has them."""
        columns = [column for column in wanted if column in self.columns[table]]
        rows = self.query(f"SELECT {', '.join(columns)} FROM {table} WHERE {key} = ?", value) if columns else []
        return dict(zip(columns, rows[0], strict=True)) if rows else {}

    def lately_written(self) -> set[str]:
        """Sessions with rows added since the last call. Only a hint, since row numbers can be used again."""
        sessions: set[str] = set()
        for table, column in self.growing.items():
            if self.columns[table]:
                last = self.query(f"SELECT max(rowid) FROM {table}")[0][0] or 0
                after = min(self._last_rows.get(table, last), last - 1)
                rows = self.query(f"SELECT {column} FROM {table} WHERE rowid > ? AND rowid <= ?", after, last)
                sessions.update(session for (session,) in rows if isinstance(session, str))
                self._last_rows[table] = last
        return sessions

    def sessions(self) -> dict[str, Stamp]:
        return {name: Stamp(mark, moment(time) or 0.0) for name, mark, time in self.marks() if isinstance(name, str)}

    def records_at(self, session: str, position: int) -> list[Record]:
        return list(takewhile(lambda record: record.position == position, self.records(session, position - 1)))

    def facts(self, session: str) -> object:
        """What the reader learns of a session from other rows than its messages."""
        raise NotImplementedError

    def marks(self) -> Iterable[tuple[object, str, object]]:
        """Each session, a text that differs whenever it has changed, and when it last did. Originals come first."""
        raise NotImplementedError

    def records(self, session: str, after: int = -1) -> Iterator[Record]:
        raise NotImplementedError
