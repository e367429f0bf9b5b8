"""Boundaries that show in what a run did. These need few words, so they hold in any language."""

import re

from canvasd.model.checks import ShipmentKind
from canvasd.model.decision import Boundary, BoundaryKind, Deeds
from canvasd.prose.boundary.features import Features
from canvasd.prose.boundary.requests import WORDS, is_question
from canvasd.prose.boundary.structure import last_sentence, prompt_text, reply_parts
from canvasd.prose.boundary.words import folded
from canvasd.prose.text import lines_of

_CLOSING: dict[ShipmentKind, str] = {
    "publish": "published a release",
    "deploy": "deployed",
    "merge": "merged a pull request",
    "pr": "opened a pull request",
}

# What makes work substantial: any one of these pairs of least calls and least length of the reply.
_Sizes = tuple[tuple[int, int], ...]
_CHANGE: _Sizes = ((20, 60), (12, 600))
_REVIEW: _Sizes = ((4, 200), (1, 1000))
_STUDY: _Sizes = ((12, 400), (8, 1200))
_ERRAND: _Sizes = ((25, 200), (12, 2000))
_ANSWER: _Sizes = ((30, 1000),)

_CALLS_PER_STEP = 2  # a finished step of a plan counts as this many calls
_LETTERS_PER_IDEOGRAPH = 3
_IDEOGRAPH = re.compile("[一-鿿]")


def shipment(deeds: Deeds) -> Boundary | None:
    return next((Boundary("closure", label) for kind, label in _CLOSING.items() if kind in deeds.shipped), None)


def finished_work(prompt: str, reply: str, run: Features, deeds: Deeds) -> Boundary | None:
    """A substantial job that came to an end, or the verdict of a review."""
    if not deeds.calls or deeds.waits:
        return None
    calls = deeds.calls + _CALLS_PER_STEP * deeds.finished_steps
    length = len(reply) + (_LETTERS_PER_IDEOGRAPH - 1) * len(_IDEOGRAPH.findall(reply))

    def reaches(sizes: _Sizes) -> bool:
        return any(calls >= least_calls and length >= least_length for least_calls, least_length in sizes)

    asked, ending = folded(prompt_text(prompt)), folded(last_sentence(reply))
    if "question" in run["opening"] or WORDS["goes_on"].search(ending):
        return None
    if WORDS["plan"].search(folded(reply_parts(reply)[0])):
        return None
    kind: BoundaryKind = "checkpoint" if deeds.failing else "closure"  # a failure keeps its task open
    if deeds.edited_files and reaches(_CHANGE):
        return Boundary(kind, "made a substantial change")
    if WORDS["review"].search(asked) and reaches(_REVIEW) and "spawn" not in run["opening"]:
        return Boundary("verifier", "gave a review's verdict")
    headings = (folded(line.text) for line in lines_of(reply) if line.heading)
    if reaches(_STUDY) and (WORDS["study"].search(asked) or any(map(WORDS["findings"].search, headings))):
        return Boundary("verifier", "reported on an investigation")
    if reaches(_ANSWER if is_question(prompt) else _ERRAND):
        return Boundary(kind, "did a substantial job")
    return None
