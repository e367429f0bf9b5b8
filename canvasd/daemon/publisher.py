"""From a decided run to its one receipt, or to the reason why it has none."""

import os
import time
from collections.abc import Callable, Container
from contextlib import suppress

from canvasd.config import Config
from canvasd.daemon.log import log
from canvasd.daemon.state import Key, State
from canvasd.daemon.switch import CLOCK_GRAIN, is_before
from canvasd.model.errors import BuildFailed
from canvasd.model.policy import Retention
from canvasd.pipeline.compose import compose, final_decision
from canvasd.pipeline.follower import Ended
from canvasd.receipts.output import OutputFolder
from canvasd.receipts.prune import prune
from canvasd.receipts.stage import stage
from canvasd.stores.jsonl import still_holds
from canvasd.stores.paths import printable

BEFORE_ENABLED = "before_enabled"
PRUNE_EVERY = 3600.0
SWEEP_RETRY = 30.0


class ConfigChanged(Exception):
    """The config file is no longer the one under which this run was decided."""


class CannotPublish(Exception):
    """The output folder cannot be written just now."""


class Publisher:
    def __init__(self, config: Config, state: State, config_changed: Callable[[], bool]) -> None:
        self.output = OutputFolder(config.output_dir)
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
        about = {"run": ended.id, "host": ended.stream.host.name}
        try:
            published = self.output.ids() if ended.decision.write or ended.end.false_ends else set()
            decision = final_decision(ended, published)
            if not decision.write:
                state.record_run(ended.id, decision.reason)
                log.info("run.skipped", **about, reason=decision.reason, outcome=ended.end.outcome)
                return
            name = None if ended.id in published else self._publish(ended, published)
        except OSError as error:
            raise CannotPublish(
                f"{printable(str(self.output.path))}: cannot write receipts ({error.strerror})"
            ) from error
        except BuildFailed as error:
            state.record_run(ended.id, "build_failed")
            log.error("receipt.failed", **about, reason="build_failed", error=str(error))
            return
        # Dying above this line replays the run, which then finds its receipt in place.
        state.record_run(ended.id, decision.reason, written=True)
        if name:
            self._next_prune = self._earliest_prune
            log.info("receipt.written", **about, reason=decision.reason, path=f"{self.output.path}/{name}")

    def tidy(self, now: float) -> None:
        """Clear leftover scratch. Apply retention hourly, and after new receipts as often as is cheap."""
        if self.output.untidy and now >= self._next_sweep:
            self._next_sweep = now + SWEEP_RETRY
            self.output.sweep()
        if now < self._next_prune or self._retention == Retention() or self._config_changed():
            return
        started = time.monotonic()
        with suppress(OSError):
            if removed := prune(self.output.path, self._retention, time.time()):
                log.info("receipts.pruned", count=len(removed))
        self._next_prune, self._earliest_prune = now + PRUNE_EVERY, now + 200 * (time.monotonic() - started)

    def _publish(self, ended: Ended, published: Container[str]) -> str | None:
        self._check_switch(ended)
        with self.output.scratch() as scratch:
            try:
                draft = compose(ended, self._policy, published)
                stage(draft, f"{scratch}/{ended.id}", self._policy.builder)
            except (OSError, BuildFailed):
                raise
            except Exception as error:  # trying again would fail again, and hold up the session's later runs
                raise BuildFailed(f"drawing it raised {type(error).__name__}; please report this") from error
            self._check_switch(ended)
            return next(iter(self.output.publish([(f"{scratch}/{ended.id}", draft.folder_name)])), None)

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
