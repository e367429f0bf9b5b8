"""The daemon: follow the config file, and while it says so, keep an engine running."""

import os
import signal
import sqlite3
import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from pathlib import Path

from canvasd import config
from canvasd.daemon import forgetting
from canvasd.daemon.alarm import Alarm
from canvasd.daemon.engine import Engine
from canvasd.daemon.followed import LONG_AGO
from canvasd.daemon.instance import Report, pin_state_path, sole_instance, write_report
from canvasd.daemon.ledger import ConfigChanged, Ledger
from canvasd.daemon.log import configure_log, log
from canvasd.daemon.notify import Notifier
from canvasd.daemon.state import State, is_damage, open_state
from canvasd.daemon.suspects import Suspects
from canvasd.daemon.switch import switch_off, switch_on
from canvasd.daemon.watcher import EVERYTHING, Watcher
from canvasd.model.policy import Notify
from canvasd.pipeline.snapshot import flavour_of
from canvasd.stores.paths import file_mark, printable, status_of

CONFIG_GLANCE = 0.8  # edits are followed within a second
RESCAN = 4.0
STATE_RETRY = 1.0


def serve(config_path: Path) -> None:
    """Be the daemon until SIGTERM or SIGINT."""
    configure_log()
    with sole_instance(config_path):
        daemon = Daemon(config_path)
        signal.signal(signal.SIGTERM, lambda *_: daemon.stop())
        signal.signal(signal.SIGINT, lambda *_: daemon.stop())
        signal.signal(signal.SIGHUP, lambda *_: daemon.reload())
        daemon.run(Notifier())


class ConfigFile:
    """The config file as the daemon last read it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings: config.Config | None = None  # None while the file does not load
        self._problems: list[str] = []
        self._mark: str | None = None

    @property
    def status(self) -> str:
        if self.settings is None:
            return "paused: the config does not load"
        return "enabled" if self.settings.enabled else "disabled"

    def changed(self) -> bool:
        return file_mark(str(self.path)) != self._mark

    def saved_at(self) -> float:
        return min(time.time(), status.st_ctime) if (status := status_of(self.path)) else time.time()

    def load(self) -> None:
        self._mark = file_mark(str(self.path))  # first, so that an edit made while we read is seen next time
        try:
            self.settings, self._problems = config.load(self.path), []
        except config.ConfigError as error:
            if error.problems != self._problems:
                log.error("config.paused", problems=error.problems)
            self.settings, self._problems = None, error.problems
            return
        log.info("config.loaded", path=str(self.path), enabled=self.settings.enabled)
        for warning in self.settings.warnings:
            log.warning("config.warning", warning=warning)


class Daemon:
    def __init__(self, config_path: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self._file = ConfigFile(config_path)
        self._state_path = pin_state_path(config_path)
        self._clock = clock
        self._watcher, self._alarm = Watcher(), Alarm(config_path.absolute())
        self._stopping = self._reload_asked = False
        self._looked_at = time.time()  # when the state last agreed with the config file
        self._seen_off = False  # and the state has yet to hear of it
        self._synced = False
        self._state: State | None = None
        self._state_damaged = False
        self._state_error = ""
        self._engine: Engine | None = None
        self._report: Report | None = None
        self._reported = True
        self._next_rescan = self._state_retry = LONG_AGO
        self._suspects = Suspects(self._state_path)
        with suppress(config.ConfigError, OSError):
            if self._suspects.set_aside and (settings := config.load(config_path)).enabled:
                self._suspects.start_trials(settings.policy)

    @property
    def status(self) -> str:
        return "paused: the state cannot be saved" if self._state_error or not self._reported else self._file.status

    def run(self, notifier: Notifier) -> None:
        with closing(self._watcher):
            pause = self.step()
            notifier.send("READY=1")
            log.info("daemon.ready", pid=os.getpid(), status=self.status)
            while not self._stopping:
                notifier.alive(self.status)
                pause = self.step(self._wait(min(pause, notifier.ping_every)))
            notifier.send("STOPPING=1")
            self.close()
        log.info("daemon.stopped")

    def step(self, changed: Collection[str] = ()) -> float:
        """Do a little of what is due, given the paths that changed. Returns the seconds until more is due."""
        pause = RESCAN
        try:
            self._follow_config()
            if self._engine:
                self._turn(self._engine, changed)
            if self._state:
                self._state.finish_erasing()
                self._note_recovery()
            pause = min(pause, self._alarm.step())
        except ConfigChanged as interrupted:
            self._drop_engine()  # unsaved, so the run is read and decided again
            self._load_config()
            if self._file.status == "disabled":
                log.info("run.skipped", run=str(interrupted), reason="disabled")
            return 0
        except (sqlite3.Error, OSError) as error:  # stores and receipts have handled their own, so this is our state's
            self._state_failed(error)
        self._publish_report()
        if not self._engine:
            return STATE_RETRY if self._state_error else pause
        return max(0, min(pause, min(self._next_rescan, self._engine.next_due()) - self._clock()))

    def stop(self) -> None:
        self._stopping = True
        self._watcher.wake()

    def reload(self) -> None:
        self._reload_asked = True
        self._watcher.wake()

    def close(self) -> None:
        with suppress(sqlite3.Error):
            if self._engine:
                self._engine.save_all()
        self._drop_state()
        self._alarm.close()

    def _wait(self, pause: float) -> set[str]:
        self._watcher.aim(self._engine.roots() if self._engine else {})
        files, interval = self._engine.files_to_check() if self._engine else ([], CONFIG_GLANCE)
        return self._watcher.wait(pause, [str(self._file.path), *files], min(interval, CONFIG_GLANCE))

    def _turn(self, engine: Engine, changed: Collection[str]) -> None:
        if EVERYTHING in changed or self._clock() >= self._next_rescan:
            self._next_rescan = self._clock() + RESCAN
            engine.rescan(everything=EVERYTHING in changed or not self._watcher.working)
        engine.work(changed)

    def _load_config(self) -> None:
        self._reload_asked = self._synced = False
        self._file.load()
        self._seen_off |= self._file.status == "disabled"

    def _follow_config(self) -> None:
        now = time.time()
        if self._reload_asked or self._file.changed():
            self._load_config()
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
        if settings:
            state.drop_snapshots(flavour_of(settings.policy))
            forgetting.other_settings(settings.policy)
        if settings and settings.enabled and not self._engine:
            ledger = Ledger(settings, state, self._file.changed, self._suspects.acquit)
            self._engine = Engine(ledger, since, self._suspects, self._alarm, self._clock)
            self._alarm.set(settings.notify)
            self._next_rescan = LONG_AGO
        self._synced = True

    def _drop_engine(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine, self._synced = None, False
        self._alarm.set(Notify())

    def _open_state(self) -> State:
        if self._state and self._clock() >= self._next_rescan and not self._state.is_in_place():
            self._drop_state()
        if self._state is None:
            self._state, aside = open_state(self._state_path, known_damaged=self._state_damaged)
            self._state_damaged, self._synced, self._report = False, False, None
            if aside:
                log.warning("state.set_aside", path=str(aside), effect="it was damaged; a new one starts from now")
            if self._state_error:
                self._state.try_a_write()  # before any session is read again in vain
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
            log.error("state.failed", path=str(self._state_path), error=str(error), effect="trying again")

    def _note_recovery(self) -> None:
        """Only once all that waited has been read and saved, or `status` would waver while the disk is nearly full."""
        if self._state_error and not (self._engine and self._engine.next_due() <= self._clock()):
            if self._engine:
                self._engine.save_all()
            self._state_error = ""

    def _publish_report(self) -> None:
        errors = self._engine.errors() if self._engine else {}
        report = Report(errors, watching=self._watcher.working, alerts=self._alarm.problem)
        if self._state_error:
            report.problem = (
                f"{printable(str(self._state_path))}: the daemon cannot save its state ({self._state_error}), so it "
                "writes no receipts; free some space there, or make that folder writable"
            )
        if report != self._report or not self._reported:
            self._report, self._reported = report, write_report(self._state_path, report)
