"""A decided run as the documents of its receipt."""

import re
from collections.abc import Container
from dataclasses import replace
from typing import Any

from canvasd.hosts.base import Host
from canvasd.model.decision import Decision
from canvasd.model.policy import Policy
from canvasd.model.record import Locator
from canvasd.pipeline.follower import Ended, run_id
from canvasd.receipts.layout import FORMAT, Draft, ref_of, timestamp
from canvasd.session.state import Session
from canvasd.trace.graph import Graph, Node
from canvasd.trace.messages import message_graph
from canvasd.trace.task_map import task_graph

_PLAIN_ID = re.compile(r"\w[\w.:-]{0,127}", re.ASCII)


def superseded(ended: Ended, published: Container[str]) -> str | None:
    """The receipt that this run got when it only looked finished."""
    earlier = (run_id(ended.stream.host.name, anchor) for anchor in reversed(ended.end.false_ends))
    return next((other for other in earlier if other != ended.id and other in published), None)


def final_decision(ended: Ended, published: Container[str]) -> Decision:
    """A run with a receipt for a false ending gets one for its real end too, or the first would stand as its story."""
    if ended.decision.reason in ("not_qualified", "simple_or_bounded") and superseded(ended, published):
        return replace(ended.decision, write=True, reason="continued_run")
    return ended.decision


def compose(ended: Ended, policy: Policy, published: Container[str] = ()) -> Draft:
    session, host, decision = ended.session, ended.stream.host, final_decision(ended, published)
    graph = _graph(ended, policy)
    with_excerpts = policy.evidence == "excerpt"
    receipt = {
        "format": FORMAT,
        "id": ended.id,
        "host": host.name,
        "session_id": session.id,
        "ended_at": timestamp(ended.ended_at),
        "title": graph.title,
        "cwd": project_of(session),
        "branch": session.branch,
        "resume": resume_command(host, session),
        "trigger": {"reason": decision.reason, "matched": decision.matched, "boundary": decision.boundary},
        "previous": session.previous,
        "supersedes": superseded(ended, published),
        "counts": graph.counts,
        "findings": [
            {"code": found.code, "node_id": found.node_id, "detail": found.detail} for found in graph.findings
        ],
        "locators": {node.id: [_locator(at) for at in node.locators] for node in graph.nodes},
    }
    trace = {
        "task_id": graph.task_id,
        "nodes": [_node(node, host.name, with_excerpts) for node in graph.nodes],
        "edges": [list(edge) for edge in graph.edges],
        "meta": {
            "source": "canvasd",
            "trace_mode": policy.trace_mode,
            "host": host.name,
            "session_id": session.id,
            "session_key": session.key,
            "messages": session.messages,
            "closing": graph.closing,
            "constraints": list(graph.constraints),
        },
    }
    return Draft(receipt, trace, {node.id: node.excerpt for node in graph.nodes} if with_excerpts else {})


def project_of(session: Session) -> str | None:
    """Where the task began, if the agent has only gone into a sub-folder since."""
    root, cwd = session.task_root, session.cwd
    return root if root and cwd and cwd.startswith(root.rstrip("/") + "/") else cwd


def resume_command(host: Host, session: Session) -> str | None:
    """People paste this into a shell, so an id that is more than a plain word gets none."""
    return host.resume(session.id, session.key) if not session.subagent and _PLAIN_ID.fullmatch(session.id) else None


def _graph(ended: Ended, policy: Policy) -> Graph:
    if policy.trace_mode == "messages":
        return message_graph(ended.session, policy)
    assert ended.session.task
    reply = ended.run.closing if ended.end.outcome == "success" and not ended.run.silent else None
    return task_graph(ended.session.task, reply, ended.decision.boundary == "closure", policy)


def _node(node: Node, host: str, with_excerpts: bool) -> dict[str, Any]:
    entry: dict[str, Any] = {"id": node.id, "kind": node.kind, "label": node.label, "state": node.state}
    if node.summary:
        entry["summary"] = node.summary
    if node.count is not None:
        entry["count"], entry["of"] = node.count, node.of
    pointers = (f"artifact:{host}:sha256:{at.sha256[:16]}" for at in node.locators)
    entry["refs"] = [ref_of(node.id)] if with_excerpts else list(dict.fromkeys(pointers))
    return entry


def _locator(at: Locator) -> dict[str, Any]:
    return {
        "store": at.store,
        "session": at.session,
        "record_id": at.record_id,
        "position": at.position,
        "sha256": at.sha256,
        "call_id": at.call_id,
    }
