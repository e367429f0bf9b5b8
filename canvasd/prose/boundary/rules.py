"""What holds whatever the fitted weights say."""

from canvasd.model.decision import BoundaryKind
from canvasd.prose.boundary.features import Features
from canvasd.prose.boundary.requests import Request

_STOCKTAKING = {"leaving", "where-we-are", "record", "resume"}
_COMPLETION = {"finished", "done", "nothing-left", "successfully"}
# A run can be of a kind only if it plainly says one of these, so that common words never add up to a boundary.
SIGNS: dict[BoundaryKind, set[str]] = {
    "handoff": {"handoff", "ask-handoff", "successor", *_STOCKTAKING},
    "checkpoint": {"checkpoint", "ask-checkpoint", "pause", "our-work", *_STOCKTAKING},
    "closure": {"close", "last", "summary", "ship", "shipped", "commit", "tests-pass", *_COMPLETION},
    "verifier": {"verify", "check", "ask-verdict", "verdict", "criteria"},
    "subagent": {"agent", "came-back", "reported"},
    "map": {"map", "our-work", "durable", "evidence"},
}

_REQUESTS: dict[str, BoundaryKind] = {"ask-handoff": "handoff", "ask-checkpoint": "checkpoint"}
_DOUBTS = frozenset({"later", "if", "what-is", "wording", "homonym", "earlier"})
_PLEASANTRIES = frozenset({"thanks", "go-on", "project", "earlier", "all", "whole"})


def only_thanks(run: Features) -> bool:
    """The user only said thanks. The reply may mention the finished work, but that boundary has passed."""
    return (
        "thanks" in run["prompt"]
        and run["prompt"] <= _PLEASANTRIES
        and "welcome" in run["opening"]
        and "our-work" not in run["reply"]  # a first account of the whole session is still a boundary
    )


def outright_request(run: Features) -> Request | None:
    """A request in one of the listed phrases, anywhere in a sentence."""
    asked = (
        Request(kind, conditional="resume" in run["prompt"])
        for request, kind in _REQUESTS.items()
        if request in run["prompt"]
    )
    return next(asked, None) if _DOUBTS.isdisjoint(run["prompt"]) else None
