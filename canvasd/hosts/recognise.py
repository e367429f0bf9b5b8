"""Tell which host wrote a file, from its content."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from canvasd.hosts import HOSTS
from canvasd.hosts.base import Host, Stream
from canvasd.model.errors import StoreError
from canvasd.model.events import End
from canvasd.model.record import Health, Record
from canvasd.stores.base import Store
from canvasd.stores.jsonl import Cursor, JsonlFile, read_records

SNIFFED_LINES = 200


def recognise(path: str) -> tuple[Host, Store] | None:
    with open(path, "rb") as file:
        is_database = file.read(16) == b"SQLite format 3\0"
    if is_database:
        return _database(path)
    # The first few records may be anyone's bookkeeping, so look for one that only one host writes.
    for record in _first_records(path):
        for host in HOSTS.values():
            if host.recognises(record.data):
                return host, host.stream(path).store
    return None


def holds_a_run(stream: Stream) -> bool:
    """It reads no further than the first. In doubt it says yes: whoever reads the session will meet the same error."""
    reader = stream.reader()
    with suppress(Exception), closing(stream.store), closing(reader.read(stream, to_end=True)) as reading:
        return any(reader.ending() or any(type(event) is End for event in events) for events in map(list, reading))
    return True


def _first_records(path: str) -> Iterator[Record]:
    for store in {host.stream(path).store for host in HOSTS.values()} - {JsonlFile(path)}:  # it may not be lines
        with suppress(StoreError):
            yield from islice(store.records(""), 1)
    with closing(read_records(path, Cursor(), Health())) as lines:
        for records in islice(lines, SNIFFED_LINES):
            yield from records


def _database(path: str) -> tuple[Host, Store] | None:
    databases = [(host, database) for host in HOSTS.values() if (database := host.database(path))]
    for host, database in databases:
        with closing(database):
            if database.db.tables() >= database.required.keys():
                return host, database
    # One that has lost a table is still that host's, and its probe will say what is missing.
    return next((known for known in databases if Path(path) in known[0].databases(Path(path).parent)), None)
