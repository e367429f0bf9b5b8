"""Claude Code's tool calls and results. A subagent's results have no `toolUseResult`, so the text must do too."""

import json
import re
from collections.abc import Iterable
from typing import Any

from canvasd.hosts.claude_code.text import JOB_FAILED, calls_in
from canvasd.hosts.toolbox import Deeds, Toolbox, answered, known_call, outside_call, plan_state, whole_plan
from canvasd.hosts.values import first_string, integer, mapping, name, string, text_of
from canvasd.hosts.voices import inside
from canvasd.model.events import Event, JobEnded, Plan, PlanStep, Report, Result, Ruling, Say
from canvasd.model.record import Record

PLAN_APPROVALS = ("ExitPlanMode", "exit_plan_mode")

_REPLIES = ("SubagentHandback", "SendUserMessage", "Brief")
_TOOLS: Toolbox = {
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
}
_DEEDS: Deeds = {
    "PushNotification": ("message", "", ""),
    "CronCreate": ("schedule", "job", "create"),
    "CronDelete": ("schedule", "job", "delete"),
    "RemoteTrigger": ("schedule", "job", "create|update"),
}
_WORKFLOW_DESCRIPTION = re.compile(r"""\bdescription:\s*(["'`])(.{1,300}?)\1""")

_EXIT_CODE = re.compile(r"Exit code (\d{1,3})\n*")
_BY_THE_USER = r"The user doesn't want to|User rejected"
_NOT_RUN = (
    # The user, a rule or a hook said no, or nobody said yes.
    _BY_THE_USER,
    r"Permission (?:to|for) [\s\S]*?(?:denied|not settled)",
    r"Claude requested permissions|Tool permission request failed",
    r"This (?:Bash )?command [^\n]*?requires? approval|[^\n]{0,300} was blocked\. For security",
    r"(?:Hook )?PreToolUse:|\w+ operation blocked by hook|Blocked: ",
    # It was cancelled.
    r"Cancelled: |Sibling tool call errored|Streaming fallback",
    r"\[(?:Tool call|Agent call|Request) (?:skipped|interrupted|did not complete|not completed)|Interrupted by user",
    # It made no sense.
    r"InputValidationError|No such tool available",
)
_REFUSAL = re.compile(rf"(?:<tool_use_error>)?(?:Error: )?(?:{'|'.join(_NOT_RUN)})")
_REASON = re.compile(
    r"(?:the user said|reason for the rejection):\s*(.*?)(?:\n\nNote: The user's next message|\Z)", re.S
)
_ABOUT_QUESTIONS = ("The user wants to clarify these questions", "The user has indicated they have provided enough")
_ANSWER_SO_FAR = re.compile(r'^- "(.*)"\n +Answer: (.*)', re.M)
_ANSWERED = ("User has answered your questions", "Your questions have been answered")
_ANSWER = re.compile(r'"([^"]*)"="([^"]*)"')
_BACKGROUND = re.compile(
    r"(?:Command (?:running in|was|did not)[^\n]{0,99}?ID: |Monitor started \(task |Async agent [^\n]*\nagentId: )(\w+)"
)
_LOG = re.compile(r"Output is being written to: (.+?\.output)")
_TASK_CREATED = re.compile(r"Task #(\w{1,20}) created successfully: ")


def call_events(record: Record, block: dict[str, Any]) -> list[Event]:
    call_id, tool, arguments = name(block.get("id")), name(block.get("name")), mapping(block.get("input"))
    call = known_call(record, call_id, tool, arguments, _TOOLS, _DEEDS)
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


def result_events(record: Record, block: dict[str, Any], *, is_plan: bool) -> list[Event]:
    result = Result(record, name(block.get("tool_use_id")), "ok", text_of(block.get("content")))
    details = mapping(record.data.get("toolUseResult"))
    if block.get("is_error") or details.get("interrupted") is True:
        return _error(result, interrupted=details.get("interrupted") is True, is_plan=is_plan)
    if "answers" in details or result.output.startswith(_ANSWERED):
        return answered(record, result.call_id, _answers(details, result.output), result.output)
    started = _BACKGROUND.match(result.output)
    job = name(details.get("backgroundTaskId")) or (started and started[1])
    if details.get("status") in ("async_launched", "remote_launched", "teammate_spawned"):
        job = first_string(details, "agentId", "taskId") or result.call_id
    if job:  # the work goes on in the background, under this name
        log = _LOG.search(result.output)
        result.log = first_string(details, "backgroundOutputPath", "outputFile") or (log[1] if log else None)
        result.job, result.output = job, ""
        return [result]
    result.calls = integer(details.get("totalToolUseCount", calls_in(result.output)))
    if result.output.startswith("<persisted-output>"):  # only a short preview; the summary line may lie beyond it
        result.output = string(details.get("stdout")) or result.output
    result.output = string(mapping(details.get("file")).get("content")) or result.output  # without line numbers
    if created := _TASK_CREATED.match(result.output):
        return [result, Plan(record, [PlanStep(created[1], result.output[created.end() :], "pending")], whole=False)]
    return [result, *_job_ended(record, details, result.output)]


def _error(result: Result, *, interrupted: bool, is_plan: bool) -> list[Event]:
    record, output = result.record, result.output
    if exited := _EXIT_CODE.match(output):
        result.output, result.exit_code = output[exited.end() :], int(exited[1])
    never_ran = record.data.get("toolDenialKind") or (not exited and _REFUSAL.match(output))
    stopped = interrupted or record.data.get("toolCallEnded") or result.output.startswith("[Request interrupted")
    is_answer = is_plan and re.match(_BY_THE_USER, result.output)
    result.status = "refused" if (never_ran or stopped) and not is_answer else "failed"
    if output.startswith("[Tool call result not in this copy"):
        result.status = "unknown"
    found = _REASON.search(output) if never_ran else None
    reason = found[1].strip() if found else ""
    if reason.startswith(_ABOUT_QUESTIONS):  # the host's words, around the answers given so far
        return [result, *(Ruling(record, answer, question) for question, answer in _ANSWER_SO_FAR.findall(reason))]
    return [result, Ruling(record, reason)] if reason else [result]


def _answers(details: dict[str, Any], output: str) -> Iterable[tuple[str, str]]:
    answers = mapping(details.get("answers")).items() if details else _ANSWER.findall(output)
    notes = [(question, mapping(note).get("notes")) for question, note in mapping(details.get("annotations")).items()]
    pairs = [*answers, *notes, ("", details.get("response"))]
    return dict.fromkeys((text_of(answer).strip(), question) for question, answer in pairs)  # a note may be the answer


def _job_ended(record: Record, details: dict[str, Any], output: str) -> list[Event]:
    """The agent looked at a background job, or stopped it."""
    if "message" in details and (stopped := first_string(details, "shell_id", "task_id")):
        return [JobEnded(record, stopped, failed=None)]
    if output.startswith("<retrieval_status>"):
        job, printed = inside(output, "task_id"), inside(output, "output")
    elif job := name(details.get("shellId")):
        printed = f"{inside(output, 'stdout')}\n{inside(output, 'stderr')}".strip()
    else:
        return []
    status, code = inside(output, "status"), integer(inside(output, "exit_code"))
    if status not in JOB_FAILED:
        return []
    ended = JobEnded(record, job, JOB_FAILED[status] or (bool(code) if status == "completed" else None), printed, code)
    return [ended, Report(record)] if inside(output, "task_type").endswith(("agent", "workflow")) else [ended]
