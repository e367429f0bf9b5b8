"""The words that tell one piece of work from another."""

import re
from functools import cache, lru_cache
from itertools import pairwise

from canvasd.prose.cues import data_lines, folded

_WORD = re.compile(r"[ァ-ー]{2,}|[^\W\d_ぁ-ー一-鿿]{2,}|#?\d{3,}|#\d+")
_IDEOGRAPHS = re.compile(r"[一-鿿]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")


@lru_cache(maxsize=256)
def subject_words(text: str) -> frozenset[str]:
    """Ideographs have no spaces between words, so each two of them count as one."""
    common, common_ideographs = _common()
    text = folded(text).lower()
    words = {_ENDING.sub("", word) for word in _WORD.findall(text) if word not in common}
    for run in () if text.isascii() else _IDEOGRAPHS.findall(common_ideographs.sub(" ", text)):
        words.update(a + b for a, b in pairwise(run))
    return frozenset(words)


def share_known(text: str, said: str) -> float:
    """How much of a text's subject was already spoken of."""
    words = subject_words(text)
    return len(words & subject_words(said)) / max(len(words), 1)


@cache
def _common() -> tuple[frozenset[str], re.Pattern[str]]:
    words = folded(" ".join(data_lines("common.txt"))).split()
    return frozenset(words), re.compile("|".join(filter(_IDEOGRAPHS.match, words)))
