"""Pick out the parts of a message in which its writer speaks, and in which a boundary would be announced.

Every part has a fixed size, so a long message has no more say than a short one.
"""

import re
from collections.abc import Iterable

from canvasd.prose.text import QUOTED, Line, lines_of, sentences_of

_PROMPT_START, _PROMPT_END = 200, 100
_OPENING, _BODY, _ENDING = 140, 200, 120
_HEADINGS, _HEADING = 4, 40

_TIMESTAMP = r"\[?(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d|\d\d:\d\d:\d\d)"
_LOG_LEVEL = r"\[?(?:INFO|WARN|WARNING|DEBUG|ERROR|TRACE|FATAL)\b"
_STACK_FRAME = r'Traceback|File "|at \S+ ?\('
_PASTED_LINE = re.compile(rf'{_TIMESTAMP}|{_LOG_LEVEL}|{_STACK_FRAME}|\$ |{{"')
_ADDRESS = re.compile(r"://\S+")
_SENTENCE_END = re.compile(r"[.!?] |[。！？\n]")
_SHORTEST_OPENING = 24  # "Perfect!" is not yet what a reply has to say


def prompt_text(prompt: str) -> str:
    """The start and end of a prompt: people ask before or after what they paste."""
    text = _own_words(lines_of(prompt))
    if len(text) <= _PROMPT_START + _PROMPT_END:
        return text
    return f"{text[:_PROMPT_START]}\n{text[-_PROMPT_END:]}"


def reply_parts(reply: str) -> tuple[str, str]:
    """A reply's opening sentence, and the rest that is read: what follows it, later headings and the last line."""
    text = _own_words(lines_of(reply))
    first = _SENTENCE_END.search(text, _SHORTEST_OPENING, _OPENING)
    cut = first.end() if first else _OPENING
    opening, rest = text[:cut], text[cut:]
    if len(rest) <= _BODY + _ENDING:
        return opening, rest
    headings = [_own_words([line])[:_HEADING] for line in lines_of(reply) if line.heading]
    later = [heading for heading in headings if heading in rest[_BODY:]][-_HEADINGS:]
    last_line = rest[-_ENDING:].rpartition("\n")[2]
    return opening, "\n".join([rest[:_BODY], *later, last_line])


def last_sentence(reply: str) -> str:
    """Nothing, if the reply ends with a code block: what leads into one is no ending."""
    lines = () if reply.rstrip().endswith("```") else lines_of(reply)
    return "".join(sentences_of(lines[-1].text)[-1:]) if lines else ""


def _own_words(lines: Iterable[Line]) -> str:
    spoken = "\n".join(line.outside_code for line in lines if not _PASTED_LINE.match(line.text))
    return _ADDRESS.sub(" ", QUOTED.sub(" ", spoken)).strip()
