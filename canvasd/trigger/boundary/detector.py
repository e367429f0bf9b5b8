"""Decide whether a run is a task boundary, and say which phrases decided."""

from canvasd.model.decision import Boundary
from canvasd.trigger.boundary.features import Group, describe
from canvasd.trigger.boundary.weights import KINDS, log_odds, shipped_weights

_PHRASES_NAMED = 3


def detect(prompt: str, reply: str) -> Boundary | None:
    """The boundary that this run is, if any. `prompt` is empty when the host started the run."""
    run = describe(prompt, reply)
    scores = shipped_weights().scores(run)
    if log_odds(scores) <= 0:
        return None
    kind = scores.index(max(scores))
    return Boundary(KINDS[kind], _deciding_phrases(run, kind))


def _deciding_phrases(run: list[Group], kind: int) -> str:
    """The entries of our own list that added most to a kind's score."""
    added: dict[str, float] = {}
    for group in run:
        known, share = shipped_weights().groups[group.name], group.share
        for feature in known.keys() & group.features:
            added[feature] = added.get(feature, 0) + share * known[feature][kind]
    strongest = sorted(added, key=lambda feature: (-added[feature], feature))
    return ", ".join(strongest[:_PHRASES_NAMED])
