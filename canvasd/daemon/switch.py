"""The moment from which runs count, for each source. The daemon, `enable` and `disable` all record it here."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from canvasd.config import Config
from canvasd.config.edit import set_enabled
from canvasd.daemon.instance import pin_state_path, state_path
from canvasd.daemon.state import State, open_state
from canvasd.hosts import HOSTS
from canvasd.model.errors import StoreError, UserError
from canvasd.model.policy import Source
from canvasd.pipeline.sources import catalogue
from canvasd.stores.jsonl import Cursor, end_of
from canvasd.stores.paths import printable

# With no sources listed, a host or profile that appears later counts from the same moment as the others.
USUAL_PLACES = "*"
JUST_NOW = 60.0
CLOCK_GRAIN = 0.02  # files are dated by a coarser clock than ours


def source_key(source: Source) -> str:
    return f"{source.host} {printable(str(source.path))}"


def enable(config: Config, warn: Callable[[str], None]) -> bool:
    """Flip the switch in the file and in the state. Returns whether the file changed."""
    if not config.enabled:
        _record(config.path, switch_off, warn)  # it may have been switched off by hand while the daemon was down
    now = time.time()
    changed = set_enabled(config.path, True)
    _record(config.path, lambda state: switch_on(state, config, now), warn)
    return changed


def disable(config: Path, warn: Callable[[str], None]) -> bool:
    changed = set_enabled(config, False)
    if os.path.exists(state_path(config)):
        _record(config, switch_off, warn)
    return changed


def switch_on(state: State, config: Config, now: float) -> dict[str, float]:
    """Sources that are new start from `now`; the others carry on. Returns each one's moment."""
    state.arm_alerts(now if config.notify.command else None)
    wanted = {source_key(source): source for source in config.sources}
    keys = set(wanted) or {USUAL_PLACES}
    if (known := state.sources()).keys() == keys:
        return known
    with state.durably():
        known = state.sources()
        for key in known.keys() - keys:
            state.drop_source(key)
        for key in keys - known.keys():
            state.add_source(key, now, _baselines(wanted[key]) if wanted else {})
    return state.sources()


def switch_off(state: State) -> None:
    if state.sources():
        with state.durably():
            state.arm_alerts(None)
            for key in state.sources():
                state.drop_source(key)


def is_before(moment: float, since: float) -> bool:
    """Whether something dated `moment` happened before the switch was flipped.

    A clock that was set back dates new runs before the switch, so until it catches up, what is dated just now is new.
    `since` itself stays: one boot with the clock at 1970 would otherwise make all of history new.
    """
    if moment >= since:
        return False
    now = time.time()
    return not (now < since and abs(now - moment) < JUST_NOW)


def _record(config: Path, change: Callable[[State], object], warn: Callable[[str], None]) -> None:
    """The config file is the switch, so trouble with the state is only worth a warning."""
    try:
        state, aside = open_state(pin_state_path(config))
        with closing(state):
            change(state)
        if aside:
            warn(f"the daemon's state was damaged, and is now at {aside}")
    except (OSError, sqlite3.Error, UserError) as error:
        warn(f"{state_path(config)}: {error}; the switch counts from when the daemon sees it")


def _baselines(source: Source) -> dict[str, Cursor]:
    ends = {}
    for found in () if HOSTS[source.host].has_timestamps else catalogue([source]).found:
        with suppress(OSError, StoreError):
            ends[printable(found.stream.path)] = end_of(found.stream.path)
    return ends
