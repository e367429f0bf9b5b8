"""What holds whatever the fitted weights say."""

from canvasd.model.decision import Boundary, BoundaryKind
from canvasd.prose.boundary.features import Features

# A run can be of a kind only if it plainly says one of these, so that common words never add up to a boundary.
SIGNS: dict[BoundaryKind, frozenset[str]] = {
    "handoff": frozenset({"handoff", "ask-handoff", "successor", "leaving", "where-we-are", "record", "resume"}),
    "checkpoint": frozenset(
        {"checkpoint", "ask-checkpoint", "pause", "leaving", "where-we-are", "record", "resume", "our-work"}
    ),
    "closure": frozenset(
        {
            "close",
            "finished",
            "done",
            "last",
            "nothing-left",
            "successfully",
            "summary",
            "ship",
            "shipped",
            "commit",
            "tests-pass",
        }
    ),
    "verifier": frozenset({"verify", "check", "ask-verdict", "verdict", "criteria"}),
    "subagent": frozenset({"agent", "came-back", "reported"}),
    "map": frozenset({"map", "our-work", "durable", "evidence"}),
}

_REQUESTS: dict[str, BoundaryKind] = {"ask-handoff": "handoff", "ask-checkpoint": "checkpoint"}
_DOUBTS = frozenset({"later", "if", "what-is", "wording", "homonym", "earlier"})
_PLEASANTRIES = frozenset({"thanks", "go-on", "project", "earlier", "all", "whole"})
_PUTS_OFF = frozenset({"later", "offer", "not", "question"})


def only_thanks(run: Features) -> bool:
    """The user only said thanks. The reply may mention the finished work, but that boundary has passed."""
    return (
        "thanks" in run["prompt"]
        and run["prompt"] <= _PLEASANTRIES
        and "welcome" in run["opening"]
        and "our-work" not in run["reply"]  # a first account of the whole session is still a boundary
    )


def granted_request(run: Features) -> Boundary | None:
    """The user asked outright for a handoff or a checkpoint, now, and the agent neither asked back nor put it off."""
    for request, kind in _REQUESTS.items():
        if request in run["prompt"] and _DOUBTS.isdisjoint(run["prompt"]):
            return Boundary(kind, request) if _PUTS_OFF.isdisjoint(run["opening"]) else None
    return None
