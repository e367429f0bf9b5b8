"""What each of Codex's tools is asked to do."""

import re
import shlex
from typing import Any

from canvasd.hosts.toolbox import Toolbox, patched_paths
from canvasd.hosts.values import mapping, name, string
from canvasd.model.events import Call, Event, JobEnded, Result
from canvasd.model.record import Record

SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
POLL = "write_stdin"
ASKS_AND_GOES_ON = "request_user_input_async"

_TOOLS = Toolbox(
    {
        "command": SHELLS,
        "edit": ("apply_patch",),
        "delegation": ("spawn_agent",),
        "question": ("request_user_input", ASKS_AND_GOES_ON),
        "plan": ("update_plan", "create_goal", "update_goal", "send_message", "send_input", "close_agent"),
        "read": ("wait", "wait_agent", "sleep", "grep_files", "web__run", "read_file", "view_image", "web_search"),
        "unread": ("js_repl", "exec"),  # scripts whose calls cannot be seen
    }
)
_PATCH_AS_A_COMMAND = re.compile(r"\s*apply_?patch\b")


def call_of(record: Record, call_id: str, tool: str, arguments: dict[str, Any]) -> Call:
    if tool in SHELLS:
        command = command_line(arguments.get("cmd") or arguments.get("command"))
        if _PATCH_AS_A_COMMAND.match(command):
            return Call(record, call_id, tool, "edit", paths=patched_paths(command))
        arguments = arguments | {"command": command}
    if tool == POLL:
        return Call(record, call_id, tool, "read", log_of(name(arguments.get("session_id"))))
    return _TOOLS.call(record, call_id, tool, arguments)


def run_by_the_provider(record: Record, payload: dict[str, Any]) -> list[Event]:
    asked = mapping(payload.get("action") or payload.get("arguments"))
    return [call_of(record, record.id, payload["type"].removesuffix("_call"), asked), Result(record, record.id, "ok")]


def subagent_news(record: Record, item: dict[str, Any]) -> list[Event]:
    ended = item.get("kind") in ("completed", "failed")
    return [JobEnded(record, string(item.get("agent_path")), item["kind"] == "failed")] if ended else []


def log_of(session: str) -> str:
    """Polling a slow command is like reading its log."""
    return f"session {session}"


def command_line(value: object) -> str:
    if not isinstance(value, list):
        return string(value)
    argv = [string(part) for part in value]
    return argv[-1] if len(argv) >= 3 and argv[-2] in ("-lc", "-c", "-Command") else shlex.join(argv)
