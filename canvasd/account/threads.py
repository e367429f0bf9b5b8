"""Threads, each as it last stood."""

from collections.abc import Hashable, Iterable, Iterator

from msgspec.structs import replace

from canvasd.account.joins import joined
from canvasd.account.later import made_good, newest_first, restated, with_their_subagents
from canvasd.account.projects import in_their_repositories
from canvasd.account.routines import routine_thread
from canvasd.account.state import as_of, state_at_rest, unpushed
from canvasd.model.account import Account, Thread
from canvasd.model.cut import both_ends

MAX_DECISIONS = 40


def threads(accounts: Iterable[Account], now: float, session: str | None = None, patience: float = 0) -> list[Thread]:
    """Of several accounts of one task, the last counts. No run is taken for dead within `patience` seconds.

    Subagents are told of by their parents, but for those whose id starts with `session`.
    """
    latest = {account.key: account for account in sorted(accounts, key=lambda account: account.ended)}
    tasks = list(with_their_subagents([as_of(account, now, patience) for account in latest.values()], session))
    sessions: dict[Hashable, list[Account]] = {}
    for task in in_their_repositories(_with_answers(tasks)):
        sessions.setdefault((task.host, task.session_id), []).append(task)
    found: list[Thread] = []
    for group in joined([task for own in sessions.values() for task in made_good(own)]):
        name = group[0].key
        found += [routine_thread(name, newest_first(group))] if group[0].routine else _rows(name, made_good(group))
    return found


def _with_answers(tasks: list[Account]) -> list[Account]:
    """Only a later prompt in the same conversation ends a wait. Handing its brief on also takes up a run that died."""
    spoke: dict[Hashable, float] = {}
    for task in sorted(tasks, key=lambda task: task.ended):
        names = [(task.host, task.session_id), (task.host, task.links.continues), *task.links.quotes]
        spoke |= dict.fromkeys(names if task.last_prompt and not task.routine else (), task.ended)

    def answered(task: Account) -> Account:
        names = [(task.host, task.session_id), *[task.key] * (task.state != "waiting")]
        if task.routine or not (task.needs_you and any(spoke.get(name, 0) > task.ended for name in names)):
            return task
        return replace(task, answered=True, state=state_at_rest(task) if task.state == "waiting" else task.state)

    return list(map(answered, tasks))


def _rows(thread_id: str, tasks: list[Account]) -> Iterator[Thread]:
    """Newest first. A task that needs the user keeps a row of its own, unless later work took its failure on."""
    lead, *earlier = tasks
    went_on = bool(
        lead.files or lead.shipped or lead.passed or lead.failing or lead.links.quotes or lead.links.continues
    )
    apart = {task.key: task for task in earlier if task.needs_you and not (task.state == "failing" and went_on)}
    yield from (Thread(thread_id, task, [task]) for task in apart.values())
    tasks = [task for task in tasks if task.key not in apart]
    failing = {
        (task.cwd, each.check.key if each.check else each.label): each for task in tasks[::-1] for each in task.failing
    }
    shipped = list(dict.fromkeys(shipment for task in tasks[::-1] for shipment in task.shipped))
    decisions = list(dict.fromkeys(text for task in tasks[::-1] for text in task.decisions))
    account = replace(
        lead,
        branch=next((task.branch for task in tasks if task.branch), None),
        failing=list(failing.values()),
        shipped=shipped,
        unpushed=unpushed(shipped),
        decisions=both_ends(decisions, MAX_DECISIONS),
    )
    yield Thread(thread_id, restated(account) if len(tasks) > 1 else lead, tasks)
