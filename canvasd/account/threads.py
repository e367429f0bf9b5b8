"""Threads, each as it last stood."""

from collections.abc import Iterable

from msgspec.structs import replace

from canvasd.account.joins import joined
from canvasd.account.projects import in_their_repositories
from canvasd.account.state import MAX_TITLE, as_of, state_of, unpushed
from canvasd.model.account import Account, Failure, TaskState, Thread
from canvasd.model.checks import Shipment
from canvasd.model.cut import cut_words
from canvasd.shell.coverage import covers

MAX_DECISIONS = 40

_PRECEDENCE: tuple[TaskState, ...] = ("waiting", "failing", "cut_short", "running", "open", "done")


def threads(accounts: Iterable[Account], now: float) -> list[Thread]:
    """Those that need the user first, and then the newest. Of several accounts of one task, the last counts."""
    latest = {account.key: account for account in sorted(accounts, key=lambda account: account.ended)}
    tasks = in_their_repositories([as_of(account, now) for account in latest.values()])
    sessions: dict[tuple[str, str], list[Account]] = {}
    for task in tasks:
        sessions.setdefault((task.host, task.session_id), []).append(task)
    found = []
    for group in joined(tasks):
        amended = [
            _amended(task, [*group, *sessions[task.host, task.session_id]] if task.failing else []) for task in group
        ]
        found.append(_thread(group[0].key, sorted(amended, key=lambda task: -task.ended)))
    return sorted(found, key=lambda thread: (_PRECEDENCE.index(thread.account.state), -thread.account.ended))


def _amended(task: Account, related: list[Account]) -> Account:
    """Without the failures that later work in the same folder made good."""
    later = [other for other in related if other.ended > task.ended and other.cwd == task.cwd]
    failing = [failure for failure in task.failing if not any(_makes_good(other, failure) for other in later)]
    return task if len(failing) == len(task.failing) else _restated(replace(task, failing=failing))


def _makes_good(later: Account, failure: Failure) -> bool:
    if failure.check:
        return any(covers(passed, failure.check) for passed in later.passed)
    if failure.shipping:
        return any(shipment.kind == failure.shipping for shipment in later.shipped)
    return any(point.label.startswith(failure.label) for point in later.done)


def _thread(thread_id: str, tasks: list[Account]) -> Thread:
    """`tasks` are newest first."""
    if len(tasks) == 1:
        return Thread(thread_id, tasks[0], tasks)
    # A session that ran beside the newest, and now waits for the user, was not answered by it.
    beside = (task for task in tasks if task.state == "waiting" and not _followed(task, tasks))
    lead = tasks[0] if tasks[0].needs_you else next(beside, tasks[0])
    failing = {
        (task.cwd, failure.check.key if failure.check else failure.label): failure
        for task in reversed(tasks)
        for failure in task.failing
    }
    shipped = list(dict.fromkeys(shipment for task in reversed(tasks) for shipment in task.shipped))
    decisions = list(dict.fromkeys(text for task in reversed(tasks) for text in task.decisions))
    account = replace(
        lead,
        title=_title(lead, tasks, shipped),
        branch=next((task.branch for task in (lead, *tasks) if task.branch), None),
        failing=list(failing.values()),
        shipped=shipped,
        unpushed=unpushed(shipped),
        decisions=decisions[: MAX_DECISIONS // 2] + decisions[MAX_DECISIONS // 2 :][-MAX_DECISIONS // 2 :],
    )
    return Thread(thread_id, _restated(account), tasks)


def _title(lead: Account, tasks: list[Account], shipped: list[Shipment]) -> str:
    """The last task is often only a step, such as a review. The pull request, or the main task, names the whole."""
    titles = [title for each in shipped if each.kind == "pr" and (title := each.label.partition(": ")[2])]
    main = max((task for task in tasks if task.named), key=lambda task: len(task.files), default=lead)
    return cut_words(titles[-1], MAX_TITLE) if titles else main.title


def _followed(task: Account, tasks: list[Account]) -> bool:
    return any(
        other.started >= task.ended or (other.ended > task.ended and _one_line_of(task, other))
        for other in tasks
        if other is not task
    )


def _one_line_of(task: Account, other: Account) -> bool:
    return task.task_id == other.task_id or task.session_id in (other.session_id, other.links.continues)


def _restated(account: Account) -> Account:
    standing = {failure.node_id for failure in account.failing}
    findings = [each for each in account.findings if each.code != "unsupported_claim" or each.node_id in standing]
    return replace(account, findings=findings, state=state_of(account, waiting=account.state == "waiting"))
