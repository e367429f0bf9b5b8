"""The table of hosts, and what is asked of them all. Each says where its stores are, and reads them as events."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from canvasd.hosts.base import Host, Store, Stream
from canvasd.hosts.chat import Chat
from canvasd.hosts.claude_code import ClaudeCode
from canvasd.hosts.codex import Codex
from canvasd.hosts.gemini_cli import GeminiCli
from canvasd.hosts.hermes import Hermes
from canvasd.hosts.openclaw import OpenClaw
from canvasd.hosts.opencode import Opencode
from canvasd.model.errors import StoreError
from canvasd.model.events import End
from canvasd.model.policy import Source
from canvasd.model.record import Health, Record
from canvasd.stores.jsonl import Cursor, JsonlFile, read_records

SNIFFED_LINES = 200

# A file of unknown origin is offered to them in this order; `chat` accepts the most, so it comes last.
_KINDS = (OpenClaw, ClaudeCode, Codex, Hermes, Opencode, GeminiCli, Chat)
HOSTS: dict[str, Host] = {kind.name: kind() for kind in _KINDS}
HOST_NAMES = tuple(HOSTS)
HOME_VARIABLES = tuple(name for host in HOSTS.values() for name in host.home_variables)
OTHER_VARIABLES = tuple(name for host in HOSTS.values() for name in host.other_variables)


def usual_sources() -> list[Source]:
    """Every host's usual places, whether they exist or not."""
    return [Source(host.name, home) for host in HOSTS.values() for home in host.usual_homes()]


def default_state_dir() -> Path | None:
    """The folder of the first host that has a place for receipts, if that host is installed."""
    return next((folder for host in HOSTS.values() if (folder := host.state_dir())), None)


def recognise(path: str) -> tuple[Host, Store] | None:
    """Which host wrote a file, by its content."""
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
            if database.tables() >= database.required.keys():
                return host, database
    # One that has lost a table is still that host's, and its probe will say what is missing.
    return next((known for known in databases if Path(path) in known[0].databases(Path(path).parent)), None)
