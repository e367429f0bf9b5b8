"""Whether a reply leaves the work waiting for the user, and with what words."""

from itertools import takewhile
from typing import Literal

from canvasd.model.cut import cut_words
from canvasd.prose.text import MAX_TEXT, QUOTED, Line, lines_of, sentences_of
from canvasd.prose.vocabulary import patterns

MAX_QUESTION = 300
_LAST_PARAGRAPHS = 2
_LAST_LINES = 12

WORDS = patterns("questions.txt")

# Whether the run made changes, owes one that was asked for, only looked into something, or only talked.
Stage = Literal["changed", "owes", "looked", "talked"]


def question_of(reply: str, stage: Stage) -> str | None:
    """The same offer is courtesy after the work, and a request for leave before it."""
    waits = []
    undelivered = stage == "owes" or WORDS["draft"].search(reply, 0, MAX_TEXT) is not None
    lines = _closing_lines(reply)
    if stage == "looked":
        lines = list(takewhile(lambda line: not WORDS["open_questions"].fullmatch(line.text), lines))
    for line in lines:
        sentences = sentences_of(line.text)
        for at, sentence in enumerate(sentences):
            if not _is_rhetorical(sentences[at:]) and _waits(sentence, line, stage, undelivered):
                waits.append(sentence)
    if not waits:
        return None
    options = _options(reply) if len(waits) == 1 and WORDS["choice"].search(waits[0]) else []
    return cut_words(" ".join(waits) + f" {'; '.join(options)}." * bool(options), MAX_QUESTION)


def _waits(sentence: str, line: Line, stage: Stage, undelivered: bool) -> bool:
    unquoted = QUOTED.sub(lambda quote: quote[0][:4] + "…", sentence)

    def says(name: str) -> bool:
        return WORDS[name].search(unquoted) is not None

    if line.cells:
        return False
    if undelivered and says("delivers") and (_is_question(sentence) or says("on_your_word")):
        return not says("small_talk")
    if not _is_question(sentence):
        holds = not line.bullet and (says("holds") or (stage == "owes" and says("will_then")))
        return holds and not (says("optional") or says("small_talk"))
    if says("small_talk"):
        return False
    if stage == "talked" and not says("offer"):
        return says("asks_for_something") or says("either") or says("gate")
    if says("choice") or (says("gate") and not (stage == "changed" and says("extra"))):
        return True
    if not says("offer"):
        return not (stage == "changed" and (says("invites_feedback") or says("extra")))
    return stage != "changed" and not says("extra") and (says("either") or (stage == "owes" and says("act")))


def _is_question(sentence: str) -> bool:
    return sentence.rstrip(')）"”*_ 😊🙂👍').endswith(("?", "？"))


def _is_rhetorical(sentences: list[str]) -> bool:
    """The first is a question that the agent goes on to answer."""
    first, *rest = sentences
    answered = bool(rest) and not any(map(_is_question, rest)) and not WORDS["either"].search(first)
    return answered and _is_question(first) and not WORDS["addressed"].search(" ".join([first, rest[0]]))


def _closing_lines(reply: str) -> list[Line]:
    """The last paragraphs. A list belongs to the paragraph that brings it in."""
    kept: list[Line] = []
    paragraphs = 0
    for line in reversed(lines_of(reply)):
        if line.heading and kept and not kept[-1].bullet:
            break  # a question in a heading is answered under it
        if line.text:
            kept.append(line)
        elif kept and not kept[-1].bullet and not kept[-1].indent:
            paragraphs += 1
        if paragraphs == _LAST_PARAGRAPHS or len(kept) > _LAST_LINES:
            break
    return kept[::-1]


def _options(reply: str) -> list[str]:
    """The first words of each item in the list that a question such as "Which do you want?" follows or brings in."""
    lines = [line for line in lines_of(reply) if line.text and not line.indent]
    listed = [bool(line.bullet or WORDS["option"].match(line.text)) for line in lines]
    end = len(lines) if listed[-1:] == [True] else len(lines) - 1
    start = next((at + 1 for at in reversed(range(end)) if not listed[at]), 0)
    options = [cut_words(WORDS["option_detail"].split(line.text)[0], 70) for line in lines[start:end]]
    return options if len(options) > 1 else []
