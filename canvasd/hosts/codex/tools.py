"""Pair Codex's tool calls with their true results.

In code mode the calls sit inside a script, and "Script completed" says nothing about them. So a call's result is
taken from the item that the host stored for it, else from what the script printed, and is otherwise unknown.
A slow script becomes a cell, which `wait` collects; a slow command becomes a session, which `write_stdin` polls.
"""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from canvasd.hosts.codex.script import COMPUTED, Layout, Printed, hides_calls, inner_calls, plain
from canvasd.hosts.toolbox import Toolbox, answered, known_call, patched_paths, whole_plan
from canvasd.hosts.values import digest, first_string, integer, mapping, mappings, name, remember, string, text_of
from canvasd.model.events import Action, Call, CallStatus, Event, JobEnded, Report, Result
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object

SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
POLL = "write_stdin"
ASKS_AND_GOES_ON = "request_user_input_async"
MAX_OPEN = 512

_TOOLS: Toolbox = {
    "command": SHELLS,
    "edit": ("apply_patch",),
    "delegation": ("spawn_agent",),
    "question": ("request_user_input", ASKS_AND_GOES_ON),
    "plan": ("update_plan", "create_goal", "update_goal", "send_message", "send_input", "close_agent"),
    "read": ("wait", "wait_agent", "sleep", "grep_files", "web__run", "read_file", "view_image", "web_search"),
    "unread": ("js_repl", "exec"),  # scripts whose calls cannot be seen
}
_PATCH_AS_A_COMMAND = re.compile(r"\s*apply_?patch\b")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,4})", re.M)
_SESSION = re.compile(r"^Process running with session ID (\d{1,20})", re.M)
_CELL = re.compile(r"Script running with cell ID (\w{1,20})")
_NEVER_RAN = re.compile(
    r"aborted by user|^aborted$|rejected by user|\bRejected\(|(?:patch|was|command) rejected|blocked by"
    r"|approval policy is|failed to parse function arguments|unsupported call|unavailable in \w+ mode"
)
_THROWN = re.compile(r"^Script error:\s*\w*Error\b", re.M)  # by the script itself, and not by one of its calls
_ITEM_STATUS: dict[str, CallStatus] = {"completed": "ok", "declined": "refused"}


def call_of(record: Record, call_id: str, tool: str, arguments: dict[str, Any]) -> Call:
    if tool in SHELLS:
        command = command_line(arguments.get("cmd") or arguments.get("command"))
        if _PATCH_AS_A_COMMAND.match(command):
            return Call(record, call_id, tool, "edit", paths=patched_paths(command))
        arguments = arguments | {"command": command}
    if tool == POLL:
        return Call(record, call_id, tool, "read", log_of(name(arguments.get("session_id"))))
    return known_call(record, call_id, tool, arguments, _TOOLS)


def log_of(session: str) -> str:
    """Polling a slow command is like reading its log."""
    return f"session {session}"


def command_line(value: object) -> str:
    if not isinstance(value, list):
        return string(value)
    argv = [string(part) for part in value]
    return argv[-1] if len(argv) >= 3 and argv[-2] in ("-lc", "-c", "-Command") else shlex.join(argv)


class OpenCall(Struct):
    tool: str
    action: Action = "other"
    script: str = ""  # the id of the script that made it
    command: str = ""  # a digest; empty while some of the command is unknown
    blank: bool = False  # nothing of the command is known
    handle: str = ""  # the session that a command runs in or that a poll reads, or the cell that `wait` collects
    background: bool = False  # it has been reported as a job
    stopped: bool = False  # the agent pressed Ctrl-C
    settled: bool = False


class Tools(Struct):
    open: dict[str, OpenCall] = {}
    scripts: dict[str, Layout] = {}

    def end_turn(self) -> None:
        self.open = {call_id: call for call_id, call in self.open.items() if call.background and not call.settled}
        self.scripts = {key: script for key, script in self.scripts.items() if script.cell}

    def call(self, record: Record, payload: dict[str, Any]) -> list[Event]:
        call_id, tool, source = name(payload.get("call_id")), name(payload.get("name")), string(payload.get("input"))
        if tool == "exec" and source:
            return self._script(record, call_id, plain(source))
        if (server := name(payload.get("namespace"))).startswith("mcp__"):
            tool = server + tool if tool.startswith("_") or server.endswith("_") else f"{server}__{tool}"
        arguments = parse_object(string(payload.get("arguments"))) or mapping(payload.get("action"))
        return self._start(record, call_id, tool or "local_shell", arguments or {"input": source})

    def output(self, record: Record, payload: dict[str, Any]) -> list[Event]:
        call_id, output = name(payload.get("call_id")), payload.get("output")
        if not call_id:  # the host's own context, dressed as a tool's output
            return []
        if payload.get("name") == "exec" and not text_of(output).startswith(("Script ", "aborted")):  # from `notify()`
            return []
        if call_id in self.scripts:
            return self._script_output(record, call_id, output)
        call = self.open.get(call_id, OpenCall(""))
        awaited = [key for key, script in self.scripts.items() if call.tool == "wait" and script.cell == call.handle]
        if awaited:
            del self.open[call_id]
            return [Result(record, call_id, "ok"), *self._script_output(record, awaited[-1], output)]
        return self._direct_output(record, call_id, call, text_of(output))

    def executed(self, record: Record, item_id: str, item: dict[str, Any], *, late: bool) -> list[Event]:
        """A command's own record. A `late` one belongs to a turn that is over."""
        command, code = command_line(item.get("command")), integer(item.get("exit_code"))
        call_id = self._match(item_id, lambda call: call.command == digest(command) and (call.background or not late))
        if not (call_id or late):
            call_id = self._match(item_id, lambda call: call.action == "command" and not call.command) or item_id
        if not call_id:
            return []
        known = self.open.get(call_id, OpenCall("exec_command", "command"))
        events: list[Event] = []
        if known.action == "command" and not (known.command or known.background):
            directory = unquote(string(item.get("cwd")).removeprefix("file://")) or None
            events.append(Call(record, call_id, known.tool, "command", command, directory=directory))
        status = "failed" if code else _ITEM_STATUS.get(string(item.get("status", "completed")), "failed")
        return events + self._settle(record, call_id, status, Printed(string(item.get("aggregated_output")), code))

    def patched(self, record: Record, item_id: str, item: dict[str, Any]) -> list[Event]:
        call_id = self._match(item_id, lambda call: call.action == "edit") or item_id
        paths = tuple(mapping(item.get("changes")))
        word = string(item.get("status")) or ("failed" if item.get("success") is False else "completed")
        result = self._settle(record, call_id, _ITEM_STATUS.get(word, "failed"), Printed(string(item.get("stderr"))))
        return [Call(record, call_id, "apply_patch", "edit", paths=paths), *result] if paths else result

    def connected(self, record: Record, item_id: str, item: dict[str, Any]) -> list[Event]:
        """The record of a call to an MCP server or a client's tool. It has what a script left unprinted."""
        asked, answer = mapping(item.get("invocation")) or item, mapping(item.get("result"))
        tool = re.sub(r"\W", "_", name(asked.get("tool")))
        call_id = self._match(item_id, lambda call: call.tool.endswith(tool)) or item_id
        if call_id in self.open:
            tool = self.open[call_id].tool
        elif server := name(asked.get("server")):
            tool = f"mcp__{server}__{tool}"
        reply = mapping(answer.get("Ok")) or answer
        error = first_string(answer | item, "Err", "error") or string(mapping(item.get("error")).get("message"))
        data = json.dumps(reply["structuredContent"], ensure_ascii=False) if reply.get("structuredContent") else ""
        output = "\n".join(filter(None, [error, text_of(reply.get("content") or item.get("content_items")), data]))
        failed = error or reply.get("isError") or item.get("status") == "failed" or item.get("success") is False
        status: CallStatus = "ok" if not failed else "refused" if re.search("rejected|cancelled", error) else "failed"
        call = call_of(record, call_id, tool, mapping(asked.get("arguments")))
        return [call, *self._settle(record, call_id, status, Printed(output))]

    def _script(self, record: Record, script_id: str, source: str) -> list[Event]:
        calls, hides = inner_calls(source), hides_calls(source)
        if not calls:
            self.open[script_id] = OpenCall("exec")
            return [Call(record, script_id, "exec", "unread" if hides else "read")]
        remember(self.scripts, script_id, Layout.of(source), MAX_OPEN)
        events: list[Event] = []
        for index, (tool, arguments) in enumerate([*calls, ("exec", {})] if hides else calls):
            events += self._start(record, f"{script_id}/{index}", tool, arguments, script_id)
        return events

    def _start(
        self, record: Record, call_id: str, tool: str, arguments: dict[str, Any], script: str = ""
    ) -> list[Event]:
        call = call_of(record, call_id, tool, arguments)
        opened = OpenCall(tool, call.action, script, handle=name(arguments.get("session_id", arguments.get("cell_id"))))
        if call.action == "command":
            opened.blank = not call.subject.replace(COMPUTED, "").strip()
            opened.command = "" if opened.blank or COMPUTED in call.subject else digest(call.subject)
        if tool == POLL and "\x03" in string(arguments.get("chars")) and (polled := self._polled(opened.handle)):
            self.open[polled].stopped = True
        remember(self.open, call_id, opened, MAX_OPEN)
        plan = whole_plan(record, arguments.get("plan"), "step")
        return [call, plan] if call.action == "plan" and plan.steps else [call]

    def _match(self, item_id: str, fits: Callable[[OpenCall], bool]) -> str | None:
        """In code mode an item's id is not its call's. A call that is still awaited comes before one that is a job."""
        if item_id in self.open:
            return item_id
        waiting = [call_id for call_id, call in self.open.items() if not call.settled and fits(call)]
        return min(waiting, key=lambda call_id: not self.open[call_id].script, default=None)

    def _polled(self, session: str) -> str | None:
        """The command in this session; else the latest one whose script did not clearly print how it stood."""
        jobs = {call.handle: key for key, call in self.open.items() if call.background and call.action == "command"}
        return jobs.get(session) or jobs.get("")

    def _direct_output(self, record: Record, call_id: str, call: OpenCall, output: str) -> list[Event]:
        as_json = (parse_object(output) if output.startswith("{") else None) or {}
        header, has_body, body = output.partition("Output:\n")
        exited, running = _EXIT.search(header), _SESSION.search(header)
        code = int(exited[1]) if exited else integer(mapping(as_json.get("metadata")).get("exit_code"))
        printed = Printed(string(as_json.get("output")) or (body if has_body else output), code)
        printed.session = running[1] if running else ""
        status: CallStatus = "ok"
        if code is None and not (running or as_json):
            if _NEVER_RAN.search(header[:400]) or call.action == "question":
                status = "refused"
            elif call.action in ("command", "edit", "delegation") or output.startswith("Script failed"):
                status = "failed"
        if call.action == "delegation":
            printed.session = first_string(as_json, "task_name", "agent_id")
        reports = _reports(record, as_json) if call.tool in ("wait", "wait_agent") else []
        return self._conclude(record, call_id, status, printed) + reports

    def _script_output(self, record: Record, script_id: str, output: object) -> list[Event]:
        first, *blocks = [string(block.get("text")) for block in mappings(output)] or [string(output)]
        header, _, rest = first.partition("Output:\n")
        blocks = [rest, *blocks] if rest else blocks
        inner = {call_id: call for call_id, call in self.open.items() if call.script == script_id}
        if cell := _CELL.match(header):
            self.scripts[script_id].cell = cell[1]
            return [event for call_id in inner for event in self._goes_on(record, call_id, "\n".join(blocks))]
        layout = self.scripts.pop(script_id)
        printing = [call_id for call_id, call in inner.items() if call.tool in SHELLS or call.handle]
        certain = {f"{script_id}/{index}" for index in range(layout.certain)}
        printed = dict(zip(printing, layout.split(blocks, len(printing), len(certain & {*printing})), strict=True))
        error = "" if header.startswith("Script completed") else "\n".join([header, *blocks[-1:]])
        events: list[Event] = []
        for call_id, call in inner.items():
            own = printed.get(call_id) or Printed("\n".join(blocks))
            call.script = ""
            if call.blank and not call.settled:
                events.append(Call(record, call_id, call.tool, "unread"))
                call.action = "unread"
            events += self._conclude(record, call_id, _status_in_script(call, own, error, call_id in certain), own)
        return events

    def _goes_on(self, record: Record, call_id: str, output: str) -> list[Event]:
        """The call's script is still running, and the agent may never come back for it."""
        call = self.open[call_id]
        if call.background or call.settled or call.blank or call.action not in ("command", "read"):
            return []
        call.background = True
        if call.action == "read":
            return [Result(record, call_id, "ok", output)]
        return [Result(record, call_id, "running", output, job=call_id)]

    def _conclude(self, record: Record, call_id: str, status: CallStatus, printed: Printed) -> list[Event]:
        """The model has been given the call's output."""
        call = self.open.get(call_id, OpenCall(""))
        if call.action == "command" and not call.settled and (printed.session or status == "unknown"):
            was_job, call.background, call.handle = call.background, True, printed.session
            if was_job:
                return [] if printed.session else [JobEnded(record, call_id, None, printed.output)]
            status, log = ("running", log_of(printed.session)) if printed.session else (status, None)
            return [Result(record, call_id, status, printed.output, job=call_id, log=log)]
        events: list[Event]
        if call.settled or (call.tool == ASKS_AND_GOES_ON and status == "ok"):
            events = []
        elif call.tool == POLL:  # the exit code is the polled command's
            events = [Result(record, call_id, status, printed.output)]
            if printed.exit_code is not None and (polled := self._polled(call.handle)):
                events += self._settle(record, polled, "ok", printed)
                del self.open[polled]
        elif call.action == "question":
            events = answered(record, call_id, _answers(printed.output))
        elif call.action == "delegation" and status == "ok":
            events = [Result(record, call_id, status, job=printed.session or call_id)]
        else:
            events = self._settle(record, call_id, status, printed)
        self.open.pop(call_id, None)
        return events

    def _settle(self, record: Record, call_id: str, status: CallStatus, printed: Printed) -> list[Event]:
        call = self.open.get(call_id, OpenCall(""))
        if call.settled:
            return []
        call.settled = True
        status = "failed" if printed.exit_code else status
        if call.action == "command" and status == "ok" and printed.exit_code is None:
            status = "unknown"
        if not (call.background and call.action == "command"):
            return [Result(record, call_id, status, printed.output, printed.exit_code)]
        if call.stopped or status in ("refused", "unknown"):
            return [JobEnded(record, call_id, None, printed.output)]
        return [JobEnded(record, call_id, status == "failed", printed.output, printed.exit_code)]


def _status_in_script(call: OpenCall, printed: Printed, error: str, certain: bool) -> CallStatus:
    """A command that fails does not fail its script. So if a call did, a command with no result never ran."""
    if printed.exit_code is not None or printed.session:
        return "ok"
    if error and _NEVER_RAN.search(error[:600]):
        return "refused"
    if error and not _THROWN.search(error):
        return "refused" if call.action == "command" else "failed"
    has_run = call.action in ("read", "plan") or (certain and not error)
    return "ok" if has_run and call.action not in ("command", "unread") else "unknown"


def _answers(output: str) -> Iterator[tuple[str, str]]:
    for question, chosen in mapping((parse_object(output) or {}).get("answers")).items():
        yield text_of(mapping(chosen).get("answers")).replace("user_note: ", ""), question.replace("_", " ")


def _reports(record: Record, waited: dict[str, Any]) -> list[Event]:
    """Older releases hand over subagents' reports as the output of the wait for them."""
    events: list[Event] = []
    for agent, state in mapping(waited.get("status")).items():
        if ended := mapping(state):
            report = first_string(ended, "completed", "errored")
            events += [JobEnded(record, agent, "errored" in ended, report), Report(record)]
    return events
