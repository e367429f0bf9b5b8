"""The account of a task as a session holds it."""

from msgspec.structs import replace

from canvasd import prose
from canvasd.account import findings
from canvasd.account.state import MAX_RESULT, result_of_unfinished, state_of, unpushed
from canvasd.account.title import subjects_of, title_of
from canvasd.model.account import Account, Failure, Finding, Links, Point, timestamp
from canvasd.model.cut import cut_line, cut_words
from canvasd.prose.claims import first_hand_claims
from canvasd.prose.subject import asks_to_be_told, stands_alone
from canvasd.prose.upshot import brings_bad_news, gave_up, upshot
from canvasd.session.scrub import one_line
from canvasd.session.talk import Ending
from canvasd.session.task import CHANGES, Item, Task, node_id
from canvasd.shell.tables import EFFECTS

MAX_PROMPT = 1000
MAX_DONE = 24
MAX_SETBACKS = 6


def account_of(task: Task, identity: Account) -> Account:
    """`identity` says only where and when the task's last run ended."""
    talk, items = task.talk, list(task.items.values())
    ending = talk.standing or talk.ending
    closing = ending.reply if ending.reply_id else ""
    admission = gave_up(closing)
    failing = task.standing_failures() or _admitted(task, ending, closing, outright=admission is not None)
    subjects = subjects_of(task)
    left, blocked = _left(task, ending, closing, _only_reports(task, [task.goal, *subjects][-1]))
    if admission and not (failing or left or blocked):
        blocked = [_said_to_be_left(admission)]
    title = title_of(task, subjects)
    account = replace(
        identity,
        task_id=task.goal.id.replace("goal_", "task-"),
        started_at=timestamp(talk.started) if talk.started else None,
        branch=task.branch or identity.branch,
        outcome=ending.outcome,
        title=title,
        named=stands_alone(title),
        result=cut_words(_result(ending), MAX_RESULT),
        last_prompt=cut_line(task.items.get(task.request, task.goal).excerpt, MAX_PROMPT),
        failing=[
            Failure(item.id, _label(item), item.error, item.check, item.shipment.kind if item.shipment else None)
            for item in failing
        ],
        shipped=list(task.shipped),
        unpushed=unpushed(task.shipped),
        decisions=[rule.text for rule in talk.rules],
        open=left,
        blocked=blocked,
        running=[Point(item.id, _label(item)) for item in items if _is_under_way(item, task, ending)],
        done=[Point(item.id, _label(item)) for item in items if _is_result(item)][-MAX_DONE:],
        findings=_findings(task, ending, closing),
        setbacks=[_setback(item) for item in items if item.error and item not in failing][-MAX_SETBACKS:],
        called_verified=bool(first_hand_claims(closing)),
        unread_calls=task.unread_calls,
        passed=[item.check for item in items if item.check and item.state == "done"],
        files=task.files,
        links=Links(list(map(str, task.pull_requests)), identity.links.continues, quotes=talk.quotes),
    )
    return replace(account, state=state_of(account, waiting=ending.question is not None))


def _admitted(task: Task, ending: Ending, closing: str, *, outright: bool) -> list[Item]:
    """The failure that the reply owns up to. If the run's last deed failed, far less need be said."""
    work = [item for item in task.items.values() if item.order > ending.began]
    deeds = [item for item in work if item.kind in ("command", "check", "commit", "shipment")]
    if outright:
        return [item for item in work if item.state == "failed"][-1:]
    last = deeds[-1] if deeds else None
    if not last or last.kind != "command" or last.state != "failed" or last.aside:
        return []
    lacked_a_checker = any(item.check and item.locators[:1] == last.locators[:1] for item in work)
    was_looking = asks_to_be_told(task.items.get(task.request, task.goal).subject)
    return [last] if brings_bad_news(closing) and not (lacked_a_checker or was_looking) else []


def _only_reports(task: Task, request: Item) -> bool:
    """An agenda, an inbox or a review is full of things to do, none of which the agent left undone."""
    changed = any(item.kind in CHANGES and item.order > request.order for item in task.items.values())
    return asks_to_be_told(request.subject) and not (changed or task.talk.handed_off)


def _label(item: Item) -> str:
    bare = item.kind == "edit" or (item.kind == "commit" and not item.subject.startswith(("commit ", "git ")))
    return f"{item.kind} " * bare + item.subject + item.note


def _setback(item: Item) -> str:
    return f"{cut_words(item.subject, 80)}{item.note}: {cut_words(item.error, 140)}"


def _result(ending: Ending) -> str:
    if (question := ending.question) is None:
        said = one_line(upshot(ending.reply, MAX_RESULT))
        return said if ending.outcome == "success" else result_of_unfinished(ending.outcome, said, ending.cause)
    # The question comes first, and a short one gets what led up to it.
    room = MAX_RESULT - len(question) - 1
    context = upshot(ending.reply, room, besides=question) if room > MAX_RESULT // 2 else ""
    return one_line(f"{question} {context}")


def _is_result(item: Item) -> bool:
    is_chore = item.kind == "command" and item.stem in EFFECTS.chores
    return item.state == "done" and item.kind not in ("request", "reply", "compaction") and not is_chore


def _is_under_way(item: Item, task: Task, ending: Ending) -> bool:
    """Hosts do not always say when a job ends, so one that an earlier request began is no longer reported."""
    return (
        item.kind != "plan"
        and item.state in ("running", "pending")
        and (item.run == task.runs or item.order > ending.began)
    )


def _left(task: Task, ending: Ending, closing: str, reports: bool) -> tuple[list[Point], list[Point]]:
    """What is open and what is blocked, by the plan and by the closing message."""
    # Agents often leave a plan behind without ticking it off, so it counts only while they keep it up.
    kept_up = not closing or any(item.kind == "plan" and item.order > ending.began for item in task.items.values())
    steps = [item for item in task.items.values() if task.group_of(item) == "open steps" and kept_up]
    left = {item.subject.casefold(): Point(item.id, item.subject) for item in steps}
    blocked: dict[str, Point] = {}
    for found in prose.open_items(closing, reports=reports):
        point = _said_to_be_left(found.text)
        (blocked if found.kind == "blocked" else left).setdefault(point.label.casefold(), point)
    return list(left.values()), list(blocked.values())


def _said_to_be_left(text: str) -> Point:
    return Point(node_id("open", one_line(text).casefold()), one_line(text))


def _findings(task: Task, ending: Ending, closing: str) -> list[Finding]:
    claims = findings.unsupported_claims(task, closing)
    found = [Finding("unsupported_claim", check, quote) for check, quote in claims.items()]
    found += [Finding("unchecked_claim", ending.reply_id, quote) for quote in findings.unchecked_claims(task, closing)]
    if edits := findings.unverified_edits(task):
        found.append(Finding("unverified_edit", edits[-1].id, cut_line(", ".join(item.subject for item in edits), 200)))
    return found
