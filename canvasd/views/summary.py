"""A map sorted into what people ask of it: what was asked, what fails, what is open, what was done."""

from collections.abc import Iterable
from dataclasses import dataclass

from canvasd.receipts.values import Counts, Finding, Node, Receipt, TaskMap
from canvasd.views.text import plain

SPOKEN = ("goal", "request", "reply", "user", "assistant")

_DONE_ORDER = ("check", "commit", "plan", "subagent", "edit", "command", "read")
_FINDING_NAMES = {"unsupported_claim": "unsupported claim", "unverified_edit": "unverified edit"}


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

    done = [node for node in having("done") if node.kind != "compaction"]
    return Summary(
        goal=receipt.title or next((node.label for node in task.nodes), ""),
        asked=last("request"),
        reply=task.node(task.closing) or last("reply", "assistant"),
        failing=sorted(having("failed"), key=_rank),
        open=having("pending"),
        blocked=having("blocked"),
        running=having("running"),
        done=sorted(done, key=_rank),
    )


def is_spoken(node: Node) -> bool:
    return node.kind in SPOKEN or node.of in SPOKEN


def _rank(node: Node) -> int:
    kind = node.of or node.kind
    return _DONE_ORDER.index(kind) if kind in _DONE_ORDER else len(_DONE_ORDER)


def project_name(cwd: str | None, host: str) -> str:
    return plain((cwd or "").replace("\\", "/").rstrip("/").rpartition("/")[2] or cwd or host)


def tally(counts: Counts) -> str:
    return ", ".join(f"{count} {name}" for name, count in zip(Counts._fields, counts, strict=True) if count)


def finding_text(finding: Finding) -> str:
    return finding.detail or finding_name(finding)


def finding_name(finding: Finding) -> str:
    return _FINDING_NAMES.get(finding.code, finding.code)


def dotted(parts: Iterable[str | None]) -> str:
    return " · ".join(plain(part) for part in parts if part)
