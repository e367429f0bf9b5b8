"""Private keys, which tools often cut at one end, indent, number or escape."""

import re
from collections.abc import Iterator

from canvasd.redact.finding import Pattern, Span

_LABEL = "PRIVATE KEY"
_ARMOUR = Pattern(rf"-{{3,5}}[ ]?(?:(BEGIN)|END)[A-Z0-9 ]{{0,30}}[ ]{re.escape(_LABEL)}(?:[ ]BLOCK)?[ ]?-{{0,5}}")
_BASE64 = r"[A-Za-z0-9+/=]"
_GAP = r"""(?>\\+[rn]|[rn]\\|\d{1,6}[\t→]|[\t→]\d{1,6}|\+(?=\s)|[\s"',>|#\\-]){0,40}+"""  # also when read backwards
_KEY_HEAD = Pattern(rf"""
    (?>{_GAP}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,100}})*+ (?>{_GAP}{_BASE64}{{16,}}+)++
    (?:(?:\r?\n|\\+n){_BASE64}++(?![^\r\n"\\.…]))?""")
_KEY_TAIL_BACKWARDS = Pattern(rf"(?:{_GAP}{_BASE64}{{1,15}}+(?!{_BASE64})){{0,2}}(?>{_GAP}{_BASE64}{{16,}}+)++")
_KEY_BODY = Pattern(rf"{_BASE64}{{40}} | \A(?>\s|\\+[rn])++{_BASE64}++(?>(?>\s|\\+[rn])++{_BASE64}*+)*+\Z")


def private_keys(text: str) -> Iterator[Span]:
    if _LABEL not in text:
        return
    previous = None
    for line in _ARMOUR.re.finditer(text):
        between = text[previous.end() if previous else 0 : line.start()]
        if line[1]:
            if head := _KEY_HEAD.re.match(text, line.end()):
                yield line.start(), head.end()
        elif previous and previous[1] and _KEY_BODY.re.search(between):
            yield previous.start(), line.end()
        elif tail := _KEY_TAIL_BACKWARDS.re.match(between[::-1]):
            yield line.start() - tail.end(), line.end()
        previous = line
