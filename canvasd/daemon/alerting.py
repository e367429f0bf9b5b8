"""One look at the inbox, and one alert for all that has come due. The daemon runs this in a process of its own."""

import fcntl
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from canvasd import config
from canvasd.account.inbox import last_stirred
from canvasd.account.state import DEAD_AFTER
from canvasd.config.paths import index_path
from canvasd.daemon.alarm import Look
from canvasd.daemon.courier import deliver, deliver_unconfined
from canvasd.daemon.instance import open_private, state_path
from canvasd.daemon.state import State
from canvasd.daemon.switch import USUAL_PLACES
from canvasd.index.file import Index
from canvasd.index.sessions import name_of
from canvasd.model.account import Need, Thread, seconds
from canvasd.model.filter import Filter
from canvasd.pipeline.workers import Workers
from canvasd.query.inbox import needs
from canvasd.query.lookup import Lookup
from canvasd.views.alert import Alert, alert_of
from canvasd.views.screen import Screen


def look(path: Path, now: float, send: Callable[[Sequence[str], Alert], str] = deliver) -> Look:
    settings = config.load(path)
    notify, coming, due = settings.notify, [], {}
    with closing(Lookup(settings, now, Index(index_path()), Workers(None))) as lookup:
        threads = needs(lookup, Filter(), now)
    with closing(State(state_path(path))) as state:
        sent, armed, sources = state.alerted(), state.alerts_since(), state.sources()
        for thread in threads:
            assert thread.need
            need, account = thread.need, thread.account
            key, fresh_after = _streak(thread, need)
            starts = [since for name, since in sources.items() if name.split()[0] in (account.host, USUAL_PLACES)]
            stirred = last_stirred(thread)
            # A record that is dated in whole seconds may be up to one second younger.
            is_old = armed is None or stirred + (stirred % 1 == 0) < max([armed, *starts])
            if is_old or need.dismissed or sent.get(key, -1) >= fresh_after:
                continue
            if need.why not in notify.on:
                coming += [account.ended + max(DEAD_AFTER, notify.stalled_seconds)] * (need.why == "stalled")
            elif (at := need.since + notify.after_seconds) > now:
                coming.append(at)
            else:
                due[key] = thread
        if not (due and settings.enabled and config.load(path) == settings):  # the switch, once more
            return Look(min(coming, default=None))
        if problem := send(notify.command, alert_of(list(due.values()), lookup.id_of, Screen(now))):
            return Look(problem=problem)
        # Dying above this line sends it again.
        state.note_alerted({key: thread.account.ended for key, thread in due.items()})
    return Look(min(coming, default=None), sent=len(due))


def _streak(thread: Thread, need: Need) -> tuple[str, float]:
    """What an alert is remembered by, and the time from which an earlier one still covers this need."""
    routine, record = thread.account.routine, thread.record
    if routine and record and need.why != "overdue":  # the streak's first run may since have been deleted
        name = name_of(ascii((thread.account.host, thread.account.machine, routine.id)).encode())
        return name, seconds(record.last_worked) if record.last_worked else 0
    return need.key, 0


def main(path: str, confined: str = "") -> None:
    def send(command: Sequence[str], alert: Alert) -> str:
        signal.signal(signal.SIGTERM, lambda *_: None)  # from here on, stopping would send it twice
        return (deliver_unconfined if confined else deliver)(command, alert)

    with open_private(state_path(Path(path)).with_suffix(".alerting")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # an earlier daemon's look may still be sending
        sys.stdout.buffer.write(msgspec.json.encode(look(Path(path), time.time(), send)))


if __name__ == "__main__":
    main(*sys.argv[1:])
