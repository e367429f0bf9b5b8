"""The user's own patterns, each in bounded time.

Time is counted in the limits that were granted, since the core reads no clock.
"""

import re
from contextlib import suppress
from functools import cache

from canvasd.redact.finding import Span

# Every text gets a short try. Longer ones are paid from a reserve, which only texts that were checked refill.
_FIRST_TRY, _FIRST_TRY_PER_CHAR = 0.002, 1e-7
_REFILL, _REFILL_PER_CHAR = 0.0002, 2e-6
_RESERVE = 1.0

# `re` reads a [ inside a set, and a { that counts nothing, as plain text. `regex` would see syntax of its own.
_PIECES = re.compile(r"\\N\{[^}]*\}|\\.|(?P<set>\[\^?\]?(?:\\.|[^\]\\])*\])|(?P<brace>\{(?!\d*,\d*\}|\d+\}))", re.S)


class UserPattern:
    def __init__(self, source: str) -> None:
        import regex

        self._compiled = regex.compile(_PIECES.sub(_as_re_reads_it, source), regex.VERSION0)
        self._reserve = _RESERVE

    def spans(self, text: str) -> list[Span] | None:
        """None if time ran out."""
        limit = _FIRST_TRY + _FIRST_TRY_PER_CHAR * len(text)
        while True:
            with suppress(TimeoutError):
                found = [match.span() for match in self._compiled.finditer(text, timeout=limit) if match[0]]
                self._reserve = min(self._reserve + _REFILL + _REFILL_PER_CHAR * len(text), _RESERVE)
                return found
            if self._reserve <= limit:
                return None
            limit = min(4 * limit, self._reserve)
            self._reserve -= limit


user_pattern = cache(UserPattern)  # one for the whole process, so that many sessions draw on one reserve


def _as_re_reads_it(piece: re.Match[str]) -> str:
    if piece["set"]:
        return "[" + re.sub(r"(\\.)|\[", lambda inner: inner[1] or r"\[", piece[0][1:], flags=re.S)
    return r"\{" if piece["brace"] else piece[0]
