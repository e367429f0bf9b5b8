"""Find the classes of `concepts.txt` in a text, and how each is meant: plainly, denied, put off or asked about."""

import re
from functools import cache
from itertools import product
from typing import TypeAlias

from canvasd.prose.boundary.data import data_lines
from canvasd.prose.boundary.words import CLAUSE_END, SENTENCE_END

_Branch: TypeAlias = tuple[list[str], dict[str, "_Branch"]]  # the classes that end here, and the tokens that may follow

_CHOICE = re.compile(r"\{(.*?)\}")
_LISTED_TOKEN = re.compile(r"[a-z]+|\S")
_NEGATION_REACH = 5  # tokens
_SCOPES = {"later": "later-", "if": "later-", "what-is": "about-"}  # each lasts to the end of its sentence


def classes(tokens: list[str]) -> set[str]:
    """The classes in a text, such as `{"not", "not-handoff"}` for "this is not a handover"."""
    starts = _phrases()
    found = set()
    scope, denied_until, resume_at = "", 0, 0
    tokens = [*tokens, SENTENCE_END]  # no phrase runs past this, so looking ahead needs no bounds check
    for at, token in enumerate(tokens):
        if token not in starts or at < resume_at:
            continue
        if token == SENTENCE_END:
            scope, denied_until = "", 0
            continue
        if token == CLAUSE_END:
            denied_until = 0
            continue
        names, following = _branch(token)
        resume_at = ahead = at + 1
        while tokens[ahead] in following:
            longer, following = following[tokens[ahead]]
            ahead += 1
            if longer:
                names, resume_at = longer, ahead
        for name in names:
            if name == "not":
                denied_until = resume_at + _NEGATION_REACH
            elif name in _SCOPES:
                scope = _SCOPES[name]
            elif at < denied_until:
                name = "not-" + name
            elif scope:
                name = scope + name
            found.add(name)
    return found


@cache
def _phrases() -> dict[str, list[tuple[str, str]]]:
    """Each phrase and its class, by the phrase's first token."""
    phrases: dict[str, list[tuple[str, str]]] = {SENTENCE_END: [], CLAUSE_END: []}
    name = ""
    for line in data_lines("concepts.txt"):
        if line.startswith("["):
            name = line.strip("[]")
            continue
        for pattern in line.split("|"):
            for phrase in _spellings(pattern):
                if phrase.isascii():
                    first = phrase.partition(" ")[0]
                else:
                    first = _LISTED_TOKEN.findall(phrase)[0] if phrase[0].isascii() else phrase[0]
                phrases.setdefault(first, []).append((phrase, name))
    return phrases


@cache
def _branch(first: str) -> _Branch:
    """The phrases that start with a token, as a tree. Building only those that are met keeps loading quick."""
    root: _Branch = ([], {})
    for phrase, name in _phrases()[first]:
        branch = root
        for token in _LISTED_TOKEN.findall(phrase)[1:]:
            branch = branch[1].setdefault(token, ([], {}))
        branch[0].append(name)
    return root


def _spellings(pattern: str) -> list[str]:
    if "{" not in pattern:
        return [pattern]
    return ["".join(parts) for parts in product(*(part.split(",") for part in _CHOICE.split(pattern)))]
