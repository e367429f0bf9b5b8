"""Untrusted text made safe to show, and measured in terminal columns."""

import json
import re
from collections.abc import Iterable

import orjson
from rich.cells import cell_len, set_cell_size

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


def fit(text: str, columns: int) -> str:
    """At most `columns` wide, ending in … if something was cut."""
    if cell_len(text) <= columns:
        return text
    return set_cell_size(text, columns - 1).rstrip() + "…" if columns > 0 else ""


def pad(text: str, columns: int) -> str:
    """Exactly `columns` wide."""
    return set_cell_size(fit(text, columns), columns)


def wrap(text: str, columns: int, most: int) -> list[str]:
    """At most `most` lines. The last is cut to fit."""
    if most == 1 or cell_len(text) <= columns:
        return [fit(text, columns)]
    from rich.console import Console  # slow to import, and `list` never wraps
    from rich.text import Text

    lines = [line.plain for line in Text(text).wrap(Console(), max(columns, 2), overflow="fold")]
    kept = [*lines[: most - 1], fit("".join(lines[most - 1 :]), columns)]
    return [line.rstrip() for line in kept if line.strip()]


def code(text: str) -> str:
    """One line as a code span, between more backticks than it holds."""
    text = plain(text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def dotted(parts: Iterable[str | None]) -> str:
    return " · ".join(plain(part) for part in parts if part)
