"""An account in words. Every view takes its wording from here, so that they cannot disagree."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from canvasd.model.account import Account, Failure, Finding, Thread, seconds
from canvasd.model.checks import Shipment
from canvasd.views.screen import TASK_MARKS, Screen
from canvasd.views.text import counted, fit, plain

STATE_WORDS = {state: state for state in TASK_MARKS} | {"cut_short": "cut short", "open": "work left"}
REASONS = {"waiting": "Asks", "cut_short": "Stopped", "failing": "Failing"}  # the facts that explain a state
_FEW_FACTS = 3
_FEW_SHIPMENTS = 2
_PLAIN_LINK = re.compile(r"https?://[\w.:-]+(/[\w./%+@~#?=&-]*)?", re.ASCII)  # nothing in it can end a link
_SHIPPED = {
    "commit": "Committed",
    "push": "Pushed",
    "pr": "Opened",
    "merge": "Merged",
    "deploy": "Deployed",
    "publish": "Published",
}
_WARNINGS = {
    "unsupported_claim": 'the reply says "{}", but the last such check failed',
    "unchecked_claim": 'the reply says "{}", but no such check finished',
    "unbacked_action": 'the reply says "{}", but no call that could have done so succeeded',
    "unverified_edit": "changed after the last check: {}",
}


class Fact(NamedTuple):
    name: str
    text: str  # untrusted
    tone: str = ""  # the node state whose colour it takes
    node_id: str = ""
    url: str | None = None


def title_of(account: Account) -> str:
    return plain(account.title) or "(no prompt)"


def heading(thread: Thread, screen: Screen) -> tuple[str, str]:
    """Where and what: its project and title, or a routine's name and record."""
    account, record = thread.account, thread.record
    if not (record and account.routine):
        return plain(account.project.name), title_of(account)
    told = f"{record.worked} of {record.runs} worked" if record.runs else "First run"
    if record.failing_since:
        since = screen.when(seconds(record.failing_since)).removeprefix("today ")
        told = f"Failing since {since}, {counted(record.failed_in_a_row, 'run')}" + f"; {told}" * bool(record.worked)
    elif thread.why == "overdue":
        gap = span(record.usual_gap or 0).removeprefix("1 ")
        told = f"Overdue: ran every {gap}, last seen {screen.when(account.ended)}"
    return plain(account.routine.name or account.routine.id), told


def reasons(thread: Thread, now: float, label_columns: int = 1000) -> list[Fact]:
    """Its outcome, led by why it needs the user."""
    account = thread.account
    found = outcome(account, label_columns)
    if thread.why in ("stalled", "overdue"):
        pending = f" at: {account.running[-1].label}" if account.running else ""
        return [Fact("Silent", f"Silent for {span(now - account.ended)}{pending}", "blocked"), *found]
    return found


def reason(thread: Thread, now: float) -> str:
    return "".join(plain(fact.text) for fact in reasons(thread, now, 80)[:1])


def span(length: float) -> str:
    units = (("day", 86_400), ("hour", 3600), ("minute", 60))
    name, size = next((unit for unit in units if length >= 0.98 * unit[1]), ("second", 1))
    return counted(round(length / size), name)


def facts(account: Account) -> list[Fact]:
    """The whole account. What needs the reader comes first."""
    return [
        *outcome(account),
        *cautions(account),
        *leftovers(account),
        *remarks(account),
        *(Fact("Did", each.label, "done", each.node_id) for each in account.actions),
        *(Fact("Shipped", shipment_text(each), "done", url=link(each.url)) for each in account.shipped),
        *[Fact("Shipped", f"{counted(account.unpushed, 'commit')}, no push seen", "done")] * bool(account.unpushed),
        *([Fact("Passed", ", ".join(check.text for check in account.passed), "done")] if account.passed else []),
        *(Fact("Decided", words) for words in account.decisions),
    ]


def grouped_facts(account: Account) -> Iterator[tuple[list[Fact], list[Fact]]]:
    """The facts of each name, and those of them that may be folded away: the early ones of a long history."""
    for name, group in groupby(facts(account), lambda fact: fact.name):
        alike = list(group)
        early = [fact for fact in alike[:-_FEW_FACTS] if not fact.url] if name in ("Shipped", "Did", "Decided") else []
        yield alike, early if len(early) > 1 else []


def outcome(account: Account, label_columns: int = 1000) -> list[Fact]:
    """The result and the failures, led by whichever explains the state."""
    name = REASONS[account.state] if account.state in ("waiting", "cut_short") else "Result"
    result = [Fact(name, account.result, "" if name == "Result" else "blocked")] if account.result else []
    if account.state in ("cut_short", "running") and account.last_prompt and account.last_prompt != account.title:
        result.append(Fact("Asked", account.last_prompt))
    failures = [Fact("Failing", _failure_text(each, label_columns), "failed", each.node_id) for each in account.failing]
    if account.state != "failing":
        return result + failures
    is_told = any(each.kind == "reply" and each.label == account.result for each in account.failing)
    return failures if is_told else failures + result


def remarks(account: Account, label_columns: int = 1000) -> list[Fact]:
    """What needs nobody, and is still a fact: a check that was left red, and the offer that closes the reply."""
    texts = ((each.node_id, _failure_text(each, label_columns, f" ({each.reason})")) for each in account.left_red)
    red = [Fact("Left red", text, "skipped", node_id) for node_id, text in texts]
    return [*red, Fact("Asks", account.asks)] if account.asks and account.asks[:40] not in account.result else red


def _failure_text(failure: Failure, label_columns: int, reason: str = "") -> str:
    if not failure.error:
        return failure.label + reason
    return f"{fit(plain(failure.label), label_columns)}{reason}: {failure.error}"


def cautions(account: Account) -> list[Fact]:
    found = [Fact("Warning", _warning_text(finding), "pending", finding.node_id) for finding in account.warnings]
    if account.unread_calls:
        unread = f"canvasd could not read {counted(account.unread_calls, 'tool call')}, so work may be missing here"
        found.append(Fact("Warning", unread, "pending"))
    return found


def leftovers(account: Account) -> list[Fact]:
    unfinished = "During" if account.state == "cut_short" else "Running"
    blocked = [Fact("Blocked", point.label, "blocked", point.node_id) for point in account.blocked]
    pending = [Fact("Open", point.label, "pending", point.node_id) for point in account.open]
    return blocked + pending + [Fact(unfinished, point.label, "running", point.node_id) for point in account.running]


def shipped_in_short(account: Account) -> list[str]:
    """The last few things that others can now see, each with its link; the commits by number; the last actions."""
    public = [each for each in account.shipped if each.kind not in ("commit", "push")]
    parts = [part for each in public[-_FEW_SHIPMENTS:] for part in (_by_number(each), each.url) if part]
    if len(public) > _FEW_SHIPMENTS:
        parts.append(f"{len(public) - _FEW_SHIPMENTS} more shipped")
    commits = sum(each.kind == "commit" for each in account.shipped)
    pushed = any(each.kind == "push" for each in account.shipped)
    if account.unpushed:
        some = f" for the last {account.unpushed}" if account.unpushed < commits else ""
        parts.append(f"{counted(max(commits, account.unpushed), 'commit')}, no push seen{some}")
    elif commits:
        parts.append(counted(commits, "commit") + ", pushed" * pushed)
    elif pushed and not public:
        parts.append("Pushed")
    parts += [fit(plain(each.label), 70) for each in account.actions[-_FEW_SHIPMENTS:]]
    if (more := len(account.actions) - _FEW_SHIPMENTS) > 0:
        parts.append(counted(more, "more action"))
    return list(dict.fromkeys(parts))  # a pull request that was opened and merged has one link


def sessions_in_short(thread: Thread) -> list[str]:
    sessions = dict.fromkeys((task.host, task.session_id) for task in reversed(thread.tasks))
    hosts = ", ".join(dict.fromkeys(host for host, _ in sessions))
    return [f"{len(sessions)} sessions ({hosts})"] if len(sessions) > 1 else []


def shipment_text(shipment: Shipment) -> str:
    return f"{_SHIPPED[shipment.kind]} {shipment.label}"


def _by_number(shipment: Shipment) -> str:
    if shipment.kind in ("pr", "merge") and shipment.ref:
        return f"{_SHIPPED[shipment.kind]} PR #{shipment.ref}"
    return fit(plain(shipment_text(shipment)), 50)


def link(url: str | None) -> str | None:
    return url if url and _PLAIN_LINK.fullmatch(url) else None


def _warning_text(finding: Finding) -> str:
    wording = _WARNINGS.get(finding.code)
    return wording.format(finding.detail) if wording else f"{finding.code}: {finding.detail}"
