"""What other tasks show about one: that they made its failures good, or what its subagents left behind."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice, zip_longest

from msgspec.structs import replace

from canvasd.account.state import state_at_rest, unpushed
from canvasd.model.account import Account, Failure, Finding, seconds
from canvasd.model.checks import Check

_NEAR = 32  # other checks that may cover a failure; more would make a long thread quadratic
_UNFOUNDED = ("unbacked_action", "unchecked_claim")


def newest_first(tasks: list[Account]) -> list[Account]:
    return sorted(tasks, key=lambda task: -task.ended)


def restated(account: Account) -> Account:
    """With the state and the findings that fit its failures."""
    standing = {failure.node_id for failure in account.failing}
    findings = [each for each in account.findings if each.code != "unsupported_claim" or each.node_id in standing]
    at_rest = account.state in ("failing", "open", "done")
    return replace(account, findings=findings, state=state_at_rest(account) if at_rest else account.state)


def made_good(tasks: list[Account]) -> list[Account]:
    """Newest first, each without the failures that a later pass in the same folder made good."""
    passed: dict[str | None, dict[str, tuple[Check, float]]] = {}
    worked: set[tuple[str | None, str]] = set()

    def stands(task: Account, failure: Failure) -> bool:
        if (check := failure.check) is None:
            return (task.cwd, failure.shipping or failure.label) not in worked
        from canvasd.shell.coverage import covers  # slow to import, and most digests have no failure

        known = passed.get(task.cwd, {})
        near = [*islice(reversed(known.values()), _NEAR), *[known[key] for key in (check.key,) if key in known]]
        return not any(time >= task.ended and covers(other, check) for other, time in near)

    found = []
    for task in newest_first(tasks):
        failing, left_red = ([each for each in red if stands(task, each)] for red in (task.failing, task.left_red))
        same = (len(failing), len(left_red)) == (len(task.failing), len(task.left_red))
        found.append(task if same else restated(replace(task, failing=failing, left_red=left_red)))
        for check, time in zip_longest(task.passed, task.passed_at):
            passed.setdefault(task.cwd, {}).setdefault(check.key, (check, seconds(time or task.ended_at)))
        worked.update((task.cwd, one.kind) for one in task.shipped)
        worked.update((task.cwd, one.label) for one in task.done)
    return found


def with_their_subagents(tasks: list[Account], shown: str | None) -> Iterator[Account]:
    """A subagent whose parent is unknown is shown only if it did not finish."""
    sessions: dict[tuple[str, str | None], list[Account]] = {}
    for task in sorted(tasks, key=lambda task: task.started):
        sessions.setdefault((task.host, task.session_id), []).append(task)
    children: dict[str, list[Account]] = {}
    for task in sorted(tasks, key=lambda task: -task.started):  # so a subagent's own subagents come before it
        if own := children.get(task.key):
            task = _taken_in(task, own)
        parents = sessions.get((task.host, task.links.parent), []) if task.subagent else []
        if parents:
            at = bisect_right(parents, task.started, key=lambda parent: parent.started)
            children.setdefault(parents[max(at - 1, 0)].key, []).append(task)
        is_asked_for = shown is not None and task.session_id.startswith(shown)
        if not task.subagent or is_asked_for or (not parents and task.outcome != "success"):
            yield task


def _taken_in(parent: Account, children: list[Account]) -> Account:
    """Their failures, warnings, shipments and needs are the parent's."""
    alive = replace(parent, ended_at=max(task.ended_at for task in (parent, *children)), failing=[], left_red=[])
    family = made_good([alive, *(replace(child, cwd=parent.cwd) for child in children)])
    children = [task for task in family if task.id != parent.id]
    red = [each for task in children for each in task.failing if each.check]
    failing = [replace(each, reason="a subagent left it red") for each in red]
    findings = [each for task in children for each in task.findings if each.code in _UNFOUNDED]
    if red and parent.called_verified:
        findings.append(Finding("unsupported_claim", red[0].node_id, "the checks pass"))
    known = {(one.kind, one.ref and one.ref[:7]) for one in parent.shipped}
    theirs = [one for task in children[::-1] for one in task.shipped]
    shipped = [one for one in theirs if (one.kind, one.ref and one.ref[:7]) not in known]
    account = replace(
        parent,
        ended_at=alive.ended_at if parent.state == "running" else parent.ended_at,
        failing=[*parent.failing, *failing],
        left_red=[*parent.left_red, *(each for task in children for each in task.left_red)],
        findings=[*parent.findings, *findings],
        actions=[*parent.actions, *(each for task in children for each in task.actions)],
        shipped=[*shipped, *parent.shipped],
        unpushed=unpushed([*shipped, *parent.shipped]),
    )
    waiting = next((task for task in children if task.state == "waiting" and task.ended >= parent.ended), None)
    return replace(account, state="waiting", asks=waiting.asks, result=waiting.result) if waiting else restated(account)
