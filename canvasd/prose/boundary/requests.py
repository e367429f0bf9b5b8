"""Hear a prompt that asks for a boundary by name, however tersely and in whatever language."""

from typing import NamedTuple, cast

from canvasd.model.decision import BoundaryKind
from canvasd.prose.boundary.structure import prompt_text
from canvasd.prose.boundary.words import folded
from canvasd.prose.text import sentences_of
from canvasd.prose.vocabulary import patterns

WORDS = patterns("requests.txt")


class Request(NamedTuple):
    kind: BoundaryKind
    conditional: bool  # "once the tests pass, hand off": only the reply tells whether the time came


def request_in(prompt: str) -> Request | None:
    for line in folded(prompt_text(prompt)).split("\n"):
        for sentence in sentences_of(line):
            if (asking := _asking_part(sentence)) and (named := WORDS["kind"].search(asking)):
                return Request(cast(BoundaryKind, named.lastgroup), bool(WORDS["condition"].search(sentence)))
    return None


def is_question(prompt: str) -> bool:
    return WORDS["question"].search(folded(prompt_text(prompt))) is not None


def _asking_part(sentence: str) -> str | None:
    if WORDS["command"].match(sentence):
        return sentence
    if WORDS["not_now"].search(sentence) or WORDS["list_of_nouns"].search(sentence):
        return None
    if clause := next(filter(WORDS["clause"].fullmatch, WORDS["clause_break"].split(sentence)), None):
        return clause
    foreign = WORDS["other_language"].search(sentence) and not WORDS["other_doubt"].search(sentence)
    return sentence if foreign else None
