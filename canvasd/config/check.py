"""Checking a document against the schema, and saying what is wrong in the file's own terms."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from canvasd.config.document import ConfigError, Document
from canvasd.config.schema import BLOCK, Alerts, AutoBuild, Settings, SourceEntry, SymbolicCanvas, closest

Key = tuple[str | int, ...]

_MODELS: dict[str, type[BaseModel]] = {
    "": Settings,
    "symbolicCanvas": SymbolicCanvas,
    "notify": Alerts,
    BLOCK: AutoBuild,
    "sources": SourceEntry,
}
# table: key: field
FIELDS = {table: {str(f.alias): f for f in model.model_fields.values()} for table, model in _MODELS.items()}

TABLE_OF = {name: table for table, fields in FIELDS.items() for name in fields}
_HEADERS = {"symbolicCanvas": f"[{BLOCK}]", "autoBuild": f"[{BLOCK}]", "sources": "[[sources]]", "notify": "[notify]"}
_PLACES = {"": "to the top of the file, above every [table]", BLOCK: f"under [{BLOCK}]"}
_PLACES |= {table: f"under {_HEADERS[table]}" for table in ("sources", "notify")}


class Problem(Struct, frozen=True):
    key: Key
    message: str  # the cause, then the fix

    def __str__(self) -> str:
        parts = (f"[{part + 1}]" if isinstance(part, int) else f".{_printable(part)}" for part in self.key)
        return f"{''.join(parts)[1:]}: {self.message}"


def check(document: Document) -> list[Problem]:
    try:
        Settings.model_validate(document)
    except ValidationError as error:
        return problems_in(error)
    return []


def valid_part(document: Document, path: Path) -> tuple[Settings, list[str]]:
    """The settings without their mistakes, and those. Raises ConfigError if one may have been meant to hide things."""
    mistakes = [f"{path}: {problem}" for problem in check(document)]
    while problems := check(document):
        if _may_hide(problems[0].key, _take(document, problems[0].key)):
            raise ConfigError(mistakes)
    return Settings.model_validate(document), mistakes


def _take(holder: Any, key: Key) -> object:
    """Remove the value at `key`, or else the table that lacks it."""
    first, *rest = key
    if rest and (isinstance(rest[0], int) or rest[0] in holder[first]):
        return _take(holder[first], tuple(rest))
    return holder.pop(first)


def _may_hide(key: Key, value: object) -> bool:
    """A key like `exclude` or `redactPatterns`, an unknown one with a list, or a table that holds either."""
    if isinstance(value, dict):
        return any(_may_hide((*key, name), inner) for name, inner in value.items())
    name = next(part for part in reversed(key) if isinstance(part, str))
    meant = closest(name.rpartition(".")[2], TABLE_OF)
    is_stray_list = isinstance(value, list) and meant in (None, "symbolicCanvas", "autoBuild")
    return is_stray_list or bool(re.search("exclu|redact", f"{name} {meant}", re.I))


def problems_in(error: ValidationError) -> list[Problem]:
    return [Problem(detail["loc"], _explain(detail)) for detail in error.errors()]


def bounds(field: FieldInfo) -> str:
    """A number's range in words; empty for any other field."""
    low = next((rule.ge for rule in field.metadata if hasattr(rule, "ge")), None)
    high = next((rule.le for rule in field.metadata if hasattr(rule, "le")), None)
    if low is None:
        return ""
    return f"from {low} up" if high is None else f"from {low} to {high}"


def _printable(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name) else repr(name)


def _explain_unknown(name: str, table: str) -> str:
    guess = closest(name.rpartition(".")[2], TABLE_OF)
    if guess is None:
        return f"unknown key; remove it, or use one of {', '.join(FIELDS[table])}"
    if guess in _HEADERS:
        return f"unknown table; did you mean {_HEADERS[guess]}?"
    if guess in FIELDS[table]:
        return f"unknown key; did you mean {guess}?"
    if guess == name:
        return f"is in the wrong place; move it {_PLACES[TABLE_OF[guess]]}"
    return f"unknown key; if you meant {guess}, move it {_PLACES[TABLE_OF[guess]]}"


def _explain(detail: ErrorDetails) -> str:
    value, context = detail["input"], detail.get("ctx", {})
    *tables, name = (part for part in detail["loc"] if isinstance(part, str))
    table = ".".join(tables)
    match detail["type"]:
        case "extra_forbidden":
            return _explain_unknown(name, table)
        case "value_error":
            return str(context["error"])
        case "missing":
            return f'is missing; add {name} = "..." under that [[sources]]'
        case "too_long":
            return f"has {len(value)} entries; keep at most {context['max_length']}"
        case "greater_than_equal" | "less_than_equal":
            return f"{value} is out of range; use a number {bounds(FIELDS[table][name])}"
        case "literal_error":
            choices = re.findall(r"'(\w+)'", context["expected"])
            guess = closest(value, choices) if isinstance(value, str) else None
            fix = f'did you mean "{guess}"? Use' if guess else "use"
            return f"{_describe(value)} is not allowed; {fix} one of {', '.join(choices)}"
        case _ if name in _HEADERS:
            return f"has the wrong form; write the line {_HEADERS[name]} and put the keys below it"
        case "bool_type":
            return f"is {_describe(value)}; write true or false, without quotes"
        case "int_type":
            return f"is {_describe(value)}; write a whole number {bounds(FIELDS[table][name])}, without quotes"
        case "list_type":
            return f'is not a list; write {name} = ["..."]'
        case "string_type":
            return f"is {_describe(value)}; write text in quotes"
    return detail["msg"]


def _describe(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"the number {value}"
    if isinstance(value, str):
        return f"the text {value[:40]!r}"
    return "a list" if isinstance(value, list) else "a table" if isinstance(value, dict) else "a date or time"
