"""Cut English and Chinese text into the tokens that phrases are made of."""

import re
from functools import cache
from string import ascii_lowercase

from canvasd.prose.boundary.data import data_lines

SENTENCE_END, CLAUSE_END = ".", ","

_NUMBER = re.compile(r"0(?:[0.,]*0)?")
_CHINESE = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")
_TOKEN = re.compile(r"[a-z]+|[0.,\u4e00-\u9fff✅✓✔❌✗⬜🔄⏳🎉👍🙏]")

# A table over bytes is several times quicker than any regular expression. It leaves UTF-8's high bytes alone.
_KEPT = {**dict(zip(ascii_lowercase, ascii_lowercase, strict=True)), **dict.fromkeys("0123456789", "0")}
_KEPT |= {**dict.fromkeys("!?\n", "!"), **dict.fromkeys(",;:", CLAUSE_END), ".": "."}
_PLAIN = bytes(ord(_KEPT.get(chr(byte).lower(), " ")) if byte < 128 else byte for byte in range(256))


def tokens(text: str) -> list[str]:
    """Lower-case words without apostrophes, single Simplified characters, and the two ends. Every number is "0"."""
    text = text.encode(errors="replace").translate(_PLAIN, b"'").decode() + " "
    if "0" in text:
        text = _NUMBER.sub(" 0 ", text.replace("0. ", "0 ! "))
    text = text.replace(". ", "! ").replace(".", " ").replace("!", " . ")  # the dot in a file name ends nothing
    if text.isascii():
        return text.replace(",", " , ").split()
    if _CHINESE.search(text):
        text = text.translate(_folding())
    return _TOKEN.findall(text.replace("’", "").replace("—", CLAUSE_END))


@cache
def _folding() -> dict[int, str]:
    pairs = " ".join(data_lines("traditional.txt")).split()
    marks = {**dict.fromkeys("。！？", SENTENCE_END), **dict.fromkeys("，；：", CLAUSE_END)}
    return str.maketrans({pair[0]: pair[1] for pair in pairs} | marks)
