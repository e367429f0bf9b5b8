"""How each recent session stands, straight from its transcript. The worst nights end without a receipt."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from canvasd.account import threads
from canvasd.account.live import account_of
from canvasd.model.account import Account, Thread
from canvasd.model.events import Outcome
from canvasd.model.filter import Filter
from canvasd.model.policy import Policy
from canvasd.model.receipt import Draft, Receipt
from canvasd.model.source import Source
from canvasd.pipeline.compose import compose, identity_of, task_draft
from canvasd.pipeline.follower import Ended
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


Map = tuple[dict[str, Any], dict[str, Any], dict[str, str]]  # receipt.json, trace.json, excerpts by node id


@dataclass(slots=True)
class SessionSummary:
    host: str
    session_id: str
    cwd: str | None
    branch: str | None
    ended_at: float
    outcome: Outcome  # of its last run; `running` also covers one that died without a trace
    last_prompt: str | None
    resume: str | None
    latest: Map  # the task as it stands, whether or not the last run gets a receipt
    ended_at_boundary: bool
    subagent: bool
    boundaries: list[Map] = field(default_factory=list)  # the runs that the policy would write


@dataclass(slots=True)
class OldSurvey:
    sessions: list[SessionSummary]
    problems: list[str]


def survey(sources: Iterable[Source], policy: Policy, since: float) -> OldSurvey:
    """Excluded sessions are left out, and so are heartbeats and other silent runs."""
    with closing(catalogue(sources)) as found:
        troubles = Troubles(list(found.problems))
        seen: set[str] = set()
        summaries = [_summary(session, policy, since, seen, troubles) for session in found.since(since)]
    # A fork or rewind may continue a session in a second file.
    merged: dict[tuple[str, str], SessionSummary] = {}
    for summary in sorted(filter(None, summaries), key=lambda summary: summary.ended_at):
        if earlier := merged.get((summary.host, summary.session_id)):
            summary.boundaries[:0] = earlier.boundaries
        merged[summary.host, summary.session_id] = summary
    return OldSurvey(list(merged.values()), troubles.problems + troubles.warnings)


def _summary(
    found: FoundSession, policy: Policy, since: float, seen: set[str], troubles: Troubles
) -> SessionSummary | None:
    summary = prompt = None
    boundaries: list[Map] = []
    at_boundary = False
    for ended in past_runs(found.stream, policy, troubles):
        prompt = ended.run.prompt or prompt
        if exclusion(ended.session, policy):
            summary = None
            continue
        if ended.decision.reason == "silent_run":
            continue
        task = ended.session.task
        idle = ended.end.outcome == "success" and task is not None and not task.worked_in_last_run()
        at_boundary = ended.decision.write or (at_boundary and idle)  # "thanks" does not reopen a handoff
        if ended.ended_at < since or ended.id in seen:
            continue
        seen.add(ended.id)
        latest = summary.latest if summary and at_boundary and not ended.decision.write else _map(ended, policy)
        if ended.decision.write:
            boundaries.append(latest)
        receipt, session = latest[0], ended.session
        summary = SessionSummary(
            *(receipt["host"], session.id, receipt["cwd"], session.branch, ended.ended_at, ended.end.outcome),
            *(prompt, receipt["resume"], latest, at_boundary, session.subagent, boundaries),
        )
    return summary


def _map(ended: Ended, policy: Policy) -> Map:
    draft = compose(ended, policy)
    return draft.receipt, draft.trace, draft.excerpts
