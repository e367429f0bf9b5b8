"""opencode's tool parts: each holds a call and, once it has finished, its result."""

from typing import Any

from canvasd.hosts.toolbox import Toolbox, known_call, outside_call, questions, whole_plan
from canvasd.hosts.values import integer, mapping, mappings, name, string
from canvasd.model.events import Call, CallStatus, Event, Result, Ruling
from canvasd.model.record import Record

_TOOLS: Toolbox = {
    "command": ("bash",),
    "edit": ("edit", "multiedit", "write", "apply_patch"),
    "delegation": ("task",),
    "question": ("question", "plan_exit"),
    "plan": ("todowrite", "todoread"),
    "read": ("read", "list", "glob", "grep", "lsp", "skill", "webfetch", "websearch", "codesearch"),
}

_REJECTED = "The user rejected permission to use this specific tool call"
_FEEDBACK = f"{_REJECTED} with the following feedback: "
_DISMISSED = "The user dismissed this question"
_FORBIDDEN = "The user has specified a rule which prevents you"
_ABORTED = "Tool execution aborted"
_COMMAND_ABORTED = "User aborted the command\n</shell_metadata>"
_INNER_STATUS: dict[str, CallStatus] = {"completed": "ok", "error": "failed"}


def tool_events(record: Record, part: dict[str, Any]) -> list[Event]:
    call, state = _call(record, part), mapping(part.get("state"))
    if inner := mappings(mapping(state.get("metadata")).get("toolCalls")) if call.name == "execute" else []:
        return _in_script(call, inner, string(state.get("output")))
    if state.get("status") == "completed":
        return [call, *_completed(call, state, is_invalid=part.get("tool") == "invalid")]
    if state.get("status") != "error":
        return [call]
    error = _error(part)
    refused = error.startswith((_REJECTED, _DISMISSED, _FORBIDDEN, _ABORTED))
    is_answer = call.name == "plan_exit" and error.startswith((_REJECTED, _DISMISSED))
    events: list[Event] = [call, Result(record, call.id, "refused" if refused and not is_answer else "failed", error)]
    return [*events, Ruling(record, error.removeprefix(_FEEDBACK))] if error.startswith(_FEEDBACK) else events


def _in_script(script: Call, listed: list[dict[str, Any]], output: str) -> list[Event]:
    """Code mode lists a script's calls, but keeps only the script's output."""
    events: list[Event] = []
    for number, inner in enumerate(listed):
        call_id, status = f"{script.id}/{number}", _INNER_STATUS.get(string(inner.get("status")), "unknown")
        events.append(outside_call(script.record, call_id, name(inner.get("tool")), mapping(inner.get("input"))))
        events.append(Result(script.record, call_id, status, output))
    return events


def stops_the_run(part: dict[str, Any]) -> bool:
    """The user said no, and gave no reason for the agent to go on with."""
    return _error(part).startswith((f"{_REJECTED}.", _DISMISSED))


def _error(part: dict[str, Any]) -> str:
    return string(mapping(part.get("state")).get("error")).removeprefix("Error: ")


def _call(record: Record, part: dict[str, Any]) -> Call:
    tool, call_id, state = name(part.get("tool")), name(part.get("callID")), mapping(part.get("state"))
    arguments = mapping(state.get("input"))
    if tool == "invalid":  # it stands in for a tool that does not exist
        return Call(record, call_id, name(arguments.get("tool")) or tool, "other")
    call = known_call(record, call_id, tool, arguments, _TOOLS)
    if call.action in ("command", "edit") and not (call.subject or call.paths):
        call.action = "unread" if state.get("status") == "completed" else "other"
    return call


def _completed(call: Call, state: dict[str, Any], *, is_invalid: bool) -> list[Event]:
    record, facts = call.record, mapping(state.get("metadata"))
    result = Result(record, call.id, "failed" if is_invalid else "ok", string(state.get("output")))
    if call.action == "command" and facts.get("exit") is None and result.output.rstrip().endswith(_COMMAND_ABORTED):
        result.status = "refused"
    elif call.action == "command":  # one that fails is completed too; one that timed out has a null code
        result.exit_code = integer(facts.get("exit"))
        result.status = "unknown" if "exit" not in facts else "ok" if result.exit_code == 0 else "failed"
        result.output = result.output.replace("<shell_metadata>\n", "").replace("\n</shell_metadata>", "")
    elif call.action == "delegation" and facts.get("background"):
        result.job = name(facts.get("sessionId"))
    elif call.action == "delegation" and "summary" in facts:  # a list of its calls, in some releases
        result.calls = len(mappings(facts["summary"]))
    elif call.name == "todowrite" and not is_invalid:
        return [result, whole_plan(record, mapping(state.get("input")).get("todos"), "content")]
    elif call.action == "question" and isinstance(answers := facts.get("answers"), list):
        chosen = [", ".join(map(string, answer)) if isinstance(answer, list) else string(answer) for answer in answers]
        asked = zip(chosen, questions(mapping(state.get("input"))), strict=False)
        return [result, *(Ruling(record, answer, question) for answer, question in asked if answer)]
    return [result]
