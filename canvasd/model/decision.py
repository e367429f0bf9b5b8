"""Why a run does or does not get a receipt."""

from typing import Literal

from msgspec import Struct

BoundaryKind = Literal["handoff", "checkpoint", "closure", "verifier", "subagent", "map"]


class Boundary(Struct, frozen=True):
    kind: BoundaryKind
    matched: str  # the rule or the phrases that decided; our own words, never the transcript's


class Decision(Struct, frozen=True):
    write: bool
    reason: str
    matched: str | None = None
    boundary: BoundaryKind | None = None
