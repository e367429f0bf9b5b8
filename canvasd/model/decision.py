"""Why a run does or does not get a receipt."""

from dataclasses import dataclass
from typing import Literal

BoundaryKind = Literal["handoff", "checkpoint", "closure", "verifier", "subagent", "map"]


@dataclass(frozen=True, slots=True)
class Boundary:
    kind: BoundaryKind
    matched: str  # the rule or the phrases that decided; our own words, never the transcript's


@dataclass(frozen=True, slots=True)
class Decision:
    write: bool
    reason: str
    matched: str | None = None
    boundary: BoundaryKind | None = None
