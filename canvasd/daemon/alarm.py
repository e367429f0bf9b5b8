"""When to look at the inbox. A child process looks and sends, so it delays no receipt and leaves no memory behind."""

import math
import os
import sys
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import msgspec

from canvasd.daemon.log import log
from canvasd.model.policy import Notify

GLANCE = 0.05
REST = 0.3  # between looks
RETRY_SOONEST, RETRY_LATEST = 2.0, 600.0


class Look(msgspec.Struct):
    next_due: float | None = None  # if nothing more is written
    sent: int = 0
    problem: str = ""


class Alarm:
    """It keeps the wall clock's time, which goes on while the machine sleeps."""

    def __init__(self, config: Path) -> None:
        self.problem = ""  # until a look has nothing left to send
        self._notify = Notify()
        self._confined = os.environ.get("MANAGERPID") == str(os.getppid())
        self._look = [sys.executable, "-P", "-m", "canvasd.daemon.alerting", str(config)]
        self._look += ["confined"] * self._confined
        self._child: Popen[bytes] | None = None
        self._due, self._not_before, self._retry_gap = math.inf, 0.0, RETRY_SOONEST

    def set(self, notify: Notify) -> None:
        self._notify, self.problem = notify, ""
        self._due, self._not_before, self._retry_gap = 0.0 if notify.command else math.inf, 0.0, RETRY_SOONEST

    def hear(self, written: float | None, *, at_work: bool) -> None:
        """A session has changed. While its agent is at work, the only need that can come of that is a stall."""
        if (notify := self._notify).command:
            since = min(written or math.inf, time.time())
            self._due = min(self._due, since + notify.after_seconds + notify.stalled_seconds * at_work)

    def step(self) -> float:
        """Returns the seconds until the next step."""
        if self._child and self._child.poll() is not None:
            answer, self._child = self._child.communicate()[0], None
            failure = Look(problem="the inbox could not be read; `canvasd inbox` may say why")
            self._take(msgspec.json.decode(answer, type=Look) if answer else failure)
        if not self._child and time.time() >= max(self._due, self._not_before):
            # Its stderr is dropped, since a traceback could quote a transcript.
            self._child = Popen(self._look, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, start_new_session=True)
            self._due = math.inf
        return GLANCE if self._child else max(self._due, self._not_before) - time.time()

    def close(self) -> None:
        """A look that is sending goes on to its end. systemd would kill it once we are gone, so there we wait."""
        if self._child:
            self._child.terminate()
            if self._confined:
                self._child.wait()

    def _take(self, look: Look) -> None:
        if look.sent:
            log.info("alert.sent", entries=look.sent)
        if not self._notify.command:
            return
        if look.problem:
            log.error("alert.failed", error=look.problem, effect="trying again")
            self._due, self._not_before = 0.0, time.time() + self._retry_gap
            self._retry_gap = min(2 * self._retry_gap, RETRY_LATEST)
        else:
            self._due, self._not_before = min(self._due, look.next_due or math.inf), time.time() + REST
            self._retry_gap = RETRY_SOONEST
        self.problem = look.problem
