"""Cut English and Chinese text into the tokens that phrases are made of."""

import re
from functools import cache

from canvasd.trigger.boundary.data import data_lines

_TOKEN = re.compile(r"[a-z]+|\d+|[.,;:!?\n\u4e00-\u9fff✅✓✔❌✗⬜🔄⏳🎉👍🙏]")
_NUMBER = re.compile(r"\d[\d.,:]*\d|\d")
_INNER_DOT = re.compile(r"\.(?=[a-z])")
_CHINESE = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")


def tokens(text: str) -> list[str]:
    """Lower-case words, single Simplified characters and punctuation. Every number is "0"."""
    text = text.lower().replace("'", "")
    if not text.isascii():
        text = text.replace("’", "").replace("—", ",")
        if _CHINESE.search(text):
            text = text.translate(_folding())
    return _TOKEN.findall(_INNER_DOT.sub(" ", _NUMBER.sub("0", text)))


@cache
def _folding() -> dict[int, str]:
    pairs = " ".join(data_lines("traditional.txt")).split()
    return {ord(old): new for old, new in [*map(tuple, pairs), *zip("。，；：！？", ".,;:!?", strict=True)]}
