"""All that happens while the switch is on: sessions with news take turns, and their runs are handed on."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass

from canvasd.config import Config
from canvasd.daemon.feed import Feed, News
from canvasd.daemon.log import log
from canvasd.daemon.publisher import CannotPublish, ConfigChanged, Publisher
from canvasd.daemon.rehearsal import rehearse
from canvasd.daemon.state import Key, State
from canvasd.daemon.switch import USUAL_PLACES, source_key
from canvasd.model.errors import StoreError
from canvasd.pipeline import snapshot
from canvasd.pipeline.follower import Follower
from canvasd.pipeline.sources import active_sources, describe_error

TURN_SECONDS = 0.05  # then a long session lets the others go first
MARKER_PATIENCE = 30.0  # how long to wait for an end marker that the host is known to write
RETRY_SECONDS = 1.0
SAVE_QUIET, SAVE_GAP, SAVE_LATEST = 0.25, 5.0, 30.0
KEEP_SECONDS = 120.0
MAX_IN_MEMORY = 128


@dataclass(slots=True)
class _Active:
    follower: Follower
    changed_at: float
    mark: str = ""
    settle_at: float | None = None
    unsaved_since: float | None = None
    saved_at: float = float("-inf")
    seen: tuple[object, ...] = ()
    trouble: tuple[int, int, bool] = (0, 0, False)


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
        self.publisher = Publisher(config, state, config_changed)
        self._warm = False
        self._state = state
        self._clock = clock
        self._flavour = snapshot.flavour_of(config.policy)
        self._feeds: dict[str, Feed] = {}
        self._waiting: dict[Key, News] = {}
        self._failed: dict[Key, tuple[News, float, str]] = {}  # with when to try again, and why
        self._active: dict[Key, _Active] = {}
        self._parked: dict[Key, tuple[News, float, tuple[object, ...]]] = {}  # out of memory, but due to settle
        state.drop_snapshots(self._flavour)

    def rescan(self, *, everything: bool = False) -> None:
        for source in active_sources(self.config):
            if (name := source_key(source)) not in self._feeds:
                since = self.since[name if self.config.sources else USUAL_PLACES]
                self._feeds[name] = Feed(source, since, self._state.marks(name))
        for feed in self._feeds.values():
            self._hear(feed.rescan(everything=everything))
        for key, active in self._active.items():
            if active.settle_at is not None:  # its end marker may be in a file that the rescan does not cover
                self._waiting.setdefault(key, News(key, active.follower.stream))

    def notice(self, paths: Iterable[str]) -> bool:
        """Returns whether a database was written to."""
        database_written = False
        for feed in self._feeds.values():
            for path in paths:
                if feed.is_database_file(path):
                    database_written = True
                else:
                    self._hear(feed.notice(path))
            self._hear(feed.poll_databases())
        return database_written

    def work(self, interrupted: Callable[[], bool]) -> None:
        """Give sessions their turns, for about as long as one turn may last."""
        now = self._clock()
        for key, (news, due, _) in (*self._failed.items(), *self._parked.items()):
            if now >= due:
                self._waiting.setdefault(key, news)
        for key, active in self._active.items():
            if active.settle_at is not None and now >= active.settle_at:
                self._waiting.setdefault(key, News(key, active.follower.stream))
        deadline = time.monotonic() + TURN_SECONDS
        while self._waiting and not interrupted():
            self._take_turn(self._waiting.pop(next(iter(self._waiting))))
            if time.monotonic() > deadline:
                break
        self._tidy()

    def next_due(self) -> float | None:
        """When there is work again, if no news comes first."""
        if self._waiting:
            return self._clock()
        times = [due for _, due, _ in (*self._failed.values(), *self._parked.values())]
        times += [active.settle_at for active in self._active.values() if active.settle_at is not None]
        return min(times, default=None)

    def warm_up(self) -> None:
        """Load and compile, while nothing waits, what the first receipt would otherwise have to."""
        if not self._warm and not self._waiting:
            self._warm = True
            rehearse(self.config.policy, [reader for feed in self._feeds.values() for reader in feed.readers()])

    def is_resting(self) -> bool:
        """Whether nothing can be due before the next rescan, unless something is written in `busy_places`."""
        saved = all(active.unsaved_since is None for active in self._active.values())
        return saved and not any(feed.has_quiet_places() for feed in self._feeds.values())

    def busy_places(self) -> list[Mapping[str, object]]:
        return [places for feed in self._feeds.values() for places in feed.busy_places()]

    def targets(self) -> dict[str, object]:
        return {path: identity for feed in self._feeds.values() for path, identity in feed.targets().items()}

    def errors(self) -> dict[str, list[str]]:
        errors = {name: feed.errors() for name, feed in self._feeds.items()}
        for key, (_, _, why) in self._failed.items():
            errors[key.source].append(why)
        return {name: sorted(set(found))[:20] for name, found in errors.items() if found}

    def save_all(self) -> None:
        for key, active in self._active.items():
            if active.unsaved_since is not None:
                self._save(key, active)

    def close(self) -> None:
        for feed in self._feeds.values():
            feed.close()

    def _hear(self, news: list[News]) -> None:
        for item in news:
            earlier = self._waiting.get(item.key)
            if item.mark or item.gone or earlier is None:
                self._waiting[item.key] = item

    def _take_turn(self, news: News) -> None:
        key = news.key
        # Taken out while it is read: if anything goes wrong, it starts again from what was last saved.
        active = self._active.pop(key, None)
        if parked := self._parked.pop(key, None):
            active = self._load(news)
            _, active.settle_at, active.seen = parked
        _, _, last_error = self._failed.pop(key, (news, 0.0, ""))
        if news.gone and not (active and active.settle_at is not None):
            self._state.forget_session(key)
            return
        active = active or self._load(news)
        try:
            if self._read(news, active):
                self._active[key] = active
            else:
                self._state.forget_session(key)
        except (ConfigChanged, sqlite3.Error):  # these concern every session
            raise
        except Exception as error:
            why = _describe(news.stream.path, error)
            self._failed[key] = (news, self._clock() + RETRY_SECONDS, why)
            if why != last_error:
                log.error("receipt.failed" if isinstance(error, CannotPublish) else "session.unreadable", error=why)

    def _load(self, news: News) -> _Active:
        follower = Follower(news.stream, self.config.policy)
        if saved := self._state.snapshot(news.key, self._flavour):
            snapshot.restore(follower, saved)
        return _Active(follower, self._clock(), trouble=_trouble(follower))

    def _read(self, news: News, active: _Active) -> bool:
        """Returns whether the session is still worth holding."""
        follower, since = active.follower, self._feeds[news.key.source].since
        follower.stream = news.stream
        deadline = time.monotonic() + TURN_SECONDS
        try:
            for ended in follower.runs(keep_going=lambda: time.monotonic() < deadline):
                self.publisher.handle(ended, news.key, since)
        except FileNotFoundError:
            if active.settle_at is None:
                return False
            follower.caught_up = True  # what was read of its last run still counts
        self._note_progress(news, active)
        if not follower.caught_up:
            self._waiting.setdefault(news.key, news)
        elif active.settle_at is not None and self._clock() >= active.settle_at:
            active.settle_at, active.unsaved_since = None, active.unsaved_since or self._clock()
            if last := follower.as_if_ended():
                self.publisher.handle(last, news.key, since)
        return True

    def _note_progress(self, news: News, active: _Active) -> None:
        follower, now = active.follower, self._clock()
        reader, end = follower.reader, follower.reader.ending()
        seen = (reader.place(), astuple(reader.health), end, follower.caught_up)
        mark = (news.mark or active.mark) if follower.caught_up else ""
        if (seen, mark) != (active.seen, active.mark):
            active.mark, active.unsaved_since = mark, active.unsaved_since or now
        if seen != active.seen:
            active.seen, active.changed_at, active.settle_at = seen, now, None
            if end and end.outcome != "running" and follower.caught_up:
                quiet = max(self.config.policy.settle_ms / 1000, MARKER_PATIENCE * end.marker_due)
                # Time that passed before we looked counts too, unless the file's date may be a copy's.
                already = min(max(time.time() - (news.modified or time.time()), 0), quiet / 2)
                active.settle_at = now + quiet - already
        if (trouble := _trouble(follower)) != active.trouble:
            _warn(news.key, follower, active.trouble)
            active.trouble, active.saved_at = trouble, float("-inf")

    def _tidy(self) -> None:
        now = self._clock()
        excess = len(self._active) - MAX_IN_MEMORY
        for key, active in list(self._active.items()):  # least recently read first
            idle = now - active.changed_at
            leaving = (excess > 0 or idle > KEEP_SECONDS) and key not in self._waiting
            if active.unsaved_since is not None:
                due = idle >= SAVE_QUIET and now - active.saved_at >= SAVE_GAP
                if leaving or due or now - active.unsaved_since >= SAVE_LATEST:
                    self._save(key, active)
            if leaving:
                excess -= 1
                del self._active[key]
                if active.settle_at is not None:
                    self._parked[key] = (News(key, active.follower.stream, active.mark), active.settle_at, active.seen)

    def _save(self, key: Key, active: _Active) -> None:
        """The cursor moves last: every run before it has its receipt or its reason by now."""
        follower = active.follower
        mark = active.mark if active.settle_at is None else ""  # after a restart, look at it again
        self._state.save_session(key, mark, follower.reader.health, self._flavour, snapshot.dump(follower))
        active.unsaved_since, active.saved_at = None, self._clock()


def _describe(path: str, error: Exception) -> str:
    if isinstance(error, CannotPublish):
        return str(error)
    if not isinstance(error, OSError | StoreError):  # a bug of ours, whose message may quote the transcript
        error = StoreError(f"reading it raised {type(error).__name__}; please report this")
    return describe_error(path, error)


def _trouble(follower: Follower) -> tuple[int, int, bool]:
    health = follower.reader.health
    return health.unreadable, health.repaired, health.drifted


def _warn(key: Key, follower: Follower, before: tuple[int, int, bool]) -> None:
    health = follower.reader.health
    if health.drifted and not before[2]:
        log.error("source.drifted", path=key.path, unknown=health.unknown, unreadable=health.unreadable)
    elif health.unreadable > before[0] or health.repaired > before[1]:
        counts = {"unreadable": health.unreadable, "repaired": health.repaired}
        log.warning("record.damaged", path=key.path, **counts, faults=sorted(set(follower.faults)))
