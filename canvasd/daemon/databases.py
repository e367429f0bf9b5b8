"""One host's database: which of its sessions changed. It is open only while the host is writing to it."""

import time

from canvasd.daemon.watcher import Signature, signature
from canvasd.hosts.database import SessionDatabase, Stamp

HOLD_SECONDS = 3.0  # a commit can become visible well after its write, with no second sign
SWEEP_SHARE = 200  # listing all sessions may take at most one part in this of the time


class WatchedDatabase:
    def __init__(self, path: str, database: SessionDatabase) -> None:
        self.database = database
        self.files = (path, f"{path}-wal")
        self.error = ""
        self.held_until: float | None = None
        self._signatures: list[Signature | None] = []
        self._version: object = None
        self._ready = False
        self._unswept = True
        self._next_sweep = 0.0

    def lately_written(self, now: float) -> set[str]:
        """A quick hint at the sessions that changed. Raises OSError or StoreError."""
        signatures = [signature(path) for path in self.files]
        if signatures != self._signatures:
            self._signatures, self.held_until = signatures, now + HOLD_SECONDS
        if self.held_until is None:
            return set()
        if now >= self.held_until:
            self.held_until = None
        if (version := self.database.db.version()) == self._version:
            return set()
        was_ready, self._ready = self._ready, self._ready or self.database.probe()
        sessions = self.database.lately_written() if self._ready else set()
        self._version, self._unswept = version, True
        if not was_ready:
            self._next_sweep = 0.0
        return sessions if was_ready else set()

    def sweep(self, *, timed: bool, at_once: bool) -> dict[str, Stamp] | None:
        """Every session, if anything was committed since the last sweep and another is due."""
        started = time.monotonic()
        due = at_once or not self._next_sweep or (timed and started >= self._next_sweep)
        if not (due and self._unswept and self._ready):
            return None
        stamps = self.database.sessions() if self.database.probe() else {}
        self._unswept, self._next_sweep = False, started + (time.monotonic() - started) * SWEEP_SHARE
        return stamps

    def start_over(self) -> None:
        self._signatures, self._version, self._ready, self.held_until = [], None, False, None

    def release(self) -> None:
        if self.held_until is None:
            self.database.db.close()
