"""File events, which only ever say "look now". Whenever they fail, the timed rescan still finds everything."""

import time
from typing import TYPE_CHECKING

from canvasd.daemon.log import log

if TYPE_CHECKING:
    from watchfiles._rust_notify import RustNotify

RETRY_SECONDS = 30

_DELETED = 3


class Watcher:
    def __init__(self) -> None:
        self._notify: RustNotify | None = None
        self._targets: dict[str, object] = {}
        self._retry_at = 0.0

    @property
    def working(self) -> bool:
        return self._notify is not None or not self._targets

    def aim(self, targets: dict[str, object]) -> bool:
        """Watch these paths from now on. Returns whether the watch is new, so that events may have been missed."""
        if targets == self._targets and (self.working or time.monotonic() < self._retry_at):
            return False
        self.close()
        self._targets = targets
        if not targets:
            return False
        # The low-level class, since `watchfiles.watch` keeps the thread to itself between changes.
        from watchfiles._rust_notify import RustNotify

        try:
            self._notify = RustNotify(list(targets), False, False, 0, True, True)
        except (OSError, RuntimeError, ValueError) as error:
            self._failed(error)
        return self._notify is not None

    def changes(self, patience: float = 0.0) -> set[str]:
        """The paths that changed since the last call, waiting up to `patience` seconds for the first."""
        if self._notify is None:
            return set()
        try:
            changes = self._notify.watch(1, 1, max(1, round(patience * 1000)), None)
        except (OSError, RuntimeError) as error:  # any event on a name that is not UTF-8 does this
            self._failed(error)
            return set()
        if isinstance(changes, str):
            return set()
        for change, path in changes:
            if change == _DELETED and path in self._targets:
                self._targets[path] = None  # its successor may get the same inode, and would pass for watched
        return {path for _, path in changes}

    def close(self) -> None:
        if self._notify:
            self._notify.close()
        self._notify, self._targets = None, {}

    def _failed(self, error: Exception) -> None:
        targets = self._targets
        self.close()
        now = time.monotonic()
        repeated = now - self._retry_at < RETRY_SECONDS
        self._targets, self._retry_at = targets, now + RETRY_SECONDS * repeated
        if not repeated:
            log.warning("watcher.failed", error=type(error).__name__, effect="the timed rescan carries on")
