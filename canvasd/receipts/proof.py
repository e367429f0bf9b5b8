"""A node's evidence, and whether a receipt still agrees with the transcripts. The caller brings the way to look."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from canvasd.model.record import Locator
from canvasd.receipts.read import Damaged, id_of, read_bytes, read_excerpt, read_json, read_map, read_receipt
from canvasd.receipts.values import Malformed, Node, Receipt, locator_fields

STATUSES = ("intact", "moved", "changed", "gone")  # from the best to the worst
SOUND = STATUSES[:2]
EARLIER = "[an earlier attempt]"


class Found(Protocol):
    @property
    def status(self) -> str: ...
    @property
    def text(self) -> str | None: ...
    @property
    def store(self) -> str: ...


Resolve = Callable[[str, Locator], Found]


@dataclass(frozen=True, slots=True)
class Proof:
    source: Literal["transcript", "excerpt", "label"]  # the label is all there is when the other two are missing
    status: str | None  # of the node's records in the transcript; None if it names none
    text: str
    store: str | None


@dataclass(slots=True)
class Verdict:
    id: str
    folder: str
    damage: str | None = None
    refs: dict[str, str] = field(default_factory=dict)  # node id: status

    @property
    def ok(self) -> bool:
        return not self.damage and all(status in SOUND for status in self.refs.values())

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(self.refs.values())
        return {status: counts[status] for status in STATUSES}


def proof_of(receipt: Receipt, node: Node, resolve: Resolve, prefer_excerpt: bool = False) -> Proof:
    """The live records if all of them match their hashes, else the excerpt. Raises Damaged."""
    found = _look_up(receipt, node, resolve)
    status, store = _worst(found), found[0].store if found else None
    live = _joined(locators_of(receipt, node.id), found) if status in SOUND else ""
    excerpt = read_excerpt(receipt, node.id)
    # A counted node's excerpt lists its members, while its locators reach only the last few.
    if live and not (excerpt and (prefer_excerpt or node.of)):
        return Proof("transcript", status, live, store)
    return Proof("excerpt", status, excerpt, store) if excerpt else Proof("label", status, node.label, store)


def _joined(locators: list[Locator], found: list[Found]) -> str:
    """A check that was fixed also points back to its last failure, which must not read as its latest output."""
    parts: list[str] = []
    for before, locator, each in zip([*locators[:1], *locators], locators, found, strict=False):
        if each.text and each.text.strip("\n") not in parts[-1:]:
            if parts and locator.position < before.position:
                parts.append(f"\n{EARLIER}")
            parts.append(each.text.strip("\n"))
    return "\n".join(parts)


def verify(folder: str, resolve: Resolve) -> Verdict:
    verdict = Verdict(id_of(folder.rpartition("/")[2]), folder)
    try:
        receipt = read_receipt(folder)
        nodes = read_map(receipt).nodes
        for node in nodes:
            if status := _worst(_look_up(receipt, node, resolve)):
                verdict.refs[node.id] = status
        _check_files(receipt, nodes)
    except Damaged as error:
        verdict.damage = error.cause
    return verdict


def _check_files(receipt: Receipt, nodes: tuple[Node, ...]) -> None:
    read_json(receipt.folder, "canvas.json", _check_canvas)
    try:
        diagram = read_bytes(f"{receipt.folder}/canvas.mmd")
    except OSError:
        diagram = b""
    if not diagram:
        raise Damaged(receipt.folder, "canvas.mmd is missing or empty")
    for node in nodes:
        if any(ref.startswith("refs/") for ref in node.refs) and not read_excerpt(receipt, node.id):
            raise Damaged(receipt.folder, f"refs/{node.id}.txt is missing or empty")


def _check_canvas(canvas: object) -> None:
    if not isinstance(canvas, dict):
        raise Malformed("is not a canvas")


def _look_up(receipt: Receipt, node: Node, resolve: Resolve) -> list[Found]:
    return [resolve(receipt.host, locator) for locator in locators_of(receipt, node.id)]


def locators_of(receipt: Receipt, node_id: str) -> list[Locator]:
    """Raises Damaged."""
    try:
        return [Locator(**fields) for fields in locator_fields(receipt, node_id)]
    except Malformed as error:
        raise Damaged(receipt.folder, f"receipt.json {error}") from error


def _worst(found: list[Found]) -> str | None:
    return max((each.status for each in found), key=STATUSES.index, default=None)
