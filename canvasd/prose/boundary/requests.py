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
    text = folded(prompt_text(prompt))
    if not WORDS["kind"].search(text) or WORDS["taken_back"].search(text):
        return None
    for sentence in (sentence for line in text.split("\n") for sentence in sentences_of(line)):
        if (asking := _asking_part(sentence)) and (named := WORDS["kind"].search(asking)):
            return Request(cast(BoundaryKind, named.lastgroup), bool(WORDS["condition"].search(sentence)))
    return None


def is_question(prompt: str) -> bool:
    return WORDS["question"].search(folded(prompt_text(prompt))) is not None


def _asking_part(sentence: str) -> str | None:
    if WORDS["command"].match(sentence):
        return sentence
    if WORDS["not_now"].search(sentence) or WORDS["mention"].search(sentence):
        return None
    foreign = WORDS["other_language"].search(sentence)
    for clause in WORDS["clause_break"].split(sentence):
        in_other_words = foreign and WORDS["kind"].search(clause) and not WORDS["other_doubt"].search(clause)
        if in_other_words or WORDS["clause"].fullmatch(clause):
            return clause
    return None
