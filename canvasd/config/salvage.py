"""What can be trusted in a config that has mistakes, so that a typo does not stop the commands that only read."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from canvasd.config.check import TABLE_OF, check
from canvasd.config.document import ConfigError, Document, parse
from canvasd.config.schema import Settings
from canvasd.config.spelling import closest

# The keys that hide things, each with the value that hides everything.
_HIDE_ALL = {"exclude": ["*"], "redact_patterns": [r"(?s).+"]}


def salvage(text: str, path: Path) -> tuple[Settings, list[str]]:
    """The valid settings, and a warning for each mistake. Whatever was meant to be hidden stays hidden."""
    lost: list[str] = []
    warnings: list[str] = []
    try:
        document = parse(text, path)
    except ConfigError as error:
        (document, lost), warnings = _valid_statements(text), error.problems
    problems = check(document)
    if not problems and not lost:
        return Settings.model_validate(document), [] if document else [f"{path}: the file is empty; the defaults apply"]
    warnings += [f"{path}: {problem}" for problem in problems]

    hiding = None if any(map(_may_have_hidden, lost)) else _hiding_keys(document)
    if hiding is None:
        warnings.append(f"{path}: what exclude or redactPatterns should hide is unclear, so no transcript is shown")
    while problems := check(document):
        _drop(document, problems[0].key)
    settings = Settings.model_validate(document)
    block = settings.symbolic_canvas.auto_build.model_copy(update=_HIDE_ALL if hiding is None else hiding)
    canvas = settings.symbolic_canvas.model_copy(update={"auto_build": block})
    return settings.model_copy(update={"symbolic_canvas": canvas}), warnings


def _valid_statements(text: str) -> tuple[Document, list[str]]:
    """The document without the lines that do not parse, and those lines."""
    kept, lost, lines = "", [], text.split("\n")
    while lines:
        length = _statement_length(kept, lines)
        kept += "".join(f"{line}\n" for line in lines[:length])
        lost += lines[:1] if length == 0 else []
        del lines[: length or 1]
    return tomllib.loads(kept), lost


def _statement_length(before: str, lines: list[str]) -> int:
    for length in range(1, len(lines) + 1):
        try:
            tomllib.loads(before + "\n".join(lines[:length]) + "\n")
        except (ValueError, RecursionError) as error:
            if "end of document" not in str(error):
                break
        else:
            return length
    return 0


def _meant(name: str) -> str | None:
    if "exclu" in name.lower():
        return "exclude"
    return "redactPatterns" if "redact" in name.lower() else closest(name, TABLE_OF)


def _may_have_hidden(line: str) -> bool:
    """A line that names such a key, or holds a value and names no key at all."""
    keys = {_meant(name) for name in re.findall(r"""([\w-]+)["']?\s*[=:]""", line)}
    keys |= {_meant(name) for name in re.findall(r"^\s*([\w-]+)", line)}
    return bool(keys & {"exclude", "redactPatterns"} or (keys <= {None} and re.search(r"""["'“‘*/\\]""", line)))


def _hiding_keys(document: Document) -> dict[str, list[str]] | None:
    """Their values, however the keys are spelt and wherever they stand. None if one of them cannot be used."""
    found: dict[str, list[Any]] = {"exclude": [], "redactPatterns": []}
    for name, value in _entries(document):
        if (key := _meant(name)) in found:
            found[key] += value if isinstance(value, list) else [value]
        elif key is None and isinstance(value, list) and any(isinstance(item, str) for item in value):
            return None
    with suppress(ValueError):
        block = Settings.model_validate({"symbolicCanvas": {"autoBuild": found}}).symbolic_canvas.auto_build
        return block.model_dump(include=set(_HIDE_ALL))
    return None


def _entries(value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        yield from value.items()
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _entries(inner)


def _drop(holder: Any, key: tuple[str | int, ...]) -> None:
    """Remove the value at `key`, or else the table that lacks it."""
    first, *rest = key
    if rest and (isinstance(rest[0], int) or rest[0] in holder[first]):
        _drop(holder[first], tuple(rest))
    else:
        del holder[first]
