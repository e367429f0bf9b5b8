"""What the finders share."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import AnyStr

Span = tuple[int, int]


def positions(text: AnyStr, literal: AnyStr) -> Iterator[int]:
    at = -1
    while (at := text.find(literal, at + 1)) != -1:
        yield at


class Pattern:
    """Compiled on first use. ASCII mode, since to Unicode there is no word boundary between Chinese and a key.

    A group that repeats possessively must be atomic, `(?>…)*+`. Python before 3.11.5 matches `(?:…)*+` wrongly.
    """

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def re(self) -> re.Pattern[str]:
        return re.compile(self._source, re.ASCII | re.VERBOSE)
