"""Read the word lists in `words/`."""

import re
from dataclasses import dataclass
from importlib.resources import files

from canvasd.prose.text import pattern

_SECTION = re.compile(r"^== (\w+)\n", re.MULTILINE)
_PART = re.compile(r"\{([a-z_]+)\}")


def data_lines(name: str) -> list[str]:
    """The lines of a file, without comments and blank lines."""
    text = files("canvasd.prose").joinpath("words", name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


@dataclass(frozen=True, slots=True)
class Patterns:
    sources: dict[str, str]

    def __getitem__(self, name: str) -> re.Pattern[str]:
        return pattern(self.sources[name])


def patterns(name: str) -> Patterns:
    """The regular expressions of a file, by name.

    "== name" begins one. Each line is an alternative, which an indented line continues. "{name}" stands for an
    earlier one. Those that are only parts of others begin with "_".
    """
    _, *sections = _SECTION.split(re.sub(r"\n +", "", "\n".join(data_lines(name))))
    sources: dict[str, str] = {}
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        sources[title] = _PART.sub(lambda part: f"(?:{sources[part[1]]})", "|".join(body.splitlines()))
    return Patterns(sources)
