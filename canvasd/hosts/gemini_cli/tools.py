"""Gemini CLI's tool calls and their results."""

import re
from typing import Any

from canvasd.hosts.toolbox import Toolbox, answered, job_ended, known_call, questions, whole_plan
from canvasd.hosts.values import first_string, mapping, mappings, name, string
from canvasd.model.events import Call, Event, Result, Ruling, Say
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object

FINISHED = ("success", "error", "cancelled")
LAST_CALL = "complete_task"  # a subagent answers with this call, and not with text

_TOOLS: Toolbox = {
    "command": ("run_shell_command",),
    "edit": ("replace", "write_file"),
    "delegation": ("invoke_agent", "delegate_to_agent"),
    "question": ("ask_user", "exit_plan_mode"),
    "plan": ("write_todos", "update_topic", "enter_plan_mode", LAST_CALL),
    "read": ("read_file", "list_directory", "glob", "grep_search", "web_fetch", "activate_skill"),
}

# What the host adds to a result for a hook.
_AFTERWORD = re.compile(r"\n\n(?:\[System\] Tool input parameters |<hook_context>)")
_UNTRUSTED = re.compile(r"<untrusted_context[^>\n]{0,80}>\n|\n</untrusted_context>")
# The lines that the host adds to a command's output, in their order. A command that prints the first one as its last
# line cannot be told from a failure, unless its bare output was stored too.
_TRAILER = re.compile(
    r"""(?:\nExit\ Code:\ (?P<code>-?\d{1,10}|\(none\)))?
        (?:\nSignal:\ (?P<signal>\S{1,20}))?
        (?:\nBackground\ PIDs:\ [^\n]{1,400})?
        (?:\nProcess\ Group\ PGID:\ \S{1,20})?\Z""",
    re.VERBOSE,
)
_TRAILER_LENGTH = 600
_TIMED_OUT = "Command was automatically cancelled"
_BACKGROUND = re.compile(r"Command (?:is running in|moved to) background\W+PID: (\d+)")
_EXITED = re.compile(r"^- \[PID (\d+)\] EXITED: .*\(Exit Code: (-?\d{1,10})\)", re.M)
_REFUSAL = re.compile(
    r"Command was cancelled by user|Command injection detected|Tool execution (?:denied by policy|blocked|for \")"
)
_PLAN_FEEDBACK = re.compile(r"\APlan rejected\. User feedback: (.*)\n\nThe plan is stored at", re.DOTALL)


def call_event(record: Record, call: dict[str, Any]) -> Call:
    tool, call_id, arguments = name(call.get("name")), name(call.get("id")), mapping(call.get("args"))
    if tool == "read_background_output":
        return Call(record, call_id, tool, "read", f"process {name(arguments.get('pid'))}")
    if tool.startswith("tracker_"):
        return Call(record, call_id, tool, "plan")
    opened = known_call(record, call_id, tool, arguments, _TOOLS)
    if tool == "exit_plan_mode":
        opened.subject = f"Approve the plan in {first_string(arguments, 'plan_filename', 'plan_path')}?"
    elif opened.action in ("command", "edit") and not (opened.subject or opened.paths):
        opened.action = "unread" if call.get("status") == "success" else "other"
    return opened


def result_events(record: Record, call: dict[str, Any]) -> list[Event]:
    tool, call_id, arguments = call.get("name"), name(call.get("id")), mapping(call.get("args"))
    output, more = _output(call), list[Event]()
    result = Result(record, call_id, "ok", output)
    if call.get("status") == "cancelled" or _REFUSAL.match(output):
        result.status = "refused"
    elif call.get("status") == "error":
        result.status = "failed"
    elif tool == "run_shell_command":
        _take_trailer(result, call.get("resultDisplay"))
    elif tool == "list_background_processes":
        more += [job_ended(record, job, int(code)) for job, code in _EXITED.findall(output)]
    elif tool == "write_todos":
        more.append(whole_plan(record, arguments.get("todos"), "description"))
    elif tool == "invoke_agent" and (reason := re.search(r"Termination Reason: (\w+)", output[:400])):
        result.status = "ok" if reason[1] == "GOAL" else "failed"
    elif tool == "ask_user":
        answers = mapping((parse_object(output) or {}).get("answers"))
        asked = [(string(answers.get(str(n))), question) for n, question in enumerate(questions(arguments))]
        return answered(record, call_id, asked, output)
    elif tool == "exit_plan_mode" and not output.startswith("Plan approved"):
        result.status = "failed"
        more += [Ruling(record, feedback) for feedback in _PLAN_FEEDBACK.findall(output)]
    elif tool == LAST_CALL:
        answer = arguments.get("result", arguments)
        texts = [answer] if isinstance(answer, str) else filter(None, map(string, mapping(answer).values()))
        more.append(Say(record, "\n\n".join(texts) or output))
    return [result, *more]


def _output(call: dict[str, Any]) -> str:
    """In a copied session, each call also holds the results of its siblings."""
    responses = [mapping(part.get("functionResponse")) for part in mappings(call.get("result"))]
    own = next((response for response in responses if response.get("id") == call.get("id")), None)
    response = mapping((own or next(iter(responses), {})).get("response"))
    text = first_string(response, "error", "output")
    own_end = max(0, text.rfind("\n</untrusted_context>"), text.rfind("\nProcess Group PGID: "))
    afterword = _AFTERWORD.search(text, own_end)
    return _UNTRUSTED.sub("", text[: afterword.start()] if afterword else text)


def _take_trailer(result: Result, bare_output: object) -> None:
    """A command that fails is stored as a success too."""
    text = result.output
    trailer = _TRAILER.search(text, max(0, len(text) - _TRAILER_LENGTH))
    if job := _BACKGROUND.match(text):
        result.job, result.log = job[1], f"process {job[1]}"
    elif text.startswith(_TIMED_OUT):
        result.status = "failed"
    elif not (trailer and trailer[0]):  # a model's summary stands in for the output
        result.status, result.output = "unknown", string(bare_output) or text
    else:
        code = trailer["code"] or ""
        printed = string(bare_output).rstrip().endswith(f"Exit Code: {code}")
        is_own_line = printed and not text[: trailer.start()].rstrip().endswith(f"Exit Code: {code}")
        result.exit_code = int(code) if code.lstrip("-").isdecimal() and not is_own_line else 0
        if trailer["signal"] not in (None, "(none)", "0"):
            result.exit_code = result.exit_code or None
        result.status = "ok" if result.exit_code == 0 else "failed"
        result.output = text[: trailer.start()].removeprefix("Output: ").removeprefix("(empty)")
        if result.exit_code is None:
            result.output = f"{result.output}\nKilled by signal {trailer['signal']}".strip()
