"""All that happens while the switch is on: sessions with news take turns."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterable

from canvasd.daemon import forgetting
from canvasd.daemon.alarm import Alarm
from canvasd.daemon.feed import Feed, News
from canvasd.daemon.followed import Followed
from canvasd.daemon.ledger import ConfigChanged, Ledger
from canvasd.daemon.state import Key
from canvasd.daemon.suspects import Suspects
from canvasd.daemon.switch import USUAL_PLACES, source_key
from canvasd.pipeline.sources import active_sources
from canvasd.views.page import warm_up

TURN_SECONDS = 0.05  # then a long session lets the others go first
KEEP_SECONDS = 120.0
MAX_IN_MEMORY = 128
SAVE_CHECK = 0.8
GLANCE, SLOW_GLANCE = 0.02, 0.4  # between looks at the files of open runs, and at resting databases


class Engine:
    def __init__(
        self, ledger: Ledger, since: dict[str, float], suspects: Suspects, alarm: Alarm, clock: Callable[[], float]
    ) -> None:
        self.config, self.since = ledger.config, since
        self._ledger, self._suspects, self._alarm, self._clock = ledger, suspects, alarm, clock
        self._held: dict[Key, News] = {}  # of sessions that are set aside
        self._feeds: dict[str, Feed] = {}
        self._waiting: dict[Key, News] = {}
        self._sessions: dict[Key, Followed] = {}  # least recently read first

    def rescan(self, *, everything: bool) -> None:
        for source in active_sources(self.config):
            if (name := source_key(source)) not in self._feeds:
                since = self.since[name if self.config.sources else USUAL_PLACES]
                self._feeds[name] = Feed(source, since, self._ledger.state.marks(name))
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
        self._suspects.end_trials()
        self._hear(self._held.pop(key) for key in self._held.keys() - self._suspects.set_aside)
        deadline = time.monotonic() + TURN_SECONDS
        while self._waiting:
            news = self._waiting.pop(next(iter(self._waiting)))
            if news.key in self._suspects.set_aside and not news.gone:
                self._held[news.key] = news
                continue
            with self._suspects.turn_of(news.key):
                self._take_turn(news)
            if time.monotonic() > deadline:
                break
        self._tidy()

    def next_due(self) -> float:
        """When there is work again, if no news comes first."""
        now = self._clock()
        times = [session.due for session in self._sessions.values() if session.due is not None]
        times += [now + SAVE_CHECK] if self._sessions or self._suspects.trials else []
        # A commit can become visible well after its write, so a database is asked again at growing intervals.
        written = [watched.written_at for feed in self._feeds.values() for watched in feed.databases.values()]
        times += [now + max(GLANCE, (now - moment) / 2) for moment in written]
        return now if self._waiting or self._ledger.listing else min(times, default=float("inf"))

    def files_to_check(self) -> tuple[list[str], float]:
        """The files in which a run may end at any moment, and how often to look at them."""
        files = [path for feed in self._feeds.values() for db in feed.databases.values() for path in db.files]
        interval = SLOW_GLANCE if files else float("inf")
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
            session.save()

    def close(self) -> None:
        for feed in self._feeds.values():
            feed.close()

    def _hear(self, news: Iterable[News]) -> None:
        for item in news:
            if item.mark or item.gone or item.key not in self._waiting:
                self._waiting[item.key] = item

    def _take_turn(self, news: News) -> None:
        key, since = news.key, self._feeds[news.key.source].since
        session = self._sessions.pop(key, None) or Followed(news, since, self._ledger, self._clock)
        session.news, before = news, session.changed_at
        try:
            if not session.take_turn(TURN_SECONDS):
                self._ledger.state.forget_session(key)
                forgetting.session(key)
                self._suspects.acquit(key)
                return
        except (ConfigChanged, sqlite3.Error):  # these concern every session
            raise
        except Exception as error:
            session.fail(error)
        self._sessions[key] = session
        if session.changed_at != before or session.failure:
            session.tell(self._alarm)
        if session.follower and not session.follower.caught_up:
            self._waiting[key] = news
        elif session.follower and session.settle_at is None:
            self._suspects.acquit(key)

    def _tidy(self) -> None:
        now = self._clock()
        excess = sum(bool(session.follower) for session in self._sessions.values()) - MAX_IN_MEMORY
        for key, session in list(self._sessions.items()):
            session.save_if_due()
            unwanted = excess > 0 or now - session.changed_at > KEEP_SECONDS
            if session.follower and unwanted and key not in self._waiting:
                session.save()
                session.follower, excess = None, excess - 1
            if not session.follower and session.due is None:
                del self._sessions[key]
        if not self._waiting:
            self.close()  # a host may refuse to repair a database that someone holds
        self._ledger.tidy(now)
        self._ledger.keep_list(now)
        if self._sessions:
            warm_up()
