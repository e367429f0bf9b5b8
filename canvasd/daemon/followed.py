"""One session that the daemon is following: reading its news, waiting for its last run to settle, and saving it."""

import time
from collections.abc import Callable
from dataclasses import astuple

from canvasd.daemon import forgetting
from canvasd.daemon.alarm import Alarm
from canvasd.daemon.feed import News, describe_failure
from canvasd.daemon.ledger import DATED_BEFORE, CannotPublish, Ledger
from canvasd.daemon.log import log
from canvasd.hosts.base import Reader
from canvasd.index.sessions import key_of
from canvasd.model.record import Health
from canvasd.pipeline import snapshot
from canvasd.pipeline.follower import Ended, Follower
from canvasd.pipeline.history import describe_bug
from canvasd.redact import describe_timeout

MARKER_PATIENCE = 30.0  # how long to wait for an end marker that the host is known to write
RETRY_SOONEST, RETRY_LATEST = 1.0, 30.0
SAVE_QUIET, SAVE_GAP, SAVE_LATEST = 0.25, 5.0, 30.0

LONG_AGO = float("-inf")


class Followed:
    def __init__(self, news: News, since: float, ledger: Ledger, clock: Callable[[], float]) -> None:
        self.news = news
        self.follower: Follower | None = None  # dropped after a failure or to save memory, and loaded again
        self.changed_at = clock()
        self.settle_at: float | None = None
        self.failure = ""  # stands until all of the session has been dealt with
        self._since, self._ledger, self._clock = since, ledger, clock
        self._seen: tuple[object, ...] = ()  # how its reader stood after the last turn
        self._mark = ""
        self._public_from = 0.0
        self._read_to: tuple[Reader, int] | None = None  # where it last ended; a rewrite brings a new reader
        self._written_to = False  # since the switch, whatever its records' dates say
        self._unsaved_since: float | None = None
        self._saved_at = LONG_AGO
        self._slow_patterns: frozenset[int] = frozenset()
        self._needs_output = False
        self._retry_at, self._retry_gap = 0.0, RETRY_SOONEST

    @property
    def due(self) -> float | None:
        return self._retry_at if self.failure and not self.follower else self.settle_at

    def tell(self, alarm: Alarm) -> None:
        """That it has changed. Its records may be older than that, as in a copy from another machine."""
        if not (follower := self.follower):  # an alert need not wait for the receipts' folder
            alarm.hear(None, at_work=False)
        elif follower.caught_up:
            session, end = follower.fold.session, follower.reader.ending()
            asks = session.run and (session.run.pending or session.run.proposal)
            alarm.hear(
                end.time if end else session.last_active, at_work=bool(end and end.outcome == "running" and not asks)
            )

    def take_turn(self, seconds: float) -> bool:
        """Read for about so long. Returns whether the session still exists."""
        if self.news.gone and self.settle_at is None:
            return False
        if self._would_fail_again():
            return True
        follower = self.follower or self._load()
        follower.stream = self.news.stream
        damage = _damage(follower.reader.health)
        deadline, too_early = time.monotonic() + seconds, None
        try:
            for ended in follower.runs(keep_going=lambda: time.monotonic() < deadline):
                too_early = None if self._hand_on(ended) else ended
        except FileNotFoundError:
            if self.settle_at is None:
                return False
            follower.caught_up = True  # what was read of its last run still counts
        self._note_progress(follower)
        if follower.caught_up:
            self._finish(follower, None if follower.reader.run else too_early)
        self._tell_of_trouble(follower, damage)
        self._keep_private(follower)
        return True

    def fail(self, error: Exception) -> None:
        """It will start again from what was last saved."""
        self._needs_output = isinstance(error, CannotPublish)
        why = str(error) if self._needs_output else describe_failure(self.news.stream, error)
        if why != self.failure:
            log.error("receipt.failed" if self._needs_output else "session.unreadable", error=why)
        self._retry_gap = min(2 * self._retry_gap, RETRY_LATEST) if self.failure else RETRY_SOONEST
        self.failure, self._retry_at = why, self._clock() + self._retry_gap
        self.follower, self._seen, self._unsaved_since = None, (), None

    def save_if_due(self) -> None:
        now = self._clock()
        rested = now - self.changed_at >= SAVE_QUIET and now - self._saved_at >= SAVE_GAP
        if self._unsaved_since is not None and (rested or now - self._unsaved_since >= SAVE_LATEST):
            self.save()

    def save(self) -> None:
        """The cursor moves last: every run before it has its receipt or its reason by now."""
        if (follower := self.follower) and self._unsaved_since is not None:
            mark = self._mark if self.settle_at is None else ""  # after a restart, look at it again
            ledger, health = self._ledger, follower.reader.health
            ledger.state.save_session(self.news.key, mark, health, ledger.flavour, snapshot.dump(follower))
            self._unsaved_since, self._saved_at = None, self._clock()

    def _load(self) -> Follower:
        follower = self.follower = Follower(self.news.stream, self._ledger.policy, self._ledger.privacy)
        saved, mark = self._ledger.state.snapshot(self.news.key, self._ledger.flavour)
        if saved:
            snapshot.restore(follower, saved)
            self._public_from = follower.privacy_facts.public_from
        self._read_to = (follower.reader, follower.reader.place()) if mark and follower.reader.place() else None
        return follower

    def _keep_private(self, follower: Follower) -> None:
        """Erase a private session's text at once and, when it turns private, that of all that came from it."""
        stream, facts, family = self.news.stream, follower.privacy_facts, []
        if facts.public_from != self._public_from:
            family = [key_of(stream.path, stream.session), facts.name]
            self._ledger.privacy.note(facts)
            for name in family:
                self._ledger.state.drop_snapshots_naming(name)
            self._public_from = facts.public_from
        if family or facts.reason:
            self.save()
            forgetting.session(self.news.key, family)

    def _would_fail_again(self) -> bool:
        now = self._clock()
        if self._needs_output and now >= self._retry_at:
            self._needs_output, self._retry_at = not self._ledger.can_publish(now), now + RETRY_SOONEST
        return self._needs_output

    def _hand_on(self, ended: Ended) -> bool:
        reader, place = self._read_to or (None, 0)
        appended = bool(self.follower and self.follower.reader is reader and ended.end.position >= place)
        return self._ledger.handle(ended, self.news.key, self._since, appended=appended)

    def _note_progress(self, follower: Follower) -> None:
        reader, end, now = follower.reader, follower.reader.ending(), self._clock()
        seen = (reader.place(), astuple(reader.health), end, follower.caught_up)
        mark = (self.news.mark or self._mark) if follower.caught_up else ""
        if (seen, mark) != (self._seen, self._mark):
            self._mark, self._unsaved_since = mark, self._unsaved_since or now
        has_grown = self._read_to is not None and self._read_to[1] != reader.place()
        self._written_to |= has_grown or (self.news.modified or 0) > self._since
        if seen != self._seen:
            self._seen, self.changed_at, self.settle_at = seen, now, None
            if end and end.outcome != "running" and follower.caught_up:
                quiet = max(follower.policy.settle_ms / 1000, MARKER_PATIENCE * end.marker_due)
                # Time that passed before we looked counts too, but only in part: the file's date may be a copy's.
                already = min(max(time.time() - (self.news.modified or time.time()), 0), quiet / 2)
                self.settle_at = now + quiet - already

    def _finish(self, follower: Follower, too_early: Ended | None) -> None:
        """At the session's end. `too_early` is its last run, if that is dated before the switch."""
        if self.settle_at is not None and self._clock() >= self.settle_at:
            self.settle_at, self._unsaved_since = None, self._unsaved_since or self._clock()
            if (last := follower.as_if_ended()) and not self._hand_on(last):
                too_early = last
        if too_early and self._written_to:  # earlier runs are plain history, but this one has only just arrived
            self._ledger.pass_over(too_early, DATED_BEFORE)
        self._read_to = (follower.reader, follower.reader.place())
        if self.settle_at is None:
            self.failure = ""

    def _tell_of_trouble(self, follower: Follower, damage: tuple[int, int, bool]) -> None:
        if follower.faults:
            self._ledger.note_trouble(describe_bug(self.news.stream, follower.faults))
        for number in follower.fold.scrub.timed_out - self._slow_patterns:
            self._ledger.note_trouble(describe_timeout(number))
        self._slow_patterns = follower.fold.scrub.timed_out
        path, health = self.news.key.path, follower.reader.health
        if _damage(health) != damage:
            self._saved_at = LONG_AGO  # so that `status` soon sees it
            if health.drifted and not damage[2]:
                log.error("source.drifted", path=path, unknown=health.unknown, unreadable=health.unreadable)
            elif health.unreadable or health.repaired:
                log.warning("record.damaged", path=path, unreadable=health.unreadable, repaired=health.repaired)


def _damage(health: Health) -> tuple[int, int, bool]:
    return health.unreadable, health.repaired, health.drifted
