"""How each recent session stands, straight from its transcript. The worst nights end without a receipt."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property

from canvasd.account import threads
from canvasd.index.file import Index
from canvasd.index.sessions import unpack
from canvasd.index.texts import Clues, Text, fitting
from canvasd.model.account import Account, Thread
from canvasd.model.errors import StoreError
from canvasd.model.filter import Filter
from canvasd.model.policy import Policy
from canvasd.model.privacy import PrivacyFacts
from canvasd.model.receipt import Draft, Receipt
from canvasd.model.source import Source
from canvasd.pipeline.cache import ReadingCache, version_of
from canvasd.pipeline.compose import task_draft
from canvasd.pipeline.privacy import Privacy
from canvasd.pipeline.sources import Catalogue, FoundSession, catalogue, describe_error
from canvasd.pipeline.workers import Workers
from canvasd.query.search import searchable
from canvasd.query.tasks import PastTask, SessionTasks, read_tasks
from canvasd.session.task import Task

LOOK_BACK = 14 * 86_400  # so far before the time asked about, a task may still belong to one of its threads
ROOMY_NODES = 200

TaskKey = tuple[str, str, str]


class LiveTasks:
    def __init__(
        self, sources: Iterable[Source], policy: Policy, index: Index, workers: Workers, privacy: Privacy | None = None
    ) -> None:
        self._privacy = privacy or Privacy(policy)
        self.problems: list[str] = []
        self._sources, self._policy, self._index, self._workers = list(sources), policy, index, workers
        self._cache = ReadingCache(index, "tasks", policy, SessionTasks)
        self._parts: dict[str, bytes] = {}  # those that were made just now; the index has the others
        self._tasks: dict[TaskKey, tuple[FoundSession, PastTask]] = {}
        self._receipt_ids: dict[TaskKey, list[str]] = {}

    def threads(
        self, wanted: Filter, stored: Iterable[Receipt], now: float, among: set[str] | None = None
    ) -> list[Thread]:
        """The threads in which some task matches. A receipt outlives its transcript, so `stored` counts too.

        `among` holds the keys of the only sessions to look at.
        """
        since = wanted.since and wanted.since - LOOK_BACK
        sessions = [found for found in self._catalogue.since(since) if among is None or found.key in among]
        readings = self._readings(sessions)  # first, since they also tell which receipts are private
        unclaimed = {receipt.id: receipt for receipt in stored}
        published, seen = set(unclaimed), set[str]()
        self._tasks, self._receipt_ids = {}, {}
        asked_about = [reading for found, reading in readings.items() if found.modified >= (wanted.since or 0)]
        self.problems = [
            *self._catalogue.problems,
            *(problem for reading in asked_about for problem in reading.problems),
            *(warning for reading in asked_about for warning in reading.warnings),
        ]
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
        return [
            thread for thread in threads(accounts, now, subagents) if any(map(wanted.matches_account, thread.tasks))
        ]

    def fitting(self, since: float | None, clues: Clues) -> set[str]:
        """The keys of the sessions in which some task may match."""
        sessions = {found.key: found for found in self._catalogue.since(since)}

        def read(keys: list[str]) -> Iterator[Text]:
            for found, reading in self._readings([sessions[key] for key in keys]).items():
                maps = (self._map(found, task, task.account, ROOMY_NODES) for task in reading.tasks)
                text = "\n".join(map(searchable, (task.account for task in reading.tasks), maps))
                yield found.key, None if reading.problems else text, reading.privacy.ancestors

        marks = {key: version_of(found).stamp for key, found in sessions.items()}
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
        task = self._whole_task(found, past)
        return task_draft(task, account, replace(self._policy, evidence="excerpt", max_nodes=nodes)) if task else None

    @cached_property
    def _catalogue(self) -> Catalogue:
        return catalogue(self._sources)

    def _readings(self, sessions: Sequence[FoundSession]) -> dict[FoundSession, SessionTasks]:
        cache = self._cache
        self._privacy.close()  # no database may be open at a fork
        unread = cache.look_up(self._catalogue, sessions)
        earlier = {found: (old, cache.part(found, old.bookmark)) for found, old in cache.outdated.items()}
        children = {}  # none of their text is stored until their parents have been read

        def read(found: FoundSession) -> tuple[SessionTasks, dict[str, bytes]]:
            return read_tasks(found.stream, self._policy, cache.versions[found], earlier.get(found))

        def lost(found: FoundSession, problem: str) -> tuple[SessionTasks, dict[str, bytes]]:
            return SessionTasks([], [], PrivacyFacts(), version=cache.versions[found], problems=[problem]), {}

        with closing(self._catalogue), closing(self._workers.each(read, unread, lost)) as results:
            for found, (reading, parts) in zip(unread, results, strict=True):
                self._note_privacy(found, reading.privacy)
                self._parts |= parts
                if reading.privacy.origins:
                    cache.current[found], children[found] = reading, parts
                else:
                    cache.remember(found, reading, parts)
            for found in sessions:
                if not cache.current[found].problems:
                    self._privacy.learn(found.stream, cache.current[found].privacy)
            for found in sessions:
                self._inherit_privacy(found, children.get(found))
        cache.save()
        return {found: cache.current[found] for found in sessions}

    def _note_privacy(self, found: FoundSession, facts: PrivacyFacts) -> None:
        """If it has turned private, what came from it leaves the index, however old that is."""
        old = self._cache.outdated.get(found)
        if facts.public_from != old.privacy.public_from if old else facts.marked:
            self._privacy.note(facts)
            self._cache.forget_family(found, facts.name)

    def _inherit_privacy(self, found: FoundSession, unsaved: dict[str, bytes] | None) -> None:
        reading = self._cache.current[found]
        try:
            private = self._privacy.inherited(found.stream, reading.privacy)
        except (OSError, StoreError) as error:
            private, reading.problems = True, [*reading.problems, describe_error(found.stream.path, error)]
        if private:
            self._cache.remember(found, reading.withheld(), {})
        elif unsaved is not None:
            self._cache.remember(found, reading, unsaved, reading.privacy.ancestors)

    def _whole_task(self, found: FoundSession, past: PastTask) -> Task | None:
        if task := unpack(self._parts.get(past.part) or self._cache.part(found, past.part), Task):
            return task
        with closing(self._catalogue):  # the index has lost it since
            self._cache.current[found], parts = read_tasks(found.stream, self._policy, self._cache.versions[found])
            self._inherit_privacy(found, parts)
        self._cache.save()
        self._parts |= parts
        again = (
            each.part for each in reversed(self._cache.current[found].tasks) if _key(each.account) == _key(past.account)
        )
        return unpack(self._parts.get(next(again, "")), Task)


def _key(account: Account) -> TaskKey:
    return account.host, account.session_id, account.task_id
