"""A receipt and its map as typed values. Folders get copied and edited, so no field is taken on trust."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from canvasd.receipts.layout import FORMAT

LATEST_TIME = 2.5e11  # soon after this, a date no longer has a four-digit year in every time zone


class Malformed(ValueError):
    """Valid JSON that is not what the file should hold."""


class Counts(NamedTuple):
    failing: int = 0
    open: int = 0
    blocked: int = 0


class Finding(NamedTuple):
    code: str
    node_id: str
    detail: str


class Edge(NamedTuple):
    start: str
    end: str
    label: str


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    kind: str
    label: str
    state: str
    summary: str = ""
    count: int = 1  # how many steps it stands for
    of: str = ""  # what a folded node holds
    refs: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class TaskMap:
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    closing: str = ""  # the node of the closing message
    constraints: tuple[str, ...] = ()
    task_id: str = ""

    def node(self, node_id: str) -> Node | None:
        return next((node for node in self.nodes if node.id == node_id), None)


@dataclass(slots=True)
class Receipt:
    id: str
    host: str
    session_id: str
    ended_at: float
    title: str
    cwd: str
    branch: str
    resume: str
    boundary: str
    previous: str
    supersedes: str
    counts: Counts
    findings: tuple[Finding, ...]
    document: dict[str, Any] = field(repr=False)
    folder: str = ""  # empty for a map that was made just now and never published
    imported: bool = False  # written by openclaw-mem


def receipt_of(document: object, folder: str = "") -> Receipt:
    """Raises Malformed."""
    if not isinstance(document, dict) or "format" not in document:
        raise Malformed("is not a receipt")
    if document["format"] != FORMAT:
        raise Malformed("has a format that this canvasd does not know; upgrade canvasd")
    get = document.get
    if not (_text(get("id")) and _text(get("host"))):
        raise Malformed("has no id or no host")
    try:
        ended_at = datetime.fromisoformat(_text(get("ended_at"))).timestamp()
    except (ValueError, OverflowError) as error:
        raise Malformed("has no valid ended_at") from error
    if not 0 <= ended_at < LATEST_TIME:
        raise Malformed("has no valid ended_at")
    counts = _object(get("counts"))
    return Receipt(
        id=document["id"],
        host=document["host"],
        session_id=_text(get("session_id")),
        ended_at=ended_at,
        title=_text(get("title")),
        cwd=_text(get("cwd")),
        branch=_text(get("branch")),
        resume=_text(get("resume")),
        boundary=_text(_object(get("trigger")).get("boundary")),
        previous=_text(get("previous")),
        supersedes=_text(get("supersedes")),
        counts=Counts(*[_count(counts.get(key)) for key in Counts._fields]),
        findings=tuple(
            Finding(*[_text(_object(entry).get(key)) for key in Finding._fields]) for entry in _list(get("findings"))
        ),
        document=document,
        folder=folder,
    )


def locator_fields(receipt: Receipt, node_id: str) -> list[dict[str, Any]]:
    """The arguments of each of a node's locators. Raises Malformed."""
    found = []
    for entry in map(_object, _list(_object(receipt.document.get("locators")).get(node_id))):
        fields: dict[str, Any] = {key: _text(entry.get(key)) for key in ("store", "record_id", "sha256")}
        fields |= {key: _text(entry.get(key)) or None for key in ("session", "call_id")}
        if not (fields["store"] and fields["sha256"] and isinstance(entry.get("position"), int)):
            raise Malformed("holds an incomplete locator")
        found.append(fields | {"position": entry["position"]})
    return found


def map_of(trace: object) -> TaskMap:
    """Raises Malformed."""
    meta = _object(_object(trace).get("meta"))
    return TaskMap(
        nodes=tuple(_node(_object(entry)) for entry in _nodes(trace)),
        edges=tuple(map(_edge, _list(_object(trace).get("edges")))),
        closing=_text(meta.get("closing")),
        constraints=_texts(meta.get("constraints")),
        task_id=_text(_object(trace).get("task_id")),
    )


def first_refs(trace: object) -> tuple[str, ...]:
    """Raises Malformed."""
    return next((_node(_object(entry)).refs for entry in _nodes(trace)), ())


def _nodes(trace: object) -> list[Any]:
    if not isinstance(nodes := _object(trace).get("nodes"), list):
        raise Malformed("has no list of nodes")
    return nodes


def _node(fields: dict[str, Any]) -> Node:
    if not (node_id := _text(fields.get("id"))):
        raise Malformed("has a node with no id")
    return Node(
        id=node_id,
        kind=_text(fields.get("kind")) or node_id.rpartition("_")[2],  # openclaw-mem's ids end in the role
        label=_text(fields.get("label")),
        state=_text(fields.get("state")) or "unknown",
        summary=_text(fields.get("summary")),
        count=_count(fields.get("count")) or 1,
        of=_text(fields.get("of")),
        refs=_texts(fields.get("refs")),
    )


def _edge(entry: object) -> Edge:
    parts = [entry.get(key) for key in ("from", "to", "label")] if isinstance(entry, dict) else _list(entry)
    return Edge(*map(_text, [*parts, "", "", ""][:3]))


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _texts(value: object) -> tuple[str, ...]:
    return tuple(entry for entry in _list(value) if isinstance(entry, str))


def _count(value: object) -> int:
    return value if isinstance(value, int) and value > 0 else 0


def _list(value: object) -> list[Any] | tuple[Any, ...]:
    return value if isinstance(value, list | tuple) else ()


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
