"""What every store offers, be it a file with one session or a database with many."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from canvasd.model.record import Record


class Stamp(NamedTuple):
    mark: str  # differs whenever the session has changed; empty where the file's own size and date say so
    time: float  # when it last changed


class Store(Protocol):
    """Any call may raise OSError or StoreError. The only session of a file is named ""."""

    @property
    def path(self) -> str: ...

    def probe(self) -> bool:
        """Call this first. False if the host has put nothing here yet."""

    def sessions(self) -> dict[str, Stamp]:
        """Originals come before their copies."""

    def records(self, session: str) -> Iterator[Record]: ...

    def records_at(self, session: str, position: int) -> list[Record]: ...

    def close(self) -> None:
        """Let go of the host's files. The next call opens them again."""
