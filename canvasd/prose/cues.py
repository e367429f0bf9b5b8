"""The word lists in `words/`. Those of `cues.txt` are regular expressions, each compiled when it is first used."""

import re
from functools import cache
from pathlib import Path

_SECTION = re.compile(r"^== (\w+)\n", re.MULTILINE)
_PART = re.compile(r"\{([a-z_]+)\}")


def data_lines(name: str) -> list[str]:
    """The lines of a file, without comments and blank lines."""
    text = (Path(__file__).parent / "words" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def folded(text: str) -> str:
    """With Simplified characters and straight apostrophes, so that one list serves every way of writing."""
    return text if text.isascii() else text.translate(_folding())


@cache
def cue(name: str) -> re.Pattern[str]:
    """For folded text. ASCII, so that a word boundary holds between 跑 and "test"; but 跑 is no punctuation."""
    return re.compile(_sources()[name].replace(r"\W", r"(?u:\W)"), re.IGNORECASE | re.ASCII)


@cache
def _folding() -> dict[int, int]:
    pairs = "".join(data_lines("traditional.txt")).replace(" ", "") + "’'"
    return str.maketrans(pairs[::2], pairs[1::2])


@cache
def _sources() -> dict[str, str]:
    _, *sections = _SECTION.split(folded("\n".join(data_lines("cues.txt"))))
    sources: dict[str, str] = {}
    for name, body in zip(sections[::2], sections[1::2], strict=True):
        sources[name] = _PART.sub(lambda part: f"(?:{sources[part[1]]})", "|".join(body.splitlines()))
    return sources
