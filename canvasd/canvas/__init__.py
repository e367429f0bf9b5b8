"""Turn a trace into a canvas: a node index and its Mermaid projection, in openclaw-mem's format."""

from collections.abc import Callable, Mapping
from typing import Any

import orjson

from canvasd.canvas import mermaid, storyboard
from canvasd.canvas.index import Index, TraceError, digest, text

# Fixed values of the format, which its readers may compare.
KIND = "openclaw-mem.symbolic-canvas.v0"
_STORE_PACK_OBSERVE = {
    "store": "raw evidence remains in refs/artifacts; canvas does not become canonical memory",
    "pack": "Mermaid canvas and node index are compact candidates for bounded context injection",
    "observe": "node_id + refs provide drill-down receipts for debugging and rollback",
}


def build(trace: object, exists: Callable[[str], bool]) -> dict[str, Any]:
    """Build the canvas of a trace. `exists` is asked about each ref that is a path. Raises TraceError."""
    if not isinstance(trace, Mapping):
        raise TraceError('the trace is not an object; write it like {"nodes": [...], "edges": [...]}')
    try:
        index = Index(trace, exists)
        name = trace.get("task_id") or trace.get("id")
        task_id = text(name) if name else f"task-{digest({'nodes': index.nodes, 'edges': index.edges})[:10]}"
        meta = trace["meta"] if isinstance(trace.get("meta"), Mapping) else {}
        diagram = storyboard.draw(index, meta) or mermaid.draw(index.nodes, index.edges, text(meta.get("caption")))
    except RecursionError:
        raise TraceError("a field is nested too deeply to be shown as text; make it a string") from None
    return {
        "kind": KIND,
        "ok": True,
        "task_id": task_id,
        "topology": "unchanged",
        "store_pack_observe": dict(_STORE_PACK_OBSERVE),
        "mermaid": diagram,
        "nodes": index.nodes,
        "edges": index.edges,
        "warnings": index.warnings,
        "stats": {
            "nodes": len(index.nodes),
            "edges": len(index.edges),
            "refs": sum(len(node["refs"]) for node in index.nodes),
            "missing_refs": sum(len(node["missing_refs"]) for node in index.nodes),
        },
    }


def canvas_json(canvas: Mapping[str, Any]) -> bytes:
    return orjson.dumps(canvas, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def canvas_mermaid(canvas: Mapping[str, Any]) -> bytes:
    return str(canvas["mermaid"]).encode()
