"""Folders that openclaw-mem wrote in the same place. They have no receipt.json, so one is worked out from the trace."""

import re
from hashlib import sha256

from msgspec import Struct, field
from msgspec.structs import replace

from canvasd.model.receipt import FORMAT, Edge, Node, Receipt, Trace, TraceMeta, Trigger

WRITER = "openclaw-mem"
NAME = re.compile(r"(?P<day>\d{4}-\d\d-\d\d)T(?P<time>\d\d-\d\d-\d\d)-(?P<millis>\d{3})Z-.+")


class TheirMeta(Struct, rename="camel"):
    session_id: str | None = None
    session_key: str | None = None


class TheirTrace(Struct):
    nodes: list[Node]
    task_id: str = ""
    edges: list[Edge] = []
    meta: TheirMeta = field(default_factory=TheirMeta)


def imported_id(name: str) -> str:
    return sha256(name.encode("utf-8", "surrogateescape")).hexdigest()[:12]


def imported_trace(theirs: TheirTrace) -> Trace:
    """Their node ids end in the speaker's role."""
    nodes = [replace(node, kind=node.kind or node.id.rpartition("_")[2]) for node in theirs.nodes]
    meta = TraceMeta(session_key=theirs.meta.session_key)
    return Trace(task_id=theirs.task_id, nodes=nodes, edges=theirs.edges, meta=meta)


def imported_receipt(name: re.Match[str], theirs: TheirTrace) -> Receipt:
    """Raises ValueError if the name holds no real date."""
    nodes = imported_trace(theirs).nodes
    asked = next((node.label for node in nodes if node.kind == "user"), nodes[0].label if nodes else "")
    return Receipt(
        format=FORMAT,
        id=imported_id(name.string),
        host=WRITER,
        session_id=theirs.meta.session_id or theirs.meta.session_key or theirs.task_id,
        ended_at=f"{name['day']}T{name['time'].replace('-', ':')}.{name['millis']}Z",
        title=asked.removeprefix("user: "),
        trigger=Trigger("imported"),
    )
