"""Which runs are new to the daemon, and what became of each. Each is handed to the publisher once."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress

from canvasd.config import Config
from canvasd.daemon.log import log
from canvasd.daemon.state import Key, State
from canvasd.daemon.switch import CLOCK_GRAIN, is_before
from canvasd.pipeline.follower import Ended
from canvasd.pipeline.publisher import BUG, Publisher, Verdict
from canvasd.receipts.output import OutputFolder
from canvasd.receipts.prune import prune
from canvasd.stores.jsonl import still_holds
from canvasd.stores.paths import printable

BEFORE_ENABLED = "before_enabled"
PRUNE_EVERY = 3600.0
SWEEP_RETRY = 30.0
LOCK_PATIENCE = 0.5
MAX_BUGS = 20


class ConfigChanged(Exception):
    """The config file is no longer the one under which this run was decided."""


class CannotPublish(Exception):
    """The output folder cannot be written just now."""


class Ledger:
    def __init__(self, config: Config, state: State, config_changed: Callable[[], bool]) -> None:
        self.output = OutputFolder(config.output_dir, patience=LOCK_PATIENCE)
        self._policy = config.policy
        self._retention = config.retention
        self._state = state
        self._next_sweep = self._next_prune = self._earliest_prune = float("-inf")
        self._config_changed = config_changed

    def handle(self, ended: Ended, key: Key, since: float) -> None:
        """Safe to repeat for the same run, as happens after a crash, a rewrite or a fork."""
        state = self._state
        has_timestamps = ended.stream.host.has_timestamps
        if has_timestamps and _ended_before(ended, since):
            return
        known = state.reason_for(ended.id)
        # A run that looked failed can turn out well, when the host's end marker comes late.
        if known and not (known == "agent_not_successful" and ended.end.outcome == "success"):
            return
        if not has_timestamps and (_ended_before(ended, since) or self._was_there_already(ended, key, since)):
            state.record_run(ended.id, BEFORE_ENABLED)  # a rewritten file could not tell us again
            return
        verdict, names = self._publish(ended)
        # Dying above this line replays the run, which then finds its receipt in place.
        state.record_run(ended.id, verdict.reason, written=verdict.has_receipt)
        about = {"run": ended.id, "host": ended.stream.host.name, "reason": verdict.reason}
        if verdict.problem and verdict.reason == BUG:
            self.note_bug(verdict.problem)
        elif verdict.problem:
            log.error("receipt.failed", **about, error=verdict.problem)
        elif not verdict.has_receipt:
            log.info("run.skipped", **about, outcome=ended.end.outcome)
        for name in names:
            self._next_prune = self._earliest_prune
            log.info("receipt.written", **about, path=f"{self.output.path}/{name}")

    def note_bug(self, problem: str) -> None:
        """For `status`, which must still know of it after a restart."""
        log.error("bug", error=problem)
        earlier = [bug for bug in self._state.fact("bugs") or () if bug[0] != problem]
        self._state.set_fact("bugs", [*earlier, (problem, time.time())][-MAX_BUGS:])

    def tidy(self, now: float) -> None:
        """Clear leftover scratch. Apply retention hourly, and after new receipts as often as is cheap."""
        if self.output.untidy and now >= self._next_sweep:
            self._next_sweep = now + SWEEP_RETRY
            self.output.sweep()
        if now < self._next_prune or self._config_changed():
            return
        started = time.monotonic()
        with suppress(OSError):
            if removed := prune(self.output.path, self._retention, time.time()).removed:
                log.info("receipts.pruned", count=len(removed))
        self._next_prune, self._earliest_prune = now + PRUNE_EVERY, now + 200 * (time.monotonic() - started)

    def _publish(self, ended: Ended) -> tuple[Verdict, list[str]]:
        self._check_switch(ended)
        try:
            with closing(Publisher(self.output, self._policy)) as publisher:
                verdict = publisher.prepare(ended)
                self._check_switch(ended)
                return verdict, publisher.publish([verdict.staged] if verdict.staged else [])
        except OSError as error:
            place = printable(str(self.output.path))
            raise CannotPublish(f"{place}: cannot write receipts ({error.strerror})") from error

    def _check_switch(self, ended: Ended) -> None:
        if self._config_changed():
            raise ConfigChanged(ended.id)

    def _was_there_already(self, ended: Ended, key: Key, since: float) -> bool:
        """By the file's size when the switch was flipped. If the file has just moved, this raises: it cannot tell."""
        if ended.end.time is not None and since <= ended.end.time <= time.time():
            return False  # sizes are taken a moment after the flip, so a timestamp knows better
        path = ended.stream.path
        baselines = self._state.baselines(key, os.stat(path).st_ino)
        return any(ended.end.position < end.offset and still_holds(path, end) for end in baselines)


def _ended_before(ended: Ended, since: float) -> bool:
    end = ended.end
    if end.copied_since is not None:
        return is_before(end.copied_since, since)
    if end.time is None:
        return ended.ended_at > 0 and is_before(ended.ended_at + CLOCK_GRAIN, since)
    grain = 1.0 if end.time % 1 == 0 else 0.001  # a record dated in whole seconds may be up to one second younger
    return is_before(end.time + grain, since)
