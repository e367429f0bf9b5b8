"""A map while it is being drawn: its nodes, each with its evidence."""

from msgspec import Struct

from canvasd.model.receipt import Edge, Node
from canvasd.model.record import Locator


class Drawn(Struct):
    node: Node
    excerpt: str
    locators: list[Locator]
    stands_for: list[str] = []  # the ids of the account's points that it shows
    loop: str | None = None  # the error that was mended


class Sheet(Struct):
    drawn: list[Drawn] = []
    edges: list[Edge] = []
    storyboard: list[list[list[str]]] = []
    closing: str | None = None
