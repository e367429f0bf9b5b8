"""Markdown as plain lines and sentences, within fixed bounds."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

MAX_TEXT = 40_000
MAX_LINE = 2_000
BOLD = 7  # the heading level of a line that is all bold


class Lazy:
    """A case-blind pattern that is compiled on first use, so that importing stays cheap."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def re(self) -> re.Pattern[str]:
        return re.compile(self.source, re.IGNORECASE | re.ASCII)  # ASCII: \b must hold between 跑 and "test"


class Cue(Lazy):
    """Lower-case fragments, one of which a costlier pattern needs. Testing for them spares most text that pattern."""

    @cached_property
    def re(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def is_in(self, text: str) -> bool:
        return self.re.search(text.lower()) is not None


class Line(NamedTuple):
    text: str  # without its bullet, number, box or hashes; empty for a blank line or a rule
    indent: int = 0
    heading: int = 0  # its level
    bullet: bool = False
    ticked: bool | None = None  # None without a checkbox
    cells: tuple[str, ...] = ()


_START = re.compile(r"(#{1,6} +)?([-*+•·] +|\d{1,3}(?:[.)] +|[、）] *))?(\[[ xX]\] *|[☐☑⬜] *)?")
_BOLD_LINE = re.compile(r"[^\w*]{0,4}\*\*[^*]{1,80}\*\*[:：]?")
_LINK = re.compile(r"!?\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_STRUCK = re.compile(r"~~[^~]{1,500}~~")
_EMPHASIS = re.compile(r"(?<![\w*])([*_])(?=[^\s*_])([^*_]{1,200})(?<=\S)\1(?![\w*])")
_MAY_BREAK = re.compile(r"[.!?] |[。！？]")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!/\.\.\.)(?<! \.) +|(?<=[。！？])")


def lines_of(markdown: str, wanted: Callable[[str], bool] | None = None) -> Iterator[Line]:
    """Every line but those in code blocks and block quotes. A very long text is read at its start and its end.

    `wanted` is asked about each line as it was written, which spares parsing the others.
    """
    if len(markdown) > MAX_TEXT:
        half = MAX_TEXT // 2
        tail = markdown[-half:].partition("\n")[2] or markdown[-MAX_LINE:]
        yield from _lines(markdown[:half], wanted)
        in_code = markdown.count("```", 0, len(markdown) - len(tail)) % 2
        yield from _lines("```\n" * in_code + tail, wanted)
    else:
        yield from _lines(markdown, wanted)


def _lines(markdown: str, wanted: Callable[[str], bool] | None) -> Iterator[Line]:
    fence = ""
    for raw in markdown.splitlines():
        text = raw.strip()
        if fence:
            if text.startswith(fence) and not text.strip(fence[0]):
                fence = ""
        elif text.startswith(("```", "~~~")) and text[0] * 3 not in text.lstrip(text[0]):
            fence = text[: len(text) - len(text.lstrip(text[0]))]
        elif wanted and not wanted(text):
            continue
        elif not text.strip("-*_="):
            yield Line("")
        elif text[0] == "|":
            if text.strip("|-: "):
                cells = tuple(plain(cell) for cell in text[:MAX_LINE].strip("|").split("|"))
                yield Line(": ".join(cells), cells=cells)
        elif text[0] != ">":
            yield _line(text, len(raw) - len(raw.lstrip()))


def _line(text: str, indent: int) -> Line:
    start = _START.match(text)
    assert start is not None  # every part of it is optional
    hashes, bullet, box = start.groups()
    text = text[start.end() :]
    if len(text) > MAX_LINE:
        text = f"{text[: MAX_LINE // 2]} … {text[-MAX_LINE // 2 :]}"
    heading = hashes.count("#") if hashes else BOLD if not bullet and not box and _BOLD_LINE.fullmatch(text) else 0
    ticked = box.strip() not in ("[ ]", "☐", "⬜") if box else None
    return Line(plain(text), indent, heading, bool(bullet or box) and not hashes, ticked)


def plain(text: str) -> str:
    """Drop inline Markdown, and leave what stood in backticks as it was."""
    if "~~" in text:
        text = _STRUCK.sub("", text)
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if "*" not in text and "_" not in text:
        return text.replace("`", "").strip()
    parts = text.split("`")
    for at in range(0, len(parts), 2):
        part = parts[at].replace("**", "")
        parts[at] = _EMPHASIS.sub(r"\2", part) if "*" in part or "_" in part else part
    return "".join(parts).strip()


def sentences_of(text: str) -> list[str]:
    if not _MAY_BREAK.search(text):
        return [text] if text else []
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]
