"""Claude Code's tool calls."""

import json
import re
from typing import Any

from canvasd.hosts.deeds import deed, outside_call
from canvasd.hosts.values import first_string, mapping, mappings, name, plan_state, plan_steps, string
from canvasd.model.events import Action, Call, Event, Plan, PlanStep, Say
from canvasd.model.record import Record

PLAN_APPROVALS = ("ExitPlanMode", "exit_plan_mode")

_REPLIES = ("SubagentHandback", "SendUserMessage", "Brief")
_TOOLS: dict[Action, tuple[str, ...]] = {
    "command": ("Bash", "PowerShell", "Monitor"),
    "edit": ("Edit", "MultiEdit", "Write", "NotebookEdit"),
    "delegation": ("Agent", "Task", "Workflow"),
    "question": ("AskUserQuestion", *PLAN_APPROVALS),
    "plan": (
        *("TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "EnterPlanMode", *_REPLIES),
        *("SendMessage", "SendUserFile", "TeamCreate", "TeamDelete", "ScheduleWakeup"),
    ),
    "read": (
        *("Read", "Glob", "Grep", "LS", "NotebookRead", "LSP", "WebFetch", "WebSearch", "ToolSearch", "Skill"),
        *("SlashCommand", "BashOutput", "TaskOutput", "AgentOutputTool", "KillShell", "KillBash", "TaskStop"),
        *("ListMcpResourcesTool", "ReadMcpResourceTool", "ReadNotifications", "CronList"),
    ),
    "unread": ("REPL",),  # a script that calls other tools
}
_ACTIONS = {tool: action for action, tools in _TOOLS.items() for tool in tools}
_SCHEDULERS = {"CronCreate": "create", "CronDelete": "delete", "RemoteTrigger": ""}  # the last takes an `action`
_WORKFLOW_DESCRIPTION = re.compile(r"""\bdescription:\s*(["'`])(.{1,300}?)\1""")


def call_events(record: Record, block: dict[str, Any]) -> list[Event]:
    call_id, tool, arguments = name(block.get("id")), name(block.get("name")), mapping(block.get("input"))
    call = Call(record, call_id, tool, _ACTIONS.get(tool, "other"))
    match call.action:
        case "command" if "command" in arguments:
            call.subject = string(arguments["command"])
        case "edit":
            call.paths = tuple(filter(None, [first_string(arguments, "file_path", "notebook_path")]))
        case "delegation":
            about = _WORKFLOW_DESCRIPTION.search(string(arguments.get("script")))
            call.subject = about[2] if about else first_string(arguments, "description", "prompt", "name")
        case "read":
            call.subject = first_string(arguments, "file_path", "pattern", "query", "url", "skill", "command")
        case "question" if tool == "AskUserQuestion":
            call.subject = " ".join(string(asked.get("question")) for asked in mappings(arguments.get("questions")))
        case "question":
            call.subject = "Approve the plan?"
            plan = string(arguments.get("plan")).strip()
            return [Say(record, plan, proposal=True), call] if plan else [call]
        case "plan" if tool == "TodoWrite":
            return [call, Plan(record, plan_steps(arguments.get("todos"), "content"), whole=True)]
        case "plan" if tool == "TaskUpdate":
            text, state = string(arguments.get("subject")) or None, plan_state(arguments.get("status"))
            return [call, Plan(record, [PlanStep(name(arguments.get("taskId")), text, state)], whole=False)]
        case "other" if tool == "StructuredOutput":
            return [call, Say(record, json.dumps(arguments, ensure_ascii=False), sent=True)]
        case "plan" if tool in _REPLIES and (message := string(arguments.get("message"))):
            return [call, Say(record, message, sent=True)]
        case "other" if tool == "PushNotification":
            call.deed = deed("message", arguments)
        case "other" if tool in _SCHEDULERS:
            if (verb := _SCHEDULERS[tool] or arguments.get("action")) in ("create", "update", "delete"):
                call.deed = deed("schedule", arguments, verb, "job")
        case "other" | "command":
            return [outside_call(record, call_id, tool, arguments)]
    return [call]
