"""A map before it is written down."""

from dataclasses import dataclass, field

from canvasd.model.events import State
from canvasd.model.record import Locator


@dataclass(slots=True)
class Node:
    id: str
    kind: str
    label: str
    state: State
    excerpt: str
    locators: list[Locator]
    summary: str | None = None
    count: int | None = None  # of a folded node
    of: str | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    node_id: str
    detail: str


@dataclass(slots=True)
class Graph:
    task_id: str
    title: str
    nodes: list[Node]
    edges: list[tuple[str, str, str]]
    closing: str | None = None
    findings: list[Finding] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=lambda: {"failing": 0, "open": 0, "blocked": 0})
