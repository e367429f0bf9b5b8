"""Decide whether a run is a task boundary, and say which phrases decided."""

from canvasd.model.decision import Boundary, Deeds
from canvasd.prose.boundary.features import Features, describe
from canvasd.prose.boundary.rules import SIGNS, granted_request, only_thanks
from canvasd.prose.boundary.weights import Weights, log_odds, shipped_weights

_SIGNS_NAMED = 3


def read_boundary(prompt: str, reply: str, deeds: Deeds) -> Boundary | None:
    """The boundary that this run is, if any. `prompt` is empty when the host started the run."""
    report = Boundary("subagent", "a subagent's report arrived") if deeds.got_report else None
    return judge(describe(prompt, reply), shipped_weights()) or report


def judge(run: Features, weights: Weights) -> Boundary | None:
    """The decision under any weights; the fit calls this too, to score the batches that it left out."""
    if only_thanks(run):
        return None
    if granted := granted_request(run):
        return granted
    said = run["prompt"] | run["reply"]
    possible = [kind for kind, signs in SIGNS.items() if not signs.isdisjoint(said)]
    if not possible:
        return None
    scores = weights.scores(run, possible)
    if log_odds(scores) <= 0:
        return None
    kind = possible[scores.index(max(scores))]
    signs = sorted(SIGNS[kind] & said, key=lambda sign: (-weights.support(run, sign, kind), sign))
    return Boundary(kind, ", ".join(signs[:_SIGNS_NAMED]))
