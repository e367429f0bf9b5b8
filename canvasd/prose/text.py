"""A message's Markdown as plain lines and sentences, within fixed bounds. No other module reads Markdown."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_TEXT = 24_000
MAX_LINE = 2_000
BOLD = 7  # the heading level of a line that is all bold

# HTML, entities and escapes are left out: in a chat, "<name>" and "C:\.config" mean what they show.
_BLOCKS = ("code", "fence", "hr", "list", "heading", "table")
_SPANS = ("backticks", "emphasis", "strikethrough", "link", "image", "autolink")

# What people write for a list, and Markdown does not take for one.
_LOOSE_ITEM = re.compile(r"(?P<bullet>[-•·] +|\d{1,3}(?:[.)] +|[、）] *))?(?P<box>\[[ xX]\] *|[☐☑⬜] *)?")
_INLINE_MARK = re.compile(r"[`*_~\[<]")
_BOLD_LINE = re.compile(r"[^\w*]{0,4}\*\*[^*]{1,80}\*\*[:：]?")
_NO_ABBREVIATION = r"(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!/\.\.\.)(?<! \.)"
_SENTENCE_END = re.compile(rf"[.!?。！？](?:(?<=[。！？])|(?= ){_NO_ABBREVIATION})")
QUOTED = re.compile(
    r'"[^"\n]{1,300}"|“[^“”\n]{1,300}”|「[^「」\n]{1,300}」|『[^『』\n]{1,300}』'
    r"|(?<![^\s(])'[^'\n]{1,120}'(?!\w)"
)


@cache
def pattern(source: str) -> re.Pattern[str]:
    """A case-blind pattern for prose. ASCII, so that a word boundary holds between 跑 and "test"."""
    return re.compile(source, re.IGNORECASE | re.ASCII)


class Line(NamedTuple):
    text: str  # without markup, bullet, number or box; empty between paragraphs
    indent: int = 0
    heading: int = 0  # its level
    bullet: bool = False  # it begins a list item
    ticked: bool | None = None  # None without a checkbox
    cells: tuple[str, ...] = ()  # of a table's row; the first row is the header
    outside_code: str = ""  # `text` without what stood in backticks


def lines_of(markdown: str) -> tuple[Line, ...]:
    """Every line but those in code blocks and block quotes. A very long text is read at its start and its end."""
    if len(markdown) <= MAX_TEXT:
        return _parse(markdown.rstrip("\n"))
    tail = markdown[-MAX_TEXT // 2 :].partition("\n")[2] or markdown[-MAX_LINE:]
    in_code = markdown.count("```", 0, len(markdown) - len(tail)) % 2
    return (*_parse(markdown[: MAX_TEXT // 2]), Line(""), *_parse("```\n" * in_code + tail))


def plain(text: str) -> str:
    """Drop inline Markdown, and leave what stood in backticks as it was."""
    return _without_markup(text)[0]


def sentences_of(text: str) -> list[str]:
    cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
    return [sentence for start, end in pairwise(cuts) if (sentence := text[start:end].strip())]


@cache
def _parser(rules: tuple[str, ...]) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to load, and a command that finds nothing new reads no Markdown

    class AnyLink(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """Only a link's text is kept, so `file:` targets are as harmless as any."""
            return True

    return AnyLink("zero").enable(rules).disable("inline" if rules == _BLOCKS else [])


@lru_cache(maxsize=16)  # a reply is read for its boundary, its claims, its open items and its result
def _parse(markdown: str) -> tuple[Line, ...]:
    source = markdown.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    lines: list[Line] = []
    following = 0
    for number, line in _numbered_lines(_parser(_BLOCKS).parse(markdown), source):
        under_header = line.cells and number == following + 1 and "|" in source[following]
        if lines and number > following and not under_header:
            lines.append(Line(""))
        lines.append(line)
        following = number + 1
    return tuple(lines)


def _numbered_lines(tokens: list["Token"], source: list[str]) -> Iterator[tuple[int, Line]]:
    cells: list[str] = []
    number = 0
    for at, token in enumerate(tokens):
        number = token.map[0] if token.map else number
        if token.type == "tr_close":
            yield number, _line(": ".join(cells))._replace(bullet=False, cells=tuple(map(plain, cells)))
            cells = []
        elif token.type != "inline":
            continue
        elif (parent := tokens[at - 1]).tag in ("th", "td"):
            cells.append(token.content[:MAX_LINE])
        elif parent.type == "heading_open":
            yield number, _line(token.content)._replace(heading=len(parent.markup), bullet=False)
        else:
            for offset, text in enumerate(token.content.split("\n")):
                raw = source[number + offset]
                # Only marked lines are quoted: people answer right below, where Markdown would go on quoting.
                if not text.lstrip().startswith(">"):
                    in_list = not offset and tokens[at - 2].type == "list_item_open"
                    yield number + offset, _line(text.strip(), len(raw) - len(raw.lstrip()), in_list)


def _line(text: str, indent: int = 0, in_list: bool = False) -> Line:
    start = _LOOSE_ITEM.match(text)
    assert start  # every part of it is optional
    bullet, text = in_list or bool(start[0]), text[start.end() :]
    if len(text) > MAX_LINE:
        text = f"{text[: MAX_LINE // 2]} … {text[-MAX_LINE // 2 :]}"
    heading = BOLD if not bullet and _BOLD_LINE.fullmatch(text) else 0
    ticked = start["box"].strip() not in ("[ ]", "☐", "⬜") if start["box"] else None
    shown, outside_code = _without_markup(text)
    return Line(shown, indent, heading, bullet, ticked, (), outside_code)


def _without_markup(text: str) -> tuple[str, str]:
    """What a text shows, less what is struck out: with what stood in backticks, and without."""
    if not _INLINE_MARK.search(text):
        return text.strip(), text.strip()
    spans, struck = [], 0
    for span in _parser(_SPANS).parseInline(text)[0].children or ():
        struck += span.nesting if span.tag == "s" else 0
        if not struck:
            spans.append(span)
    return _joined(spans), _joined([span for span in spans if span.type != "code_inline"])


def _joined(spans: list["Token"]) -> str:
    return "".join(map(_shown, spans)).strip()


def _shown(span: "Token") -> str:
    if span.markup == "__":  # more often `__init__` than bold
        return span.markup
    # Markdown finds no bold in **待辦：**補測試, though it is meant.
    return span.content.replace("**", "") if span.type == "text" else span.content
