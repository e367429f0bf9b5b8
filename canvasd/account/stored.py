"""The account of a receipt that was written without one, as far as its map tells."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from canvasd.account.state import state_of
from canvasd.model.account import Failure, Point
from canvasd.model.checks import Shipment
from canvasd.model.receipt import Node, Receipt, Trace

_SPOKEN = ("goal", "request", "reply", "user", "assistant")
# Those receipts kept a commit's hash and an edit's path only in the node's label.
_COMMIT = re.compile(r"commit (?P<label>(?P<hash>[0-9a-f]{7,40}\b)?.*)")
_EDIT = re.compile(r"(?:edit )?(?P<path>.*?)(?:, \d+ edits)?(?: \(unverified edit\))?")

Excerpt = Callable[[str], str | None]


def with_account(receipt: Receipt, trace: Trace, excerpt: Excerpt) -> Receipt:
    work = [node for node in trace.nodes if node.kind not in _SPOKEN and node.of != "messages"]
    asked = [node for node in trace.nodes if node.kind in ("goal", "request", "user")]
    replies = [node for node in trace.nodes if node.kind in ("reply", "assistant")]
    closing = trace.node(trace.meta.closing) or (replies[-1] if replies else None)

    def having(state: str, *, plan: bool | None = None) -> list[Point]:
        nodes = (node for node in work if node.state == state and plan in (None, node.kind == "plan"))
        return [Point(node.id, node.label) for node in nodes]

    commits = [found for label in _members(work, "commit", excerpt) if (found := _COMMIT.fullmatch(label))]
    derived = replace(
        receipt,
        task_id=trace.task_id or receipt.id,
        boundary=receipt.trigger.boundary,
        result=closing.label if closing else "",
        last_prompt=asked[-1].label if asked else None,
        failing=[Failure(point.node_id, point.label) for point in having("failed")],
        shipped=[Shipment("commit", found["label"], ref=found["hash"]) for found in commits],
        decisions=trace.meta.constraints,
        open=having("running", plan=True) + having("pending"),
        blocked=having("blocked"),
        running=having("running", plan=False),
        done=having("done"),
        files=[found["path"] for label in _members(work, "edit", excerpt) if (found := _EDIT.fullmatch(label))],
    )
    return replace(derived, state=state_of(derived, waiting=False))


def _members(nodes: list[Node], kind: str, excerpt: Excerpt) -> list[str]:
    """The labels of the finished nodes of a kind. A folded node's excerpt lists its members, under a heading."""
    labels = []
    for node in nodes:
        if node.kind == kind and node.state == "done":
            labels.append(node.label)
        elif node.of == f"{kind}s":
            labels += (excerpt(node.id) or "").splitlines()[1:]
    return labels
