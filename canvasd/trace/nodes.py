"""A map while it is being drawn: the words and evidence of each node."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from canvasd.account.work import Item
from canvasd.model.cut import CLOSING_BYTES, EXCERPT_BYTES, cut_line, cut_middle
from canvasd.model.receipt import Edge, Node
from canvasd.model.record import Locator
from canvasd.prose.prompts import request_in, without_brief
from canvasd.prose.replies import first_words
from canvasd.redact.scrub import MAX_LABEL, one_line
from canvasd.session.facts import Message, Step, node_id

MAX_LOCATORS = 3

_NOUNS = {kind: f"{kind}s" for kind in ("read", "command", "commit", "subagent", "compaction")}
_NOUNS |= {"plan": "plan items", "request": "messages"}


class Drawn(Struct):
    node: Node
    excerpt: str
    locators: list[Locator]
    stands_for: list[str] = []  # the ids of the account's points that it shows
    loop: str | None = None  # the error that was mended


class Sheet(Struct):
    drawn: list[Drawn] = []
    edges: list[Edge] = []
    storyboard: list[list[list[str]]] = []
    closing: str | None = None


def asked(kind: str, said: Message, option: str | None = None) -> Drawn:
    words = without_brief(said.text) or "(a brief)"
    label = one_line(option or request_in(said.text).gist or words)
    node = Node(node_id(kind, said.at[0].record_id), kind, label, "done")
    return Drawn(node, cut_middle(f"{words}\n", EXCERPT_BYTES), said.at)


def reply(said: Message, *, closing: bool) -> Drawn:
    node = Node(node_id("reply", said.at[0].record_id), "reply", one_line(first_words(said.text, MAX_LABEL)), "done")
    return Drawn(node, cut_middle(f"{said.text}\n", CLOSING_BYTES if closing else EXCERPT_BYTES), said.at)


def work(item: Item) -> Drawn:
    step = item.step
    detail = "result not seen" if step.no_result == "not seen" else step.no_result or None
    node = Node(item.id, step.kind, step.subject, step.state, detail=detail)
    drawn = Drawn(node, cut_middle(f"{step.excerpt}\n", EXCERPT_BYTES), step.locators, [item.id])
    return mended(drawn, item.failures) if step.state == "done" and step.kind != "edit" else drawn


def red(item: Item, failure: Step, reason: str | None) -> Drawn:
    """`reason` says why it needs nobody."""
    attempts = f", {len(item.failures)} attempts" * (len(item.failures) > 1)
    detail = " · ".join(filter(None, [reason, failure.error])) or None
    node = Node(item.id, failure.kind, failure.subject + attempts, "failed", reason and "left_red", detail)
    return Drawn(node, cut_middle(f"{failure.excerpt}\n", EXCERPT_BYTES), failure.locators, [item.id])


def mended(drawn: Drawn, failures: Sequence[Step]) -> Drawn:
    if failures:
        last = failures[-1]
        times, half = {1: "", 2: " twice"}.get(len(failures), f" {len(failures)} times"), EXCERPT_BYTES // 2 - 32
        drawn.node.detail = f"failed{times}, then {'passed' if drawn.node.kind == 'check' else 'worked'}"
        drawn.excerpt = f"{cut_middle(drawn.excerpt, half)}\n[the last failure]\n{cut_middle(last.excerpt, half)}\n"
        drawn.locators, drawn.loop = [*drawn.locators, last.locators[-1]], last.error
    return drawn


def edits(items: list[Item], steps: list[Step]) -> Drawn:
    """All that one request edited. A file may be edited for several, so the node is known by its first record."""
    paths = list(dict.fromkeys(step.subject for step in steps))
    names = ", ".join(dict.fromkeys(path.rpartition("/")[2] for path in paths)) if len(paths) > 1 else paths[0]
    label, first = f"edit {len(paths)} files: {names}" if len(paths) > 3 else f"edit {names}", steps[0].locators[0]
    node = Node(node_id("edit", f"{first.record_id} {first.call_id}"), "edit", label, "done")
    excerpt = "".join(f"Edited {path}\n" for path in paths)
    locators = [step.locators[0] for step in steps[-MAX_LOCATORS:]]
    return Drawn(node, cut_middle(excerpt, EXCERPT_BYTES), locators, [item.id for item in items])


def pushed(commit: Drawn, push: Drawn) -> Drawn:
    both = together([commit, push])
    both.node, commit.node.detail = commit.node, f"↗ {push.node.label}"
    return both


def at_most(most: int, nodes: list[Drawn]) -> list[Drawn]:
    """The last of them become one."""
    return nodes if len(nodes) <= most else [*nodes[: most - 1], together(nodes[most - 1 :])]


def together(nodes: list[Drawn], label: str = "", of: str = "") -> Drawn:
    first, count = nodes[0].node, sum(each.node.count or 1 for each in nodes)
    states = [each.node.state for each in nodes]
    state = next((state for state in ("failed", "blocked", "running", "pending", "done") if state in states), states[0])
    labels = [each.node.label.removeprefix("commit ") for each in nodes]
    if first.kind in ("read", "command") and set(states) != {"failed"} and state != "running":  # errands on the way
        labels, state = [label.partition(" ")[0] for label in labels], "done" if "done" in states else state
    names = ", ".join(dict.fromkeys(labels))
    noun = _NOUNS.get(first.kind) or ("more" if state != "done" else None)
    told = f"{count} {noun}: {names}" if noun else names
    node = Node(node_id(first.kind, f"{first.id} and others"), first.kind, told, state)
    node.detail = f"{states.count('failed')} failed" if state == "done" and "failed" in states else None
    node.count, node.of, node.summary = count, of or f"{first.kind}s", nodes[-1].node.summary
    if label:
        node.id, node.kind, node.label, node.state = node_id("folded", first.id), "folded", label, "done"
    share = max(EXCERPT_BYTES // len(nodes) - 1, 200)
    excerpt = cut_middle("\n".join(cut_middle(each.excerpt, share) for each in nodes), EXCERPT_BYTES)
    locators = [at for each in nodes[-MAX_LOCATORS:] for at in each.locators[-2:]]
    return Drawn(node, excerpt, locators, [name for each in nodes for name in (each.node.id, *each.stands_for)])


def message_chain(messages: list[Message], label_chars: int) -> Sheet:
    """`traceMode = "messages"`: the chain of the last user and assistant messages."""
    sheet = Sheet()
    for number, message in enumerate(messages, 1):
        label = cut_line(f"{message.role}: {one_line(message.text)}", label_chars)
        excerpt = cut_middle(message.text + "\n", CLOSING_BYTES if number == len(messages) else EXCERPT_BYTES)
        sheet.closing = f"m{number:03}_{message.role}"
        sheet.drawn.append(Drawn(Node(sheet.closing, message.role, label, "done"), excerpt, message.at))
    sheet.edges = [Edge(earlier.node.id, later.node.id, "next") for earlier, later in pairwise(sheet.drawn)]
    return sheet
