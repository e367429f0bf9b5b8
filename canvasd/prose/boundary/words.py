"""Cut English and Chinese text into the tokens that phrases are made of."""

import re

from canvasd.prose.vocabulary import data_lines

SENTENCE_END, CLAUSE_END = ".", ","

_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")
_SENTENCE_MARK = re.compile(r"\.(?= |$)|[!?\n。！？]")
_CLAUSE_MARK = re.compile(r"[;:—，；：]")
_TOKEN = re.compile(r"[a-z]+|[0,\n\u4e00-\u9fff✅✓✔❌✗⬜🔄⏳🎉👍🙏]")
_TRADITIONAL = "".join(data_lines("traditional.txt")).replace(" ", "")
_FOLDING = str.maketrans(_TRADITIONAL[::2], _TRADITIONAL[1::2]) | str.maketrans("’", "'")


def folded(text: str) -> str:
    """With Simplified characters and straight apostrophes, so that one list serves every way of writing."""
    return text.translate(_FOLDING)


def tokens(text: str) -> list[str]:
    """Lower-case words without apostrophes, single Simplified characters, and the two ends. Every number is "0"."""
    text = _NUMBER.sub("0", folded(text).lower().replace("'", ""))
    text = _CLAUSE_MARK.sub(CLAUSE_END, _SENTENCE_MARK.sub("\n", text))
    return [SENTENCE_END if token == "\n" else token for token in _TOKEN.findall(text)]
