"""The one door through which transcript text enters: past it, text is redacted and holds no escape codes."""

import re

from canvasd.model.cut import GAP, cut_line, cut_middle
from canvasd.redact import WITHHELD, Redactor

MAX_LABEL = 300
MAX_MESSAGE = 2 * 1024 * 1024

_MARGIN = 4096  # redacted along with each end of a long text, so that a secret at the cut is seen whole
_EDGE = 256
_CONTROL = re.compile(
    r"""[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]
        (?: (?<=\x1b) \[ [0-?]{0,40} [ -/]{0,4} [@-~]              # the rest of a colour or a cursor movement
          | (?<=\x1b) \] [^\x07\x1b\n]{0,2000} (?:\x07|\x1b\\) )?  # the rest of a title or a link""",
    re.VERBOSE,
)
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


class Scrubber:
    def __init__(self, patterns: tuple[str, ...] = ()) -> None:
        self._redact = Redactor(patterns)

    @property
    def timed_out(self) -> frozenset[int]:
        """The user's patterns, numbered from 1, for which a text was withheld."""
        return frozenset(self._redact.timed_out)

    def whole(self, text: str, limit: int = MAX_MESSAGE) -> str:
        """All of the text, or its two ends if it is over about `limit` characters."""
        if len(text) <= limit + 2 * _MARGIN:
            return self._scrub(text)
        end = limit * 3 // 5 + _MARGIN
        head, tail = self._scrub(text[:end]), self._scrub(text[-end:])
        return WITHHELD if WITHHELD in (head, tail) else head[:-_EDGE] + GAP + tail[_EDGE:]

    def continued(self, scrubbed: str, more: str) -> str:
        """Its last line is read again, since it may name the secret that follows."""
        start = max(scrubbed.rstrip().rfind("\n") + 1, len(scrubbed) - _MARGIN)
        return (scrubbed[:start] + self.whole(scrubbed[start:] + more))[-MAX_MESSAGE:]

    def excerpt(self, text: str, limit: int) -> str:
        return cut_middle(self.whole(text, limit), limit)

    def line(self, text: str) -> str:
        return one_line(self.whole(text, MAX_LABEL))

    def _scrub(self, text: str) -> str:
        """Escape codes go first, or one inside a secret would hide it."""
        return text and self._redact(_CONTROL.sub("", text))


def one_line(text: str) -> str:
    line = " ".join(text.lstrip()[: 4 * MAX_LABEL].split())
    return cut_line(_REORDERING.sub("", line), MAX_LABEL)
