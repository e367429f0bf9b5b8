"""Claude Code's tool calls."""

import json
import re
from typing import Any

from canvasd.hosts.toolbox import Toolbox, outside_call, plan_state, whole_plan
from canvasd.hosts.values import mapping, name, string
from canvasd.model.events import Event, Plan, PlanStep, Say
from canvasd.model.record import Record

PLAN_APPROVALS = ("ExitPlanMode", "exit_plan_mode")

_REPLIES = ("SubagentHandback", "SendUserMessage", "Brief")
_TOOLS = Toolbox(
    {
        "command": ("Bash", "PowerShell", "Monitor"),
        "edit": ("Edit", "MultiEdit", "Write", "NotebookEdit"),
        "delegation": ("Agent", "Task", "Workflow"),
        "question": ("AskUserQuestion", *PLAN_APPROVALS),
        "plan": (
            *("TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "EnterPlanMode", *_REPLIES),
            *("SendMessage", "TeamCreate", "TeamDelete", "ScheduleWakeup"),
        ),
        "read": (
            *("Read", "Glob", "Grep", "LS", "NotebookRead", "LSP", "WebFetch", "WebSearch", "ToolSearch", "Skill"),
            *("SlashCommand", "BashOutput", "TaskOutput", "AgentOutputTool", "KillShell", "KillBash", "TaskStop"),
        ),
        "unread": ("REPL",),  # a script that calls other tools
    },
    {
        "PushNotification": ("message", "", ""),
        "CronCreate": ("schedule", "job", "create"),
        "CronDelete": ("schedule", "job", "delete"),
        "RemoteTrigger": ("schedule", "job", "create|update"),
    },
)
_WORKFLOW_DESCRIPTION = re.compile(r"""\bdescription:\s*(["'`])(.{1,300}?)\1""")


def call_events(record: Record, block: dict[str, Any]) -> list[Event]:
    call_id, tool, arguments = name(block.get("id")), name(block.get("name")), mapping(block.get("input"))
    call = _TOOLS.call(record, call_id, tool, arguments)
    if tool == "Monitor" and "command" not in arguments:
        return [outside_call(record, call_id, tool, arguments)]
    if call.action == "delegation" and (about := _WORKFLOW_DESCRIPTION.search(string(arguments.get("script")))):
        call.subject = about[2]
    if tool in PLAN_APPROVALS and (plan := string(arguments.get("plan")).strip()):
        return [Say(record, plan, proposal=True), call]
    if tool == "TodoWrite":
        return [call, whole_plan(record, arguments.get("todos"), "content")]
    if tool == "TaskUpdate":
        text, state = string(arguments.get("subject")) or None, plan_state(arguments.get("status"))
        return [call, Plan(record, [PlanStep(name(arguments.get("taskId")), text, state)], whole=False)]
    if tool == "StructuredOutput":
        return [call, Say(record, json.dumps(arguments, ensure_ascii=False), sent=True)]
    if tool in _REPLIES and (message := string(arguments.get("message"))):
        return [call, Say(record, message, sent=True)]
    return [call]
