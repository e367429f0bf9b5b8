"""The daemon: follow the config file, and while it says so, keep an engine running."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from pathlib import Path

from canvasd.daemon.config_file import ConfigFile
from canvasd.daemon.doorbell import Doorbell
from canvasd.daemon.engine import Engine
from canvasd.daemon.log import log
from canvasd.daemon.notify import Notifier
from canvasd.daemon.publisher import ConfigChanged
from canvasd.daemon.state import State, is_damage, open_state, state_path
from canvasd.daemon.switch import switch_off, switch_on
from canvasd.daemon.watcher import Watcher

TICK = 0.8  # config edits are followed within a second
RESCAN = 4.0
STATE_RETRY = 1.0
BLIND_TICK = 0.1  # with no doorbell
# The watcher can lag behind the doorbell, and a commit can become visible after its event with no second one. So for
# this long we look again, at growing intervals.
SECOND_LOOKS = 1.5
FIRST_INTERVAL = 0.003


class Daemon:
    def __init__(self, config_path: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self.stopping = threading.Event()
        self.reload_asked = False
        self._wake: Callable[[], None] = lambda: None
        self._file = ConfigFile(config_path)
        self._clock = clock
        self._looked_at = time.time()  # when the state last agreed with the config file
        self._seen_off = False  # and the state has yet to hear of it
        self._state: State | None = None
        self._state_damaged = False
        self._state_error = ""
        self._engine: Engine | None = None
        self._watcher = Watcher()
        self._synced = False
        self._report: object = None
        self._next_rescan = self._unsure_at = self._state_retry = float("-inf")

    @property
    def status(self) -> str:
        return "paused: the state cannot be saved" if self._state_error else self._file.status

    def run(self, notifier: Notifier) -> None:
        with closing(Doorbell()) as doorbell:
            self._wake = doorbell.press
            self.poll(watch=True, work=False)
            notifier.send("READY=1")
            log.info("daemon.ready", pid=os.getpid(), status=self.status)
            while not self.stopping.is_set():
                notifier.alive(self.status)
                if self._engine:
                    self._engine.warm_up()
                if (changed := self._sleep(doorbell)) is not None:
                    self.poll(changed, watch=True)
        notifier.send("STOPPING=1")
        self.close()
        log.info("daemon.stopped")

    def stop(self) -> None:
        self.stopping.set()
        self._wake()

    def reload(self) -> None:
        self.reload_asked = True
        self._wake()

    def catch_up(self, *, everything: bool = True) -> None:
        """Look at everything, and work until nothing is due. This steps the daemon by hand, with no watcher."""
        self.poll(everything=everything)
        while self._file.changed() or (
            self._engine and (due := self._engine.next_due()) is not None and due <= self._clock()
        ):
            self.poll(everything=everything)

    def poll(
        self, changed: Collection[str] = (), *, everything: bool = False, watch: bool = False, work: bool = True
    ) -> None:
        try:
            self._follow_config()
            if self._engine:
                self._turn(self._engine, changed, everything, watch, work)
            elif watch:
                self._watcher.close()
            self._publish_report()
            if self._state and work:
                self._state_error = ""
        except ConfigChanged as changed_for:
            self._drop_engine()  # unsaved, so the run is read and decided again
            self.poll(watch=watch, work=False)
            if self._file.settings and not self._file.settings.enabled:
                log.info("run.skipped", run=str(changed_for), reason="disabled")
        except (sqlite3.Error, OSError) as error:  # stores and receipts have handled their own, so this is our state's
            self._state_failed(error)

    def close(self) -> None:
        with suppress(sqlite3.Error):
            if self._engine:
                self._engine.save_all()
        self._drop_engine()
        self._watcher.close()
        if self._state:
            self._state.close()
            self._state = None

    def _turn(self, engine: Engine, changed: Collection[str], everything: bool, watch: bool, work: bool) -> None:
        now = self._clock()
        if everything or now >= self._next_rescan:
            self._next_rescan = now + RESCAN
            engine.rescan(everything=everything or not self._watcher.working)
            if watch and self._watcher.aim(engine.targets()):
                engine.rescan(everything=True)  # whatever happened before the watch began
        if engine.notice(changed):
            self._unsure_at = now
        if work:
            engine.work(self.stopping.is_set)
            engine.publisher.tidy(now)

    def _sleep(self, doorbell: Doorbell) -> set[str] | None:
        """Until something is written or due. Returns the paths that changed, or None if there is nothing to do."""
        engine = self._engine
        if doorbell.aim(engine.busy_places() if engine and self._watcher.working else ()):
            self._unsure_at = self._clock()  # it did not ring for what was written before
        timeout = self._timeout(doorbell.working)
        rang = doorbell.wait(timeout)
        if not rang and timeout == TICK and engine and engine.is_resting() and not self._file.changed():
            return None
        changed = self._watcher.changes()
        if rang and not changed:
            self._unsure_at = self._clock()
        return changed

    def _timeout(self, has_doorbell: bool = True) -> float:
        if self._engine is None:
            return TICK
        now, due = self._clock(), self._engine.next_due()
        waits = [TICK if has_doorbell else BLIND_TICK, self._next_rescan - now, TICK if due is None else due - now]
        if (unsure_for := now - self._unsure_at) < SECOND_LOOKS:
            waits.append(max(FIRST_INTERVAL, unsure_for / 2))
        return max(0.0, min(waits))

    def _follow_config(self) -> None:
        now = time.time()
        if self.reload_asked or self._file.changed():
            self.reload_asked = self._synced = False
            self._file.load()
            self._seen_off |= bool(self._file.settings and not self._file.settings.enabled)
        if self._clock() < self._state_retry:
            return
        state = self._open_state()
        if not self._synced:
            self._sync(state)
        self._looked_at = now

    def _sync(self, state: State) -> None:
        """Bring the state and the engine in line with the config. A file that does not load only pauses."""
        settings, since = self._file.settings, {}
        if self._seen_off:
            switch_off(state)
            self._seen_off = False
        if settings and settings.enabled:
            # An edit that we saw happen counts from when it was saved, not from when we looked.
            since = switch_on(state, settings, max(self._file.saved_at(), min(self._looked_at, time.time())))
        if self._engine and (self._engine.config, self._engine.since) != (settings, since):
            self._engine.save_all()
            self._drop_engine()
        if settings and settings.enabled and not self._engine:
            self._engine = Engine(settings, state, since, self._file.changed, self._clock)
            self._next_rescan = float("-inf")
        self._synced = True

    def _drop_engine(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine, self._synced = None, False

    def _open_state(self) -> State:
        if self._state and self._clock() >= self._next_rescan and not self._state.is_in_place():
            self._drop_state()
        if self._state is None:
            self._state, aside = open_state(state_path(self._file.path), known_damaged=self._state_damaged)
            self._state_damaged, self._synced, self._report = False, False, None
            if aside:
                log.warning("state.set_aside", path=str(aside), effect="it was damaged; a new one starts from now")
        return self._state

    def _drop_state(self) -> None:
        self._drop_engine()
        if self._state:
            self._state.close()
        self._state = None

    def _state_failed(self, error: Exception) -> None:
        self._drop_state()
        self._state_damaged = isinstance(error, sqlite3.Error) and is_damage(error)
        self._state_retry = self._clock() + STATE_RETRY
        if str(error) != self._state_error:
            self._state_error = str(error)
            log.error("state.failed", path=str(state_path(self._file.path)), error=str(error), effect="trying again")

    def _publish_report(self) -> None:
        """What `status` cannot see for itself."""
        errors = self._engine.errors() if self._engine else {}
        report = {"errors": errors, "watching": self._watcher.working}
        if self._state and report != self._report:
            self._state.set_fact("report", report)
            self._report = report
