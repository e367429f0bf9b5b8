"""The moment from which runs count, for each source. The daemon, `enable` and `disable` all record it here."""

import time
from contextlib import suppress

from canvasd.config import Config
from canvasd.daemon.state import State
from canvasd.hosts import HOSTS
from canvasd.model.errors import StoreError
from canvasd.model.source import Source
from canvasd.stores.jsonl import Cursor, end_of
from canvasd.stores.paths import printable
from canvasd.stores.walk import files_under

# With no sources listed, a host or profile that appears later counts from the same moment as the others.
USUAL_PLACES = "*"
JUST_NOW = 60.0
CLOCK_GRAIN = 0.02  # files are dated by a coarser clock than ours


def source_key(source: Source) -> str:
    return f"{source.host} {printable(str(source.path))}"


def switch_on(state: State, config: Config, now: float) -> dict[str, float]:
    """Sources that are new start from `now`; the others carry on. Returns each one's moment."""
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


def _baselines(source: Source) -> dict[str, Cursor]:
    host = HOSTS[source.host]
    ends = {}
    for folder in () if host.has_timestamps else host.folders(source.path):
        for path in files_under(str(folder)):
            if host.transcript_of(path) == path:
                with suppress(OSError, StoreError):
                    ends[printable(path)] = end_of(path)
    return ends
