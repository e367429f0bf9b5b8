"""Emphasis and code marks must not hide a value from a rule that would catch it bare."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

from canvasd.redact.finding import Pattern, Span

_MARKED = Pattern(r"([*_`~](?<![\w*`~].)[*_`~]{0,5}+) ([^\s*_`~] (?:.{0,400}?[^\s*_`~])?) ([*_`~]{1,6}+)(?!\w)")


def behind_markdown(text: str, find: Callable[[str], list[Span]]) -> Iterator[Span]:
    """What `find` sees inside the marks once they are gone."""
    pieces = _MARKED.re.split(text)  # plain text, opening mark, marked text, closing mark, plain text…
    if len(bare := pieces[::2]) == 1:
        return
    bare_ends, ends = list(accumulate(map(len, bare))), list(accumulate(map(len, pieces)))[::2]
    for start, end in find("".join(bare)):
        first, last = bisect_right(bare_ends, start), bisect_right(bare_ends, end - 1)
        if first % 2 or first != last:
            yield start + ends[first] - bare_ends[first], end + ends[last] - bare_ends[last]
