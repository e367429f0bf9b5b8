"""What a reply comes to, in its own words."""

import re
from collections.abc import Iterator

from canvasd.model.cut import cut_words
from canvasd.prose import question
from canvasd.prose.subject import short_paths
from canvasd.prose.text import Line, lines_of, sentences_of
from canvasd.prose.vocabulary import patterns

_WORDS = patterns("replies.txt")
_BOX_EDGE = re.compile(r"[─━═]{8}")


def upshot(reply: str, limit: int, besides: str = "") -> str:
    """Its first words of substance, and a caveat wherever that stands."""
    said = [short_paths(text) for text in substance(reply) if text[1:] not in besides or not besides]
    caveat = next((text for text in reversed(said) if _WORDS["caveat"].search(text) and len(text) <= limit // 2), "")
    lead = _joined(said, limit)
    if caveat and caveat not in lead:
        lead = _joined([_joined(said, limit - len(caveat) - 3), caveat], limit)
    if lead or besides:
        return lead
    return cut_words(" ".join(line.text for line in lines_of(reply) if line.text), limit)


def gave_up(reply: str) -> str | None:
    """The sentence in which a reply opens by saying that the request failed."""
    opening = next(substance(reply), "")
    return opening if _WORDS["gave_up"].search(opening) else None


def tells_of_a_discovery(text: str) -> bool:
    return _WORDS["discovery"].search(text) is not None


def substance(reply: str) -> Iterator[str]:
    boxed = False
    lines = lines_of(reply)
    has_box = sum(bool(_BOX_EDGE.search(line.text)) for line in lines) > 1
    lines = tuple(line for line in lines if line.text)
    for before, line, after in zip((Line(""), *lines), lines, (*lines[1:], Line("")), strict=False):
        if line.text.endswith(":") and not (line.heading or after.bullet or after.cells or after.heading):
            line = line._replace(text=line.text[:-1] + " …")  # it brought in a block of code, which is left out
        if has_box and _BOX_EDGE.search(line.text):  # an aside, such as a note for a learner
            boxed = not boxed
        elif line.heading and not line.outside_code.strip(" .:0123456789"):
            continue  # only a file's name, over what was done to it
        elif not (boxed or _WORDS["generic_heading"].fullmatch(line.text) or (line.cells and not before.cells)):
            for sentence in sentences_of(line.text):
                filler = _WORDS["filler"].match(sentence)
                text = sentence[filler.end() if filler else 0 :]
                if text and not _WORDS["preamble"].match(text) and not question.WORDS["offer"].search(text):
                    yield text[0].upper() + text[1:] if text != sentence and text.split()[0].isalpha() else text


def _joined(sentences: list[str], limit: int) -> str:
    text = ""
    for sentence in sentences:
        longer = f"{text}{'' if not text else ' ' if text[-1] in '.!?:;…。！？：；' else '; '}{sentence}"
        if len(longer) > limit:
            return text.rstrip(":：") if len(text) > limit // 2 and text[-1] not in ":：" else cut_words(longer, limit)
        text = longer
    return text.rstrip(":：")
