"""A session that was being read at two deaths of the daemon, and got no further between them, is set aside.

Whoever kills the daemon from outside makes a suspect of a harmless session. So at each start, every session that is set
aside is tried in a process of its own, and comes back if that survives. Its cursor waits, so it loses nothing.
"""

import os
import signal
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from canvasd.daemon.instance import overwrite
from canvasd.daemon.log import log
from canvasd.daemon.state import Key
from canvasd.hosts import HOSTS
from canvasd.model.policy import Policy
from canvasd.pipeline.follower import Follower
from canvasd.pipeline.privacy import Privacy
from canvasd.pipeline.publisher import Publisher
from canvasd.pipeline.sources import Catalogue
from canvasd.receipts.output import OutputFolder
from canvasd.stores.paths import actual

SET_ASIDE, NO_MORE_TRIALS = 2, 6  # deaths
SURVIVED = 77  # a trial's exit code; a library that ends the process might give 0
PATIENCE = 5.0  # then the daemon starts, and the trials go on beside it
RECORD_SECONDS = 50  # systemd's watchdog ends a daemon that is silent for 60


def deaths(state: Path) -> Counter[Key]:
    with suppress(OSError, msgspec.DecodeError):
        line = state.with_suffix(".suspects").read_bytes().partition(b"\n")[0]  # more is left of a longer one
        return Counter(msgspec.json.decode(line, type=list[Key]))
    return Counter()


class Suspects:
    def __init__(self, state: Path) -> None:
        self._state, self._deaths = state, deaths(state)
        self.set_aside = {key for key, count in self._deaths.items() if count >= SET_ASIDE}
        self.trials: dict[int, Key] = {}  # by process id

    @contextmanager
    def turn_of(self, key: Key) -> Iterator[None]:
        """A death is counted in advance, and taken back if none came."""
        self._save(key)
        try:
            yield
        finally:
            self._save()

    def acquit(self, key: Key) -> None:
        """In its turn, when it has got further than before."""
        if self._deaths.pop(key, None):
            self._save(key)

    def start_trials(self, policy: Policy) -> None:
        """It forks, so no thread or database may be open yet."""
        for key in self.set_aside:
            if self._deaths[key] < NO_MORE_TRIALS:
                if not (pid := os.fork()):
                    try:
                        _rehearse(key, policy, OutputFolder(self._state.with_suffix(".trial")))
                    finally:
                        os._exit(SURVIVED)  # the daemon outlives an exception too
                self.trials[pid] = key
        deadline = time.monotonic() + PATIENCE
        while self.trials and time.monotonic() < deadline:
            time.sleep(0.01)
            self.end_trials()
        for key in self.set_aside:
            log.error("session.set_aside", path=key.path, session=key.session, deaths=self._deaths[key])

    def end_trials(self) -> None:
        for pid in list(self.trials):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended and (key := self.trials.pop(pid)) and os.waitstatus_to_exitcode(status) == SURVIVED:
                self.set_aside.remove(key)

    def _save(self, *now: Key) -> None:
        with suppress(OSError):
            line = msgspec.json.encode([*self._deaths.elements(), *now]) + b"\n"
            overwrite(self._state.with_suffix(".suspects"), line)


def _rehearse(key: Key, policy: Policy, scratch: OutputFolder) -> None:
    """Do all that the daemon would, but publish nothing."""
    daemon = os.getppid()

    def keep_going() -> bool:
        signal.alarm(RECORD_SECONDS)
        return os.getppid() == daemon

    os.closerange(3, 1024)  # the daemon's lock must die with the daemon
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    scratch.sweep()
    if stream := Catalogue().stream(HOSTS[key.source.split()[0]], actual(key.path), key.session or None):
        for ended in Follower(stream, policy, Privacy(policy)).runs(to_end=keep_going(), keep_going=keep_going):
            with closing(Publisher(scratch, policy)) as publisher:
                publisher.prepare(ended)
