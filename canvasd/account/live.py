"""The account of a task as a session holds it."""

from msgspec.structs import replace

from canvasd import prose
from canvasd.account import findings
from canvasd.account.state import MAX_RESULT, result_of_unfinished, state_of, unpushed
from canvasd.account.title import title_of
from canvasd.model.account import Account, Failure, Finding, Point, timestamp
from canvasd.model.cut import cut_line, cut_words
from canvasd.prose.subject import stands_alone
from canvasd.prose.upshot import upshot
from canvasd.session.scrub import one_line
from canvasd.session.talk import Ending
from canvasd.session.task import Item, Task, node_id

MAX_PROMPT = 1000
MAX_DONE = 24


def account_of(task: Task, identity: Account) -> Account:
    """`identity` says only where and when the task's last run ended."""
    talk, items = task.talk, list(task.items.values())
    ending = talk.standing or talk.ending
    closing = ending.reply if ending.reply_id else ""
    left, blocked = _left(task, ending, closing)
    request = task.items.get(task.request, task.goal)
    title = title_of(task)
    account = replace(
        identity,
        task_id=task.goal.id.replace("goal_", "task-"),
        started_at=timestamp(talk.started) if talk.started else None,
        branch=identity.branch or task.branch,
        outcome=ending.outcome,
        title=title,
        named=stands_alone(title),
        result=cut_words(_result(ending), MAX_RESULT),
        last_prompt=cut_line(request.excerpt, MAX_PROMPT),
        failing=[
            Failure(item.id, label_of(item), item.error, item.check)
            for item in items
            if task.group_of(item) in ("failing checks", "failed calls")
        ],
        shipped=list(task.shipped),
        unpushed=unpushed(task.shipped),
        decisions=[rule.text for rule in talk.rules],
        open=left,
        blocked=blocked,
        running=[Point(item.id, label_of(item)) for item in items if task.group_of(item) == "jobs"],
        done=[Point(item.id, label_of(item)) for item in items if _is_result(item)][-MAX_DONE:],
        findings=_findings(task, closing),
        unread_calls=task.unread_calls,
        passed=[item.check for item in items if item.check and item.state == "done"],
        files=[item.subject for item in items if item.kind == "edit" and item.state == "done"],
        links=replace(identity.links, quotes=talk.quotes),
    )
    return replace(account, state=state_of(account, waiting=ending.question is not None))


def label_of(item: Item) -> str:
    return f"{'edit ' * (item.kind == 'edit')}{item.subject}{item.note}"


def _result(ending: Ending) -> str:
    if (question := ending.question) is not None:
        # The question comes first, and a short one gets what led up to it.
        context = upshot(ending.reply.rpartition(question[:30])[0] or ending.reply, MAX_RESULT - len(question) - 1)
        return one_line(
            f"{question} {context}" if len(question) < MAX_RESULT // 3 and question[:30] not in context else question
        )
    said = one_line(upshot(ending.reply, MAX_RESULT))
    return said if ending.outcome == "success" else result_of_unfinished(ending.outcome, said, ending.cause)


def _is_result(item: Item) -> bool:
    return item.state == "done" and item.kind not in ("request", "reply", "compaction")


def _left(task: Task, ending: Ending, closing: str) -> tuple[list[Point], list[Point]]:
    """What is open and what is blocked, by the plan and by the closing message."""
    steps = [item for item in task.items.values() if task.group_of(item) == "open steps"]
    # Agents often leave a plan behind without ticking it off, so it counts only while they keep it up.
    kept_up = not closing or any(item.kind == "plan" and item.order > ending.began for item in task.items.values())
    left = {item.subject.casefold(): Point(item.id, item.subject) for item in steps if kept_up}
    blocked: dict[str, Point] = {}
    for found in prose.open_items(closing):
        text = one_line(found.text)
        point = Point(node_id("open", text.casefold()), text)
        (blocked if found.kind == "blocked" else left).setdefault(text.casefold(), point)
    return list(left.values()), list(blocked.values())


def _findings(task: Task, closing: str) -> list[Finding]:
    claims = findings.unsupported_claims(task, closing)
    found = [Finding("unsupported_claim", check, quote) for check, quote in claims.items()]
    if edits := findings.unverified_edits(task):
        found.append(Finding("unverified_edit", edits[-1].id, cut_line(", ".join(item.subject for item in edits), 200)))
    return found
