"""A decided run as its receipt."""

import re
from collections.abc import Container

from msgspec import structs

from canvasd.account.ending import asides_of
from canvasd.account.live import account_of
from canvasd.model.account import Account, Links, timestamp
from canvasd.model.decision import Decision
from canvasd.model.policy import Policy
from canvasd.model.receipt import FORMAT, Draft, Receipt, Trace, TraceMeta, Trigger, ref_of
from canvasd.pipeline.follower import Ended
from canvasd.session.task import Task
from canvasd.trace.nodes import Sheet, message_chain
from canvasd.trace.storyboard import heading, storyboard

_PLAIN_ID = re.compile(r"\w[\w.:-]{0,127}", re.ASCII)


def final_decision(decision: Decision, former_ids: list[str], published: Container[str]) -> Decision:
    """A run with a receipt for a false ending gets one for its real end too, or the first would stand as its story."""
    if decision.reason in ("not_qualified", "simple_or_bounded") and any(other in published for other in former_ids):
        return structs.replace(decision, write=True, reason="continued_run")
    return decision


def identity_of(ended: Ended) -> Account:
    """An account that says only where and when a run ended."""
    session, host = ended.session, ended.stream.host
    root, cwd = session.task_root, session.cwd
    # People paste the resume command into a shell, so an id that is more than a plain word gets none.
    resumable = not session.subagent and _PLAIN_ID.fullmatch(session.id)
    return Account(
        id=ended.id,
        host=host.name,
        session_id=session.id,
        ended_at=timestamp(ended.ended_at),
        cwd=root if root and cwd and cwd.startswith(root.rstrip("/") + "/") else cwd,
        repository=session.repository,
        remote=session.remote,
        branch=session.branch,
        resume=host.resume(session.id, session.key, ended.stream.path) if resumable else None,
        resume_in=None if host.resumes_anywhere else session.first_cwd,
        machine=ended.machine,
        subagent=session.subagent,
        boundary=ended.decision.boundary,
        links=Links(continues=session.continues, parent=session.parent),
    )


def draft_of(ended: Ended, policy: Policy, published: Container[str] = ()) -> Draft:
    session, decision = ended.session, final_decision(ended.decision, ended.former_ids, published)
    assert session.task
    account = account_of(session.task, identity_of(ended))
    if policy.trace_mode == "messages":
        draft = _draft(account, message_chain(session.recent, policy.max_label_chars), policy)
    else:
        draft = task_draft(session.task, account, policy)
    receipt, meta = draft.receipt, draft.trace.meta
    receipt.trigger = Trigger(decision.reason, decision.matched, decision.boundary)
    receipt.previous = session.previous
    receipt.supersedes = next((other for other in ended.former_ids if other in published), None)
    meta.trace_mode, meta.session_key, meta.messages = policy.trace_mode, session.key, session.messages
    return draft


def task_draft(task: Task, account: Account, policy: Policy) -> Draft:
    draft = _draft(account, storyboard(task, account, policy), policy)
    draft.asides, draft.before = asides_of(task), task.before
    return draft


def _draft(account: Account, sheet: Sheet, policy: Policy) -> Draft:
    shown_as = {name: each.node.id for each in sheet.drawn for name in (*each.stands_for, each.node.id)}
    fields = structs.asdict(account)
    for name in ("failing", "left_red", "actions", "open", "blocked", "running", "done", "findings"):
        fields[name] = [
            structs.replace(point, node_id=shown_as.get(point.node_id) or sheet.closing or sheet.drawn[-1].node.id)
            for point in fields[name]
        ]
    locators = {each.node.id: each.locators for each in sheet.drawn}
    receipt = Receipt(**fields, format=FORMAT, counts=account.counted(), locators=locators)

    with_excerpts = policy.evidence == "excerpt"
    nodes = [each.node for each in sheet.drawn]
    for node in nodes:
        pointers = (f"artifact:{account.host}:sha256:{at.sha256[:16]}" for at in locators[node.id])
        node.refs = [ref_of(node.id)] if with_excerpts else list(dict.fromkeys(pointers))
    if not with_excerpts:  # then no tool's output, and no more of a prompt than its label, is stored
        receipt.failing = [structs.replace(failure, error="") for failure in receipt.failing]
        receipt.left_red = [structs.replace(failure, error="") for failure in receipt.left_red]
        receipt.last_prompt, receipt.setbacks = None, []

    meta = TraceMeta("canvasd", "task", account.host, account.session_id, closing=sheet.closing)
    meta.caption, meta.constraints = f"{account.project.name} · {account.ended_at[:10]}", account.decisions
    if sheet.storyboard:
        meta.heading, meta.storyboard = heading(account), sheet.storyboard
    trace = Trace(task_id=account.task_id, nodes=nodes, edges=sheet.edges, meta=meta)
    return Draft(receipt, trace, {each.node.id: each.excerpt for each in sheet.drawn if with_excerpts})
