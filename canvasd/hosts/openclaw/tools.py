"""OpenClaw's tool calls and results."""

import re
from typing import Any

from canvasd.hosts.patch import patched_paths
from canvasd.hosts.values import first_string, integer, mapping, name, plan_steps, string, text_of
from canvasd.model.events import Call, Event, JobEnded, Plan, Result
from canvasd.model.record import Record

_WRAPPER = "tool_call"
_READS = {
    *("read", "ls", "grep", "find", "process", "image", "pdf", "web_search", "web_fetch", "memory_search"),
    *("memory_get", "session_status", "sessions_list", "sessions_history", "sessions_yield", "agents_list"),
    *("tool_search", "tool_describe"),
}
_EXIT_LINE = re.compile(r"Command exited with code (\d{1,3})\)?$")


def call_events(record: Record, block: dict[str, Any]) -> list[Event]:
    call_id, tool, arguments = name(block.get("id")), name(block.get("name")), mapping(block.get("arguments"))
    if tool == _WRAPPER and (inner := name(arguments.get("id"))):
        tool, arguments = inner.rpartition(":")[2], mapping(arguments.get("args"))
    path = first_string(arguments, "path", "file_path")
    if tool in ("exec", "bash"):
        directory = string(arguments.get("workdir")) or None
        return [Call(record, call_id, tool, "command", string(arguments.get("command")), directory=directory)]
    if tool in ("edit", "write", "apply_patch"):
        paths = (path,) if path else patched_paths(first_string(arguments, "input", "patch"))
        return [Call(record, call_id, tool, "edit", paths=paths)]
    if tool in ("progress_card", "update_plan"):
        call = Call(record, call_id, tool, "plan")
        return [call, Plan(record, plan_steps(arguments["plan"], "step"), True)] if "plan" in arguments else [call]
    if tool == "sessions_spawn":
        return [Call(record, call_id, tool, "delegation", first_string(arguments, "task", "label"))]
    subject = first_string(arguments, "pattern", "query", "url", "path", "file_path", "action")
    return [Call(record, call_id, tool, "read" if tool in _READS else "other", subject)]


def result_events(record: Record, message: dict[str, Any]) -> list[Event]:
    call_id, tool = name(message.get("toolCallId")), message.get("toolName")
    result, details = message, mapping(message.get("details"))
    if tool == _WRAPPER and (inner := mapping(details.get("result"))):
        tool, result, details = mapping(details.get("tool")).get("name"), inner, mapping(inner.get("details"))
    output, status, code = text_of(result.get("content")), details.get("status"), integer(details.get("exitCode"))
    failed = bool(message.get("isError") or result.get("isError") or code or status in ("error", "failed", "forbidden"))
    if failed and code is None and (line := _EXIT_LINE.search(output[-40:])):
        code = int(line[1])
    job = name(details.get("sessionId"))
    if tool == "process" and job and status in ("completed", "failed"):
        polled = Result(record, call_id, "failed" if failed else "ok", output, code)
        return [polled, JobEnded(record, job, failed, output, code)]
    if failed:
        return [Result(record, call_id, "failed", output, code)]
    if status == "running" and tool != "process":
        return [Result(record, call_id, "running", job=job or call_id)]
    if tool == "sessions_spawn":
        return [Result(record, call_id, "ok", job=name(details.get("runId")) or call_id)]
    return [Result(record, call_id, "ok", output, code)]
