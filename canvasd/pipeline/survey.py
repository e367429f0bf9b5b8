"""How each recent session stands, straight from its transcript. The worst nights end without a receipt."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from canvasd.account import threads
from canvasd.account.live import account_of
from canvasd.model.account import Account, Thread
from canvasd.model.filter import Filter
from canvasd.model.policy import Policy
from canvasd.model.receipt import Draft, Receipt
from canvasd.model.source import Source
from canvasd.pipeline.compose import identity_of, task_draft
from canvasd.pipeline.history import Troubles, past_runs
from canvasd.pipeline.sources import FoundSession, catalogue
from canvasd.session.task import Task
from canvasd.trigger.table import exclusion

LOOK_BACK = 14 * 86_400  # so far before the time asked about, a task may still belong to one of its threads
ROOMY_NODES = 200

TaskKey = tuple[str, str, str]


@dataclass(slots=True)
class LiveTask:
    task: Task
    identity: Account
    receipt_ids: list[str]  # of the runs that the policy would write, newest first


class Survey:
    """Excluded sessions are left out, and so are heartbeats and other silent runs."""

    def __init__(self, sources: Iterable[Source], policy: Policy) -> None:
        self.problems: list[str] = []
        self._sources, self._policy = list(sources), policy
        self._tasks: dict[TaskKey, LiveTask] = {}
        self._stored: set[str] = set()
        self._receipt_ids: dict[TaskKey, list[str]] = {}

    def threads(self, wanted: Filter, stored: Iterable[Receipt], now: float) -> list[Thread]:
        """The threads in which some task matches. A receipt outlives its transcript, so `stored` counts too."""
        since = wanted.since and wanted.since - LOOK_BACK
        stored, seen = list(stored), set[str]()
        self._stored = {receipt.id for receipt in stored}
        with closing(catalogue(self._sources)) as found:
            troubles = Troubles(list(found.problems))
            tasks = [task for session in found.since(since) for task in self._tasks_of(session, troubles, seen)]
        self.problems = troubles.problems + troubles.warnings
        accounts = [account_of(live.task, live.identity) for live in tasks]
        self._tasks = {_key(account): live for account, live in zip(accounts, tasks, strict=True)}
        self._receipt_ids = {key: live.receipt_ids for key, live in self._tasks.items()}
        for receipt in sorted(stored, key=lambda receipt: -receipt.ended):
            if receipt.id not in seen:
                self._receipt_ids.setdefault(_key(receipt), []).append(receipt.id)
        # A subagent that finished is told of by its parent.
        shown = [each for each in accounts if wanted.session or not each.subagent or each.outcome != "success"]
        everything = threads([*(receipt for receipt in stored if receipt.id not in seen), *shown], now)
        return [thread for thread in everything if any(map(wanted.matches_account, thread.tasks))]

    def receipt_ids(self, account: Account) -> list[str]:
        """The task's runs that have a receipt or that the policy would write, newest first."""
        return self._receipt_ids.get(_key(account), [])

    def draft(self, account: Account, *, roomy: bool = False) -> Draft | None:
        """The map of a task that `threads` found in a transcript."""
        policy = replace(self._policy, evidence="excerpt")
        if (live := self._tasks.get(_key(account))) is None:
            return None
        return task_draft(live.task, account, replace(policy, max_nodes=ROOMY_NODES) if roomy else policy)

    def _tasks_of(self, found: FoundSession, troubles: Troubles, seen: set[str]) -> Iterator[LiveTask]:
        """`seen` holds the runs met so far, which a fork's copy of them does not tell again."""
        tasks: list[LiveTask] = []
        for ended in past_runs(found.stream, self._policy, troubles):
            task = ended.session.task
            if exclusion(ended.session, self._policy):
                tasks = []
            elif task and ended.decision.reason != "silent_run" and ended.id not in seen:
                seen.add(ended.id)
                if tasks and tasks[-1].task is not task and tasks[-1].task.placeholder and not tasks[-1].task.has_work:
                    tasks.pop()  # the greeting before the task
                if not tasks or tasks[-1].task is not task:
                    tasks.append(LiveTask(task, identity_of(ended), []))
                if not task.talk.standing:
                    tasks[-1].identity = identity_of(ended)
                if ended.decision.write or ended.id in self._stored:
                    tasks[-1].receipt_ids.insert(0, ended.id)
        yield from tasks


def _key(account: Account) -> TaskKey:
    return account.host, account.session_id, account.task_id
