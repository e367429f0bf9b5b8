"""Which runs are new to the daemon, and what became of each. Each is handed to the publisher once."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from canvasd.config import Config
from canvasd.config.paths import state_home
from canvasd.daemon import forgetting
from canvasd.daemon.log import log
from canvasd.daemon.state import Key, State
from canvasd.daemon.switch import CLOCK_GRAIN, JUST_NOW, is_before
from canvasd.pipeline.contents import Contents
from canvasd.pipeline.follower import Ended
from canvasd.pipeline.privacy import Privacy
from canvasd.pipeline.publisher import BUG, Prepared, Publisher
from canvasd.pipeline.snapshot import flavour_of
from canvasd.receipts.output import OutputFolder
from canvasd.receipts.prune import prune
from canvasd.stores.jsonl import still_holds
from canvasd.stores.paths import printable

BEFORE_ENABLED = "before_enabled"
DATED_BEFORE = "dated_before_enabled"  # it arrived later, so its writer's clock may be wrong
PRUNE_EVERY = 3600.0
SWEEP_RETRY = 30.0
LIST_EVERY, LIST_SLICE, LIST_RETRY = 1.0, 0.004, 30.0
LOCK_PATIENCE = 0.5
PROBE_EVERY, TRIAL_BYTES = 1.0, 32_768


class ConfigChanged(Exception):
    """The config file is no longer the one under which this run was decided."""


class CannotPublish(Exception):
    """The output folder cannot be written just now."""


class Ledger:
    def __init__(
        self, config: Config, state: State, config_changed: Callable[[], bool], on_progress: Callable[[Key], None]
    ) -> None:
        self.output = OutputFolder(config.output_dir, patience=LOCK_PATIENCE)
        self.config, self.policy, self.state = config, config.policy, state
        self.privacy = Privacy(config.policy, notes=state_home())
        self.flavour = flavour_of(config.policy)
        self._next_sweep = self._next_prune = self._earliest_prune = float("-inf")
        self._config_changed, self._on_progress = config_changed, on_progress
        self._probed = (float("-inf"), False)
        self._contents, self._next_listing = Contents(self.output, config.policy), float("-inf")
        self.listing: Iterator[bool] | None = None  # what is left of bringing `index.html` up to date

    def handle(self, ended: Ended, key: Key, since: float, *, appended: bool) -> bool:
        """Returns whether the run counts. Safe to repeat for the same run, as after a crash, a rewrite or a fork.

        `appended` means that it follows what the daemon had already read of its session.
        """
        state, has_timestamps = self.state, ended.stream.host.has_timestamps
        if has_timestamps and _dated_before(ended, since):
            return False
        known = state.reason_for(ended.id)
        # A run that looked failed can turn out well, when the host's end marker comes late.
        if known and not (known == "agent_not_successful" and ended.end.outcome == "success"):
            return True
        if not has_timestamps and (reason := self._why_old(ended, key, since, appended)):
            self.pass_over(ended, reason)  # a rewritten file could not tell us again
            return True
        prepared, names = self._publish(ended)
        # Dying above this line replays the run, which then finds its receipt in place.
        state.record_run(ended.id, prepared.reason, written=prepared.has_receipt)
        self._on_progress(key)
        about = {"run": ended.id, "host": ended.stream.host.name, "reason": prepared.reason}
        if prepared.problem and prepared.reason == BUG:
            self.note_trouble(prepared.problem)
        elif prepared.problem:
            log.error("receipt.failed", **about, error=prepared.problem)
        elif not prepared.has_receipt:
            log.info("run.skipped", **about, outcome=ended.end.outcome)
        for name in names:
            self._next_prune = self._earliest_prune
            log.info("receipt.written", **about, path=f"{self.output.path}/{name}")
        return True

    def pass_over(self, ended: Ended, reason: str) -> None:
        if not self.state.reason_for(ended.id):
            self.state.record_run(ended.id, reason)
            if reason == DATED_BEFORE:
                log.warning("run.skipped", run=ended.id, host=ended.stream.host.name, reason=reason)

    def note_trouble(self, problem: str) -> None:
        log.error("session.trouble", error=problem)
        self.state.note_trouble(problem, self.flavour)

    def can_publish(self, now: float) -> bool:
        """A trial write, which is far cheaper than reading a long session again to find out."""
        if now >= self._probed[0] + PROBE_EVERY:
            self._probed = (now, False)
            with suppress(OSError), self.output.scratch() as scratch:
                Path(scratch, "trial").write_bytes(bytes(TRIAL_BYTES))
                self._probed = (now, True)
        return self._probed[1]

    def tidy(self, now: float) -> None:
        """Clear leftover scratch. Apply retention hourly, and after new receipts as often as is cheap."""
        if self.output.untidy and now >= self._next_sweep:
            self._next_sweep = now + SWEEP_RETRY
            self.output.sweep()
        if now < self._next_prune or self._config_changed():
            return
        started = time.monotonic()
        with suppress(OSError):
            removed, _ = prune(self.output.path, self.config.retention, time.time())
            if removed:
                log.info("receipts.pruned", count=len(removed))
                forgetting.deleted_receipts()
        self._next_prune, self._earliest_prune = now + PRUNE_EVERY, now + 200 * (time.monotonic() - started)

    def keep_list(self, now: float) -> None:
        """Work on `index.html` for a moment only, so that no receipt waits for it."""
        if not self.listing and now >= self._next_listing:
            self.listing, self._next_listing = self._contents.steps(), now + LIST_EVERY
        deadline = time.monotonic() + LIST_SLICE
        try:
            for _ in self.listing if self.listing and not self._config_changed() else ():
                if time.monotonic() >= deadline:
                    return
        except Exception as error:
            log.warning("list.failed", error=type(error).__name__, effect="index.html is stale; trying again")
            self._next_listing = now + LIST_RETRY
        self.listing = None

    def _publish(self, ended: Ended) -> tuple[Prepared, list[str]]:
        self._check_switch(ended)
        try:
            with closing(Publisher(self.output, self.policy)) as publisher:
                prepared = publisher.prepare(ended)
                self._check_switch(ended)
                return prepared, self.output.publish([prepared.staged]) if prepared.staged else []
        except OSError as error:
            place = printable(str(self.output.path))
            raise CannotPublish(f"{place}: cannot write receipts ({error.strerror})") from error

    def _check_switch(self, ended: Ended) -> None:
        if self._config_changed():
            raise ConfigChanged(ended.id)

    def _why_old(self, ended: Ended, key: Key, since: float, appended: bool) -> str | None:
        """For a host whose writers' clocks cannot be trusted. If the file has just moved, this raises."""
        end, path, now = ended.end, ended.stream.path, time.time()
        if end.copied_since is not None and _dated_before(ended, since):
            return BEFORE_ENABLED
        if end.time is not None and since <= end.time <= now:
            return None  # sizes are taken a moment after the flip, so such a timestamp knows better
        inode = os.stat(path).st_ino
        sizes = [size for size in self.state.baselines(key, inode) if still_holds(path, size)]
        if any(end.position < size.offset for size in sizes):
            return BEFORE_ENABLED
        if appended or any(size.inode == inode and size.offset for size in sizes) or not _dated_before(ended, since):
            return None
        if end.time is None:
            return BEFORE_ENABLED
        # A new file with old dates is a copy of history, unless they are UTC that was taken for local time.
        ahead = time.localtime().tm_gmtoff
        return None if ahead > 0 and since - 1 <= end.time + ahead <= now + JUST_NOW else DATED_BEFORE


def _dated_before(ended: Ended, since: float) -> bool:
    end = ended.end
    if end.copied_since is not None:
        return is_before(end.copied_since, since)
    if end.time is None:
        return ended.ended_at > 0 and is_before(ended.ended_at + CLOCK_GRAIN, since)
    grain = 1.0 if end.time % 1 == 0 else 0.001  # a record dated in whole seconds may be up to one second younger
    return is_before(end.time + grain, since)
