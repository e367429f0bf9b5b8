"""The words and evidence of each node."""

from canvasd.model.cut import EXCERPT_BYTES, cut_line, cut_middle, cut_words
from canvasd.model.events import State
from canvasd.model.receipt import Node
from canvasd.session.task import MAX_FOLD_LOCATORS, Group, Item, node_id
from canvasd.trace.fit import Pile
from canvasd.trace.sheet import Sheet

_COUNTED: dict[Group, tuple[str, str]] = {
    "reads": ("read", "reads"),
    "commands": ("other command", "other commands"),
    "messages": ("earlier message", "earlier messages"),
    "compactions": ("compaction", "compactions"),
    "finished steps": ("plan item finished", "plan items finished"),
    "edits": ("file edited", "files edited"),
    "passed checks": ("check passed", "checks passed"),
    "subagents": ("subagent", "subagents"),
    "commits": ("commit", "commits"),
    "jobs": ("job running", "jobs running"),
    "failed calls": ("more failed call", "more failed calls"),
    "open steps": ("more plan item open", "more plan items open"),
    "open items": ("more open item", "more open items"),
    "failing checks": ("more failing check", "more failing checks"),
}


def label(subject: str, note: str, limit: int) -> str:
    """The note tells the outcome, so the subject gives way to it, down to half of the room."""
    note = cut_line(note, max(limit // 2, limit - len(subject))) if note else ""
    return cut_words(subject or "(no text)", limit - len(note)) + note


def draw_item(sheet: Sheet, item: Item, limit: int, *, remark: str = "", text: str | None = None) -> Node:
    if text is not None:
        excerpt = text
    elif item.last_failure and item.state != "failed":
        half = EXCERPT_BYTES // 2 - 32
        excerpt = f"{cut_middle(item.excerpt, half)}\n\n[the last failure]\n{cut_middle(item.last_failure, half)}\n"
    else:
        excerpt = cut_middle(item.excerpt + "\n", EXCERPT_BYTES)
    subject = f"edit {item.subject}" if item.kind == "edit" else item.subject
    node = Node(item.id, item.kind, label(subject, item.note + remark, limit), item.state)
    return sheet.add(node, excerpt, item.locators)


def draw_pile(sheet: Sheet, pile: Pile, goal_id: str, limit: int, *, remark: str = "") -> Node:
    group, count = pile.groups[-1], pile.count
    lines = [line for fold in pile.earlier for line in fold.lines]
    failed = sum(fold.failed for fold in pile.earlier) + sum(item.state == "failed" for item in pile.items)
    state = _pile_state(pile)
    subject = f"{count} {_COUNTED[group][count != 1]}"
    if len(pile.groups) > 1:
        subject = f"{count} more: {', '.join(pile.groups)}"
    elif group == "reads" and count == 1:
        subject = lines[0].removeprefix("[failed] ")
    note = "" if not failed or (state == "failed" and failed == count) else f" ({failed} failed)"
    lines += [
        (f"{item.subject}{item.note}" if item.state == "done" else f"[{item.state}] {item.subject}{item.note}")
        for item in pile.items
    ]
    heading = f"{count} in all" + (f"; the last {len(lines)}:" if len(lines) < count else ":")
    locators = [at for fold in pile.earlier for at in fold.locators] + [item.locators[-1] for item in pile.items]
    kind = "read" if pile.groups == ["reads"] else "folded"
    node = Node(
        node_id(kind, f"{goal_id} {group if len(pile.groups) == 1 else state}"),
        kind,
        label(subject, note + remark, limit),
        state,
        count=count,
        of=group if len(pile.groups) == 1 else "several",
    )
    sheet.folded_into |= {item.id: node.id for item in pile.items}
    return sheet.add(node, cut_middle("\n".join([heading, *lines, ""]), EXCERPT_BYTES), locators[-MAX_FOLD_LOCATORS:])


def _pile_state(pile: Pile) -> State:
    if "failing checks" in pile.groups or "failed calls" in pile.groups:
        return "failed"
    if "open items" in pile.groups or "open steps" in pile.groups:
        return "blocked" if pile.items and all(item.state == "blocked" for item in pile.items) else "pending"
    return "running" if "jobs" in pile.groups else "done"
