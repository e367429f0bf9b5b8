"""The tool calls and results of OpenClaw, its other runtimes, and pi."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from canvasd.hosts.openclaw.text import JOB_NAME_LENGTH, is_silence, reply_text
from canvasd.hosts.toolbox import Deeds, Toolbox, known_call, recipient, whole_plan
from canvasd.hosts.values import first_string, integer, mapping, mappings, name, string, text_of
from canvasd.model.events import Call, CallStatus, Event, JobEnded, Result, Ruling, Say
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object

WRAPPER = "tool_call"
SEND_TO = "send to "
PROGRESS = "progress note"

_TOOLS: Toolbox = {
    "command": ("exec", "bash"),
    "edit": ("edit", "write", "apply_patch"),
    "delegation": ("sessions_spawn",),
    "question": ("ask_user",),
    "plan": (
        *("progress_card", "update_plan", "create_goal", "update_goal", "sessions_send", "subagents"),
        *("terminal", "portal", "dashboard", "theme"),
    ),
    "read": (
        *("read", "ls", "grep", "find", "process", "image", "pdf", "web_search", "web_fetch", "memory_search"),
        *("sessions_history", "sessions_yield", "agents_wait", "tool_describe"),
    ),
}
_DEEDS: Deeds = {
    "message": ("message", "", r"send\w*|(?:thread-)?reply|broadcast|poll|sticker|upload-file"),
    "conversations_send": ("message", "", ""),
    "conversations_turn": ("message", "", ""),
    "nodes": ("message", "", "notify"),
    "cron": ("schedule", "job", "add|update|remove"),
    "automations": ("schedule", "job", "add|update|remove"),
    "gateway": ("system", "gateway", r"restart|config\.(?:apply|patch)|update\.run"),
    "plugins": ("system", "plugin", "(?:un)?install|enable|disable"),
}

_FAILURES = ("error", "failed")
_REFUSALS = ("forbidden", "blocked", "skipped", "declined", "denied", "approval-unavailable", "no_answer")
_NOT_SENT = ("suppressed", "dryRun")
_UNCONFIRMED = ("queued", "unknown", "requested", "publishing", "needs_confirmation")
_NEVER_RAN = re.compile(
    r"Skipped (?:due to queued user|to process an incoming) message|[Ee]xec denied\b"
    r"|Tool \S+ not found|Validation failed for tool|Tool (?:call|execution) (?:was )?blocked"
)
_STOPPED = re.compile(r"(?:^|\n)\(?(?:Command aborted[\w ]*|(?:(?:This o|O)peration (?:was )?a|A)borted)\.?\)?\Z")
_EXIT_LINE = re.compile(r"Command exited with code (\d{1,3})\)?$")
_KILLED = re.compile(r"(?:Killed|Removed|Termination requested for) session ([\w-]+)")


def call_events(record: Record, call_id: str, tool: str, arguments: dict[str, Any]) -> list[Event]:
    if tool == WRAPPER and (inner := name(arguments.get("id"))):
        tool, arguments = inner.rpartition(":")[2], mapping(arguments.get("args"))
    if tool == "terminal" and arguments.get("action") == "input":
        return [Call(record, call_id, tool, "unread", "keys typed into a terminal")]
    call = known_call(record, call_id, tool, arguments, _TOOLS, _DEEDS)
    if call.action == "plan" and "plan" in arguments:
        return [call, whole_plan(record, arguments["plan"], "step")]
    if tool == "message" and call.deed:
        target = recipient(arguments)
        call.subject = SEND_TO + target if target else PROGRESS if arguments.get("final") is False else "reply"
    sent = reply_text(_sent_text(tool, arguments))
    return [call, Say(record, sent, sent=True)] if sent and call.action == "other" else [call]


def result_events(record: Record, call_id: str, tool: str, result: dict[str, Any]) -> list[Event]:
    """`result` has `content`, and perhaps `details` and `isError`."""
    details, is_error = mapping(result.get("details")), bool(result.get("isError"))
    if tool == WRAPPER and (inner := mapping(details.get("result"))):
        tool = name(mapping(details.get("tool")).get("name"))
        return result_events(record, call_id, tool, {**inner, "isError": is_error or inner.get("isError")})
    output = output_of(result)
    if not details and is_error:  # the Codex runtime stores the item of a command that printed nothing
        details = parse_object(output) or {}
    code = integer(details.get("exitCode"))
    if (is_error or tool == "exec") and code is None and (line := _EXIT_LINE.search(output[-40:])):
        code = int(line[1])
    delivery = mapping(details.get("messageDelivery")).get("status") or details.get("deliveryStatus")
    status = _status(delivery or details.get("status"), is_error or bool(code) or details.get("ok") is False, output)
    if tool == "exec" and code is None and status == "ok":
        status = "unknown"
    job = name(details.get("sessionId"))[:JOB_NAME_LENGTH]
    if tool == "process":
        if killed := _KILLED.match(output):
            return [Result(record, call_id, "ok", output), JobEnded(record, killed[1][:JOB_NAME_LENGTH], None)]
        polled = Result(record, call_id, "ok" if status == "running" else status, output, code)
        if not job or details.get("status") not in ("completed", "failed"):
            return [polled]
        failed = None if status == "ok" and code is None else status != "ok"
        return [polled, JobEnded(record, job, failed, string(details.get("aggregated")) or output, code)]
    if status in ("running", "pending"):
        return [Result(record, call_id, status, job=job or name(details.get("approvalId")) or call_id)]
    if status == "ok" and tool == "sessions_spawn":
        child = name(details.get("childSessionKey")).rpartition(":")[2]
        return [Result(record, call_id, "ok", job=child or call_id)]
    answers = mapping(mapping(details.get("answers")).get("answers")) if tool == "ask_user" else {}
    rulings = [Ruling(record, answer) for chosen in answers.values() if (answer := text_of(chosen))]
    return [Result(record, call_id, status, output, code), *rulings]


def output_of(result: dict[str, Any]) -> str:
    mirrored = [block for block in mappings(result.get("content")) if block.get("type") == "toolResult"]
    return text_of([string(block.get("text")) for block in mirrored] or result.get("content"))


def _status(status: object, failed: bool, output: str) -> CallStatus:
    if status == "approval-pending":
        return "pending"
    if status in _REFUSALS + _NOT_SENT:
        return "refused"
    if failed or status in _FAILURES:
        error = string((parse_object(output) or {}).get("error")) or output
        return "refused" if _NEVER_RAN.match(error) or _STOPPED.search(error[-80:]) else "failed"
    return "running" if status == "running" else "unknown" if status in _UNCONFIRMED else "ok"


def _sent_text(tool: str, arguments: dict[str, Any]) -> str:
    if tool == "message" and arguments.get("action") in ("send", "reply", "thread-reply"):
        return first_string(arguments, "message", "text", "content", "caption")
    if tool == "heartbeat_respond" and arguments.get("notify"):
        return first_string(arguments, "notificationText", "summary")
    return ""


@dataclass(slots=True)
class Delivery:
    """Which of a run's words reached its user, when the agent may also speak through the `message` tool."""

    attended: bool = False  # a person began the run, so a message with a target may be meant for someone else
    private: bool = False  # the run's reply is shown to nobody
    scheduled: bool = False  # nobody asked, so whatever is sent is a deed
    last_send: str = ""  # its call's id
    targeted: bool = False
    progress: bool = False  # it was no final reply
    failed: bool = False
    to_source: bool = False  # the host says that it went to this conversation
    replied: bool = False  # this step sent a reply, in a chat where that ends the run
    mirrored: bool = False  # the host copied a sent message into this session, so it went to this conversation

    def watch(self, events: Iterable[Event]) -> Iterator[Event]:
        """Answering whoever asked is no deed, even where the call names them."""
        for event in events:
            if isinstance(event, Call) and event.name == "message" and event.deed:
                self.last_send, self.targeted = event.id, event.subject.startswith(SEND_TO)
                self.progress = event.subject == PROGRESS
                event.deed = event.deed if self.targeted or self.scheduled else None
            elif isinstance(event, Result) and event.call_id == self.last_send:
                self.failed = event.status != "ok"
                if self.targeted and self.attended and self.to_source:
                    yield Call(event.record, event.call_id, "message", "other", "reply")
            yield event

    def take(self, result: dict[str, Any]) -> None:
        """What a tool's result says of where a message went."""
        details = mapping(result.get("details"))
        details = mapping(mapping(details.get("result")).get("details")) or details
        self.to_source = details.get("sourceReplyRoute") == "current-source"
        self.mirrored |= self.to_source
        self.replied |= details.get("sourceReplyDeliveryMode") == "message_tool_only"

    def say(self, record: Record, words: str) -> Say:
        """What was sent to someone else, or not at all, stays the reply only if the user is told nothing."""
        silent = self.private or is_silence(words)
        astray = self.failed or (self.attended and self.targeted and not self.mirrored)
        return Say(record, words, silent=silent, sent=astray and not silent)
