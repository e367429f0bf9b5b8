"""Describe a run by the words and classes in its parts. The fit and the detector both see a run only this way."""

from itertools import pairwise

from canvasd.prose.boundary.concepts import classes
from canvasd.prose.boundary.structure import prompt_text, reply_parts
from canvasd.prose.boundary.words import CLAUSE_END, SENTENCE_END, tokens

Features = dict[str, set[str]]  # by group

# The groups, and how many features each usually has.
USUAL = {"prompt words": 8, "reply words": 16, "prompt": 4, "opening": 4, "reply": 6, "both": 4}

_ENDS = {SENTENCE_END, CLAUSE_END}


def share(group: str, count: int) -> float:
    """What each of a group's features counts for. More than usual share their say, so that bulk cannot win."""
    return 1.0 if count <= USUAL[group] else float((USUAL[group] / count) ** 0.5)


def describe(prompt: str, reply: str) -> Features:
    opening, rest = reply_parts(reply)
    prompt_words, in_prompt = _read(prompt_text(prompt))
    opening_words, in_opening = _read(opening)
    if opening.rstrip().endswith(("?", "？")):
        in_opening.add("question")
    other_words, in_rest = _read(rest)
    in_reply = in_opening | in_rest
    return {
        "prompt words": prompt_words,
        "reply words": opening_words | other_words,
        "prompt": in_prompt,
        "opening": in_opening,
        "reply": in_reply,
        "both": in_prompt & in_reply,
    }


def _read(text: str) -> tuple[set[str], set[str]]:
    """A text's words and its classes. Chinese has no spaces, so each two characters count as a word as well."""
    found = tokens(text)
    pairs = {a + b for a, b in pairwise(found) if a >= "一" and b >= "一"}
    return set(found) - _ENDS | pairs, classes(found)
