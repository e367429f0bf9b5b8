"""The first release wrote no account in its receipts. This derives one, as far as its map tells."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from canvasd.account.state import MAX_RESULT, state_at_rest
from canvasd.model.account import Failure, Links, Point
from canvasd.model.checks import Check, Shipment
from canvasd.model.receipt import Node, Receipt, Trace
from canvasd.prose.replies import closing_ask, upshot
from canvasd.shell.command import understand
from canvasd.shell.summaries import error_line

_SPOKEN = ("goal", "request", "reply", "user", "assistant")
# Those receipts kept a commit's hash and an edit's path only in the node's label, and a command only in its excerpt.
_COMMIT = re.compile(r"commit (?P<label>(?P<hash>[0-9a-f]{7,40}\b)?.*)")
_EDIT = re.compile(r"(?:edit )?(?P<path>.*?)(?:, \d+ edits)?(?: \(unverified edit\))?")
_CALL = re.compile(r"\$ (?P<command>.*)\n?(?:\[exit \d+\]\n)?(?P<output>(?s:.*))")
_PULL_REQUEST = re.compile(r"https://\S+/(?:pull|merge_requests)/(\d+)")

Excerpt = Callable[[str], str | None]


def with_account(receipt: Receipt, trace: Trace, excerpt: Excerpt) -> Receipt:
    work = [node for node in trace.nodes if node.kind not in _SPOKEN and node.of != "messages"]
    asked = [node for node in trace.nodes if node.kind in ("goal", "request", "user")]
    replies = [node for node in trace.nodes if node.kind in ("reply", "assistant")]
    closing = trace.node(trace.meta.closing) or (replies[-1] if replies else None)
    reply = (excerpt(closing.id) or closing.label.removeprefix("assistant: ")) if closing else ""

    def having(state: str, *, plan: bool | None = None) -> list[Point]:
        nodes = (node for node in work if node.state == state and plan in (None, node.kind == "plan"))
        return [Point(node.id, node.label, kind=node.kind) for node in nodes]

    commits = [found for label in _members(work, "commit", excerpt) if (found := _COMMIT.fullmatch(label))]
    files = [found["path"] for label in _members(work, "edit", excerpt) if (found := _EDIT.fullmatch(label))]
    ask = closing_ask(reply)
    question = ask.text if ask and ask.kind in ("gate", "needs") else None
    passed = [_check(excerpt(node.id), node) for node in work if node.kind == "check" and node.state == "done"]
    derived = replace(
        receipt,
        task_id=trace.task_id or receipt.id,
        boundary=receipt.trigger.boundary,
        result=question or upshot(reply, MAX_RESULT),
        asks=ask and ask.text,
        last_prompt=asked[-1].label if asked else None,
        failing=[_failure(excerpt(node.id), node) for node in work if node.state == "failed"],
        shipped=[Shipment("commit", found["label"].strip(), ref=found["hash"]) for found in commits],
        decisions=trace.meta.constraints,
        open=having("running", plan=True) + having("pending"),
        blocked=having("blocked"),
        running=having("running", plan=False),
        done=having("done"),
        passed=[check for check in passed if check],
        files=files,
        links=Links(pull_requests=list(dict.fromkeys(_PULL_REQUEST.findall(reply)))),
    )
    return replace(derived, state="waiting" if question else state_at_rest(derived))


def _failure(excerpt: str | None, node: Node) -> Failure:
    call = _CALL.match(excerpt or "")
    return Failure(node.id, node.label, error_line(call["output"]) if call else "", _check(excerpt, node))


def _check(excerpt: str | None, node: Node) -> Check | None:
    call = _CALL.match(excerpt or "")
    checks = understand(call["command"]).checks if call and node.kind == "check" else ()
    return next((check for check in checks if len(checks) == 1 or node.label.startswith(check.text)), None)


def _members(nodes: list[Node], kind: str, excerpt: Excerpt) -> list[str]:
    """The labels of the finished nodes of a kind. A folded node's excerpt lists its members, under a heading."""
    labels = []
    for node in nodes:
        if node.kind == kind and node.state == "done":
            labels.append(node.label)
        elif node.of == f"{kind}s":
            labels += (excerpt(node.id) or "").splitlines()[1:]
    return labels
