"""Calls to tools that act in the world: whom they reach, and about what."""

import re
from typing import Any

from canvasd.hosts.values import first_string, mapping
from canvasd.model.checks import Deed, DeedKind
from canvasd.model.events import Call
from canvasd.model.record import Record

MAX_ARGUMENT = 200

_RECIPIENTS = ("to", "target", "targets", "recipient", "recipients", "channelId", "conversationRef")
_SUBJECTS = ("title", "subject", "summary", "name", "message", "text", "content", "caption", "prompt", "reason")
_OBJECTS = ("pollQuestion", "pluginId", "packageName", "jobId", "job_id", "trigger_id", "id", "messageId")
_LEADING = ("action", *_RECIPIENTS, "channel", "channel_id", "chat_id", "attendees", *_SUBJECTS)
_WORD = re.compile(r"[A-Z]?[a-z]+")
_LOOKS = {"get", "list", "search", "fetch", "read", "find", "view", "ask", "screenshot", "snapshot", "status", "info"}
_CHANGES = {"add", "create", "update", "delete", "remove", "send", "mark", "set", "post"}


def recipient(arguments: dict[str, Any]) -> str:
    return next(filter(None, (_listed(arguments.get(key)) for key in _RECIPIENTS)), "")


def deed(kind: DeedKind, arguments: dict[str, Any], action: str = "", thing: str = "") -> Deed:
    """Such as "Message to ops: It is up", or "Add job: backup (0 3 * * *)"."""
    flat = _flat(arguments)
    owner, _, verb = action.replace(".", "-").rpartition("-")  # as in `config.patch` or `channel-create`
    what = "Message" if kind == "message" else f"{verb.capitalize()} {owner or thing}"
    to = recipient(arguments) if kind == "message" else ""
    subject = first_string(flat, *_SUBJECTS, *_OBJECTS)
    when = first_string(flat, "expr", "at", "cron", "schedule") if kind == "schedule" else ""
    return Deed(kind, what + (to and f" to {to}") + (subject and f": {subject}") + (when and f" ({when})"))


def outside_call(record: Record, call_id: str, tool: str, arguments: dict[str, Any]) -> Call:
    """A call to a tool that we know only by its name, such as an MCP server's."""
    values = {key: text for key, value in _flat(arguments).items() if (text := _listed(value))}
    keys = [key for key in _LEADING if key in values]
    keys += [key for key, text in values.items() if key not in keys and len(text) <= MAX_ARGUMENT]
    subject = values["title"] if keys[:1] == ["title"] else " ".join(f"{key}={values[key]}" for key in keys)
    words = _WORD.findall(f"{first_string(arguments, 'action', 'mode')} {tool.rpartition('__')[2]}")
    verbs = [word for word in map(str.lower, words) if word in _LOOKS | _CHANGES]
    only_looks = (verbs and verbs[0] in _LOOKS) or "True" in (values.get("dryRun"), values.get("dry_run"))
    return Call(record, call_id, tool, "read" if only_looks else "other", subject)


def _flat(arguments: dict[str, Any], depth: int = 2) -> dict[str, Any]:
    """Outer values win."""
    inner = (_flat(mapping(value), depth - 1) for value in arguments.values() if depth)
    own = {key: value for key, value in arguments.items() if not isinstance(value, dict)}
    return own | {key: value for values in inner for key, value in values.items() if key not in own}


def _listed(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    return ", ".join(str(item) for item in items if isinstance(item, str | int))
