"""Find the classes of `concepts.txt` in a text, and how each is meant: plainly, denied, put off or asked about."""

import re
from functools import cache
from itertools import accumulate, product

from canvasd.prose.cues import data_lines

SENTENCE_END, CLAUSE_END = ".", ","

_CHOICE = re.compile(r"\{(.*?)\}")
_LISTED_TOKEN = re.compile(r"[a-z]+|\S")
_NEGATION_REACH = 5  # tokens
_SCOPES = {"later": "later-", "if": "later-", "what-is": "about-"}  # each lasts to the end of its sentence


def classes(tokens: list[str]) -> set[str]:
    """The classes in a text, such as `{"not", "not-handoff"}` for "this is not a handover"."""
    found = set()
    scope, denied_until, end, phrases = "", 0, 0, _phrases()
    for start, token in enumerate(tokens):
        if start >= end and token in (SENTENCE_END, CLAUSE_END):
            scope, denied_until = scope if token == CLAUSE_END else "", 0
        if start < end or token not in phrases:
            continue
        names, end = _longest_phrase(tokens, start)
        for name in names:
            if name == "not":
                denied_until = end + _NEGATION_REACH
            elif name in _SCOPES:
                scope = _SCOPES[name]
            else:
                name = ("not-" if start < denied_until else scope) + name
            found.add(name)
    return found


def _longest_phrase(tokens: list[str], start: int) -> tuple[list[str], int]:
    """The classes of the longest phrase that begins at `start`, and where it ends."""
    longest: tuple[list[str], int] = [], start + 1
    for end in range(start + 1, len(tokens) + 1):
        names = _phrases().get(" ".join(tokens[start:end]))
        if names is None:
            break
        longest = (names, end) if names else longest
    return longest


@cache
def _phrases() -> dict[str, list[str]]:
    """The classes of each phrase. What only begins a phrase is listed too, with none."""
    phrases: dict[str, list[str]] = {}
    for line in data_lines("concepts.txt"):
        if line.startswith("["):
            name = line.strip("[]")
            continue
        for pattern in line.split("|"):
            for parts in product(*(part.split(",") for part in _CHOICE.split(pattern))):
                for beginning in accumulate(_LISTED_TOKEN.findall("".join(parts)), "{} {}".format):
                    names = phrases.setdefault(beginning, [])
                names.append(name)
    return phrases
