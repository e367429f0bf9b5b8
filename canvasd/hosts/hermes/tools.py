"""Hermes' tool calls and results."""

from typing import Any

from canvasd.hosts.patch import patched_paths
from canvasd.hosts.values import first_string, integer, mapping, mappings, name, plan_steps, string
from canvasd.model.events import Call, Event, JobEnded, Plan, Result
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object

_READS = {
    *("read_file", "search_files", "web_search", "web_extract", "session_search", "skills_list", "skill_view"),
    *("vision_analyze", "browser_snapshot", "process", "clarify"),
}
_NEVER_RAN = ("[Tool execution cancelled", "[Tool execution skipped")


def call_event(record: Record, call: dict[str, Any]) -> Call:
    function = mapping(call.get("function"))
    call_id, tool = name(call.get("id")), name(function.get("name"))
    arguments = parse_object(string(function.get("arguments"))) or {}
    path = string(arguments.get("path"))
    if tool == "terminal":
        directory = string(arguments.get("workdir")) or None
        return Call(record, call_id, tool, "command", string(arguments.get("command")), directory=directory)
    if tool in ("patch", "write_file"):
        paths = (path,) if path else patched_paths(string(arguments.get("patch")))
        return Call(record, call_id, tool, "edit", paths=paths)
    if tool == "todo":
        return Call(record, call_id, tool, "plan")
    if tool == "delegate_task":
        goals = [string(task.get("goal")) for task in mappings(arguments.get("tasks")) or [arguments]]
        return Call(record, call_id, tool, "delegation", "; ".join(goals))
    subject = first_string(arguments, "pattern", "query", "path", "action")
    return Call(record, call_id, tool, "read" if tool in _READS else "other", subject)


def result_events(record: Record, content: str) -> list[Event]:
    call_id, tool = name(record.data.get("tool_call_id")), record.data.get("tool_name")
    result = parse_object(content) or {}
    code = integer(result.get("exit_code"))
    output = "\n".join(filter(None, (string(result.get("output")), string(result.get("error"))))) if result else content
    if tool == "process" and result.get("status") == "exited":
        job = name(result.get("session_id"))
        output = output or string(result.get("output_preview"))
        return [Result(record, call_id, "ok"), JobEnded(record, job, bool(code), output, code)]
    if content.startswith(_NEVER_RAN):
        return [Result(record, call_id, "refused", content)]
    if code or result.get("error") or result.get("success") is False or content.startswith("Error executing tool"):
        return [Result(record, call_id, "failed", output, code)]
    if "todos" in result:
        return [Result(record, call_id, "ok"), Plan(record, plan_steps(result["todos"], "content"), whole=True)]
    process = name(result.get("session_id")) if "pid" in result else ""
    delegation = name(result.get("delegation_id")) if result.get("status") == "dispatched" else ""
    return [Result(record, call_id, "ok", output, code, job=process or delegation or None)]
