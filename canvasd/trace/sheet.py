"""A map while it is being drawn: its nodes, each with its evidence."""

from dataclasses import dataclass, field

from canvasd.model.receipt import Edge, Node
from canvasd.model.record import Locator


@dataclass(slots=True)
class Sheet:
    nodes: dict[str, Node] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    excerpts: dict[str, str] = field(default_factory=dict)
    locators: dict[str, list[Locator]] = field(default_factory=dict)
    closing: str | None = None
    folded_into: dict[str, str] = field(default_factory=dict)  # the counted node that stands for an item

    def add(self, node: Node, excerpt: str, locators: list[Locator]) -> Node:
        self.nodes[node.id], self.excerpts[node.id], self.locators[node.id] = node, excerpt, list(locators)
        return node

    def shown_as(self, item_id: str) -> str:
        return self.folded_into.get(item_id, item_id)
