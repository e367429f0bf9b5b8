"""One host's database: which of its sessions changed."""

import time

from canvasd.hosts.database import SessionDatabase
from canvasd.stores.base import Stamp

SWEEP_SHARE = 200  # listing all sessions may take at most one part in this of the time


class WatchedDatabase:
    def __init__(self, database: SessionDatabase) -> None:
        self.database = database
        self.files = (database.path, f"{database.path}-wal")
        self.written_at = float("-inf")
        self.error = ""
        self.marks: dict[str, int] = {}  # of its sessions at the last sweep, hashed
        self._version: tuple[int, int] | None = None  # None until it has the tables that we need
        self._unswept = True
        self._next_sweep = 0.0

    def lately_written(self) -> set[str]:
        """A quick hint at the sessions that changed. Raises OSError or StoreError."""
        before, self._version = self._version, None
        version = self.database.db.version()
        is_new = before is None or before[0] != version[0]
        if is_new and not self.database.probe():
            return set()
        sessions = self.database.lately_written() if version != before else set()
        self._version, self._unswept = version, self._unswept or version != before
        if is_new:
            self._next_sweep = 0.0
        return set() if is_new else sessions

    def sweep(self, *, timed: bool, at_once: bool) -> dict[str, Stamp] | None:
        """Every session, if anything was written since the last sweep and another is due."""
        started = time.monotonic()
        due = at_once or not self._next_sweep or (timed and started >= self._next_sweep)
        if not (due and self._unswept and self._version):
            return None
        stamps = self.database.sessions() if self.database.probe() else {}
        self._unswept, self._next_sweep = False, started + (time.monotonic() - started) * SWEEP_SHARE
        return stamps
