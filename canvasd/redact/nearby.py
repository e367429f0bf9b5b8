"""A value that only stands near a secret's name: in its sentence, its row, its column or on the next line."""

import re
from collections.abc import Iterator

from canvasd.redact.finding import Pattern, Span
from canvasd.redact.looks import like_a_hash, like_a_password, like_a_token, like_noise, stands_in
from canvasd.redact.names import Kind, Name

_REACH = 120
_LETTER = r"""[^\s"'`|\\\u2000-\U0010ffff]"""
_SENTENCE = Pattern(r"(?:[^\n.。\\]|\.(?!\s|$)|\\(?!n))*")
# A word with a digit or a symbol, a second capital or a third hyphen.
_CANDIDATE = Pattern(rf"""
    (?<![^\s"'`|>(=\u2000-\U0010ffff]) (?![\w.-]{{1,40}}=[^\s=])
    (?=[A-Za-z_.:/-]{{0,60}}?(?:[\d@#$%^&!]|[a-z][A-Z][a-z]?[A-Z]|-\w+-\w+-))
    (?>(?!</|<br|[&;][\w ]{{1,20}}=){_LETTER}){{6,}}+""")
_BEFORE_A_VALUE = Pattern(r"""
    (?: [^=:;{}",]* (?: \b(?:is|was|to|be|as|with|now|use|try)\b:? | 's | [:：是为為成了] )  # a sentence or a label
      | [^=:;{}",|│]* (?: [|│\t→—] | [-=]?> | [ ][-=][ ] | [ ]{2} | <t[dh]> )               # a row or an arrow
      | [^=;{}",]* [ ]/                                                                     # after the user's name
      | .*(?i:values)[ ]?\(.*' )
    [ *`"'“「]*$""")
_AFTER_A_VALUE = Pattern(r"""[`"'”」*]{0,3}[ ]?(?:(?:is|as|for)[ ](?:the|my|your|our|an?)?|是|作[为為])[\w ]{0,30}$""")
_QUOTED_WORD = Pattern(r"""[^\n.。"']{0,60}?[ ](?:is|to)[ ]["“']([^\s"”']{4,60})["”'](?:[.,]|$|\s)""")
_NEXT_LINE = Pattern(r"""
    (?: (?:[^\n\\]{0,80}?[:：是为為]|如下)? [ *`\r]{0,8} ) (?:\n|\\n)            # the label ends its line
    (?: (?>\s|\\n){0,40}+ (?:```|~~~)\w{0,12} \r?(?:\n|\\n) )? (?>\s|\\n){0,40}+  # a code fence
    (?:[-*>][ ])? [*`"']{0,3} (?P<value>(?>(?!\\n|\*\*)[!#-_a-~]){6,}+) (?=[*`"']{0,3}[ \r]{0,8}(?:$|\n|\\n|[(（]))""")
_DIVIDERS = (r"[|│]", r"\t", r",(?! )", r" {2,}")
_RULE = Pattern(r"[-+=|:─┼├┤ \r]+$")
_ROW = Pattern(r"\n(.*)")
_WIDEST_ROW = 400


def nearby_values(text: str, name: Name) -> Iterator[Span]:
    if name.kind is Kind.COOKIE:
        return
    if line := _NEXT_LINE.re.match(text, name.end):
        yield from _judged(line, "value", name, introduced=True)
    sentence = _SENTENCE.re.match(text, name.end, name.end + _REACH)
    at, end = name.end, sentence.end() if sentence else name.end
    while at < end and (word := _CANDIDATE.re.search(text, at, end)):
        word = _CANDIDATE.re.match(text, word.start()) or word  # it may go on beyond the reach
        at = word.end()
        introduced = _BEFORE_A_VALUE.re.match(text, name.end, word.start())
        yield from _judged(word, 0, name, introduced=bool(introduced))
    if name.kind is Kind.VAGUE:
        return
    for word in _CANDIDATE.re.finditer(text, max(name.start - _REACH, 0), name.start):
        if _AFTER_A_VALUE.re.match(text, word.end(), name.start):
            yield from _judged(word, 0, name, introduced=True)
    if name.kind is Kind.PASSWORD and (quoted := _QUOTED_WORD.re.match(text, name.end)) and not stands_in(quoted[1]):
        yield quoted.span(1)
    yield from _column(text, name)


def _judged(word: re.Match[str], group: int | str, name: Name, introduced: bool) -> Iterator[Span]:
    whole = word[group]
    value = whole.lstrip("*(").rstrip(".,:;?*)")
    if _is_secret(value[:200], name, introduced):
        start = word.start(group) + whole.index(value)
        yield start, start + len(value)


def _is_secret(value: str, name: Name, introduced: bool) -> bool:
    if not introduced:
        return name.kind is not Kind.VAGUE and like_noise(value)
    if name.kind is Kind.PASSWORD or name.text.lower() in ("credentials", "creds", "pw"):
        return like_a_password(value) and not like_a_hash(value)
    if name.kind is Kind.SECRET and value.isalnum() and value.islower() and like_a_password(value):
        return not like_a_hash(value) or len(value) >= 40
    return like_noise(value) or (like_a_token(value) and (name.kind is Kind.SECRET or not like_a_hash(value)))


def _column(text: str, name: Name) -> Iterator[Span]:
    """The cells below the name, if it heads a column."""
    before = text[max(name.start - 2 * _WIDEST_ROW, 0) : name.start].split("\n")
    after, newline, _ = text[name.end : name.end + _WIDEST_ROW].partition("\n")
    if not newline or len(before[-1]) > _WIDEST_ROW:
        return
    for divider in _DIVIDERS:
        left, right = re.split(divider, before[-1]), re.split(divider, after)
        column, width = len(left) - 1, len(left) + len(right) - 1
        is_heading = len(left[-1].split()) <= 2 and not right[0].strip(' *`"\r') and width > 1
        if not is_heading or (len(before) > 1 and len(re.split(divider, before[-2])) == width):
            continue
        for line in _ROW.re.finditer(text, name.end):
            start, row = line.start(1), line[1]
            if _RULE.re.match(row):
                continue
            pieces = re.split(f"({divider})", row)
            if len(pieces) != 2 * width - 1:
                break
            value = pieces[2 * column].strip(" *`\"'\r")
            if _is_secret(value[:200], name, introduced=True):
                at = text.index(value, start + sum(map(len, pieces[: 2 * column])))
                yield at, at + len(value)
