"""Bytes to text, and to JSON objects, recovering what a crash or a careless writer left whole."""

import json
import re
from codecs import BOM_UTF8
from itertools import islice
from typing import Any

import orjson

from canvasd.model.record import Health

MAX_RECORD_BYTES = 64 * 1024 * 1024
# Parsed, a record of tiny values takes some thirty times its size.
MAX_CONTAINERS = 500_000
MAX_VALUES = 4_000_000
MAX_RECOVERY_BYTES = 16 * 1024 * 1024
MAX_RECOVERY_TRIES = 32

Parsed = tuple[bytes, dict[str, Any]]

_PADDING = b" \t\r\n\x00"
_SURROGATE = re.compile("[\ud800-\udfff]")
_OPENING = re.compile('{"')
_GAP = re.compile("[ \t\r\n\x00\ufeff]*")
_decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def decode(raw: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    return raw.decode(json.detect_encoding(raw), errors)


def is_wide(start: bytes) -> bool:
    """Whether a file's byte order mark says that it must be decoded before it can be split into lines."""
    return json.detect_encoding(start) in ("utf-16", "utf-32")


def codec_of(raw: bytes) -> str:
    """For editing a file in place: it keeps the byte order mark, as U+FEFF, and writes the same bytes back."""
    codec = json.detect_encoding(raw).removesuffix("-sig")
    return codec + ("-le" if raw.startswith(b"\xff") else "-be") if is_wide(raw) else codec


def parse_object(text: bytes | str) -> dict[str, Any] | None:
    """For JSON that a record holds as a string. Plain text may follow the object."""
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        found = _object_at((text if isinstance(text, str) else text.decode("utf-8", "replace")).lstrip(), 0)
        return found[0] if found else None
    return value if isinstance(value, dict) else None


def parse_value(text: str) -> object:
    """The same for JSON of any type, such as a list."""
    return (parse_object(f'{{"value": {text}}}') or {}).get("value")


def parse_line(line: bytes, health: Health) -> list[Parsed]:
    """The records of one line, each with the bytes that its hash covers. Nearly always there is one."""
    if len(line) > MAX_CONTAINERS and (sum(map(line.count, b"{[")) > MAX_CONTAINERS or line.count(b",") > MAX_VALUES):
        health.count_unreadable()
        return []
    raw = line.rstrip().lstrip(BOM_UTF8)  # files that were joined have one on any line
    try:
        data = orjson.loads(raw)
    except orjson.JSONDecodeError:
        return _recover(raw, health)
    if type(data) is dict:
        return [(raw, data)]
    health.count_unreadable()
    return []


def _recover(line: bytes, health: Health) -> list[Parsed]:
    raw = line.strip(_PADDING)
    if not raw:
        health.repaired += b"\x00" in line
        return []
    text = raw.decode("utf-8", "replace") if len(raw) <= MAX_RECOVERY_BYTES else ""
    records, at = _objects_from(text, 0)
    if records and at == len(text):
        health.repaired += 1
        return records
    health.count_unreadable()
    # A cut-off record can run into whole ones, which then reach the end of the line.
    for opening in islice(_OPENING.finditer(text, at + 1), MAX_RECOVERY_TRIES):
        later, end = _objects_from(text, opening.start())
        if later and end == len(text):
            return records + later
    return records


def _objects_from(text: str, at: int) -> tuple[list[Parsed], int]:
    records = []
    while found := _object_at(text, at):
        data, end = found
        records.append((text[at:end].encode(), data))
        at = gap.end() if (gap := _GAP.match(text, end)) else end
    return records, at


def _object_at(text: str, at: int) -> tuple[dict[str, Any], int] | None:
    if not text.startswith("{", at):
        return None
    try:
        value, end = _decoder.raw_decode(text, at)
        return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False))), end
    except (ValueError, RecursionError):
        return None
