"""Pick out the parts of a message in which its writer speaks, and in which a boundary would be announced.

Every part has a fixed size, so a long message has no more say than a short one, and costs little more.
"""

import re

_PROMPT_START, _PROMPT_END = 200, 100
_OPENING, _BODY, _ENDING = 140, 200, 120
_HEADINGS, _HEADING = 4, 40
_MARGIN = 600  # read at each end of a message: room for the parts above once quotes and logs are gone

_FENCE = re.compile(r"\n[ \t]*(`{3,}|~{3,})([^\n]*)")
_PASTED_LINE = re.compile(
    r"""\n[ \t]{0,8}(?:
        > | \$[ ] | \{" | Traceback | File[ ]" | at[ ]\S+[ ]?\(
      | \[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d | \[?\d\d:\d\d:\d\d
      | \[?(?:INFO|WARN|WARNING|DEBUG|ERROR|TRACE|FATAL)\b
    )[^\n]*""",
    re.VERBOSE,
)
_QUOTED = re.compile(
    r"""`[^`\n]{1,200}`|"[^"\n]{1,300}"|“[^“”\n]{1,300}”|「[^「」\n]{1,300}」|『[^『』\n]{1,300}』"""
    r"""|'(?<![^\s(]')[^'\n]{1,120}'(?!\w)|://\S+"""
)
_HEADING_LINE = re.compile(r"\n(?:#{1,6} ([^\n]+)|\*\*([^\n*]{1,60})\*\*:?(?=\n))")
_SENTENCE_END = re.compile(r"[.!?] |[。！？\n]")
_SHORTEST_OPENING = 24  # "Perfect!" is not yet what a reply has to say


def prompt_text(prompt: str) -> str:
    """The start and end of a prompt: people ask before or after what they paste."""
    text = _own_words(_without_code(prompt))
    if len(text) <= _PROMPT_START + _PROMPT_END:
        return text
    return f"{text[:_PROMPT_START]}\n{text[-_PROMPT_END:]}"


def reply_parts(reply: str) -> tuple[str, str]:
    """A reply's opening sentence, and the rest that is read: what follows it, later headings and the last line."""
    prose = _without_code(reply)
    text = _own_words(prose)
    first = _SENTENCE_END.search(text, _SHORTEST_OPENING, _OPENING)
    cut = first.end() if first else _OPENING
    opening, rest = text[:cut], text[cut:]
    if len(rest) <= _BODY + _ENDING:
        return opening, rest
    headings = [(marked or bold)[:_HEADING] for marked, bold in _HEADING_LINE.findall(prose, cut + _BODY)[-_HEADINGS:]]
    last_line = rest[-_ENDING:].rpartition("\n")[2]
    return opening, "\n".join([rest[:_BODY], _QUOTED.sub(" ", "\n".join(headings)), last_line])


def _without_code(message: str) -> str:
    """Drop fenced blocks. One that is never closed runs to the end, as it does in Markdown."""
    text = "\n" + message.replace("\r\n", "\n")
    if "```" not in text and "~~~" not in text:
        return text
    kept, start, opened = [], 0, ""
    for fence in _FENCE.finditer(text):
        marks, rest = fence.groups()
        if not opened:
            kept.append(text[start : fence.start()])
            start = fence.end()
            opened = "" if marks in rest else marks
        elif marks.startswith(opened) and not rest.strip():
            start, opened = fence.end(), ""
    return "".join(kept) + ("" if opened else text[start:])


def _own_words(prose: str) -> str:
    if len(prose) > 2 * _MARGIN:
        tail = prose[-_MARGIN:]
        prose = prose[:_MARGIN] + "\n" + tail[tail.find("\n", 0, -_ENDING) + 1 :]
    return _QUOTED.sub(" ", _PASTED_LINE.sub("", prose)).strip()
