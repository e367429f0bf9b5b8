"""Sleep until something is written. File events only say "look now": when they fail, the timed rescan finds it all.

watchfiles is polled slowly, to keep an idle daemon cheap. The few files whose next write matters are checked here
directly, as often as the caller asks.
"""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from queue import Empty, SimpleQueue

import watchfiles

from canvasd.daemon.log import log
from canvasd.stores.paths import status_of

EVERYTHING = "*"  # among the changed paths: events may have been missed
STEP_MS = 300  # an event arrives after one or two steps
RETRY_SECONDS = 30
FLOOD = 1000  # so many changes at once may have overflowed the kernel's queue, which watchfiles does not tell


class Watcher:
    def __init__(self) -> None:
        self.working = True
        self._events: SimpleQueue[set[str]] = SimpleQueue()
        self._roots: dict[str, object] = {}
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._signatures: dict[str, object] = {}

    def aim(self, roots: dict[str, object]) -> None:
        """Watch these folders from now on. Each has an identity, since a watch dies when its folder is replaced."""
        if roots != self._roots:
            self._stop.set()
            self._roots, self._stop, self.working = roots, threading.Event(), True
            if roots:
                self._thread = threading.Thread(target=self._keep_watching, args=(list(roots), self._stop))
                self._thread.start()

    def wait(self, timeout: float, files: Collection[str], interval: float) -> set[str]:
        """The paths that changed, or none after `timeout`. `files` are checked every `interval`."""
        deadline = time.monotonic() + timeout
        changed: set[str] = set()
        while True:
            before, self._signatures = self._signatures, {path: _signature(path) for path in files}
            changed.update(path for path, _ in self._signatures.items() - before.items())
            left = 0 if changed else max(0, deadline - time.monotonic())
            with suppress(Empty):
                return changed | self._events.get(timeout=min(left, interval))
            if changed or time.monotonic() >= deadline:
                return changed

    def wake(self) -> None:
        """End the wait. Safe in a signal handler."""
        self._events.put(set())

    def close(self) -> None:
        self.aim({})
        if self._thread:
            self._thread.join()

    def _keep_watching(self, roots: list[str], stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self._watch(roots, stop)
            except (OSError, RuntimeError, ValueError) as error:  # the watch limit, or a name that is not UTF-8
                was_working, self.working = self.working, False
                if was_working:
                    log.warning("watcher.failed", error=type(error).__name__, effect="the timed rescan carries on")
                    self._events.put({EVERYTHING})
                stop.wait(1 if was_working else RETRY_SECONDS)

    def _watch(self, roots: list[str], stop: threading.Event) -> None:
        """Until a root is deleted: its successor may get the same inode, and would pass for watched."""
        batches = watchfiles.watch(
            *roots,
            watch_filter=None,
            step=STEP_MS,
            debounce=1,
            stop_event=stop,
            rust_timeout=3 * STEP_MS,
            yield_on_timeout=True,
            force_polling=False,
            ignore_permission_denied=True,
        )
        for number, changes in enumerate(batches):
            if number == 0:  # only now is it certain that the watch has begun
                self.working = True
                self._events.put({EVERYTHING})
            if changes:
                self._events.put({path for _, path in changes} if len(changes) < FLOOD else {EVERYTHING})
                if any((watchfiles.Change.deleted, root) in changes for root in roots):
                    return


def _signature(path: str) -> object:
    """Differs after each write. An empty file counts as none: merely reading a database makes an empty -wal."""
    status = status_of(path)
    return (status.st_ino, status.st_size, status.st_mtime_ns) if status and status.st_size else None
