"""The account of a task as a session holds it."""

from msgspec.structs import replace

from canvasd.account.decisions import decisions_of
from canvasd.account.ending import last_word, stopped_short, waits
from canvasd.account.failures import Ruling, rulings_of
from canvasd.account.findings import findings_of
from canvasd.account.state import CAUSES, MAX_RESULT, state_at_rest, unfinished, unpushed
from canvasd.account.title import title_of
from canvasd.account.work import Item, asked_at, is_change, items_of, request_at, shipped_by, steps_for
from canvasd.model.account import Account, Failure, Point, TaskState, timestamp
from canvasd.model.cut import cut_line, cut_words
from canvasd.model.project import TRUNKS
from canvasd.prose import replies
from canvasd.prose.claims import passes_claimed
from canvasd.prose.items import open_items
from canvasd.prose.prompts import quoted_ids, request_in, without_brief
from canvasd.redact.scrub import one_line
from canvasd.session.facts import Run, Step, node_id
from canvasd.session.task import Task

MAX_PROMPT = 1000
MAX_DONE = 24
MAX_SETBACKS = 6


def account_of(task: Task, identity: Account) -> Account:
    """`identity` says only where and when the task's last run ended."""
    run, items, subagent = last_word(task), items_of(task), identity.subagent
    rulings, reply = rulings_of(task, items, run), run.closing.text if run.closing and run.outcome == "success" else ""
    failures = [(ruling.weight, _failure(name, ruling)) for name, ruling in rulings.items()]
    shipped, ask, title = shipped_by(items), replies.closing_ask(reply), title_of(task)
    done = [item for item in items if item.step.state == "done" and item.step.kind not in ("read", "compaction")]
    passed = [item.step for item in done if item.step.check]
    branches = [*(one.branch for one in shipped if one.branch), *(each.branch for each in task.runs if each.branch)]
    quotes = [name for each in task.runs for name in quoted_ids(each.prompt or "")][-8:]
    account = replace(
        identity,
        task_id=node_id("task", task.runs[0].started.record_id).replace("_", "-"),
        started_at=timestamp(task.runs[0].time) if task.runs[0].time else None,
        branch=next((name for name in reversed(branches) if name not in TRUNKS), [identity.branch, *branches][-1]),
        outcome=run.outcome,
        late_notice=run is not task.runs[-1] and not task.runs[-1].prompt,
        routine=task.runs[0].routine,
        title=title,
        named=request_in(title).stands_alone,
        asks=run.pending or ("Approve the plan?" if run.proposal else ask and one_line(ask.text)),
        last_prompt=cut_line(without_brief(asked_at(task, task.runs[-1].number).prompt or ""), MAX_PROMPT) or None,
        failing=[failure for weight, failure in failures if weight == "failing"] or _admitted(task, run, reply),
        left_red=[failure for weight, failure in failures if weight == "left_red"],
        actions=[_point(item) for item in items if item.step.deed and is_change(item.step)],
        shipped=shipped,
        unpushed=unpushed(shipped),
        decisions=[] if subagent else decisions_of(task),  # a subagent's prompts are another agent's words
        running=[_point(item) for item in items if _is_under_way(item.step, steps_for(task, run))],
        done=[_point(item) for item in done[-MAX_DONE:]],
        findings=list(findings_of(task, items, rulings, run, subagent)),
        setbacks=[_setback(each) for weight, each in failures if weight in ("mended", "history")][-MAX_SETBACKS:],
        called_verified=bool(passes_claimed(reply)),
        unread_calls=sum(each.unread_calls for each in task.runs),
        passed=[step.check for step in passed if step.check],
        passed_at=[timestamp(step.time) if step.time else identity.ended_at for step in passed],
        files=[item.step.key for item in done if item.step.kind == "edit"],
        links=replace(identity.links, pull_requests=_pull_requests(task, identity), quotes=quotes),
    )
    account.open, account.blocked = _left(task, run, items, reply)
    account.state, account.result = _state_and_result(task, run, account)
    return account


def _state_and_result(task: Task, run: Run, account: Account) -> tuple[TaskState, str]:
    words = run.reply.text if run.reply and not run.silent else "".join(run.remarks[-1:])
    if account.asks and (run.pending or not account.subagent) and waits(task, run):
        room = MAX_RESULT - len(account.asks) - 1  # a short question gets what led up to it
        lead_up = replies.upshot(words, room, account.asks) if room > MAX_RESULT // 2 else ""
        return "waiting", one_line(f"{account.asks} {lead_up}")
    said = one_line(replies.upshot(words, MAX_RESULT))
    if run.outcome == "running":
        return "running", said
    if why := CAUSES.get(run.outcome) or stopped_short(task, run):
        return "cut_short", unfinished(why, "" if replies.ends_in_a_call(words) else said, run.cause)
    return state_at_rest(account), said * bool(run.closing)


def _admitted(task: Task, run: Run, reply: str) -> list[Failure]:
    """The request itself failed, by the agent's own word, though no tool did."""
    said = replies.failed_status(reply) if run.routine else None
    if not (said or request_at(task, run.number).asks or any(map(is_change, steps_for(task, run)))):
        said = replies.gave_up(reply)
    name = node_id("reply", run.closing.at[0].record_id) if run.closing else ""
    return [Failure(name, one_line(said), kind="reply", reason="the agent says so")] if said else []


def _failure(name: str, ruling: Ruling) -> Failure:
    step, shipping = ruling.failure, ruling.failure.shipment.kind if ruling.failure.shipment else None
    return Failure(name, step.subject, step.error, step.check, shipping, ruling.reason, kind=step.kind)


def _point(item: Item) -> Point:
    step, verb = item.step, "edit " * (item.step.kind == "edit")
    return Point(item.id, verb + step.subject, kind=step.deed.kind if step.deed else step.kind)


def _setback(failure: Failure) -> str:
    return f"{cut_words(failure.label, 80)} ({failure.reason}): {cut_words(failure.error, 140)}"


def _is_under_way(step: Step, current: list[Step]) -> bool:
    """Hosts do not always say when a job ends, so it counts only in its own request, and until its like has worked."""
    is_queued = step.shipment is not None and step.shipment.kind == "merge" and step.state == "unknown"
    is_going = is_queued or (step.kind != "plan" and step.state in ("running", "pending"))
    worked = {_likeness(each) for each in current if is_going and each.order > step.order and each.state == "done"}
    return is_going and step in current and _likeness(step) not in worked


def _likeness(step: Step) -> str:
    return step.check.kind if step.check else step.shipment.kind if step.shipment else step.key


def _left(task: Task, run: Run, items: list[Item], reply: str) -> tuple[list[Point], list[Point]]:
    """What is open and what is blocked, by the plan and by the closing message."""
    plan = [item for item in items if item.step.kind == "plan"]
    # Agents often leave a plan behind without ticking it off, so it counts only while they keep it up.
    kept_up = not reply or any(item.step.run == run.number for item in plan)
    undone = [item for item in plan if kept_up and item.step.state in ("pending", "running")]
    left = {item.step.key.casefold(): _point(item) for item in undone}
    # An agenda, an inbox or a review is full of things to do, none of which the agent left undone.
    reports = request_at(task, run.number).only_looks and not any(map(is_change, task.steps))
    blocked: dict[str, Point] = {}
    for found in open_items(reply) if not reports or run.boundary in ("handoff", "checkpoint") else ():
        point = Point(node_id("open", found.text.casefold()), one_line(found.text), kind="open")
        (blocked if found.kind == "blocked" else left).setdefault(found.text.casefold(), point)
    return list(left.values()), list(blocked.values())


def _pull_requests(task: Task, identity: Account) -> list[str]:
    """Of its own repository: those that it opened, merged or worked on, or looked at because the user named them."""
    made = [each.ref for step in task.steps if (each := step.shipment) and each.kind in ("pr", "merge") and each.ref]
    own = f"{identity.project.name} {identity.remote}".casefold()
    seen = [each for run in task.runs for each in run.pull_requests if each.worked_on or each.number in run.user_text]
    return list(dict.fromkeys([*(each.number for each in seen if each.repository.casefold() in own), *made]))[-20:]
