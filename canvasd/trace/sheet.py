"""A map while it is being drawn: its nodes, each with its evidence."""

from dataclasses import dataclass, field

from canvasd.model.receipt import Edge, Node
from canvasd.model.record import Locator


@dataclass(slots=True)
class Drawn:
    node: Node
    excerpt: str
    locators: list[Locator]
    stands_for: list[str] = field(default_factory=list)  # the ids of the account's points that it shows
    loop: str | None = None  # the error that was mended


@dataclass(slots=True)
class Sheet:
    drawn: list[Drawn] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    storyboard: list[list[list[str]]] = field(default_factory=list)
    closing: str | None = None
