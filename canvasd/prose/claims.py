"""Where a reply says that a check passes, or that something was done. Every doubt goes to the reply."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from canvasd.prose import message
from canvasd.prose.cues import cue
from canvasd.prose.message import Sentence

MAX_QUOTE = 100

_CLAUSE_END = re.compile(r"[;；]|, (?:so|but|which)\b|\bbut\b|不过|但是?")
_DEED = re.compile(r"(?i)\b(?:added|wrote) (?:\w+ ){0,2}tests?\b")
_FRACTION = re.compile(r"\b(\d+) ?(?:/|of the|of) ?(\d+)\b")


class Claim(NamedTuple):
    about: str  # a kind of check or "all"; or what was done
    quote: str


@lru_cache(maxsize=8)
def passes_claimed(reply: str) -> list[Claim]:
    """A kind of check that the reply also says is failing is not claimed."""
    claims: dict[str, Claim] = {}
    admitted: set[str] = set()
    for sentence in _reported(reply):
        for clause in _CLAUSE_END.split(sentence.own):
            if cue("admits").search(clause) and not cue("mended").search(sentence.own):
                admitted |= kinds_named(clause) - {"all"} or {"any"}
            elif verdict := _verdict_in(clause):
                kinds = kinds_named(_DEED.sub("", clause[: verdict.end() + 24]))
                claims |= {kind: Claim(kind, _quote(clause)) for kind in kinds - {"all"} or kinds}
    withdrawn = set(claims) if "any" in admitted else admitted and admitted | {"all"}
    return [claim for kind, claim in claims.items() if kind not in withdrawn]


def deeds_claimed(reply: str) -> list[Claim]:
    said = ((one, cue("did").search(one.own)) for one in _reported(reply) if not one.says("unreal"))
    return [Claim(found.lastgroup or "", one.text[:MAX_QUOTE]) for one, found in said if found]


def kinds_named(text: str) -> set[str]:
    return {found.lastgroup or "" for found in cue("checks").finditer(text)}


def _quote(clause: str) -> str:
    first = cue("checks").search(clause)
    before = clause[: first.start() if first else 0]
    return clause[before.rfind(" and ") + 5 if " and " in before else 0 :].strip(" .。")[:MAX_QUOTE]


def _verdict_in(clause: str) -> re.Match[str] | None:
    """The last word that says so, unless a condition, a denial or a partial count stands with it."""
    *_, verdict = None, *cue("passes").finditer(clause)
    if verdict is None or any(part != whole for part, whole in _FRACTION.findall(clause)):
        return None
    return None if cue("unreal").search(clause[: verdict.end() + 16].rpartition(", and ")[2]) else verdict


def _reported(reply: str) -> Iterator[Sentence]:
    """The sentences in which the agent speaks of the present, and not of what is left or asked."""
    ahead = -1  # the paragraph that lists what is to come
    for sentence in message.whole(reply):
        line = sentence.line
        if cue("left_label").fullmatch(sentence.own.rstrip(":：")):
            ahead = line.paragraph
        elif line.paragraph != ahead and line.ticked is not False and not sentence.is_question:
            yield sentence
