"""`traceMode = "task"`: a spine of requests and replies, with the work hanging from it."""

from itertools import pairwise

from canvasd.model.account import Account, Point
from canvasd.model.cut import cut_line
from canvasd.model.events import State
from canvasd.model.policy import Policy
from canvasd.model.receipt import Edge
from canvasd.session.task import Item, Task
from canvasd.trace.fit import fit
from canvasd.trace.nodes import draw_item, draw_pile
from canvasd.trace.sheet import Sheet

# What is only context gets a shorter label, so that the eye goes to the goal, the failures and the open items.
CONTEXT_LABEL_CHARS = 64

_VERBS = {
    "plan": "planned",
    "command": "ran",
    "check": "checked",
    "edit": "edited",
    "commit": "committed",
    "subagent": "delegated",
    "compaction": "compacted",
    "read": "read",
    "folded": "also",
    "reply": "reply",
}


def task_map(task: Task, account: Account, policy: Policy) -> Sheet:
    limit, sheet = policy.max_label_chars, Sheet()
    closing = task.items.get(task.talk.ending.reply_id)
    left = _said_to_be_left(task, closing, account.open, "pending")
    left += _said_to_be_left(task, closing, account.blocked, "blocked")
    for later, item in enumerate(left):
        item.order += later
    layout = fit(task, closing, left, {finding.node_id for finding in account.findings}, policy.max_nodes)

    goal = draw_item(sheet, task.goal, limit)
    goal.state = "done" if task.closed and not account.failing else "running"
    whole = sorted((item for items in layout.whole.values() for item in items), key=lambda item: item.order)
    piles = [
        draw_pile(sheet, pile, goal.id, limit, remark=_remark(account, pile.items)) for pile in layout.piles.values()
    ]
    nodes = [draw_item(sheet, item, _room(item, limit), remark=_remark(account, [item])) for item in whole]
    earlier = [node for node in piles if node.of == "messages"]
    spine = [goal, *earlier, *(node for node in nodes if node.kind in ("request", "reply"))]
    if layout.closing:
        spine.append(draw_item(sheet, layout.closing, limit, closing_text=task.talk.ending.reply))
        sheet.closing = layout.closing.id
    on_spine = {node.id for node in spine}
    edges = [Edge(first.id, second.id, _VERBS.get(second.kind, "then")) for first, second in pairwise(spine)]
    for item in whole:
        if item.kind == "open":
            edges.append(Edge(spine[-1].id, item.id, "blocked" if item.state == "blocked" else "open"))
        elif item.id not in on_spine:
            parent = item.request if item.request in on_spine else (earlier or [goal])[0].id
            edges.append(Edge(parent, item.id, _VERBS.get(item.kind, "shipped")))
    for node in piles:
        if node.id not in on_spine:
            start, verb = (spine[-1], "open") if node.of == "open items" else (goal, _VERBS[node.kind])
            edges.append(Edge(start.id, node.id, verb))
    for finding in account.findings:
        node = sheet.nodes[sheet.shown_as(finding.node_id)]
        node.summary = f"{finding.code}: {finding.detail}"
        if finding.code == "unsupported_claim":
            edges.append(Edge(spine[-1].id, node.id, "unsupported claim"))
    sheet.nodes, sheet.edges = {node.id: node for node in (*spine, *nodes, *piles)}, edges
    return sheet


def _room(item: Item, limit: int) -> int:
    routine = item.kind in ("request", "reply", "command", "subagent") and item.state in ("done", "skipped")
    return min(limit, CONTEXT_LABEL_CHARS) if routine else limit


def _remark(account: Account, items: list[Item]) -> str:
    ids = {item.id for item in items}
    for finding in account.findings:
        if finding.node_id in ids:
            claim = f' (the reply says "{cut_line(finding.detail, 40)}")'
            return " (unverified edit)" if finding.code == "unverified_edit" else claim
    return ""


def _said_to_be_left(task: Task, closing: Item | None, points: list[Point], state: State) -> list[Item]:
    """Items for what the closing message names. The plan's steps have theirs."""
    named = [point for point in points if point.node_id.startswith("open_")]
    return [
        Item(
            point.node_id,
            "open",
            point.label,
            state,
            f"From the closing message:\n{point.label}",
            closing.locators,
            order=task.clock + 1,
        )
        for point in named
        if closing
    ]
