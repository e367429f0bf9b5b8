"""One host's database: which of its sessions changed."""

import time
from collections.abc import Iterator

from canvasd.daemon.tree import Change
from canvasd.hosts.database import SessionDatabase
from canvasd.stores.paths import Stamp

SWEEP_SHARE = 200  # listing all sessions may take at most one part in this of the time


class WatchedDatabase:
    def __init__(self, database: SessionDatabase) -> None:
        self.database = database
        self.files = (database.path, f"{database.path}-wal")
        self.written_at = float("-inf")
        self.error = ""
        self._marks: dict[str, int] = {}  # of its sessions at the last sweep, hashed
        self._version: tuple[int, int] | None = None  # None until it has the tables that we need
        self._unswept = True
        self._next_sweep = 0.0

    def changes(self, timed: bool, at_once: bool) -> Iterator[Change]:
        """Each is named by its session. Raises OSError or StoreError."""
        yield from map(Change, self._lately_written())
        if (stamps := self._sweep(timed, at_once)) is not None:
            known, self._marks = self._marks, {session: hash(stamp.mark) for session, stamp in stamps.items()}
            for session, stamp in stamps.items():
                if known.get(session) != self._marks[session]:
                    yield Change(session, *stamp, first_sight=session not in known)
            yield from (Change(session, gone=True) for session in known.keys() - stamps.keys())

    def _lately_written(self) -> set[str]:
        """A quick hint at the sessions that changed."""
        before, self._version = self._version, None
        version = self.database.version()
        is_new = before is None or before[0] != version[0]
        if is_new and not self.database.probe():
            return set()
        sessions = self.database.lately_written() if version != before else set()
        self._version, self._unswept = version, self._unswept or version != before
        if is_new:
            self._next_sweep = 0.0
        return set() if is_new else sessions

    def _sweep(self, timed: bool, at_once: bool) -> dict[str, Stamp] | None:
        """Every session, if anything was written since the last sweep and another is due."""
        started = time.monotonic()
        due = at_once or not self._next_sweep or (timed and started >= self._next_sweep)
        if not (due and self._unswept and self._version):
            return None
        stamps = self.database.sessions() if self.database.probe() else {}
        self._unswept, self._next_sweep = False, started + (time.monotonic() - started) * SWEEP_SHARE
        return stamps
