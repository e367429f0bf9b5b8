"""`traceMode = "task"`: a spine of requests and replies, with the work hanging from it."""

from collections import Counter
from itertools import pairwise

from canvasd import prose
from canvasd.model.cut import cut_line
from canvasd.model.events import State
from canvasd.model.policy import Policy
from canvasd.session.run import Message
from canvasd.session.scrub import one_line
from canvasd.session.task import Item, Task, node_id
from canvasd.trace import findings
from canvasd.trace.fit import fit
from canvasd.trace.graph import Finding, Graph, Node
from canvasd.trace.nodes import item_node, pile_node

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
_UNVERIFIED = " (unverified edit)"


def task_graph(task: Task, reply: Message | None, closes: bool, policy: Policy) -> Graph:
    """`reply` is the closing message, if the run has one; `closes` says that it closed the task."""
    limit = policy.max_label_chars
    closing = task.items.get(node_id("reply", reply.at[0].record_id)) if reply else None
    open_items, relation = _open_items(task, reply)
    claims = findings.unsupported_claims(task, reply.text) if reply else {}
    unverified = {item.id: item for item in findings.unverified_edits(task)}
    layout = fit(task, closing, open_items, {*claims, *unverified}, policy.max_nodes)

    def remark(ids: list[str]) -> str:
        if quote := next((claims[item_id] for item_id in ids if item_id in claims), None):
            return f' (the reply says "{cut_line(quote, 40)}")'
        return _UNVERIFIED if any(item_id in unverified for item_id in ids) else ""

    goal = item_node(task.goal, limit)
    whole = sorted((item for items in layout.whole.values() for item in items), key=lambda item: item.order)
    whole = list({item.id: item for item in whole}.values())
    shown_as: dict[str, str] = {item.id: item.id for item in (task.goal, *whole)}
    piles: list[Node] = []
    for pile in layout.piles.values():
        members = [item.id for item in pile.items]
        piles.append(pile_node(pile, goal.id, limit, remark=remark(members)))
        shown_as |= dict.fromkeys(members, piles[-1].id)
    nodes = {item.id: item_node(item, _room(item, limit), remark=remark([item.id])) for item in whole}

    earlier = [node for node in piles if node.of == "messages"]
    spine = [goal, *earlier, *(node for node in nodes.values() if node.kind in ("request", "reply"))]
    if layout.closing and reply:
        spine.append(item_node(layout.closing, limit, closing_text=reply.text))
    on_spine = {node.id for node in spine}
    edges = [(first.id, second.id, _VERBS.get(second.kind, "then")) for first, second in pairwise(spine)]
    for item in whole:
        if item.kind == "open":
            edges.append((spine[-1].id, item.id, relation[item.id]))
        elif item.id not in on_spine:
            parent = item.request if item.request in on_spine else (earlier or [goal])[0].id
            edges.append((parent, item.id, _VERBS[item.kind]))
    for node in piles:
        if node.id not in on_spine:
            edges.append(
                (spine[-1].id, node.id, "open") if node.of == "open items" else (goal.id, node.id, _VERBS[node.kind])
            )

    found = [Finding("unsupported_claim", shown_as[check], quote) for check, quote in claims.items()]
    edges += dict.fromkeys((spine[-1].id, finding.node_id, "unsupported claim") for finding in found)
    if unverified:
        paths = cut_line(", ".join(item.subject for item in unverified.values()), 200)
        found.append(Finding("unverified_edit", shown_as[list(unverified)[-1]], paths))

    counts = _counts(task, open_items)
    goal.state = "done" if closes and not counts["failing"] else "running"
    ordered = [*spine, *(node for node in (*nodes.values(), *piles) if node.id not in on_spine)]
    for finding in found:
        next(node for node in ordered if node.id == finding.node_id).summary = f"{finding.code}: {finding.detail}"
    closing_id = spine[-1].id if layout.closing else None
    return Graph(
        goal.id.replace("goal_", "task-"), goal.label, ordered, edges, closing_id, found, task.constraints, counts
    )


def _room(item: Item, limit: int) -> int:
    routine = item.kind in ("request", "reply", "command", "subagent") and item.state in ("done", "skipped")
    return min(limit, CONTEXT_LABEL_CHARS) if routine else limit


def _open_items(task: Task, reply: Message | None) -> tuple[list[Item], dict[str, str]]:
    """The closing message's open items, and whether it calls each one open, next or blocked."""
    planned = {item.subject.casefold() for item in task.items.values() if task.group_of(item) == "open steps"}
    items: dict[str, Item] = {}
    relation: dict[str, str] = {}
    for found in prose.open_items(reply.text) if reply else ():
        assert reply
        text = one_line(found.text)
        item_id = node_id("open", text.casefold())
        if item_id not in items and (found.kind == "blocked" or text.casefold() not in planned):
            state: State = "blocked" if found.kind == "blocked" else "pending"
            excerpt = f"From the closing message ({found.kind}):\n{found.text}"
            items[item_id] = Item(item_id, "open", text, state, excerpt, reply.at, order=task.clock + 1 + len(items))
            relation[item_id] = found.kind
    return list(items.values()), relation


def _counts(task: Task, open_items: list[Item]) -> dict[str, int]:
    groups = Counter(task.group_of(item) for item in task.items.values())
    groups.update({group: fold.count for group, fold in task.folds.items()})
    blocked = sum(item.state == "blocked" for item in open_items)
    return {
        "failing": groups["failing checks"] + groups["failed calls"],
        "open": groups["open steps"] + len(open_items) - blocked,
        "blocked": blocked,
    }
