"""What the finders share."""

import re
from collections.abc import Iterator
from functools import cached_property

Span = tuple[int, int]


def positions(text: str, literal: str) -> Iterator[int]:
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


# What stands where a secret would, and is none.
STAND_IN = Pattern(r"""
    \[redacted\] | \$[{(] | \$[A-Za-z_]+\d?$ | \$[A-Z_][A-Z0-9_]*$ | \$\d$ | \$env: | \{\{
    | [#]?\{[\w.\[\]'"()]*\}(?:$|\W)
    | <.*>$ | %\w+%$ | %(?:\(\w+\))?s$ | \W*$ | [A-Za-z_-]{0,12}(?:\.\.\.|\*{3,}|[xX]{3,})$ | (?i:your|insert)[-_ ]
    | (?:~|\.\.?)/ | (?:/[A-Za-z.]?[a-z0-9_.-]{1,30})+/?$ | (?:https?|op|file)://
    | (?i:true|false|null|none|nil|undefined|yes|no|required|optional|redacted|hidden|unset|empty|missing|include
         |omit|same-origin|str|string|bytes|bool|boolean|int|number|any|text|read|write)$""")
