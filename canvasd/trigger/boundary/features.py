"""Describe a run by the words and classes in its parts. The fit and the detector both see a run only this way."""

from dataclasses import dataclass
from itertools import pairwise

from canvasd.trigger.boundary.concepts import clauses
from canvasd.trigger.boundary.structure import prompt_text, reply_parts
from canvasd.trigger.boundary.words import tokens


@dataclass(frozen=True, slots=True)
class Group:
    """The features of one sort that one part of a run has."""

    name: str
    features: set[str]
    usual: int

    @property
    def share(self) -> float:
        """What each feature counts for. More than the usual number share their say, so that bulk cannot win."""
        return 1.0 if len(self.features) <= self.usual else float((self.usual / len(self.features)) ** 0.5)


def describe(prompt: str, reply: str) -> list[Group]:
    parts = reply_parts(reply)
    asked, opening, body = tokens(prompt_text(prompt)), tokens(parts.opening), tokens(parts.body)
    ending = tokens(parts.ending)
    in_prompt, in_opening, in_ending = clauses(asked), clauses(opening), clauses(ending)
    in_headings = clauses(tokens(parts.headings))
    in_reply = in_opening + clauses(body) + in_ending + in_headings
    of_prompt, of_reply = _classes(in_prompt), _classes(in_reply)
    if parts.ending.endswith(("?", "？")):
        in_ending.append(["question"])
    return [
        Group("prompt words", _words(asked), 8),
        Group("reply words", _words(opening + body + ending), 16),
        Group("prompt", of_prompt, 4),
        Group("prompt pairs", _pairs(in_prompt), 4),
        Group("reply", of_reply, 6),
        Group("reply pairs", _pairs(in_reply), 6),
        Group("opening", _classes(in_opening), 4),
        Group("ending", _classes(in_ending), 4),
        Group("headings", _classes(in_headings), 4),
        Group("both", of_prompt & of_reply, 4),
        Group("either", of_prompt | of_reply, 8),
    ]


def _words(text: list[str]) -> set[str]:
    words = set(text) - {"\n", ".", ",", ";", ":"}
    if not "".join(words).isascii():
        words.update(a + b for a, b in pairwise(text) if a >= "一" and b >= "一")
    return words


def _classes(found: list[list[str]]) -> set[str]:
    return set().union(*found)


def _pairs(found: list[list[str]]) -> set[str]:
    """Classes that stand near each other in a clause, in either order: "all done" and "finished everything"."""
    return {
        f"{a}+{b}" if a < b else f"{b}+{a}"
        for clause in found
        for at, a in enumerate(clause)
        for b in clause[at + 1 : at + 4]
        if a != b
    }
