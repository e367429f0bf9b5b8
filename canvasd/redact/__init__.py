"""Replace recognisable secrets with `[redacted]`, keeping the names around them.

Each finder yields the spans of one kind of secret. Nearly all text is clean, so a finder first looks for a literal in
a lower-case ASCII copy of the text, and runs a regular expression only where that is found. A finder looks a bounded
distance ahead unless it is consuming a secret, which keeps the time linear.
"""

import re

from canvasd.redact.by_name import LABEL_HINTS, NAME_WORDS, labelled_values, named_values
from canvasd.redact.by_place import PLACES, placed_values
from canvasd.redact.by_shape import LONG_RUN, SHAPES, vendor_keys
from canvasd.redact.finding import Span, positions
from canvasd.redact.pem import private_keys

MARK = "[redacted]"


class Redactor:
    """Call it on text before that text is cut, stored or shown. Each match of an extra pattern is replaced whole."""

    def __init__(self, extra_patterns: tuple[str, ...] = ()) -> None:
        self._extra = [re.compile(pattern) for pattern in extra_patterns]

    def __call__(self, text: str) -> str:
        # A mark makes a word boundary that was not there, which can reveal a neighbour. So look again.
        for _ in range(4):
            spans = _secrets(text)
            for pattern in self._extra:
                spans += [match.span() for match in pattern.finditer(text) if match[0]]
            if not spans or (masked := _mask(text, spans)) == text:
                break
            text = masked
        return text


def _secrets(text: str) -> list[Span]:
    folded = text.encode("ascii", "replace").lower()  # one byte a character, so positions carry over
    spans: list[Span] = []
    if LONG_RUN in (shape := folded.translate(SHAPES)):
        spans += vendor_keys(text, shape)
    lowered = folded.decode()
    for word in NAME_WORDS:
        if word in lowered:
            spans += named_values(text, lowered, word)
    for character, places in PLACES:
        if character in text:
            for literal, place in places:
                if literal in lowered:
                    spans += placed_values(text, place)
    if "V" in text and "PRIVATE KEY" in text:
        spans += private_keys(text)
    if not text.isascii() and any(map(text.__contains__, LABEL_HINTS)):
        spans += labelled_values(text)
    return spans


def _mask(text: str, spans: list[Span]) -> str:
    """Spans that touch become one mark. Marks already there count as spans, so no pattern can eat into one."""
    pieces, done = [], -1
    for start, end in sorted(spans + [(at, at + len(MARK)) for at in positions(text, MARK)]):
        if start > done:
            pieces += [text[max(done, 0) : start], MARK]
        done = max(done, end)
    return "".join(pieces) + text[done:]
