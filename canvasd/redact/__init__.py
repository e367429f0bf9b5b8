"""Replace recognisable secrets with `[redacted]`, keeping the names around them.

Each finder yields the spans of one kind of secret. It starts from the words in its own table of rules, so no separate
filter can overlook what a rule would catch. It looks a bounded distance from there, unless it is consuming a secret,
which keeps the time linear.
"""

from collections.abc import Iterable, Iterator

from canvasd.redact.by_name import given_value
from canvasd.redact.by_place import in_addresses, placed_values
from canvasd.redact.by_shape import vendor_keys
from canvasd.redact.by_user import user_pattern
from canvasd.redact.finding import Span, positions
from canvasd.redact.markdown import behind_markdown
from canvasd.redact.names import Name, cjk_names, names
from canvasd.redact.nearby import nearby_values
from canvasd.redact.pem import private_keys

_LONG = 200  # no name is looked for inside a secret of this length, or each would read it again
MARK = "[redacted]"
WITHHELD = "[withheld: a pattern in redactPatterns ran out of time on this text]"


class Redactor:
    """Call it on text before that text is cut, stored or shown. Each match of an extra pattern is replaced whole."""

    def __init__(self, extra_patterns: tuple[str, ...] = (), *, built_in: bool = True) -> None:
        self._built_in = built_in
        self._extra = [user_pattern(pattern) for pattern in extra_patterns]
        self.timed_out: set[int] = set()  # which of them, from 1, have had a text withheld

    def __call__(self, text: str) -> str:
        # A mark makes a word boundary that was not there, which can reveal a neighbour. So look again.
        for _ in range(4):
            spans: list[Span] = []
            for number, pattern in enumerate(self._extra, 1):
                if (found := pattern.spans(text)) is None:
                    self.timed_out.add(number)
                    return WITHHELD
                spans += found
            spans += [*_secrets(text), *behind_markdown(text, _secrets)] if self._built_in else []
            if not spans or (masked := _mask(text, spans)) == text:
                break
            text = masked
        return text


def describe_timeout(number: int) -> str:
    """It does not repeat the pattern, which may spell out the very secret that it hides."""
    return (
        f"redactPatterns[{number}] ran out of time, so some text was withheld; "
        r"bound its repeats, as with \S{1,64} in place of \S+"
    )


def _secrets(text: str) -> list[Span]:
    lowered = text.encode("ascii", "replace").lower()  # one byte a character, so positions carry over
    spans = [*vendor_keys(text, lowered), *private_keys(text), *in_addresses(text), *placed_values(text, lowered)]
    spans += _named_values(text, names(text, lowered.decode()))
    if not text.isascii():
        spans += _named_values(text, cjk_names(text))
    return spans


def _named_values(text: str, found: Iterable[Name]) -> Iterator[Span]:
    done = 0
    for name in found:
        if name.start >= done:
            given = given_value(text, name)
            spans = [*([given] if given else []), *nearby_values(text, name)]
            done = max((end for start, end in spans if end - start > _LONG), default=given[1] if given else done)
            yield from spans


def _mask(text: str, spans: list[Span]) -> str:
    """Spans that touch become one mark. Marks already there count as spans, so no pattern can eat into one."""
    pieces, done = [], -1
    for start, end in sorted(spans + [(at, at + len(MARK)) for at in positions(text, MARK)]):
        if start > done:
            pieces += [text[max(done, 0) : start], MARK]
        done = max(done, end)
    return "".join(pieces) + text[done:]
