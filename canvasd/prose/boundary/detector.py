"""Decide whether a run is a task boundary: by what was asked, what was done and what was said."""

from canvasd.model.decision import Boundary, BoundaryKind, Deeds
from canvasd.prose.boundary import effort
from canvasd.prose.boundary.features import Features, describe
from canvasd.prose.boundary.requests import is_question, request_in
from canvasd.prose.boundary.rules import SIGNS, only_thanks, outright_request
from canvasd.prose.boundary.weights import Weights, log_odds, shipped_weights

_SIGNS_NAMED = 3
_SHORT_REPLY = 200  # characters; a longer one has delivered something, whatever it also asks or promises
_NAMES: dict[BoundaryKind, set[str]] = {
    "handoff": {"handoff", "ask-handoff"},
    "checkpoint": {"checkpoint", "ask-checkpoint"},
    "closure": {"close", "finished"},
    "verifier": {"verify", "verdict"},
}


def read_boundary(prompt: str, reply: str, deeds: Deeds, weights: Weights | None = None) -> Boundary | None:
    """The boundary that this run is, if any. `prompt` is empty when the host started the run."""
    run = describe(prompt, reply)
    if asked_for := _asked_for(prompt, reply, run):
        return asked_for
    announced = _announced(run, weights or shipped_weights(), _doubt(prompt, deeds))
    if announced and announced.kind in ("handoff", "checkpoint"):  # these leave the task open, however much was done
        return announced
    report = Boundary("subagent", "a subagent's report arrived") if deeds.got_report else None
    return effort.shipment(deeds) or effort.finished_work(prompt, reply, run, deeds) or announced or report


def _doubt(prompt: str, deeds: Deeds) -> float:
    """The log-odds that words must reach. Where work can be seen they need more, and most of all in an answer."""
    if not deeds.uses_tools:
        return 0.0
    return 4.0 if is_question(prompt) and not deeds.edited_files else 2.0


def _asked_for(prompt: str, reply: str, run: Features) -> Boundary | None:
    request = request_in(prompt) or outright_request(run)
    if not request or (len(reply) < _SHORT_REPLY and _puts_off(run["opening"], request.kind)):
        return None
    if request.conditional and (run["reply"].isdisjoint(_NAMES[request.kind]) or "later" in run["opening"]):
        return None
    return Boundary(request.kind, f"{request.kind} requested")


def _puts_off(opening: set[str], kind: BoundaryKind) -> bool:
    """Whether a reply asks back, declines, promises it for later, or has only set another agent to it."""
    if "spawn" in opening and ("agent" in opening or kind == "verifier"):
        return opening.isdisjoint({"verdict", "passing", "failing"})
    withheld = {scope + name for scope in ("not-", "later-") for name in (*_NAMES[kind], "record")}
    delivers = not opening.isdisjoint({*_NAMES[kind], "done"})
    return not delivers and not opening.isdisjoint({"question", *withheld})


def _announced(run: Features, weights: Weights, threshold: float) -> Boundary | None:
    said = run["prompt"] | run["reply"]
    possible = [kind for kind, signs in SIGNS.items() if not signs.isdisjoint(said)]
    if not possible or only_thanks(run):
        return None
    scores = weights.scores(run, possible)
    if log_odds(scores) <= threshold:
        return None
    kind = possible[scores.index(max(scores))]
    signs = sorted(SIGNS[kind] & said, key=lambda sign: (-weights.support(run, sign, kind), sign))
    return Boundary(kind, ", ".join(signs[:_SIGNS_NAMED]))
