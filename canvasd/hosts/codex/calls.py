"""What each of Codex's tools is asked to do."""

import re
import shlex
from typing import Any

from canvasd.hosts.deeds import outside_call
from canvasd.hosts.patch import patched_paths
from canvasd.hosts.values import first_string, mappings, name, string
from canvasd.model.events import Call
from canvasd.model.record import Record

SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
POLL = "write_stdin"
ASKS_AND_GOES_ON = "request_user_input_async"

_READS = (
    *("wait", "wait_agent", "list_agents", "sleep", "view_image", "read_file", "list_dir", "grep_files"),
    *("web_search", "web__run", "tool_search"),
)
_ORGANISERS = (
    *("update_plan", "create_goal", "update_goal"),
    *("send_message", "send_input", "followup_task", "close_agent", "resume_agent", "interrupt_agent"),
)
_PATCH_AS_A_COMMAND = re.compile(r"\s*apply_?patch\b")


def call_of(record: Record, call_id: str, tool: str, arguments: dict[str, Any]) -> Call:
    if tool in SHELLS:
        command = command_line(arguments.get("cmd") or arguments.get("command"))
        if _PATCH_AS_A_COMMAND.match(command):
            return Call(record, call_id, tool, "edit", paths=patched_paths(command))
        return Call(record, call_id, tool, "command", command, directory=string(arguments.get("workdir")) or None)
    if tool == "apply_patch":
        return Call(record, call_id, tool, "edit", paths=patched_paths(first_string(arguments, "input", "patch")))
    if tool in _ORGANISERS:
        return Call(record, call_id, tool, "plan")
    if tool == "spawn_agent":
        return Call(record, call_id, tool, "delegation", first_string(arguments, "message", "task_name"))
    if tool in ("request_user_input", ASKS_AND_GOES_ON):
        questions = [first_string(asked, "question", "title") for asked in mappings(arguments.get("questions"))]
        return Call(record, call_id, tool, "question", " ".join(questions))
    if tool == POLL:
        return Call(record, call_id, tool, "read", log_of(name(arguments.get("session_id"))))
    if tool in _READS:
        return Call(record, call_id, tool, "read", first_string(arguments, "path", "query", "q", "url"))
    if tool in ("js_repl", "exec"):  # a script whose calls are not stored
        return Call(record, call_id, tool, "unread")
    return outside_call(record, call_id, tool, arguments)


def log_of(session: str) -> str:
    """Polling a slow command is like reading its log."""
    return f"session {session}"


def command_line(value: object) -> str:
    if not isinstance(value, list):
        return string(value)
    argv = [string(part) for part in value]
    return argv[-1] if len(argv) >= 3 and argv[-2] in ("-lc", "-c", "-Command") else shlex.join(argv)
