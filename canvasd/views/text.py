"""Untrusted text made safe to show, and measured in terminal columns."""

import json
import re
from collections.abc import Iterator
from unicodedata import category, east_asian_width

import orjson

# The patterns are compiled when first needed: most text is clean, and `list` must start quickly.
# Whole sequences go, so that coloured tool output reads as it did. Whatever this misses loses its ESC below.
_SEQUENCE = (
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]"
    r"|\x1b[\]PX^_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"
    r"|\x1b[()][0-9A-B]"
)
# These reorder or hide text. Joiners stay: emoji and several scripts need them.
_HIDDEN = "\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb\U000e0000-\U000e007f"
_UNSEEN = f"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f{_HIDDEN}]"
_UNSEEN_IN_JSON = f"[\x7f-\x9f\u2028\u2029{_HIDDEN}]"
_HALF_CHARACTER = "[\ud800-\udfff]"


def plain(text: str) -> str:
    """One line with no escape, control or bidi codes."""
    return " ".join(_visible(text).split())


def plain_lines(text: str) -> str:
    """The same for text whose lines and indentation matter."""
    return "\n".join(line.rstrip() for line in _visible(text).splitlines()).strip("\n")


def _visible(text: str) -> str:
    if text.isprintable():
        return text
    return re.sub(_HALF_CHARACTER, "\ufffd", re.sub(_UNSEEN, "", re.sub(_SEQUENCE, "", text)))


def json_line(value: object) -> str:
    """JSON in which every code that a terminal would obey is escaped. It parses back to the same value."""
    try:
        line = orjson.dumps(value).decode()
    except TypeError:  # half a character, as in a file name that is not UTF-8
        return json.dumps(value, separators=(",", ":"))
    if line.isprintable():
        return line
    return re.sub(_UNSEEN_IN_JSON, lambda match: json.dumps(match[0])[1:-1].replace("\x7f", "\\u007f"), line)


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(character: str) -> int:
    if character == "\ufe0f":  # makes the narrow symbol before it a wide emoji
        return 1
    if category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if east_asian_width(character) in "WF" else 1


def fit(text: str, columns: int) -> str:
    """At most `columns` wide, ending in … if something was cut."""
    if len(_start(text, columns)) == len(text):
        return text
    return _start(text, columns - 1).rstrip() + "…" if columns > 0 else ""


def pad(text: str, columns: int) -> str:
    """Exactly `columns` wide."""
    text = fit(text, columns)
    return text + " " * (columns - width(text))


def wrap(text: str, columns: int, most: int) -> list[str]:
    """At most `most` lines, broken at spaces or beside wide characters. The last is cut to fit."""
    lines: list[str] = []
    while len(lines) < most - 1 and len(head := _start(text, max(columns, 2))) < len(text):
        at = next(_breaks(text, len(head)), len(head))
        lines.append(text[:at].rstrip())
        text = text[at:].lstrip()
    return [*lines, fit(text, columns)] if text or not lines else lines


def _breaks(text: str, end: int) -> Iterator[int]:
    for at in range(end, end // 2, -1):
        beside_wide = 2 in (_cells(text[at]), _cells(text[at - 1]))
        if text[at] == " " or (beside_wide and text[at] not in "，。、；：！？）」』\ufe0f"):
            yield at


def _start(text: str, columns: int) -> str:
    used = 0
    for at, character in enumerate(text):
        used += _cells(character) if character > "~" else 1
        if used > columns:
            return text[:at]
    return text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
