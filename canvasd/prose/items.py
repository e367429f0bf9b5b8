"""The open, next and blocked items of a closing message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from canvasd.prose import message
from canvasd.prose.cues import cue, folded
from canvasd.prose.message import Line, Sentence

MAX_ITEMS = 200
MAX_ITEM = 300

_LABELLED = re.compile(r"([^:：]{1,40})[:：] ?(.*)")
_ORNAMENT = re.compile(r"^\W+|\W+$")


class OpenItem(NamedTuple):
    kind: str  # open, next or blocked
    text: str


def open_items(reply: str) -> list[OpenItem]:
    items: dict[str, OpenItem] = {}
    for kind, text in _listed(message.whole(reply)):
        text, own = " ".join(text[:MAX_ITEM].split()).rstrip(".。;；:：,，"), folded(text)
        is_no_work = any(cue(name).search(own) for name in ("nothing", "offer", "optional"))
        if text and not (is_no_work or text.endswith(("?", "？"))):
            items.setdefault(text.casefold(), OpenItem(kind, text))
    return list(items.values())[:MAX_ITEMS]


def _listed(sentences: message.Sentences) -> Iterator[tuple[str, str]]:
    """What stands under a label such as "Next steps", beside an empty box, or in a sentence that says so."""
    kind: str | None = None
    label = last = Line("", 0)
    for sentence in sentences:
        line, begins, last = sentence.line, sentence.line is not last, sentence.line
        is_label = line.heading or line.text.endswith((":", "："))
        if kind and (line.heading or _is_past(label, line)):
            kind = None
        if is_label and (found := _kind_of(sentence.text)):
            kind, label = found, line
        elif line.ticked is False or (kind and not (is_label or line.ticked)):
            if begins and (line.indent < 2 or label.bullet):
                yield kind or "open", line.text
        elif status := next(filter(None, map(_kind_of, line.cells[1 + line.text[0].isdecimal() :])), None):
            yield status, line.cells[line.text[0].isdecimal()]
        elif not line.ticked:
            yield from _in_sentence(sentence)


def _is_past(label: Line, line: Line) -> bool:
    """A label has its list, or the one paragraph below it."""
    if label.bullet:
        return line.indent <= label.indent and line is not label
    return line.paragraph > label.paragraph + bool(label.heading) or (line is not label and line.text.endswith(":"))


def _in_sentence(sentence: Sentence) -> Iterator[tuple[str, str]]:
    kind = None
    for part in re.split(r"; |；", sentence.text):
        while labelled := _LABELLED.fullmatch(part):
            if (found := _kind_of(labelled[1])) is None and kind:
                break
            kind, part = found, labelled[2]
        if kind:
            yield kind, part
    said = None if kind or sentence.line.cells else cue("left_sentence").search(sentence.own)
    if said and not sentence.says("condition"):
        yield said.lastgroup or "open", sentence.text


def _kind_of(label: str) -> str | None:
    found = cue("left_label").fullmatch(_ORNAMENT.sub("", folded(label[:80])))
    return found.lastgroup if found else None
