"""One record of a transcript, and the way back to it."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from msgspec import Struct


class Locator(Struct):
    store: str  # the file or database
    session: str | None  # the session's name within a database
    record_id: str
    position: int  # a byte offset or row number; only a hint, since hosts rewrite their stores
    sha256: str
    call_id: str | None = None  # which of the record's tool calls is meant


class Record(Struct):
    store: str
    session: str | None
    position: int
    raw: bytes
    data: dict[str, Any]
    id: str = ""  # the host's reader fills in these two
    time: float | None = None

    def locate(self, call_id: str | None = None) -> Locator:
        """Hashing waits until here, because most of a transcript's bytes never reach a receipt."""
        return Locator(self.store, self.session, self.id, self.position, sha256(self.raw).hexdigest(), call_id)


@dataclass(slots=True)
class Health:
    """What could and could not be read of one session."""

    messages: int = 0
    unknown: int = 0  # well-formed records of a kind that we do not know
    unreadable: int = 0  # not JSON, or over a limit
    repaired: int = 0  # read after mending bad bytes
    since_message: int = 0  # unknown or unreadable records since the last message
    unread_calls: int = 0  # calls that may hold work which the reader cannot follow

    def count_unknown(self) -> None:
        self.unknown += 1
        self.since_message += 1

    def count_unreadable(self) -> None:
        self.unreadable += 1
        self.since_message += 1

    def count_message(self) -> None:
        self.messages += 1
        self.since_message = 0

    @property
    def drifted(self) -> bool:
        """A new host version may add a few bookkeeping records between messages. More mean a new format."""
        return self.since_message >= (8 if self.messages else 3)
