"""What a reply comes to, in its own words."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from canvasd.model.cut import cut_words
from canvasd.prose import question
from canvasd.prose.subject import short_paths
from canvasd.prose.text import Line, lines_of, sentences_of
from canvasd.prose.vocabulary import patterns

_WORDS = patterns("replies.txt")
_ITEMS = patterns("items.txt")
_BOX_EDGE = re.compile(r"[─━═]{8}")


def upshot(reply: str, limit: int, besides: str = "") -> str:
    """Its first words of substance, and a verdict or a caveat wherever that stands."""
    said = [short_paths(text) for text in substance(reply) if text[1:].removesuffix(" …") not in besides or not besides]
    short = [text for text in reversed(said) if len(text) <= limit // 2]
    caveat = next((text for name in ("verdict", "caveat") for text in short if _WORDS[name].search(text)), "")
    said = list(_before_what_is_left(said))
    lead = _joined(said, limit)
    if caveat and caveat not in lead:
        lead = _joined([_joined(said, limit - len(caveat) - 3), caveat], limit)
    if lead or besides:
        return lead
    return cut_words(" ".join(line.text for line in lines_of(reply) if line.text), limit)


def first_words(reply: str, limit: int) -> str:
    """For a label. It reads no further than it must, since every reply of every session gets one."""
    return _joined(_before_what_is_left(map(short_paths, substance(reply))), limit) or upshot(reply, limit)


def gave_up(reply: str) -> str | None:
    """The sentence in which a reply says that the request failed: its first, or one that comes with regret."""
    opening = islice(substance(reply), None if _WORDS["regret"].search(reply) else 1)
    said = (text for at, text in enumerate(opening) if not at or _WORDS["regret"].match(text))
    return next(filter(_WORDS["gave_up"].search, said), None)


def brings_bad_news(reply: str) -> bool:
    """Whether it opens on a negative. That proves little, except just after a call has failed."""
    return any(map(_WORDS["bad_news"].search, islice(substance(reply), 2)))


def calls_a_failure_older(text: str) -> bool:
    return _WORDS["was_there_before"].search(text) is not None


def tells_of_a_discovery(text: str) -> bool:
    return _WORDS["discovery"].search(text) is not None


def substance(reply: str) -> Iterator[str]:
    """Its sentences, without cheers, preambles and offers."""
    for line in _telling_lines(reply):
        for sentence in sentences_of(line):
            filler = _WORDS["filler"].match(sentence)
            text = sentence[filler.end() if filler else 0 :]
            if text and not _WORDS["preamble"].match(text) and not question.WORDS["offer"].search(text):
                yield text[0].upper() + text[1:] if text != sentence and text.split()[0].isalpha() else text


def _before_what_is_left(sentences: Iterable[str]) -> Iterator[str]:
    """That is listed apart."""
    for at, text in enumerate(sentences):
        if at and _ITEMS["label"].fullmatch(text.rstrip(":：")):
            return
        yield text


def _telling_lines(reply: str) -> Iterator[str]:
    lines = [line for line in lines_of(reply) if line.text]
    edges = [at for at, line in enumerate(lines) if _BOX_EDGE.search(line.text)]
    aside = range(edges[0], edges[1] + 1) if len(edges) > 1 else range(0)  # such as a note for a learner
    offering = False
    for at, (before, line, after) in enumerate(zip([Line(""), *lines], lines, [*lines[1:], Line("")], strict=False)):
        names_a_file = line.heading and not line.outside_code.strip(" .:0123456789")
        table_header = line.cells and not before.cells
        if not line.bullet:
            offering = after.bullet and any(map(question.WORDS["offer"].search, sentences_of(line.text)[-1:]))
        elif offering:
            continue
        if at in aside or names_a_file or table_header or _WORDS["generic_heading"].fullmatch(line.text):
            continue
        if line.heading and line.text[-1].isalnum():
            yield f"{line.text}:"
        elif line.text.endswith(":") and not (line.heading or after.bullet or after.cells or after.heading):
            yield f"{line.text[:-1]} …"  # it brought in a block of code, which is left out
        else:
            yield line.text


def _gap_after(text: str) -> str:
    return "" if not text or text[-1] in "。！？：；" else " " if text[-1] in ".!?:;…" else "; "


def _joined(sentences: Iterable[str], limit: int) -> str:
    text = ""
    for sentence in sentences:
        longer = f"{text}{_gap_after(text)}{sentence}"
        if len(longer) > limit:
            return text.rstrip(":：") if len(text) > limit // 2 and text[-1] not in ":：" else cut_words(longer, limit)
        text = longer
    return text.rstrip(":：")
