"""A node's evidence, and whether a receipt still agrees with the transcripts. The caller brings the way to look."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from canvasd.model.receipt import Draft, Node
from canvasd.model.record import Locator
from canvasd.receipts.read import Damaged, Stored, id_of, read_json

STATUSES = ("intact", "moved", "changed", "gone")  # from the best to the worst
SOUND = STATUSES[:2]
EARLIER = "[an earlier attempt]"


class Evidence(Struct, frozen=True):
    """What a locator leads to today."""

    status: Literal["intact", "moved", "changed", "gone"]
    text: str | None  # redacted; only where the record still has its hash
    store: str


Resolve = Callable[[str, Locator], Evidence]  # takes the host's name


class Proof(Struct, frozen=True):
    source: Literal["transcript", "excerpt", "label"]  # the label is all there is when the other two are missing
    status: str | None  # of the node's records in the transcript; None if it names none
    text: str
    store: str | None


class Verification(Struct):
    id: str
    folder: str
    damage: str | None = None
    refs: dict[str, str] = {}  # node id: status

    @property
    def ok(self) -> bool:
        return not self.damage and all(status in SOUND for status in self.refs.values())

    @property
    def counts(self) -> dict[str, int]:
        return {status: list(self.refs.values()).count(status) for status in STATUSES}


def proof_of(draft: Draft, node: Node, resolve: Resolve, prefer_excerpt: bool = False) -> Proof:
    """The live records if all of them match their hashes, else the excerpt."""
    found = _look_up(draft, node, resolve)
    status, store = _worst(found), found[0].store if found else None
    live = _joined(draft.receipt.locators.get(node.id, []), found) if status in SOUND else ""
    excerpt = draft.excerpts.get(node.id)
    # A counted node's excerpt lists its members, while its locators reach only the last few.
    if live and not (excerpt and (prefer_excerpt or node.of)):
        return Proof("transcript", status, live, store)
    return Proof("excerpt", status, excerpt, store) if excerpt else Proof("label", status, node.label, store)


def _joined(locators: list[Locator], found: list[Evidence]) -> str:
    """A check that was fixed also points back to its last failure, which must not read as its latest output."""
    parts: list[str] = []
    for before, locator, each in zip([*locators[:1], *locators], locators, found, strict=False):
        if each.text and each.text.strip("\n") not in parts[-1:]:
            if parts and locator.position < before.position:
                parts.append(f"\n{EARLIER}")
            parts.append(each.text.strip("\n"))
    return "\n".join(parts)


def verify(folder: str, resolve: Resolve) -> Verification:
    result = Verification(id_of(folder.rpartition("/")[2]), folder)
    try:
        stored = Stored.open(folder)
        draft = stored.draft()
        for node in draft.trace.nodes:
            if status := _worst(_look_up(draft, node, resolve)):
                result.refs[node.id] = status
        read_json(folder, "canvas.json", dict)
        stored.look_over()
        stored.whole_draft()
    except Damaged as error:
        result.damage = error.cause
    return result


def _look_up(draft: Draft, node: Node, resolve: Resolve) -> list[Evidence]:
    return [resolve(draft.receipt.host, locator) for locator in draft.receipt.locators.get(node.id, [])]


def _worst(found: list[Evidence]) -> str | None:
    return max((each.status for each in found), key=STATUSES.index, default=None)
