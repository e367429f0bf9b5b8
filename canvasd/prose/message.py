"""A message's Markdown as sentences, within fixed bounds. No other module reads Markdown or splits sentences."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from canvasd.prose.cues import cue, folded

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_TEXT = 24_000
MAX_LINE = 2_000
BOLD = 7  # the heading level of a line that is all bold

# HTML, entities and escapes are left out: in a chat, "<name>" and "C:\.config" mean what they show.
_BLOCKS = ("code", "fence", "hr", "list", "heading", "table")
_SPANS = ("backticks", "emphasis", "strikethrough", "link", "image", "autolink")
_BLOCK_MARK = re.compile(r"(?m)^[\s\d#*+`~_-]|\||\r")
_INLINE_MARK = re.compile(r"[`*_~\[<]")
# What people write for a list, and Markdown does not take for one.
_LOOSE_ITEM = re.compile(r"(?P<bullet>[-•·・] *|\d{1,3}(?:[.)] +|[、）] *))?(?P<box>\[[ xX]\] *|[☐☑⬜] *)?")
_BOLD_LINE = re.compile(r"[^\w*]{0,4}\*\*[^*]{1,80}\*\*[:：]?")
_BOXED_NOTE = re.compile(r"(?m)^.{0,3}★.{0,40}─{8}.*\n(?:.*\n){0,40}?.{0,3}─{8}.*")
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\.\.)(?<! \.) ")
_QUOTED = re.compile(r'"[^"]{1,300}"|“[^“”]{1,300}”|「[^「」]{1,300}」|(?<![^\s(])\'[^\']{1,120}\'(?!\w)')
_QUESTION_END = re.compile(r"(?i)[?？](?:\W{0,8}| ?[(（].{0,200}[)）])$|\(y(?:es)? ?/ ?no?\)\W*$")


class Line(NamedTuple):
    text: str  # without markup, bullet, number or box
    paragraph: int  # its number; the items of a list share that of the line that brings them in
    indent: int = 0
    heading: int = 0  # its level
    bullet: bool = False
    ticked: bool | None = None  # None without a checkbox
    cells: tuple[str, ...] = ()  # of a table's row, below its header
    code: tuple[str, ...] = ()  # what stood in backticks


class Sentence(NamedTuple):
    text: str
    own: str  # folded, and without what it quotes: the writer's own words, in which cues are sought
    line: Line

    def says(self, name: str) -> bool:
        return cue(name).search(self.own) is not None

    @property
    def is_question(self) -> bool:
        return _QUESTION_END.search(self.own[-210:]) is not None


Sentences = tuple[Sentence, ...]


def whole(message: str) -> Sentences:
    """All but code blocks, block quotes and boxed notes. A very long text is read at its start and its end."""
    return ends(message, MAX_TEXT // 2, MAX_TEXT // 2)


def ends(message: str, first: int, last: int) -> Sentences:
    message = _unboxed(message)
    return _parse(message) if len(message) <= first + last else start(message, first) + end(message, last)


def start(message: str, chars: int) -> Sentences:
    return _parse(_unboxed(message)[:chars])


def end(message: str, chars: int) -> Sentences:
    message = _unboxed(message)
    if len(message) <= chars:
        return _parse(message)
    tail = message[-chars:].partition("\n")[2] or message[-chars:]
    in_code = message.count("```", 0, len(message) - len(tail)) % 2
    return _parse("```\n" * in_code + tail)


def plain(text: str) -> str:
    """Drop inline Markdown, and leave what stood in backticks as it was."""
    return _without_markup(text)[0]


def _unboxed(message: str) -> str:
    return (_BOXED_NOTE.sub("", message) if "★" in message else message).rstrip()


@lru_cache(maxsize=256)
def _parse(markdown: str) -> Sentences:
    return tuple(
        Sentence(text, folded(_QUOTED.sub("…", text)), line)
        for line in _lines(markdown)
        for text in map(str.strip, _SENTENCE_END.split(line.text))
        if text
    )


def _lines(markdown: str) -> Iterator[Line]:
    source = markdown.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not _BLOCK_MARK.search(markdown):  # most of a chat is one plain paragraph
        yield from (_line(text.strip(), 0) for text in source if not text.startswith(">"))
        return
    tokens = _parser(_BLOCKS).parse(markdown)
    paragraph, cells = 0, list[str]()
    for at, token in enumerate(tokens):
        paragraph += token.level == 0 and token.type in ("paragraph_open", "heading_open", "table_open", "fence")
        if token.type == "tr_close" and cells:
            yield _line(": ".join(cells), paragraph)._replace(bullet=False, cells=tuple(map(plain, cells)))
            cells = []
        elif token.type == "inline" and tokens[at - 1].tag == "td":
            cells += [token.content[:MAX_LINE]] * bool(token.content)
        elif token.type == "inline" and token.map and tokens[at - 1].tag != "th":
            yield from _block_lines(token, tokens[at - 1], tokens[at - 2], source[token.map[0] :], paragraph)


def _block_lines(block: "Token", parent: "Token", outer: "Token", source: list[str], paragraph: int) -> Iterator[Line]:
    if parent.type == "heading_open":
        yield _line(block.content, paragraph)._replace(heading=len(parent.markup), bullet=False)
        return
    for at, (text, raw) in enumerate(zip(block.content.split("\n"), source, strict=False)):
        # Only marked lines are quoted: people answer right below, where Markdown would go on quoting.
        if not text.lstrip().startswith(">"):
            in_list = not at and outer.type == "list_item_open"
            yield _line(text.strip(), paragraph, len(raw) - len(raw.lstrip()), in_list)


def _line(text: str, paragraph: int, indent: int = 0, in_list: bool = False) -> Line:
    marks = _LOOSE_ITEM.match(text)
    assert marks  # every part of it is optional
    bullet, text = in_list or bool(marks[0]), text[marks.end() :]
    if len(text) > MAX_LINE:
        text = f"{text[: MAX_LINE // 2]} … {text[-MAX_LINE // 2 :]}"
    heading = BOLD if not bullet and _BOLD_LINE.fullmatch(text) else 0
    ticked = marks["box"].strip() not in ("[ ]", "☐", "⬜") if marks["box"] else None
    shown, code = _without_markup(text)
    return Line(shown, paragraph, indent, heading, bullet, ticked, (), code)


def _without_markup(text: str) -> tuple[str, tuple[str, ...]]:
    """What a text shows, less what is struck out; and its spans of code."""
    if not _INLINE_MARK.search(text):
        return text.strip(), ()
    shown, code, struck = [], [], 0
    for span in _parser(_SPANS).parseInline(text)[0].children or ():
        struck += span.nesting if span.tag == "s" else 0
        if span.type == "code_inline" and not struck:
            shown.append(span.content)
            code.append(span.content)
        elif not struck:  # `__` is more often `__init__` than bold; and Markdown finds none in **待辦：**補測試
            shown.append(span.markup if span.markup == "__" else span.content.replace("**", ""))
    return "".join(shown).strip(), tuple(code)


@cache
def _parser(rules: tuple[str, ...]) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to load, and a command that finds nothing new reads no Markdown

    class AnyLink(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """Only a link's text is kept, so `file:` targets are as harmless as any."""
            return True

    return AnyLink("zero").enable(rules).disable("inline" if rules == _BLOCKS else [])
