"""Which tasks are one piece of work. Only evidence joins them; in doubt they stay apart."""

from collections.abc import Hashable, Iterator

from canvasd.model.account import Account
from canvasd.model.project import TRUNKS

BRANCH_GAP = 5 * 86_400  # a branch that was quiet for longer has probably been put to a new use
BRANCH_SPAN = 14 * 86_400  # and so has one that has been in use for longer


def joined(tasks: list[Account]) -> list[list[Account]]:
    """The tasks of each thread, in the order of their beginnings."""
    tasks = sorted(tasks, key=lambda task: (task.started, task.ended, task.key))
    earlier = list(range(len(tasks)))  # for each task, an earlier one of its thread, or itself
    known_as: dict[Hashable, int] = {}

    def first(at: int) -> int:
        while earlier[at] != at:
            earlier[at] = at = earlier[earlier[at]]
        return at

    for at, task in enumerate(tasks):
        if task.subagent:  # it shares its parent's branch, and is not the work's latest word
            continue
        related = [known_as[name] for name in _refers_to(task) if name in known_as]
        branch = (task.project.root, "branch", task.branch)
        if task.project.root and task.branch and task.branch not in TRUNKS and not task.routine:
            if (last := known_as.get(branch)) is not None and _branch_goes_on(tasks[first(last)], tasks[last], task):
                related.append(last)
            known_as[branch] = at
        for other in related:
            low, high = sorted((first(other), first(at)))
            earlier[high] = low
        known_as |= dict.fromkeys(_names(task), at)
    groups: dict[int, list[Account]] = {}
    for at, task in enumerate(tasks):
        groups.setdefault(first(at), []).append(task)
    return list(groups.values())


def _names(task: Account) -> Iterator[Hashable]:
    yield from () if task.routine else (task.key, task.id, (task.host, task.session_id))
    yield from _shared_names(task)


def _refers_to(task: Account) -> Iterator[Hashable]:
    yield from () if task.routine else (*task.links.quotes, (task.host, task.links.continues))
    yield from _shared_names(task)


def _shared_names(task: Account) -> Iterator[Hashable]:
    if task.routine:
        yield task.host, task.routine.id
        return
    if task.started_at:  # a fork copies the goal's record
        yield task.host, task.project.root, task.task_id, task.started_at
    # A task that went through many pull requests is about none of them.
    if task.project.root and len(task.links.pull_requests) <= 2:
        yield from ((task.project.root, "pull request", number) for number in task.links.pull_requests)


def _branch_goes_on(first: Account, last: Account, task: Account) -> bool:
    merged = any(shipment.kind == "merge" for shipment in last.shipped)
    return not merged and task.started - last.ended <= BRANCH_GAP and task.started - first.started <= BRANCH_SPAN
