"""Find the classes of `concepts.txt` in a text, and how each is meant: plainly, denied, put off or asked about."""

import re
from functools import cache
from itertools import product
from typing import TypeAlias

from canvasd.trigger.boundary.data import data_lines

_Tree: TypeAlias = dict[str, tuple[list[str], "_Tree"]]  # token: the classes that end here, and what may follow

_CHOICE = re.compile(r"\{(.*?)\}")
_LISTED_TOKEN = re.compile(r"[a-z]+|\S")
_CLAUSE_ENDS = ",;:"
_SENTENCE_ENDS = ".!?\n"
_NEGATION_REACH = 5  # tokens
_SCOPES = {"later": "later-", "if": "later-", "what-is": "about-"}


def clauses(tokens: list[str]) -> list[list[str]]:
    """The classes in each clause, in order, such as `["not", "not-handoff"]` for "this is not a handover"."""
    tree = _tree()
    found: list[list[str]] = [[]]
    scope, denied_until, resume_at, size = "", -1, 0, len(tokens)
    for at, token in enumerate(tokens):
        if token not in tree or at < resume_at:
            continue
        names, following = tree[token]
        resume_at = ahead = at + 1
        while ahead < size and tokens[ahead] in following:
            longer, following = following[tokens[ahead]]
            ahead += 1
            if longer:
                names, resume_at = longer, ahead
        for name in names:
            if name == "clause-end" or name == "sentence-end":
                if found[-1]:
                    found.append([])
                denied_until = -1
                if name == "sentence-end":
                    scope = ""
            elif name == "not":
                denied_until = resume_at + _NEGATION_REACH
                found[-1].append(name)
            elif name in _SCOPES:
                scope = _SCOPES[name]
                found[-1].append(name)
            elif name != "plain":
                found[-1].append(("not-" if at < denied_until else scope) + name)
    return found


@cache
def _tree() -> _Tree:
    tree: _Tree = {mark: (["clause-end"], {}) for mark in _CLAUSE_ENDS}
    tree |= {mark: (["sentence-end"], {}) for mark in _SENTENCE_ENDS}
    name = ""
    for line in data_lines("concepts.txt"):
        if line.startswith("["):
            name = line.strip("[]")
            continue
        for pattern in line.split("|"):
            for phrase in _spellings(pattern):
                level = tree
                for token in _LISTED_TOKEN.findall(phrase):
                    names, level = level.get(token) or level.setdefault(token, ([], {}))
                if name not in names:
                    names.append(name)
    return tree


def _spellings(pattern: str) -> list[str]:
    if "{" not in pattern:
        return [pattern]
    return ["".join(parts) for parts in product(*(part.split(",") for part in _CHOICE.split(pattern)))]
