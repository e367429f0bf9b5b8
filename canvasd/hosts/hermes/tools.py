"""Hermes' tool calls and results, and those that its Codex runtime mirrors."""

import re
from typing import Any

from canvasd.hosts.toolbox import Deeds, Toolbox, answered, known_call, whole_plan
from canvasd.hosts.values import first_string, integer, mapping, mappings, name, string, text_of
from canvasd.model.events import Call, CallStatus, Event, JobEnded, Result, Ruling
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object

PROCESS_TOOLS = ("process", "process_manage")

_TOOLS: Toolbox = {
    "command": ("terminal", "exec_command"),
    "edit": ("patch", "write_file", "apply_patch"),
    "question": ("clarify",),
    "plan": ("todo", "todo_list", "close_terminal", "project_create", "kanban_create", "kanban_comment"),
    "read": (
        *("read_file", "search_files", "web_search", "web_extract", "vision_analyze", "tool_describe"),
        *PROCESS_TOOLS,
    ),
}
_DEEDS: Deeds = {
    "send_message": ("message", "", "send"),
    "cronjob": ("schedule", "job", "create|update|pause|resume|remove"),
}
_SCRIPTED_WORK = re.compile(r"\b(?:terminal|write_file|patch)\(")
_NEVER_RAN = ("[Tool execution cancelled", "[Tool execution skipped", "apply_patch status=declined")
_FAILED = ("Error executing tool", "[error] ", "apply_patch status=failed")
_EXIT_PREFIX = re.compile(r"\[exit (-?\d{1,4})\]\n?")
_DENIAL_REASON = re.compile(r'Reason given by the user: "(.*)"\.', re.DOTALL)
_NO_ANSWER = ("The user did not provide a response", "[user did not respond", "[clarify ", "[oneshot mode")


def unwrapped(call: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A call's tool and arguments. Later releases put most tools behind `tool_call`."""
    function = mapping(call.get("function")) or call
    tool, arguments = name(function.get("name")), function.get("arguments")
    arguments = (parse_object(arguments) if isinstance(arguments, str) else mapping(arguments)) or {}
    if tool == "tool_call":
        first, *others = mappings(arguments.get("calls")) or [arguments]
        if not others and name(first.get("name")) not in ("", tool):
            return unwrapped({"name": first["name"], "arguments": first.get("arguments")})
    return tool, arguments


def call_event(record: Record, call_id: str, tool: str, arguments: dict[str, Any]) -> Call:
    if tool == "delegate_task":
        return Call(record, call_id, tool, "delegation", "; ".join(_each(arguments, "tasks", "goal")))
    if tool == "tool_call" and "calls" in arguments:
        return Call(record, call_id, tool, "unread", ", ".join(_each(arguments, "calls", "name")))
    if tool == "execute_code" and _SCRIPTED_WORK.search(string(arguments.get("code"))):
        return Call(record, call_id, tool, "unread", "a script whose calls Hermes does not store")
    return known_call(record, call_id, tool, arguments, _TOOLS, _DEEDS)


def result_events(record: Record, content: str, process: str | None) -> list[Event]:
    """`process` is the background job that the call asked about, which its result may not name."""
    call_id = name(record.data.get("tool_call_id"))
    if call_id.startswith("codex_exec"):  # bare output, even where it happens to be JSON
        prefix = _EXIT_PREFIX.match(content)
        code = int(prefix[1]) if prefix else None
        return [Result(record, call_id, "failed" if code else "ok", content[prefix.end() if prefix else 0 :], code)]
    result = parse_object(content) or {}
    code, error = integer(result.get("exit_code")), string(result.get("error"))
    printed = first_string(result, "output", "output_preview")
    output = f"{printed}\n{error}".strip() if printed or error or "output" in result else content
    if process and result.get("status") in ("exited", "already_exited", "killed") and not error:
        failed = None if code is None or result["status"] == "killed" else code != 0
        return [Result(record, call_id, "ok"), JobEnded(record, process, failed, output, code)]
    status = _status(result, content, printed)
    if status == "ok" and "todos" in result:
        return [Result(record, call_id, "ok"), whole_plan(record, result["todos"], "content")]
    if replies := [asked for asked in mappings(result.get("responses")) or [result] if "user_response" in asked]:
        answers = [(text_of(asked["user_response"]), string(asked.get("question"))) for asked in replies]
        return answered(record, call_id, (pair for pair in answers if not pair[0].startswith(_NO_ANSWER)))
    if status in ("refused", "pending"):
        reason = _DENIAL_REASON.search(error)
        return [Result(record, call_id, status, output), *([Ruling(record, reason[1])] if reason else [])]
    is_command = record.data["tool_name"] == "terminal" or result.keys() >= {"output", "exit_code"}
    status = "unknown" if is_command and status == "ok" and code is None else status
    started = name(result.get("session_id")) if "pid" in result and not process else ""
    delegation = name(result.get("delegation_id")) if result.get("status") == "dispatched" else ""
    traces = [mappings(child["tool_trace"]) for child in mappings(result.get("results")) if "tool_trace" in child]
    calls = sum(map(len, traces)) if traces else None
    return [Result(record, call_id, status, output, code, job=started or delegation or None, calls=calls)]


def _status(result: dict[str, Any], content: str, printed: str) -> CallStatus:
    if result.get("status") in ("pending_approval", "approval_required"):
        return "pending"
    denied = result.get("status") in ("blocked", "disabled") and result.get("error")
    skipped = result.get("skipped") is True or content.startswith(_NEVER_RAN)
    if denied or skipped or printed.endswith("[Command interrupted]"):
        return "refused"
    failed = integer(result.get("exit_code")) or result.get("error") or result.get("success") is False
    return "failed" if failed or content.startswith(_FAILED) else "ok"


def _each(arguments: dict[str, Any], batch: str, key: str) -> list[str]:
    """Some tools take one item or a list of them."""
    return [string(item.get(key)) for item in mappings(arguments.get(batch)) or [arguments]]
