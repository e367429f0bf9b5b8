"""`traceMode = "task"`: the story in order, from what was asked, failed, fixed and shipped to what is left."""

from dataclasses import replace
from itertools import pairwise

from canvasd.model.account import Account, Point
from canvasd.model.cut import cut_line
from canvasd.model.events import State
from canvasd.model.policy import Policy
from canvasd.model.receipt import Edge, Node
from canvasd.prose.prompts import is_substantive
from canvasd.session.task import Group, Item, Task
from canvasd.session.turns import UNDONE
from canvasd.trace.fit import Layout, Pile, fit
from canvasd.trace.nodes import draw_item, draw_pile
from canvasd.trace.sheet import Sheet

# What is only context gets a shorter label, so that the eye goes to the goal, the failures and the open items.
CONTEXT_LABEL_CHARS = 80

_LEFT: tuple[Group, ...] = ("open steps", "open items")
_RESULTS = ("edit", "check", "commit", "shipment")


def task_map(task: Task, account: Account, policy: Policy) -> Sheet:
    limit, sheet = policy.max_label_chars, Sheet()
    closing = task.items.get(task.talk.ending.reply_id)
    layout = _layout(task, account, closing, policy.max_nodes)

    goal = draw_item(sheet, task.goal, limit)
    goal.state = "done" if task.closed and account.state == "done" else "running"
    story: list[tuple[float, Node, str]] = []  # each with its time, and the word on the arrow that leads to it
    left: list[tuple[float, Node, str]] = []
    for group, items in layout.whole.items():
        for item in sorted(items, key=lambda item: item.order):
            node = draw_item(sheet, item, _room(item, limit), remark=_remark(account, [item]))
            node.summary = "undone" if item.note == UNDONE else None
            (left if group in _LEFT else story).append((item.order, node, _word(item)))
    for pile in layout.piles.values():
        node = draw_pile(sheet, pile, goal.id, limit, remark=_remark(account, pile.items))
        (left if pile.groups[-1] in _LEFT else story).append((_time(pile), node, ""))
    if layout.closing:
        sheet.closing = layout.closing.id
        node = draw_item(
            sheet, layout.closing, limit, remark=_remark(account, [layout.closing]), text=task.talk.ending.reply
        )
        story.append((task.clock + 1, node, "reply"))

    told = [(0, goal, ""), *sorted(story, key=lambda each: each[0])]
    sheet.edges = [Edge(first.id, second.id, word) for (_, first, _), (_, second, word) in pairwise(told)]
    sheet.edges += [
        Edge(told[-1][1].id, node.id, "blocked" if node.state == "blocked" else "left") for _, node, _ in left
    ]
    for finding in account.findings:
        if found := sheet.nodes.get(sheet.shown_as(finding.node_id)):
            found.summary = f"{finding.code}: {finding.detail}"
            if finding.code == "unsupported_claim" and sheet.closing:
                sheet.edges.append(Edge(sheet.closing, found.id, "unsupported claim"))
    sheet.nodes = {node.id: node for _, node, _ in (*told, *left)}
    return sheet


def _layout(task: Task, account: Account, closing: Item | None, max_nodes: int) -> Layout:
    standing = {failure.node_id for failure in account.failing}
    groups: dict[Group, list[Item]] = {}
    for item in task.items.values():
        group = task.group_of(item)
        if item.id in standing:
            group = "failing checks" if item.kind == "check" else "failed calls"
        elif item.state == "failed":
            group = "commands"
        # "Go on" and "Perfect!" tell no story.
        filler = group == "messages" and item.id != task.request and not is_substantive(item.subject)
        abandoned = group == "open steps" and Point(item.id, item.subject) not in account.open
        if item is not closing and not (filler or abandoned):
            groups.setdefault(group, []).append(item)
    groups["open items"] = _said_to_be_left(task, account)
    # How much was read, or run on the side, is worth a node only where nothing else was done.
    has_results = any(item.kind in _RESULTS and item.state != "skipped" for item in task.items.values())
    unsaid: tuple[Group, ...] = ("reads", "commands") if has_results else ()
    folds = {group: fold for group, fold in task.folds.items() if group not in unsaid}
    return fit(groups, folds, closing, {finding.node_id for finding in account.findings}, max_nodes, unsaid)


def _said_to_be_left(task: Task, account: Account) -> list[Item]:
    """Items for what the closing message names. The plan's steps have theirs."""
    reply = task.items.get((task.talk.standing or task.talk.ending).reply_id)
    if reply is None:
        return []
    points: list[tuple[Point, State]] = [(point, "pending") for point in account.open]
    points += [(point, "blocked") for point in account.blocked]
    return [
        replace(
            reply,
            id=point.node_id,
            kind="open",
            subject=point.label,
            state=state,
            note="",
            order=order,
            excerpt=f"From the closing message:\n{point.label}",
        )
        for order, (point, state) in enumerate(points)
        if point.node_id.startswith("open_")
    ]


def _time(pile: Pile) -> float:
    """Earlier messages come right after the goal, and other work when the last of it was done."""
    return 0 if "messages" in pile.groups else max((item.order for item in pile.items), default=0.5)


def _word(item: Item) -> str:
    if item.state == "failed":
        return "failed"
    if item.state == "done" and item.failures:
        return "fixed"
    if item.state == "done" and item.kind in ("commit", "shipment"):
        return "committed" if item.kind == "commit" else "shipped"
    return {"request": "asked", "reply": "reply"}.get(item.kind, "")


def _room(item: Item, limit: int) -> int:
    routine = item.kind in ("request", "reply", "command", "subagent") and item.state in ("done", "skipped")
    return min(limit, CONTEXT_LABEL_CHARS) if routine else limit


def _remark(account: Account, items: list[Item]) -> str:
    ids = {item.id for item in items}
    finding = next((finding for finding in account.warnings if finding.node_id in ids), None)
    if finding and finding.code == "unsupported_claim":
        return f' (the reply says "{cut_line(finding.detail, 40)}")'
    return f" ({finding.code.replace('_', ' ')})" if finding else ""
