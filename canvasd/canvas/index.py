"""Read a trace, under any of its field names, into nodes with unique ids and edges between them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import Any, TypedDict

import orjson

STATES = frozenset({"pending", "running", "done", "blocked", "failed", "skipped", "unknown"})
MAX_NODES = 200_000
MAX_EDGES = 500_000

_REF_FIELDS = ("refs", "result_refs", "result_ref", "evidence_refs", "evidence_ref", "artifact", "artifacts")
_NOT_SLUG = re.compile(r"[^A-Za-z0-9_]+")


class TraceError(ValueError):
    """The trace cannot be built. The message is the cause, a semicolon and the fix."""


class Entry(TypedDict):
    """A node as the index lists it."""

    node_id: str
    source_id: str | None
    label: str
    state: str
    summary: str | None
    refs: list[str]
    missing_refs: list[str]


Edge = TypedDict("Edge", {"from": str, "to": str, "label": str})


class Index:
    """The nodes and edges of one trace, and what was odd about them."""

    def __init__(self, trace: Mapping[str, Any], exists: Callable[[str], bool]) -> None:
        self.warnings: list[dict[str, Any]] = []
        self._exists = exists
        self.by_source_id: dict[str, str] = {}
        self._last_suffix: dict[str, int] = {}  # has every node id as a key
        field = next((field for field in ("nodes", "steps", "events") if trace.get(field) is not None), None)
        if field is None:
            raise TraceError('the trace has no list of nodes; add "nodes", "steps" or "events"')
        nodes = _bounded_list(trace[field], field, MAX_NODES)
        field = "edges" if trace.get("edges") else "links"
        edges = _bounded_list(trace.get(field) or [], field, MAX_EDGES)
        self.nodes = [self._node(position, node) for position, node in enumerate(nodes, 1)]
        self.edges = [self._edge(position, edge) for position, edge in enumerate(edges, 1)]
        self.given: Sequence[Any] = nodes  # with the fields that the index drops

    def _node(self, position: int, node: object) -> Entry:
        if not isinstance(node, Mapping):
            raise TraceError(f'node {position} is not an object; write it like {{"id": "a", "label": "Run tests"}}')
        source_id = text(node.get("node_id") or node.get("id"))
        summary = node.get("summary")
        label = text(node.get("label") or node.get("title") or summary or source_id or f"step {position}")
        node_id = self._new_id(position, source_id, label)
        state = text(node.get("state") or node.get("status")).lower()
        refs = list(dict.fromkeys(filter(None, _refs(node))))
        paths = [ref for ref in refs if "://" not in ref and not ref.startswith(("artifact:", "memory:"))]
        if missing := [path for path in paths if not self._exists(path)]:
            self.warnings.append({"code": "missing_refs", "node_id": node_id, "refs": missing.copy()})
        return {
            "node_id": node_id,
            "source_id": source_id or None,
            "label": label,
            "state": state if state in STATES else "unknown",
            "summary": text(summary) or None,
            "refs": refs,
            "missing_refs": missing,
        }

    def _new_id(self, position: int, source_id: str, label: str) -> str:
        if source_id in self.by_source_id:
            raise TraceError(f"node {position} has the duplicate id {source_id[:80]!r}; give each node its own id")
        if source_id:
            wanted = _slug(source_id) or f"n{position:03d}"
        else:
            wanted = f"n{position:03d}_{_slug(label, 24) or 'node'}_{digest({'i': position, 'label': label})[:6]}"
        node_id = wanted
        while node_id in self._last_suffix:
            self._last_suffix[wanted] += 1
            node_id = f"{wanted}_{self._last_suffix[wanted]}"
        self._last_suffix[node_id] = 1
        if node_id != wanted:
            self.warnings.append({"code": "duplicate_node_id", "raw_id": source_id, "resolved_node_id": node_id})
        if source_id:
            self.by_source_id[source_id] = node_id
        return node_id

    def _edge(self, position: int, edge: object) -> Edge:
        if isinstance(edge, (list, tuple)) and len(edge) >= 2:
            edge = dict(zip(("from", "to", "label"), edge, strict=False))
        if not isinstance(edge, Mapping):
            raise TraceError(f'edge {position} is malformed; write it like ["a", "b"] or {{"from": "a", "to": "b"}}')
        start, end = text(edge.get("from") or edge.get("source")), text(edge.get("to") or edge.get("target"))
        if not start or not end:
            raise TraceError(f'edge {position} has no "{"to" if start else "from"}"; name a node at each end')
        start_id, end_id = self._id_of(start), self._id_of(end)
        if start_id not in self._last_suffix or end_id not in self._last_suffix:
            ends = {"from": start, "to": end, "resolved_from": start_id, "resolved_to": end_id}
            self.warnings.append({"code": "edge_unknown_node", **ends})
        return {"from": start_id, "to": end_id, "label": text(edge.get("label"))}

    def _id_of(self, name: str) -> str:
        return self.by_source_id.get(name) or (name if name in self._last_suffix else _slug(name) or "node")


def text(value: object) -> str:
    """Any value as trimmed text that UTF-8 can hold. Null, false and 0 count as absent."""
    return str(value).strip().encode("utf-16", "surrogatepass").decode("utf-16", "replace") if value else ""


def digest(value: object) -> str:
    return sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()


def _bounded_list(value: object, field: str, limit: int) -> Sequence[object]:
    if not isinstance(value, (list, tuple)):
        raise TraceError(f'"{field}" is not a list; put its items in [ ]')
    if len(value) > limit:
        raise TraceError(f'"{field}" has {len(value):,} items, over the limit of {limit:,}; split the trace')
    return value


def _slug(name: str, limit: int = 36) -> str:
    slug = _NOT_SLUG.sub("_", name).strip("_").lower()
    return (f"n_{slug}" if slug[:1].isdigit() else slug)[:limit].rstrip("_")


def _refs(node: Mapping[str, Any]) -> Iterator[str]:
    for value in (node[field] for field in _REF_FIELDS if field in node):
        for item in value if isinstance(value, (list, tuple)) else (value,):
            if isinstance(item, Mapping):
                item = item.get("path") or item.get("ref") or item.get("href") or item.get("id")
            yield text(item)
