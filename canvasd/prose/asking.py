"""Hear a prompt that asks for a boundary by name, however tersely and in whatever language."""

from typing import cast

from canvasd.model.decision import BoundaryKind
from canvasd.prose import message
from canvasd.prose.cues import cue, folded
from canvasd.prose.message import Sentence

_SHORT_REPLY = 200  # a longer one has delivered something, whatever it also asks or promises


def boundary_asked(prompt: str, reply: str) -> BoundaryKind | None:
    """None too if a short reply asks back or puts it off, or if it has a condition and the reply does not name it."""
    if not cue("boundary").search(folded(prompt[:1500] + prompt[-500:])):
        return None
    for sentence in message.ends(prompt, 1500, 500):
        if not cue("taken_back").search(sentence.line.text) and (kind := _asked_in(sentence)):
            opening = message.start(reply, _SHORT_REPLY)
            asks_back = any(one.is_question for one in opening[:1])
            if len(reply) < _SHORT_REPLY and (asks_back or any(one.says("puts_off") for one in opening)):
                return None
            return kind if not sentence.says("condition") or any(one.says("boundary") for one in opening) else None
    return None


def _asked_in(sentence: Sentence) -> BoundaryKind | None:
    own = sentence.own
    for clause in cue("clause_break").split(own) if not own.startswith(("/", "$")) else [own]:
        named = cue("boundary").search(clause)
        if named is None or named[0] in sentence.line.code:
            continue
        before, after = clause[: named.start()], clause[named.end() :]
        is_command = before.startswith(("/", "$")) and after[:1] in ("", " ", "@")
        ends_there = (is_command or cue("asks_after").search(after)) and after[:1] != "/"
        is_bare = ends_there and not cue("asks_before").sub("", before)
        if (is_bare or sentence.says("asks_abroad")) and not cue("not_asked").search(clause if "," in own else own):
            return cast(BoundaryKind, named.lastgroup)
    return None
