"""Stored receipts are never edited, so patterns that were added since are applied as they are read."""

from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

# These hold our own names, by which a receipt's parts find each other, and a pattern such as \d+ would break them.
_LINKS = {"id", "task_id", "node_id", "previous", "supersedes", "closing", "refs", "locators", "storyboard", "edges"}
_TIMES = {"started_at", "ended_at", "passed_at"}
_OWN_FIELDS = _LINKS | _TIMES | {"host", "outcome", "state", "boundary", "kind", "includes", "shipping", "code"}


def redacted(stored: T, patterns: tuple[str, ...]) -> T:
    """A receipt, a trace, an excerpt or plain JSON, without the matches of `redactPatterns`."""
    if not patterns:
        return stored
    from canvasd.redact import Redactor  # slow to import

    redact = Redactor(patterns, built_in=False)

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: inner if name in _OWN_FIELDS else clean(inner) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return list(map(clean, value))
        return redact(value) if isinstance(value, str) else value

    return msgspec.convert(clean(msgspec.to_builtins(stored)), type(stored))
