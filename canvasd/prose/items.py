"""The open, next and blocked items of a closing message."""

import re
from collections.abc import Iterator

from canvasd.model.checks import ItemKind, OpenItem
from canvasd.prose.text import BOLD, Line, lines_of, sentences_of
from canvasd.prose.vocabulary import patterns

MAX_ITEMS = 200
MAX_ITEM = 300
MAX_LABEL = 70

_WORDS = patterns("items.txt")
_KINDS: dict[str | None, ItemKind] = {"open": "open", "next": "next", "blocked": "blocked"}
_ORNAMENT = re.compile(r"^[^\w(（.~/$@\"'“「<#-]+")
_PARTS = re.compile(r"; |；| [|·] |，(?=[^，：]{2,5}：)")
_ASIDE = re.compile(r"\([^()]*\)")
_COLON = re.compile(r"[:：—–]| - ")


def open_items(reply: str, *, reports: bool = False) -> list[OpenItem]:
    """If the reply only `reports` on other things, just its next steps and what it says of its own work count."""
    items: dict[str, OpenItem] = {}
    lines = lines_of(reply)
    titles = [line.text for at, line in enumerate(lines) if line.heading or not at]
    reader = _Reader(any(map(_WORDS["handoff"].search, titles)), any(map(_WORDS["review"].search, titles)))
    for line in lines:
        for item in reader.read(line):
            if reader.kind and reader.advice:
                continue
            if reports and not (reader.handoff or reader.kind == "next" or _WORDS["own_work"].search(item.text)):
                continue
            if any(_WORDS[name].search(item.text) for name in ("nothing", "finished", "offer", "optional")):
                continue
            text = " ".join(_bare(item.text)[:MAX_ITEM].split()).rstrip(".。;；:：,，")
            if text:
                items.setdefault(text.casefold(), OpenItem(item.kind, text))
            if len(items) == MAX_ITEMS:
                return list(items.values())
    return list(items.values())


class _Reader:
    """Remembers which heading, list and table a line stands in."""

    def __init__(self, handoff: bool, review: bool) -> None:
        self.handoff, self.review = handoff, review  # what sort of reply this is
        self.advice = False  # the section only suggests, or lists what a review found
        self.kind: ItemKind | None = None  # of the section being read
        self.level = 0  # of its heading; 0 under a label, whose section ends with its list
        self.label_indent = -1  # of the bullet that opened it, if one did
        self.item_indent: int | None = None  # of its first item; deeper lines are details
        self.filled = False
        self.after_text = self.adjoins = False  # plain lines right below a label are its items too
        self.header: tuple[str, ...] = ()

    def read(self, line: Line) -> Iterator[OpenItem]:
        if line.cells:
            yield from self._row(line.cells)
            return
        self.header = ()
        self.adjoins, self.after_text = self.after_text, bool(line.text) and not line.bullet
        if not line.text or line.ticked:
            return
        if self.kind and self._ends_section(line):
            self.kind = None
        if line.heading or line.text.endswith((":", "：")) or (len(line.text) < 20 and not line.bullet):
            kind = _label(line.text) or (None if line.heading else _introduced(line.text))
            if kind:
                self._open(kind, line)
                return
        is_detail = self.item_indent is not None and line.indent > self.item_indent
        if self.kind and is_detail and line.ticked is None and not line.heading:
            return
        if self.kind and (line.bullet or line.heading or not self.filled or self.adjoins):
            yield from self._section_item(self.kind, line)
        elif line.ticked is False:
            yield _sharpened("open", line.text)
        elif mark := _WORDS["mark"].match(line.text):
            yield OpenItem(_KINDS[mark.lastgroup], _unlabelled(line.text)[1])
        else:
            yield from _in_prose(line.text)

    def _open(self, kind: ItemKind, line: Line) -> None:
        self.kind, self.level, self.item_indent, self.filled = kind, line.heading, None, False
        self.label_indent = line.indent if line.bullet else -1
        self.advice = self._advises(line.text)

    def _advises(self, label: str) -> bool:
        suggests = not self.handoff and _WORDS["suggestions"].search(label)
        return bool(
            suggests or _WORDS["optional"].search(label) or (self.review and _WORDS["review_label"].search(label))
        )

    def _ends_section(self, line: Line) -> bool:
        if line.heading:
            return not 0 < self.level < line.heading or bool(_WORDS["other_label"].match(line.text.rstrip(":：") + ":"))
        if line.bullet:
            return line.indent <= self.label_indent
        if _WORDS["other_label"].match(line.text):
            return True
        if line.indent or not self.filled or self.item_indent == -1:
            return False
        return not self.adjoins or line.text.endswith((":", "："))

    def _section_item(self, kind: ItemKind, line: Line) -> Iterator[OpenItem]:
        if line.bullet:
            self.filled = True
            if self.item_indent is None:
                self.item_indent = line.indent
        elif 0 < line.heading < BOLD:
            self.item_indent, self.filled = -1, True  # each sub-heading is an item, and what follows is its detail
            yield OpenItem(kind, line.text)
            return
        elif line.heading or line.text.endswith((":", "：")):
            self.advice |= self._advises(line.text)
            return  # it only introduces a list
        else:
            self.filled = True
        own, text = _unlabelled(line.text)
        if not line.bullet:  # a paragraph may end in an offer, which should not take the rest with it
            text = " ".join(part for part in sentences_of(text) if not _WORDS["offer"].search(part))
        if not _WORDS["other_label"].match(text):
            yield OpenItem(own, text) if own else _sharpened(kind, text)

    def _row(self, cells: tuple[str, ...]) -> Iterator[OpenItem]:
        if not self.header:
            self.header = cells
            return
        self.filled = True
        if any(_WORDS["finished"].match(cell) for cell in cells):
            return
        columns = [at for at, name in enumerate(self.header[: len(cells)]) if _WORDS["status_column"].search(name)]
        statuses = ((at, _WORDS["status"].match(cells[at])) for at in columns or range(len(cells)))
        column, status = next(((at, status) for at, status in statuses if status), (-1, None))
        kind = _KINDS[status.lastgroup] if status else self.kind
        rest = [cell for at, cell in enumerate(cells) if at != column and cell.strip("#0123456789.-—– ")]
        if kind and rest:
            yield OpenItem(kind, ": ".join(rest[:2]))


def _bare(text: str) -> str:
    return _ORNAMENT.sub("", text)


def _label(text: str) -> ItemKind | None:
    found = _WORDS["label"].fullmatch(_bare(text).rstrip(":：?？ ")) if len(text) <= MAX_LABEL else None
    return _KINDS[found.lastgroup] if found else None


def _introduced(text: str) -> ItemKind | None:
    """The kind of list that a sentence such as "Two things are left:" leads into."""
    last = sentences_of(text)[-1]
    if not last.endswith((":", "：")) or _WORDS["denied"].search(last) or _WORDS["offer"].search(last):
        return None
    found = _WORDS["introduction"].search(last)
    return _label(last) or (_KINDS[found.lastgroup] if found else None)


def _unlabelled(text: str) -> tuple[ItemKind | None, str]:
    """Split "Next step: run it" into its kind and its text."""
    parts = _WORDS["label_and_text"].match(text)
    kind = _label(parts[1]) if parts else None
    return (kind, parts[2]) if parts and kind else (None, text)


def _sharpened(kind: ItemKind, text: str) -> OpenItem:
    found = _WORDS["sentence"].search(text)
    blocked = (found and found.lastgroup == "blocked") or "(blocked" in text.lower()
    return OpenItem("blocked" if blocked else kind, text)


def _in_prose(text: str) -> Iterator[OpenItem]:
    for sentence in sentences_of(text):
        kind = None
        labelled = False
        for part in _PARTS.split(sentence) if _COLON.search(sentence) else ():
            own, item = _unlabelled(part)
            kind = own or (None if _WORDS["other_label"].match(part) else kind)
            if kind:
                labelled = True
                if not item.endswith(("?", "？")) and not _WORDS["optional"].search(part):
                    yield OpenItem(kind, item)
        found = None if labelled else _WORDS["sentence"].search(_ASIDE.sub("", sentence))
        if (
            found
            and not _WORDS["denied"].search(sentence)
            and not _WORDS["describes"].search(found.string[: found.start()])
        ):
            yield OpenItem(_KINDS[found.lastgroup], sentence)
