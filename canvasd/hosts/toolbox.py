"""Calls and results that all hosts have. They name their tools differently, and their arguments much alike."""

import re
from collections.abc import Iterable
from typing import Any

from canvasd.hosts.values import first_string, mapping, mappings, string
from canvasd.model.checks import Deed, DeedKind
from canvasd.model.events import Action, Call, Event, JobEnded, Plan, PlanStep, Result, Ruling, State
from canvasd.model.record import Record

MAX_ARGUMENT = 200

Toolbox = dict[Action, tuple[str, ...]]  # a host's own tools
Deeds = dict[str, tuple[DeedKind, str, str]]  # by tool: its kind, what it acts on, and a pattern for `action`s that do

_PATHS = ("path", "file_path", "filePath", "notebook_path", "absolute_path")
_ACTS_ON: dict[Action, tuple[str, ...]] = {
    "command": ("command", "cmd"),
    "read": ("pattern", "query", "q", "url", *_PATHS, "dir_path", "skill", "name", "command", "prompt"),
    "delegation": ("description", "task", "goal", "prompt", "message", "objective", "question", "task_name", "name"),
}
# In a script the patch is a string literal, so a path may end at an escaped newline or a quote.
_PATCHED = re.compile(r"""\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n\\"`]{1,1000})""")
_RECIPIENTS = ("to", "target", "targets", "recipient", "recipients", "channelId", "conversationRef")
_SUBJECTS = ("title", "subject", "summary", "name", "message", "text", "content", "caption", "prompt", "reason")
_OBJECTS = ("pollQuestion", "pluginId", "packageName", "jobId", "job_id", "trigger_id", "id")
_LEADING = ("action", *_RECIPIENTS, "channel", "channel_id", "chat_id", "attendees", *_SUBJECTS)
_WORD = re.compile(r"[A-Z]?[a-z]+")
_LOOKS = {"get", "list", "search", "fetch", "read", "find", "view", "ask", "screenshot", "snapshot", "status", "info"}
_CHANGES = {"add", "create", "update", "delete", "remove", "send", "mark", "set", "post"}
_PLAN_STATES: dict[str, State] = {
    "pending": "pending",
    "in_progress": "running",
    "completed": "done",
    "cancelled": "skipped",
    "deleted": "skipped",
}


def known_call(
    record: Record, call_id: str, tool: str, arguments: dict[str, Any], tools: Toolbox, deeds: Deeds | None = None
) -> Call:
    action = next((action for action, names in tools.items() if tool in names), None)
    if action is None:
        call = outside_call(record, call_id, tool, arguments)
        call.deed = _deed(arguments, *deeds[tool]) if deeds and tool in deeds and call.action == "other" else None
        return call
    call = Call(record, call_id, tool, action, first_string(arguments, *_ACTS_ON.get(action, ())))
    if action == "command":
        call.directory = first_string(arguments, "workdir", "cwd", "dir_path", "directory") or None
    elif action == "edit":
        named = (first_string(change, *_PATHS) for change in [arguments, *mappings(arguments.get("changes"))])
        patch = first_string(arguments, "input", "patch", "patchText")
        call.paths = tuple(filter(None, named)) or patched_paths(patch)
    elif action == "question":
        unworded = "Approve the plan?" if "plan" in tool.lower() else ""
        call.subject = " ".join(questions(arguments)).strip() or unworded
    return call


def questions(arguments: dict[str, Any]) -> list[str]:
    return [first_string(asked, "question", "title") for asked in mappings(arguments.get("questions")) or [arguments]]


def answered(record: Record, call_id: str, answers: Iterable[tuple[str, str]], output: str = "") -> list[Event]:
    """The result of asking the user, from each answer with its question. With no answer, it is still open."""
    rulings = [Ruling(record, answer, question) for answer, question in answers if answer]
    return [Result(record, call_id, "ok" if rulings else "refused", output), *rulings]


def unread(record: Record, call_id: str, tool: str, what: str) -> list[Event]:
    return [Call(record, call_id, tool, "unread", what), Result(record, call_id, "unknown")]


def job_ended(record: Record, job: str, code: int | None, output: str = "") -> JobEnded:
    """A job with no exit code was killed, most often on purpose."""
    return JobEnded(record, job, None if code is None else code != 0, output, code)


def plan_state(status: object) -> State | None:
    return _PLAN_STATES.get(string(status).lower())


def whole_plan(record: Record, items: object, text_key: str) -> Plan:
    steps = [(string(item.get(text_key)), plan_state(item.get("status"))) for item in mappings(items)]
    return Plan(record, [PlanStep(None, text, state or "pending") for text, state in steps if text], whole=True)


def patched_paths(patch: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path.strip() for path in _PATCHED.findall(patch)))


def recipient(arguments: dict[str, Any]) -> str:
    return next(filter(None, (_listed(arguments.get(key)) for key in _RECIPIENTS)), "")


def _deed(arguments: dict[str, Any], kind: DeedKind, thing: str, actions: str) -> Deed | None:
    """Such as "Message to ops: It is up", or "Add job: backup (0 3 * * *)"."""
    action, flat = string(arguments.get("action")) or actions, _flat(arguments)
    if not re.fullmatch(actions, action):
        return None
    owner, _, verb = action.rpartition(".")  # as in `config.patch`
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
