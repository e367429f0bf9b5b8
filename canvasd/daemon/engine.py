"""All that happens while the switch is on: sessions with news take turns, and their runs are handed on."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import astuple, dataclass

from canvasd.config import Config
from canvasd.daemon.feed import Feed, News, describe_failure
from canvasd.daemon.ledger import DATED_BEFORE, CannotPublish, ConfigChanged, Ledger
from canvasd.daemon.log import log
from canvasd.daemon.state import Key, State
from canvasd.daemon.switch import USUAL_PLACES, source_key
from canvasd.hosts.reader import Reader
from canvasd.pipeline import snapshot
from canvasd.pipeline.follower import Ended, Follower
from canvasd.pipeline.publisher import describe_bug
from canvasd.pipeline.sources import active_sources
from canvasd.trigger.table import exclusion

TURN_SECONDS = 0.05  # then a long session lets the others go first
MARKER_PATIENCE = 30.0  # how long to wait for an end marker that the host is known to write
RETRY_SOONEST, RETRY_LATEST = 1.0, 30.0
SAVE_QUIET, SAVE_GAP, SAVE_LATEST = 0.25, 5.0, 30.0
KEEP_SECONDS = 120.0
MAX_IN_MEMORY = 128
GLANCE, SLOW_GLANCE = 0.03, 0.4  # between looks at the files of open runs, and at resting databases

LONG_AGO = float("-inf")


@dataclass(slots=True)
class _Session:
    news: News
    changed_at: float
    follower: Follower | None = None  # dropped after a failure or to save memory, and loaded again from the state
    seen: tuple[object, ...] = ()  # how its reader stood after the last turn
    mark: str = ""
    settle_at: float | None = None
    unsaved_since: float | None = None
    saved_at: float = LONG_AGO
    read_to: tuple[Reader, int] | None = None  # where its end was last reached; a rewrite brings a new reader
    written_to: bool = False  # since the switch, whatever its records' dates say
    failure: str = ""  # stands until the session has been read to its end
    needs_output: bool = False
    retry_at: float = 0.0
    retry_gap: float = RETRY_SOONEST

    @property
    def due(self) -> float | None:
        return self.retry_at if self.failure and not self.follower else self.settle_at

    def has_grown_by(self, ended: Ended) -> bool:
        reader, place = self.read_to or (None, 0)
        return bool(self.follower and self.follower.reader is reader and ended.end.position >= place)


class Engine:
    def __init__(
        self,
        config: Config,
        state: State,
        since: dict[str, float],
        config_changed: Callable[[], bool],
        clock: Callable[[], float],
    ) -> None:
        self.config = config
        self.since = since
        self._ledger = Ledger(config, state, config_changed)
        self._state = state
        self._clock = clock
        self._flavour = snapshot.flavour_of(config.policy)
        self._feeds: dict[str, Feed] = {}
        self._waiting: dict[Key, News] = {}
        self._sessions: dict[Key, _Session] = {}  # least recently read first

    def rescan(self, *, everything: bool) -> None:
        for source in active_sources(self.config):
            if (name := source_key(source)) not in self._feeds:
                since = self.since[name if self.config.sources else USUAL_PLACES]
                self._feeds[name] = Feed(source, since, self._state.marks(name))
        for feed in self._feeds.values():
            self._hear(feed.rescan(everything=everything))
        for key, session in self._sessions.items():
            if session.settle_at is not None and session.follower:  # its end marker may be in a companion file
                self._waiting.setdefault(key, News(key, session.news.stream))

    def work(self, changed: Collection[str]) -> None:
        """Give sessions their turns, for about as long as one turn may last."""
        now = self._clock()
        for feed in self._feeds.values():
            self._hear(news for path in changed for news in feed.notice(path, now))
            self._hear(feed.poll_databases())
        for key, session in self._sessions.items():
            if session.due is not None and now >= session.due:
                self._waiting.setdefault(key, session.news)
        deadline = time.monotonic() + TURN_SECONDS
        while self._waiting:
            self._take_turn(self._waiting.pop(next(iter(self._waiting))))
            if time.monotonic() > deadline:
                break
        self._tidy()

    def next_due(self) -> float:
        """When there is work again, if no news comes first."""
        now = self._clock()
        times = [session.due for session in self._sessions.values() if session.due is not None]
        # A commit can become visible well after its write, so a database is asked again at growing intervals.
        written = [watched.written_at for feed in self._feeds.values() for watched in feed.databases.values()]
        times += [now + max(GLANCE, (now - moment) / 2) for moment in written]
        return now if self._waiting else min(times, default=float("inf"))

    def files_to_check(self) -> tuple[list[str], float]:
        """The files in which a run may end at any moment, and how often to look at them."""
        files = [path for feed in self._feeds.values() for db in feed.databases.values() for path in db.files]
        interval = SLOW_GLANCE
        for key, session in self._sessions.items():
            if session.follower and session.follower.reader.run:
                files += self._feeds[key.source].files_of(session.news.stream)
                interval = GLANCE
        return files, interval

    def roots(self) -> dict[str, object]:
        return {root: identity for feed in self._feeds.values() for root, identity in feed.roots().items()}

    def errors(self) -> dict[str, list[str]]:
        errors = {name: feed.errors() for name, feed in self._feeds.items()}
        for key, session in self._sessions.items():
            if session.failure:
                errors[key.source].append(session.failure)
        return {name: sorted(set(found))[:20] for name, found in errors.items() if found}

    def save_all(self) -> None:
        for session in self._sessions.values():
            self._save(session)

    def close(self) -> None:
        for feed in self._feeds.values():
            feed.close()

    def _hear(self, news: Iterable[News]) -> None:
        for item in news:
            if item.mark or item.gone or item.key not in self._waiting:
                self._waiting[item.key] = item

    def _take_turn(self, news: News) -> None:
        session = self._sessions.pop(news.key, None) or _Session(news, self._clock())
        session.news = news
        try:
            if (news.gone and session.settle_at is None) or not (self._must_wait(session) or self._read(session)):
                self._state.forget_session(news.key)
                return
        except (ConfigChanged, sqlite3.Error):  # these concern every session
            raise
        except Exception as error:
            self._fail(session, error)
        self._sessions[news.key] = session

    def _must_wait(self, session: _Session) -> bool:
        """Whether its next receipt would only fail again."""
        now = self._clock()
        if not session.needs_output or now < session.retry_at:
            return session.needs_output
        session.needs_output, session.retry_at = not self._ledger.can_publish(now), now + RETRY_SOONEST
        return session.needs_output

    def _fail(self, session: _Session, error: Exception) -> None:
        """It will start again from what was last saved."""
        session.needs_output = isinstance(error, CannotPublish)
        why = str(error) if session.needs_output else describe_failure(session.news.stream, error)
        if why != session.failure:
            log.error("receipt.failed" if session.needs_output else "session.unreadable", error=why)
        session.retry_gap = min(2 * session.retry_gap, RETRY_LATEST) if session.failure else RETRY_SOONEST
        session.failure, session.retry_at = why, self._clock() + session.retry_gap
        session.follower, session.seen, session.unsaved_since = None, (), None

    def _read(self, session: _Session) -> bool:
        """Returns whether the session still exists."""
        key, stream, *_ = session.news
        follower = session.follower or self._load(session)
        follower.stream = stream
        damage = _damage(follower)
        deadline, too_early = time.monotonic() + TURN_SECONDS, None
        try:
            for ended in follower.runs(keep_going=lambda: time.monotonic() < deadline):
                too_early = None if self._hand_on(session, ended) else ended
        except FileNotFoundError:
            if session.settle_at is None:
                return False
            follower.caught_up = True  # what was read of its last run still counts
        self._note_progress(session, follower)
        if not follower.caught_up:
            self._waiting.setdefault(key, session.news)
        elif session.settle_at is not None and self._clock() >= session.settle_at:
            session.settle_at, session.unsaved_since = None, session.unsaved_since or self._clock()
            if (last := _as_if_ended(follower)) and not self._hand_on(session, last):
                self._explain_skip(session, last)
        elif too_early and not follower.reader.run:
            self._explain_skip(session, too_early)
        if follower.caught_up:
            session.read_to = (follower.reader, follower.reader.place())
            session.failure = session.failure if session.settle_at is not None else ""
        if follower.faults:
            self._ledger.note_trouble(describe_bug(stream, follower.faults))
        if _damage(follower) != damage:
            _warn(key, follower, was_drifted=damage[2])
            session.saved_at = LONG_AGO  # so that `status` soon sees it
        if exclusion(follower.fold.session, self.config.policy):
            self._save(session)  # at once, since that erases its text
        return True

    def _hand_on(self, session: _Session, ended: Ended) -> bool:
        key = session.news.key
        return self._ledger.handle(ended, key, self._feeds[key.source].since, appended=session.has_grown_by(ended))

    def _explain_skip(self, session: _Session, last: Ended) -> None:
        """Earlier runs from before the switch are plain history, but one that has only just arrived is suspect."""
        if session.written_to:
            self._ledger.pass_over(last, DATED_BEFORE)

    def _load(self, session: _Session) -> Follower:
        follower = session.follower = Follower(session.news.stream, self.config.policy)
        saved, mark = self._state.snapshot(session.news.key, self._flavour)
        if saved:
            snapshot.restore(follower, saved)
        session.read_to = (follower.reader, follower.reader.place()) if mark and follower.reader.place() else None
        return follower

    def _note_progress(self, session: _Session, follower: Follower) -> None:
        reader, end, now = follower.reader, follower.reader.ending(), self._clock()
        seen = (reader.place(), astuple(reader.health), end, follower.caught_up)
        mark = (session.news.mark or session.mark) if follower.caught_up else ""
        if (seen, mark) != (session.seen, session.mark):
            session.mark, session.unsaved_since = mark, session.unsaved_since or now
        session.written_to |= (session.news.modified or 0) > self._feeds[session.news.key.source].since
        session.written_to |= bool(session.read_to and session.read_to[1] != reader.place())
        if seen != session.seen:
            session.seen, session.changed_at, session.settle_at = seen, now, None
            if end and end.outcome != "running" and follower.caught_up:
                quiet = max(self.config.policy.settle_ms / 1000, MARKER_PATIENCE * end.marker_due)
                # Time that passed before we looked counts too, but only in part: the file's date may be a copy's.
                already = min(max(time.time() - (session.news.modified or time.time()), 0), quiet / 2)
                session.settle_at = now + quiet - already

    def _tidy(self) -> None:
        now = self._clock()
        excess = sum(bool(session.follower) for session in self._sessions.values()) - MAX_IN_MEMORY
        for key, session in list(self._sessions.items()):
            idle = now - session.changed_at
            if session.unsaved_since is not None:
                rested = idle >= SAVE_QUIET and now - session.saved_at >= SAVE_GAP
                if rested or now - session.unsaved_since >= SAVE_LATEST:
                    self._save(session)
            if session.follower and (excess > 0 or idle > KEEP_SECONDS) and key not in self._waiting:
                self._save(session)
                session.follower, excess = None, excess - 1
            if not session.follower and session.due is None:
                del self._sessions[key]
        if not self._waiting:
            self.close()  # a host may refuse to repair a database that someone holds
        self._ledger.tidy(now)

    def _save(self, session: _Session) -> None:
        """The cursor moves last: every run before it has its receipt or its reason by now."""
        if (follower := session.follower) and session.unsaved_since is not None:
            mark = session.mark if session.settle_at is None else ""  # after a restart, look at it again
            health = follower.reader.health
            self._state.save_session(session.news.key, mark, health, self._flavour, snapshot.dump(follower))
            session.unsaved_since, session.saved_at = None, self._clock()


def _as_if_ended(follower: Follower) -> Ended | None:
    try:
        return follower.as_if_ended()
    except Exception as error:
        follower.faults.append(type(error).__name__)
        return None


def _damage(follower: Follower) -> tuple[int, int, bool]:
    health = follower.reader.health
    return health.unreadable, health.repaired, health.drifted


def _warn(key: Key, follower: Follower, *, was_drifted: bool) -> None:
    health = follower.reader.health
    if health.drifted and not was_drifted:
        log.error("source.drifted", path=key.path, unknown=health.unknown, unreadable=health.unreadable)
    elif health.unreadable or health.repaired:
        log.warning("record.damaged", path=key.path, unreadable=health.unreadable, repaired=health.repaired)
