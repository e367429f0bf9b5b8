"""A map sorted into what people ask of it: what was asked, what fails, what is open, what was done."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from canvasd.receipts.values import Counts, Finding, Node, Receipt, TaskMap
from canvasd.views.text import counted, plain

SPOKEN = ("goal", "request", "reply", "user", "assistant")

# Results before routine. A node is ranked by a word of its kind, or of what it has folded.
_RANKS = (("check",), ("commit",), ("edit",), ("plan", "step"), ("subagent",), ("several",), ("command",), ("read",))
_ROUTINE = {
    **dict.fromkeys(("edit", "edits"), ("file", " edited")),
    **dict.fromkeys(("plan", "finished steps"), ("plan item", " finished")),
    **dict.fromkeys(("subagent", "subagents"), ("subagent", "")),
    **dict.fromkeys(("command", "commands"), ("other command", "")),
}
_FINDINGS = {
    "unsupported_claim": 'the reply says "{}", but the last such check failed',
    "unverified_edit": "changed after the last check: {}",
}


@dataclass(frozen=True, slots=True)
class Summary:
    goal: str
    asked: Node | None  # the latest request, if it is not the goal
    reply: Node | None
    failing: list[Node]
    open: list[Node]
    blocked: list[Node]
    running: list[Node]
    done: list[Node]


def summarise(receipt: Receipt, task: TaskMap) -> Summary:
    def having(state: str) -> list[Node]:
        return [node for node in task.nodes if node.state == state and not is_spoken(node)]

    def last(*kinds: str) -> Node | None:
        return next((node for node in reversed(task.nodes) if node.kind in kinds), None)

    done = [node for node in having("done") if not (node.of or node.kind).startswith("compaction")]
    return Summary(
        goal=receipt.title or next((node.label for node in task.nodes), ""),
        asked=last("request"),
        reply=task.node(task.closing) or last("reply", "assistant"),
        failing=sorted(having("failed"), key=_rank),
        open=[*(node for node in having("running") if node.kind == "plan"), *having("pending")],
        blocked=having("blocked"),
        running=[node for node in having("running") if node.kind != "plan"],
        done=sorted(done, key=_rank),
    )


def rows(task: TaskMap) -> list[tuple[Node, list[Node]]]:
    """Each node of the spine, with the nodes that hang from it."""
    spine = [node for node in task.nodes if is_spoken(node)] or list(task.nodes[:1])
    hanging: dict[str, list[Node]] = {node.id: [] for node in spine}
    parents = {edge.end: edge.start for edge in reversed(task.edges) if edge.start in hanging}
    for node in task.nodes:
        if node.id not in hanging:
            hanging[parents.get(node.id, spine[0].id)].append(node)
    return [(node, hanging[node.id]) for node in spine]


def done_line(summary: Summary) -> str:
    """Checks and commits by name, and the rest by number."""
    parts = []
    for _, alike in groupby(summary.done, _rank):
        nodes = list(alike)
        count, name = sum(node.count for node in nodes), _ROUTINE.get(nodes[0].of or nodes[0].kind)
        if name and (len(nodes) > 1 or name == _ROUTINE["edit"]):
            parts.append(counted(count, name[0]) + name[1])
        else:
            parts += [node.label for node in sorted(nodes, key=lambda node: bool(node.of))]
    return dotted(parts)


def is_spoken(node: Node) -> bool:
    return node.kind in SPOKEN or node.of == "messages"


def _rank(node: Node) -> int:
    kind = node.of or node.kind
    return next((rank for rank, words in enumerate(_RANKS) if any(word in kind for word in words)), len(_RANKS))


def project_name(cwd: str | None, host: str) -> str:
    return plain((cwd or "").replace("\\", "/").rstrip("/").rpartition("/")[2] or cwd or host)


def tally(counts: Counts) -> str:
    return ", ".join(f"{count} {name}" for name, count in zip(Counts._fields, counts, strict=True) if count)


def finding_text(finding: Finding) -> str:
    wording = _FINDINGS.get(finding.code)
    return wording.format(finding.detail) if wording else f"{finding.code}: {finding.detail}"


def unsaid_findings(receipt: Receipt, shown: Iterable[Node]) -> list[Finding]:
    """A failing check's label usually quotes the claim against it, which then needs no line of its own."""
    labels = {node.id: node.label for node in shown}
    return [found for found in receipt.findings if f'"{found.detail[:30]}' not in labels.get(found.node_id, "")]


def dotted(parts: Iterable[str | None]) -> str:
    return " · ".join(plain(part) for part in parts if part)
