"""Code Mode: `exec` runs a script, and each call that the script makes is stored once it is over.

The script is only a carrier. It is shown as a call itself if it broke, or if its calls are missing.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from canvasd.hosts.openclaw import tools
from canvasd.hosts.openclaw.text import JOB_NAME_LENGTH
from canvasd.hosts.toolbox import job_ended, unread
from canvasd.hosts.values import first_string, integer, mapping, name, string
from canvasd.model.events import Call, Event, Result, Say
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object

NESTED_CALL = "openclaw.nested-tool.v1"
MAX_OPEN = 64

_JAVASCRIPT = re.compile(r"\s*(?:await |return |// |/\*\s|try \{|(?:for \()?(?:const|let) [^=\n]{1,200} (?:=|of) )")
_QUESTION = re.compile(r"""question["']?:\s*(["'`])(.+?)(?<!\\)\1""")
_OUTPUT_OMITTED = "[Nested tool output omitted"
_WRITTEN_PATH = re.compile(r"Successfully (?:wrote \d+ bytes to|replaced .{1,20} in) (.+?)\.?$")
_PATCHED_PATH = re.compile(r"^[AMD] (.+)$", re.M)
_EXIT_CODE = re.compile(r'"exitCode\\*":(-?\d{1,4})')


@dataclass(slots=True)
class Scripts:
    """Turns calls and results into events, with scripts replaced by the calls that they made."""

    open: list[str] = field(default_factory=list)  # scripts, and waits for them, that have no result yet
    wrappers: list[str] = field(default_factory=list)  # `tool_call`s, whose one nested call only repeats them
    asking: str = ""  # the script that stands in for its question, which is not stored until it is answered
    unseen_job: str = ""  # the last nested call's command, if its result was too large to store
    stored: int = 0  # nested calls since the last script ended
    nested_failed: bool = False  # one of them did
    counter: str = ""  # the host counts nested calls too, anew under each such name
    counted: int = 0

    def call(self, record: Record, block: dict[str, Any]) -> list[Event]:
        call_id, tool, arguments = name(block.get("id")), name(block.get("name")), mapping(block.get("arguments"))
        if tool == tools.WRAPPER:
            self.wrappers = [*self.wrappers[-MAX_OPEN:], call_id]
        code = first_string(arguments, "code", "command") if tool == "exec" else ""
        is_script = code and ("code" in arguments or _JAVASCRIPT.match(code))
        if not (is_script or (tool == "wait" and "runId" in arguments)):
            return tools.call_events(record, call_id, tool, arguments)
        self.open = [*self.open[-MAX_OPEN:], call_id]
        if question := _QUESTION.search(code.partition("ask_user(")[2]):
            self.asking = call_id
            return [Call(record, call_id, "ask_user", "question", question[2])]
        return []

    def nested(self, record: Record, details: dict[str, Any]) -> list[Event]:
        if details.get("parentToolCallId") in self.wrappers:
            return []
        self.stored += 1
        self.unseen_job = ""
        call_id, tool, arguments = name(details.get("toolCallId")), name(details.get("toolName")), details.get("input")
        if tool == "ask_user" and self.asking:
            call_id, self.asking = self.asking, ""
        result = {**mapping(details.get("result")), "isError": details.get("isError")}
        output = tools.output_of(result)
        if isinstance(arguments, str):  # too large to store
            if tool == "exec":
                return unread(record, call_id, tool, "a command that was too long to store")
            written = _WRITTEN_PATH.match(output)
            paths = [written[1]] if written else _PATCHED_PATH.findall(output)
            arguments = {"changes": [{"path": path} for path in paths]}
        events = tools.call_events(record, call_id, tool, mapping(arguments))
        if result["isError"]:
            self.nested_failed = True
            events = [event for event in events if not isinstance(event, Say)]
        elif tool in ("exec", "process") and output.startswith(_OUTPUT_OMITTED):
            self.unseen_job = name(mapping(arguments).get("sessionId"))[:JOB_NAME_LENGTH] or call_id
            return [*events, Result(record, call_id, "unknown", job=call_id if tool == "exec" else None)]
        return events + tools.result_events(record, call_id, tool, result)

    def result(self, record: Record, message: dict[str, Any]) -> list[Event]:
        call_id, tool = name(message.get("toolCallId")), name(message.get("toolName"))
        if call_id not in self.open:
            return tools.result_events(record, call_id, tool, message)
        self.open.remove(call_id)
        output = tools.output_of(message)
        outcome = parse_object(output) or mapping(message.get("details"))  # large details are cut short
        if outcome.get("status") == "waiting":
            return []
        events = self._loose_ends(record, output, mapping(outcome.get("value")))
        passes_on, self.nested_failed = self.nested_failed and outcome.get("failurePhase") == "bridge", False
        failed = message.get("isError") or outcome.get("status") == "failed"
        if not self.open and self._calls_are_missing(mapping(outcome.get("telemetry")), ran=not failed):
            return events + unread(record, call_id, tool, "a script whose calls were not stored")
        if failed and not passes_on:  # a nested call's error
            error = {"content": string(outcome.get("error")) or output, "isError": True}
            events.append(Call(record, call_id, tool, "other", "script"))
            events += tools.result_events(record, call_id, tool, error)
        return events

    def _loose_ends(self, record: Record, output: str, value: dict[str, Any]) -> list[Event]:
        events: list[Event] = [Result(record, self.asking, "refused")] if self.asking else []
        if self.unseen_job and len(codes := _EXIT_CODE.findall(output)) == 1:  # the script returned that result
            events.append(job_ended(record, self.unseen_job, int(codes[0]), string(value.get("aggregated"))))
        self.asking = self.unseen_job = ""
        return events

    def _calls_are_missing(self, telemetry: dict[str, Any], *, ran: bool) -> bool:
        stored, self.stored = self.stored, 0
        total, counter = integer(telemetry.get("callCount")), name(telemetry.get("counterScope"))
        if total is None:
            return ran and not stored
        made = total - self.counted if counter == self.counter and total >= self.counted else total
        self.counter, self.counted = counter, total
        return made > stored
