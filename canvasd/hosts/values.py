"""Take values out of records whose shape nobody guarantees."""

import re
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from canvasd.model.events import Halt
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object

_LATEST = 253_402_214_400.0  # the year 9999
_WORKTREE = re.compile(r"[/\\]\.(?:[\w-]+[/\\])?worktrees[/\\]")  # .worktrees/x, or .<tool>/worktrees/x
_HOME = re.compile(r"(?:\w:)?(?:[/\\](?:home|Users)[/\\][^/\\]+|/root)?")


def string(value: object) -> str:
    return value if type(value) is str else ""


def name(value: object) -> str:
    """An id, which some writers give as a number."""
    return value[:256] if type(value) is str else str(value) if type(value) is int else ""


def mapping(value: object) -> dict[str, Any]:
    return value if type(value) is dict else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def integer(value: object) -> int | None:
    if type(value) is str and len(value) < 12 and value.strip().removeprefix("-").isdecimal():
        return int(value)
    if isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < 2**53:
        return int(value)
    return None


def first_string(values: dict[str, Any], *keys: str) -> str:
    return next((value for key in keys if (value := values.get(key)) and type(value) is str), "")


def text_of(content: object) -> str:
    """A string, or its text blocks joined by a blank line."""
    if type(content) is str:
        return content
    if type(content) is not list:
        return ""
    texts = []
    for block in content:
        if type(block) is dict and string(block.get("type", "text")).lower().endswith("text"):
            block = block.get("text")
        if block and type(block) is str:
            texts.append(block)
    return "\n\n".join(texts)


def moment(value: object) -> float | None:
    """Seconds since 1970 from ISO 8601, or from a count of seconds or milliseconds. No zone means local time."""
    seconds = 0.0
    if type(value) is str:
        try:
            seconds = datetime.fromisoformat(value).timestamp()
        except (ValueError, OverflowError, OSError):
            return _loose_moment(value)
    elif isinstance(value, (int, float)) and not isinstance(value, bool) and 0 < value < _LATEST * 1000:
        seconds = value / 1000 if value > 1e11 else value
    return seconds if 0 < seconds < _LATEST else None


def _loose_moment(value: str) -> float | None:
    from email.utils import parsedate_to_datetime  # slow to load, and seldom needed

    text = value[:64].strip().upper()
    iso = text.replace("/", "-").replace(" UTC", "Z").replace(" GMT", "Z")
    try:
        if text.replace(".", "", 1).isdecimal():
            return moment(float(text))
        parsed = datetime.fromisoformat(iso) if iso[:4].isdecimal() else parsedate_to_datetime(text)
        return moment(parsed.astimezone(UTC).timestamp())
    except (ValueError, OverflowError, OSError):
        return None


def main_folder(cwd: str) -> str | None:
    """The repository that holds this worktree. One that is kept under the home folder does not say."""
    folder, *worktree = _WORKTREE.split(cwd, maxsplit=1)
    return folder if worktree and not _HOME.fullmatch(folder) else None


def halt(record: Record, message: str) -> Halt:
    """For a provider's error, with its sentence in place of its JSON."""
    lead, brace, rest = message.partition("{")
    body = parse_object(brace + rest) or {}
    sentence = first_string(mapping(body.get("error")) or body, "message", "detail")
    return Halt(record, lead + sentence if sentence else message)


def digest(*parts: object) -> str:
    """Lets a reader remember a text without holding it."""
    return sha256("\0".join(map(str, parts)).encode("utf-8", "replace")).hexdigest()[:20]


def remember(recent: dict[str, Any], key: str, value: object, limit: int) -> None:
    """Add to a dict that forgets its oldest keys."""
    recent[key] = value
    if len(recent) > limit:
        for old in list(recent)[: limit // 4]:
            del recent[old]
