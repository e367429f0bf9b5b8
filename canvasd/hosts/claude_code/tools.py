"""Claude Code's tool calls and results."""

import re
from typing import Any

from canvasd.hosts.values import first_string, integer, mapping, name, plan_state, plan_steps, string, text_of
from canvasd.model.events import Call, Event, JobEnded, Plan, PlanStep, Result
from canvasd.model.record import Record

_EDITS = {"Edit", "MultiEdit", "Write", "NotebookEdit"}
_PLANS = {"TaskCreate", "TaskList", "TaskGet", "TodoRead", "EnterPlanMode", "ExitPlanMode"}
_READS = {
    *("Read", "Glob", "Grep", "LS", "NotebookRead", "WebFetch", "WebSearch", "ToolSearch", "BashOutput"),
    *("TaskOutput", "Skill", "AskUserQuestion", "LSP", "KillShell", "TaskStop"),
}
_EXIT_CODE = re.compile(r"Exit code (\d{1,3})")
_REFUSAL = re.compile(r"^The user doesn't want to|^This command requires approval|haven't granted it yet")
_TASK_CREATED = re.compile(r"Task #(\w{1,20}) created successfully: ")


def call_events(record: Record, block: dict[str, Any]) -> list[Event]:
    call_id, tool, arguments = name(block.get("id")), name(block.get("name")), mapping(block.get("input"))
    if tool == "Bash":
        return [Call(record, call_id, tool, "command", string(arguments.get("command")))]
    if tool in _READS:
        return [Call(record, call_id, tool, "read", first_string(arguments, "file_path", "pattern", "query", "url"))]
    if tool in _EDITS:
        path = first_string(arguments, "file_path", "notebook_path")
        return [Call(record, call_id, tool, "edit", paths=(path,) if path else ())]
    if tool in ("Agent", "Task"):
        return [Call(record, call_id, tool, "delegation", first_string(arguments, "description", "prompt"))]
    if tool == "TodoWrite":
        return [Call(record, call_id, tool, "plan"), Plan(record, plan_steps(arguments.get("todos"), "content"), True)]
    if tool == "TaskUpdate":
        text, state = string(arguments.get("subject")) or None, plan_state(arguments.get("status"))
        step = PlanStep(name(arguments.get("taskId")), text, state)
        return [Call(record, call_id, tool, "plan"), Plan(record, [step], False)]
    return [Call(record, call_id, tool, "plan" if tool in _PLANS else "other")]


def result_events(record: Record, block: dict[str, Any]) -> list[Event]:
    call_id, output = name(block.get("tool_use_id")), text_of(block.get("content"))
    if block.get("is_error"):
        code = _EXIT_CODE.match(output)
        if code:
            return [Result(record, call_id, "failed", output[code.end() :].lstrip("\n"), int(code[1]))]
        denied = record.data.get("toolDenialKind") or _REFUSAL.search(output, 0, 400)
        return [
            Result(record, call_id, "refused" if denied and not record.data.get("toolCallEnded") else "failed", output)
        ]
    details = mapping(record.data.get("toolUseResult"))
    if details.get("interrupted") is True:
        return [Result(record, call_id, "failed", output)]
    job = name(details.get("backgroundTaskId"))
    if job or details.get("status") in ("async_launched", "teammate_spawned"):
        return [Result(record, call_id, "ok", job=job or name(details.get("agentId")) or call_id)]
    if output.startswith("<persisted-output>"):  # only a short preview; the summary line may lie beyond it
        output = string(details.get("stdout")) or output
    events: list[Event] = [Result(record, call_id, "ok", output)]
    if created := _TASK_CREATED.match(output):
        events.append(Plan(record, [PlanStep(created[1], output[created.end() :], "pending")], False))
    elif (job := name(details.get("shellId"))) and details.get("status") in ("completed", "failed", "killed"):
        exit_code = integer(details.get("exitCode"))
        events.append(JobEnded(record, job, details["status"] == "failed" or bool(exit_code), output, exit_code))
    elif job := name(details.get("shell_id")):  # the agent stopped its own job
        events.append(JobEnded(record, job, failed=False))
    return events
