"""Read the word lists in `words/`."""

import re
from functools import cache, cached_property
from pathlib import Path

from canvasd.prose.text import pattern

_SECTION = re.compile(r"^== (\w+)\n", re.MULTILINE)
_PART = re.compile(r"\{([a-z_]+)\}")


def data_lines(name: str) -> list[str]:
    """The lines of a file, without comments and blank lines."""
    text = (Path(__file__).parent / "words" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


class Patterns(dict[str, re.Pattern[str]]):
    """The regular expressions of a file, by name. Each is compiled when it is first used.

    "== name" begins one. Each line is an alternative, which an indented line continues. "{name}" stands for an
    earlier one. Those that are only parts of others begin with "_".
    """

    def __init__(self, file: str) -> None:
        self._file = file

    def __missing__(self, name: str) -> re.Pattern[str]:
        self[name] = pattern(self.sources[name])
        return self[name]

    @cached_property
    def sources(self) -> dict[str, str]:
        _, *sections = _SECTION.split(re.sub(r"\n +", "", "\n".join(data_lines(self._file))))
        sources: dict[str, str] = {}
        for title, body in zip(sections[::2], sections[1::2], strict=True):
            sources[title] = _PART.sub(lambda part: f"(?:{sources[part[1]]})", "|".join(body.splitlines()))
        return sources


@cache
def patterns(file: str) -> Patterns:
    return Patterns(file)
