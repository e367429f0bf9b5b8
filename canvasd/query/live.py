"""How each recent session stands, straight from its transcript. The worst nights end without a receipt."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import cached_property

from canvasd.account import threads
from canvasd.index.file import Index
from canvasd.index.sessions import unpack
from canvasd.model.account import Account, Thread
from canvasd.model.filter import Filter
from canvasd.model.policy import Policy
from canvasd.model.receipt import Draft, Receipt
from canvasd.model.source import Source
from canvasd.pipeline.cache import ReadingCache
from canvasd.pipeline.compose import task_draft
from canvasd.pipeline.sources import Catalogue, FoundSession, catalogue
from canvasd.pipeline.workers import Workers
from canvasd.query.tasks import PastTask, SessionTasks, read_tasks
from canvasd.session.task import Task

LOOK_BACK = 14 * 86_400  # so far before the time asked about, a task may still belong to one of its threads
ROOMY_NODES = 200

TaskKey = tuple[str, str, str]


class LiveTasks:
    def __init__(self, sources: Iterable[Source], policy: Policy, index: Index, workers: Workers) -> None:
        self.problems: list[str] = []
        self._sources, self._policy, self._workers = list(sources), policy, workers
        self._cache = ReadingCache(index, "tasks", policy, SessionTasks)
        self._parts: dict[str, bytes] = {}  # those that were made just now; the index has the others
        self._tasks: dict[TaskKey, tuple[FoundSession, PastTask]] = {}
        self._receipt_ids: dict[TaskKey, list[str]] = {}

    def threads(self, wanted: Filter, stored: Iterable[Receipt], now: float) -> list[Thread]:
        """The threads in which some task matches. A receipt outlives its transcript, so `stored` counts too."""
        since = wanted.since and wanted.since - LOOK_BACK
        unclaimed = {receipt.id: receipt for receipt in stored}
        published, seen = set(unclaimed), set[str]()
        self._tasks, self._receipt_ids = {}, {}
        readings = self._readings(since)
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
        # A subagent that finished is told of by its parent.
        live = (task.account for _, task in self._tasks.values())
        shown = [each for each in live if wanted.session or not each.subagent or each.outcome != "success"]
        return [thread for thread in threads([*orphans, *shown], now) if any(map(wanted.matches_account, thread.tasks))]

    def receipt_ids(self, account: Account) -> list[str]:
        """The task's runs that have a receipt or that the policy would write, newest first."""
        return self._receipt_ids.get(_key(account), [])

    def draft(self, account: Account, *, roomy: bool = False) -> Draft | None:
        """The map of a task that `threads` found in a transcript."""
        policy = replace(self._policy, evidence="excerpt", max_nodes=ROOMY_NODES if roomy else self._policy.max_nodes)
        known = self._tasks.get(_key(account))
        # A receipt can tell of a later run of the task than a rewritten transcript still does.
        task = self._whole_task(*known) if known and known[1].account.id == account.id else None
        return task_draft(task, account, policy) if task else None

    @cached_property
    def _catalogue(self) -> Catalogue:
        return catalogue(self._sources)

    def _readings(self, since: float | None) -> dict[FoundSession, SessionTasks]:
        cache, sessions = self._cache, self._catalogue.since(since)
        unread = cache.look_up(self._catalogue, sessions)
        earlier = {found: (old, cache.part(found, old.bookmark)) for found, old in cache.outdated.items()}

        def read(found: FoundSession) -> tuple[SessionTasks, dict[str, bytes]]:
            return read_tasks(found.stream, self._policy, cache.versions[found], earlier.get(found))

        with closing(self._catalogue), closing(self._workers.each(read, unread)) as results:
            for found, (reading, parts) in zip(unread, results, strict=True):
                cache.remember(found, reading, parts)
                self._parts |= parts
        cache.save()
        return {found: cache.current[found] for found in sessions}

    def _whole_task(self, found: FoundSession, past: PastTask) -> Task | None:
        if task := unpack(self._parts.get(past.part) or self._cache.part(found, past.part), Task):
            return task
        with closing(self._catalogue):  # the index has lost it since
            reading, parts = read_tasks(found.stream, self._policy, self._cache.versions[found])
        self._cache.remember(found, reading, parts)
        self._cache.save()
        self._parts |= parts
        again = (each.part for each in reversed(reading.tasks) if _key(each.account) == _key(past.account))
        return unpack(parts.get(next(again, "")), Task)


def _key(account: Account) -> TaskKey:
    return account.host, account.session_id, account.task_id
