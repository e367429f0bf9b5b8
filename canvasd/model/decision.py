"""Why a run does or does not get a receipt."""

from dataclasses import dataclass
from typing import Literal

from canvasd.model.checks import ShipmentKind

BoundaryKind = Literal["handoff", "checkpoint", "closure", "verifier", "subagent", "map"]


@dataclass(frozen=True, slots=True)
class Deeds:
    """What a run was seen to do, as evidence of a boundary beside its words."""

    got_report: bool = False  # from a subagent
    shipped: tuple[ShipmentKind, ...] = ()
    calls: int = 0  # reads included
    edited_files: int = 0
    finished_steps: int = 0  # of its plan
    failing: bool = False  # a check that it ran last failed
    uses_tools: bool = False  # the session does, so a run with few calls really did little
    waits: bool = False  # for the user to answer or approve, in a tool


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
