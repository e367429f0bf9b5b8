"""Which tasks are one piece of work. Only evidence joins them; in doubt they stay apart."""

from collections.abc import Hashable, Iterator

from canvasd.model.account import Account

# Unrelated work lands on these, so sharing one shows nothing.
_TRUNKS = ("main", "master", "trunk", "default", "develop", "development", "dev", "staging", "production", "HEAD")
BRANCH_GAP = 5 * 86_400  # a branch that was quiet for longer has probably been put to a new use
BRANCH_SPAN = 14 * 86_400  # and so has one that has been in use for longer


def joined(tasks: list[Account]) -> list[list[Account]]:
    """The tasks of each thread, in the order of their beginnings."""
    groups: dict[str, list[Account]] = {}  # by each member's key
    known_as: dict[Hashable, Account] = {}
    for task in sorted(tasks, key=lambda task: (task.started, task.ended, task.key)):
        group = groups[task.key] = [task]
        if task.subagent:  # it shares its parent's branch, and is not the work's latest word
            continue
        earlier = [known_as[name] for name in _refers_to(task) if name in known_as]
        branch = (task.project.root, "branch", task.branch)
        if task.project.root and task.branch and task.branch not in _TRUNKS:
            if (last := known_as.get(branch)) and _branch_goes_on(groups[last.key], last, task):
                earlier.append(last)
            known_as[branch] = task
        for other in earlier:
            if groups[other.key] is not group:
                group, joining = groups[other.key], group
                group += joining
                groups |= {member.key: group for member in joining}
        known_as |= dict.fromkeys(_names(task), task)
    distinct = {id(group): group for group in groups.values()}
    return [sorted(group, key=lambda task: (task.started, task.ended, task.key)) for group in distinct.values()]


def _names(task: Account) -> Iterator[Hashable]:
    yield from (task.key, task.id, (task.host, task.session_id))
    yield from _shared_names(task)


def _refers_to(task: Account) -> Iterator[Hashable]:
    yield from (*task.links.quotes, (task.host, task.links.continues))
    yield from _shared_names(task)


def _shared_names(task: Account) -> Iterator[Hashable]:
    if task.started_at:  # a fork copies the goal's record
        yield task.host, task.project.root, task.task_id, task.started_at
    # A task that went through many pull requests is about none of them.
    if task.project.root and len(task.links.pull_requests) <= 2:
        yield from ((task.project.root, "pull request", number) for number in task.links.pull_requests)


def _branch_goes_on(group: list[Account], last: Account, task: Account) -> bool:
    merged = any(shipment.kind == "merge" for shipment in last.shipped)
    began = min(member.started for member in group)
    return not merged and task.started - last.ended <= BRANCH_GAP and task.started - began <= BRANCH_SPAN
