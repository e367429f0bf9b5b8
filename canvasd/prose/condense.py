"""A reply in less room, for a reader who must carry on from it."""

import re
from collections.abc import Iterator

from canvasd.model.cut import cut_words
from canvasd.prose.text import plain
from canvasd.prose.upshot import substance, tells_of_a_discovery, upshot

_RULE_OR_FENCE = re.compile(r"\s*(?:[-*_=|: ]*|(?:```|~~~)\S*)\s*")
_NAME = re.compile(r"\w[/._]\w|#\d|\b[0-9a-f]{7,}\b")  # of a file, a function, an issue or a commit
_PIECE = 200


def readable_lines(reply: str) -> Iterator[str]:
    """Every line, code included, without the marks and link targets that only take up room."""
    in_code = False
    for line in reply.splitlines():
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        if not _RULE_OR_FENCE.fullmatch(line):
            yield line if in_code else plain(line[:2000].lstrip("# "))


def by_weight(reply: str) -> list[str]:
    """What it comes to; then what it found out, and then what it names."""
    first = upshot(reply, _PIECE)
    rest = [text for text in substance(reply) if text.rstrip(":")[:40] not in first and not text.endswith(":")]
    found = [text for text in rest if tells_of_a_discovery(text)]
    named = [text for text in rest if text not in found and _NAME.search(text)]
    return [first, *(cut_words(text, _PIECE) for text in [*found, *named][:8])]
