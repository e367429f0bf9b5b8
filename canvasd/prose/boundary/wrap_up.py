"""Tell a prompt about the work already done from one that asks for new work."""

import re
from functools import cache
from itertools import takewhile
from typing import Literal

from canvasd.model.decision import BoundaryKind
from canvasd.prose.boundary.concepts import classes
from canvasd.prose.boundary.features import describe
from canvasd.prose.boundary.requests import request_in
from canvasd.prose.boundary.rules import SIGNS
from canvasd.prose.boundary.structure import prompt_text
from canvasd.prose.boundary.weights import log_odds, shipped_weights
from canvasd.prose.boundary.words import tokens
from canvasd.prose.vocabulary import data_lines

_Ask = Literal["finish", "new work", "remark"]

# These can only be about the work. The others need their object checked: "summarise this" or "summarise this book".
_RECORDS = {"ask-handoff", "ask-checkpoint", "our-work"}
_FINISHES = {"handoff", "checkpoint", "ship", "commit", "close", "pause", "summary", "map", "record", "where-we-are"}
_FINISHES |= {"verify", "check", "ask-verdict", "verdict", "tests-pass", "run-checks"}
_RECORD_KINDS: tuple[BoundaryKind, ...] = ("handoff", "checkpoint", "map")
_LOG_ODDS = -3.0  # below zero, since the reply that would confirm it is missing
_CHANGES = {"tweak", "build"}
_CIRCUMSTANCES = {"leaving", "successor", "resume", "thanks", "not", "durable", "evidence"}
_DESTINATIONS = {"to", "into", "as", "for", "with", "against", "so", "before", "到"}
_BETWEEN_CLAUSES = re.compile(r" (?:[.,]|and|then|also|but|然 后|顺 便|另 外|接 着|再)(?= )")


def is_about_the_work(prompt: str) -> bool:
    """Whether a prompt only asks to wrap up, ship, verify or record the work already done."""
    said = " ".join(tokens(prompt_text(prompt)))
    asks = {_ask(clause.split()) for clause in _BETWEEN_CLAUSES.split(f" {said} ")}
    if "new work" in asks:
        return False
    if len(asks - {None}) <= 1 and request_in(prompt):
        return True
    # A remark may be a new subject ("commit. the login is slow") or say what belongs in a handoff.
    return ("finish" in asks and "remark" not in asks) or _sounds_like_a_record(prompt)


def _sounds_like_a_record(prompt: str) -> bool:
    """Whether the fitted phrases hear a handoff, a checkpoint or a map in the prompt alone."""
    run = describe(prompt, "")
    kinds = [kind for kind in _RECORD_KINDS if SIGNS[kind] & run["prompt"]]
    return bool(kinds) and log_odds(shipped_weights().scores(run, kinds)) > _LOG_ODDS


def _ask(clause: list[str]) -> _Ask | None:
    named = {name.removeprefix("later-") for name in classes(clause)}
    if "about-our-work" in named or "about-where-we-are" in named:
        return "finish"
    before_destination = [*clause[:1], *takewhile(lambda word: word not in _DESTINATIONS, clause[1:])]
    names_a_subject = not _vocabulary().issuperset(clause)
    if "homonym" in named or "what-is" in named or (names_a_subject and named & _CHANGES and _leads(clause, _CHANGES)):
        return "new work"
    if named & _RECORDS:
        return "finish"
    if named & _FINISHES and (_vocabulary().issuperset(before_destination) or _leads(clause, {"commit"})):
        return "finish"
    return "remark" if names_a_subject and not named & _CIRCUMSTANCES else None


def _leads(clause: list[str], wanted: set[str]) -> bool:
    """Whether one of these classes comes before any other request: "fix the commit hook", not "commit the fix"."""
    for end in range(1, len(clause) + 1):
        if named := classes(clause[:end]) & (_CHANGES | _RECORDS | _FINISHES):
            return bool(named & wanted)
    return False


@cache
def _vocabulary() -> frozenset[str]:
    return frozenset(" ".join(data_lines("wrap_up.txt")).split())
