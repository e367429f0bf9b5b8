"""How each recent session stands, straight from its transcript. The worst nights end without a receipt.

The code that reads transcripts and draws maps is slow to import, so it is brought in only when the index cannot answer.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property

from msgspec.structs import replace

from canvasd.account.inbox import INBOX_SECONDS, last_stirred, with_needs
from canvasd.account.threads import threads
from canvasd.index.file import Index
from canvasd.index.sessions import forget
from canvasd.index.texts import Clues, Text, fitting
from canvasd.model.account import Account, Thread
from canvasd.model.errors import StoreError
from canvasd.model.filter import Filter
from canvasd.model.policy import Notify, Policy, Source
from canvasd.model.privacy import PrivacyFacts
from canvasd.model.receipt import Draft, Receipt
from canvasd.pipeline.cache import PastTask, ReadingCache, SessionTasks, version_of
from canvasd.pipeline.privacy import Privacy
from canvasd.pipeline.sources import Catalogue, FoundSession, catalogue, describe_error
from canvasd.pipeline.workers import Workers
from canvasd.query import dismissals
from canvasd.query.search import searchable

LOOK_BACK = 14 * 86_400  # so far before the time asked about, a task may still belong to one of its threads
ROOMY_NODES = 200

TaskKey = tuple[str, str, str]
Parts = dict[str, bytes]


class LiveTasks:
    def __init__(
        self, sources: Iterable[Source], policy: Policy, index: Index, workers: Workers, privacy: Privacy | None = None
    ) -> None:
        self._sources, self._policy, self._index, self._workers = list(sources), policy, index, workers
        self._privacy, self.problems = privacy or Privacy(policy), list[str]()
        self._cache = ReadingCache(index, "tasks", policy, SessionTasks)
        self._parts: Parts = {}  # those that were made just now; the index has the others
        self._tasks: dict[TaskKey, tuple[FoundSession, PastTask]] = {}
        self._receipt_ids: dict[TaskKey, list[str]] = {}

    def threads(
        self, wanted: Filter, stored: Iterable[Receipt], now: float, notify: Notify, among: set[str] | None = None
    ) -> list[Thread]:
        """The threads in which some task matches. A receipt outlives its transcript, so `stored` counts too.

        `among` holds the keys of the only sessions to look at.
        """
        since = horizon(wanted, now)
        sessions = self._catalogue.since(since, among)
        readings = self._readings(sessions)  # first, since they also tell which receipts are private
        unclaimed = {receipt.id: receipt for receipt in stored}
        published, seen = set(unclaimed), set[str]()
        self._tasks, self._receipt_ids = {}, {}
        asked_about = [reading for found, reading in readings.items() if found.modified >= (wanted.since or 0)]
        dismissed, unreadable = dismissals.read()
        self.problems = [*unreadable, *self._catalogue.problems]
        self.problems += [problem for reading in asked_about for problem in reading.problems]
        self.problems += [warning for reading in asked_about for warning in reading.warnings]
        for found, reading in readings.items():
            seen.update(reading.hidden_runs)
            for task in reading.tasks:
                own = [run for run in reversed(task.runs) if run not in seen]  # a fork's copies are not told again
                seen.update(own)
                if own and task.account.ended >= (since or 0):
                    self._tasks[_key(task.account)] = found, task
                    self._receipt_ids[_key(task.account)] = [run for run in own if task.runs[run] or run in published]
        orphans = [receipt for receipt in unclaimed.values() if receipt.id not in seen]
        for receipt in sorted(orphans, key=lambda receipt: -receipt.ended):
            self._receipt_ids.setdefault(_key(receipt), []).append(receipt.id)
        accounts = [*orphans, *(task.account for _, task in self._tasks.values())]
        accounts = [each for each in accounts if wanted.until is None or each.ended < wanted.until]
        subagents = wanted.session or ("" if wanted.subagents else None)
        now, stalled = min(now, wanted.until or now), notify.stalled_seconds
        at_any_time = replace(wanted, since=None)
        return [
            thread
            for thread in with_needs(threads(accounts, now, subagents, stalled), now, stalled, dismissed)
            for is_held in [wanted.inbox and thread.need and last_stirred(thread) >= now - INBOX_SECONDS]
            if any(map((at_any_time if is_held else wanted).matches_account, thread.tasks))
        ]

    def fitting(self, since: float | None, clues: Clues) -> set[str]:
        """The keys of the sessions in which some task may match."""

        def read(keys: list[str]) -> Iterator[Text]:
            for found, reading in self._readings(self._catalogue.since(since, set(keys))).items():
                maps = (self._map(found, task, task.account, ROOMY_NODES) for task in reading.tasks)
                text = "\n".join(map(searchable, (task.account for task in reading.tasks), maps))
                yield found.key, None if reading.problems else text, reading.privacy.ancestors

        marks = {found.key: version_of(found).stamp for found in self._catalogue.found if found.is_since(since)}
        return fitting(self._index, self._policy, marks, clues, read)

    def receipt_ids(self, account: Account) -> list[str]:
        """The task's runs that have a receipt or that the policy would write, newest first."""
        return self._receipt_ids.get(_key(account), [])

    def draft(self, account: Account, *, roomy: bool = False) -> Draft | None:
        """The map of a task that `threads` found in a transcript."""
        known = self._tasks.get(_key(account))
        # A receipt can tell of a later run of the task than a rewritten transcript still does.
        if known and known[1].account.id == account.id:
            return self._map(*known, account, ROOMY_NODES if roomy else self._policy.max_nodes)
        return None

    def _map(self, found: FoundSession, past: PastTask, account: Account, nodes: int) -> Draft | None:
        from canvasd.query.tasks import draw

        policy = replace(self._policy, evidence="excerpt", max_nodes=nodes)
        packed = self._parts.get(past.part) or self._cache.part(found.key, past.part)
        return draw(packed, account, policy) or draw(self._read_again(found, past), account, policy)

    @cached_property
    def _catalogue(self) -> Catalogue:
        return catalogue(self._sources)

    def _readings(self, sessions: Sequence[FoundSession]) -> dict[FoundSession, SessionTasks]:
        cache = self._cache
        with closing(self._catalogue):
            unread = cache.look_up(self._catalogue, sessions)
            children = self._read(unread) if unread else {}
            for found in sessions:
                if not cache.current[found].problems:
                    self._privacy.learn(found.stream, cache.current[found].privacy)
            for found in sessions:
                self._inherit_privacy(found, children.get(found))
        cache.save()
        return {found: cache.current[found] for found in sessions}

    def _read(self, unread: list[FoundSession]) -> dict[FoundSession, Parts]:
        """Returns the parts of those that came from other sessions: none is stored until its parents have been read."""
        from canvasd.query.tasks import read_tasks

        cache, children = self._cache, {}
        outdated = {found: cache.outdated[found] for found in unread if found in cache.outdated}
        earlier = {found: (old, cache.part(found.key, old.bookmark)) for found, old in outdated.items()}

        def read(found: FoundSession) -> tuple[SessionTasks, Parts]:
            return read_tasks(found.stream, self._policy, cache.versions[found], earlier.get(found))

        def lost(found: FoundSession, problem: str) -> tuple[SessionTasks, Parts]:
            return SessionTasks([], [], PrivacyFacts(), version=cache.versions[found], problems=[problem]), {}

        self._privacy.close()  # no database may be open at a fork
        with closing(self._workers.each(read, unread, lost)) as results:
            for found, (reading, parts) in zip(unread, results, strict=True):
                facts, old = reading.privacy, outdated.get(found)
                if facts.public_from != old.privacy.public_from if old else facts.marked:
                    self._privacy.note(facts)  # it has turned private, so what came from it leaves the index
                    forget(self._index, found.key, (found.key, facts.name))
                self._parts |= parts
                if facts.origins:
                    cache.current[found], children[found] = reading, parts
                else:
                    cache.remember(found, reading, parts)
        return children

    def _inherit_privacy(self, found: FoundSession, unsaved: Parts | None) -> None:
        reading = self._cache.current[found]
        try:
            private = self._privacy.inherited(found.stream, reading.privacy)
        except (OSError, StoreError) as error:
            private, reading.problems = True, [*reading.problems, describe_error(found.stream.path, error)]
        if private:
            self._cache.remember(found, reading.withheld(), {})
        elif unsaved is not None:
            self._cache.remember(found, reading, unsaved, reading.privacy.ancestors)

    def _read_again(self, found: FoundSession, past: PastTask) -> bytes | None:
        """A packed task that the index has lost."""
        self._cache.outdated.pop(found, None)
        with closing(self._catalogue):
            self._inherit_privacy(found, self._read([found]).get(found))
        self._cache.save()
        tasks = {_key(each.account): each.part for each in self._cache.current[found].tasks}
        return self._parts.get(tasks.get(_key(past.account), ""))


def horizon(wanted: Filter, now: float) -> float | None:
    """Nothing older can bear on the answer."""
    since = wanted.since and (min(wanted.since, now - INBOX_SECONDS) if wanted.inbox else wanted.since)
    return since and max(since - LOOK_BACK, 0)


def _key(account: Account) -> TaskKey:
    return account.host, account.session_id, account.task_id
