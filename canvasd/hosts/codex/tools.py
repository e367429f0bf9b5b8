"""Codex's tool calls and their true results.

In code mode the calls sit inside a script, and "Script completed" says nothing about them. So a command's result
is taken from its `CommandExecution` item, else from what the script printed, and is otherwise unknown.
"""

import re
import shlex
from dataclasses import dataclass, field
from typing import Any

from canvasd.hosts.codex.script import inner_calls
from canvasd.hosts.patch import patched_paths
from canvasd.hosts.values import digest, first_string, integer, mapping, name, plan_steps, remember, string, text_of
from canvasd.model.events import Call, CallStatus, Event, JobEnded, Plan, Result
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object

MAX_OPEN = 512

_SHELLS = ("exec_command", "shell", "shell_command", "local_shell")
_POLL = "write_stdin"
_READS = (_POLL, "wait", "wait_agent", "list_agents", "view_image", "read_file", "list_dir", "web_search")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,4})", re.M)
_SESSION = re.compile(r"^Process running with session ID (\d{1,20})", re.M)
_PRINTED = re.compile(r'(?<!\\)"(exit_code|session_id)": ?(-?\d{1,18})')


@dataclass(slots=True)
class OpenCall:
    tool: str
    script: str = ""  # the id of the script that made it
    command: str = ""  # a digest; empty when the script computes the command
    polls: str = ""
    background: bool = False
    settled: bool = False  # an item has given its result


@dataclass(slots=True)
class Tools:
    open: dict[str, OpenCall] = field(default_factory=dict)

    def end_turn(self) -> None:
        self.open = {call_id: call for call_id, call in self.open.items() if call.background and not call.settled}

    def call(self, record: Record, payload: dict[str, Any]) -> list[Event]:
        call_id, tool, source = name(payload.get("call_id")), name(payload.get("name")), string(payload.get("input"))
        if tool == "exec" and (calls := inner_calls(source)):
            return [
                event
                for index, (inner, arguments) in enumerate(calls)
                for event in self._start(record, f"{call_id}/{index}", inner, arguments, call_id)
            ]
        arguments = parse_object(string(payload.get("arguments"))) or mapping(payload.get("action"))
        return self._start(record, call_id, tool or "local_shell", arguments or {"input": source}, "")

    def output(self, record: Record, payload: dict[str, Any]) -> list[Event]:
        call_id, output = name(payload.get("call_id")), text_of(payload.get("output"))
        inner = [key for key, call in self.open.items() if call.script == call_id]
        return self._script_output(record, inner, output) if inner else self._direct_output(record, call_id, output)

    def executed(self, record: Record, item: dict[str, Any], *, late: bool) -> list[Event]:
        """A `CommandExecution` item. A `late` one belongs to a turn that is over."""
        command, code = _command(item.get("command")), integer(item.get("exit_code"))
        failed = item.get("status") != "completed" or bool(code)
        call_id = self._match(name(item.get("id")), _SHELLS, digest(command), late)
        events: list[Event] = []
        if call_id is None:
            if late:
                return []
            call_id = name(item.get("id"))
            events.append(Call(record, call_id, "exec_command", "command", command))
        elif not self.open[call_id].command:
            events.append(Call(record, call_id, self.open[call_id].tool, "command", command))
        return [*events, self._settle(record, call_id, failed, string(item.get("aggregated_output")), code)]

    def patched(self, record: Record, item_id: str, failed: bool, paths: tuple[str, ...]) -> list[Event]:
        call_id = self._match(item_id, ("apply_patch",), "", late=False) or item_id
        call = Call(record, call_id, "apply_patch", "edit", paths=paths)
        return [call, self._settle(record, call_id, failed, "", None)] if paths else []

    def _start(self, record: Record, call_id: str, tool: str, arguments: dict[str, Any], script: str) -> list[Event]:
        opened = OpenCall(tool, script, polls=name(arguments.get("session_id")))
        remember(self.open, call_id, opened, MAX_OPEN)
        if tool in _SHELLS:
            command = _command(arguments.get("cmd") or arguments.get("command"))
            opened.command = digest(command) if command else ""
            return [Call(record, call_id, tool, "command", command, directory=string(arguments.get("workdir")) or None)]
        if tool == "apply_patch":
            return [Call(record, call_id, tool, "edit", paths=patched_paths(first_string(arguments, "input", "patch")))]
        if tool == "update_plan":
            steps = plan_steps(arguments.get("plan"), "step")
            return [Call(record, call_id, tool, "plan"), Plan(record, steps, whole=bool(steps))]
        if tool == "spawn_agent":
            return [Call(record, call_id, tool, "delegation", first_string(arguments, "message", "task_name"))]
        return [Call(record, call_id, tool, "read" if tool in _READS else "other", string(arguments.get("path")))]

    def _match(self, item_id: str, tools: tuple[str, ...], command: str, late: bool) -> str | None:
        """In code mode an item's id is not its call's: go by the command, else by position."""
        if item_id in self.open:
            return item_id
        waiting = [
            (call_id, call)
            for call_id, call in self.open.items()
            if call.tool in tools and not call.settled and (call.background or not late)
        ]
        for wanted in (command, ""):
            for call_id, call in waiting:
                if call.command == wanted:
                    return call_id
        return None

    def _settle(self, record: Record, call_id: str, failed: bool, output: str, code: int | None) -> Event:
        call = self.open.get(call_id)
        if call:
            call.settled = True
            if call.background:
                return JobEnded(record, call_id, failed, output, code)
        return Result(record, call_id, "failed" if failed else "ok", output, code)

    def _direct_output(self, record: Record, call_id: str, output: str) -> list[Event]:
        call = self.open.get(call_id, OpenCall(""))
        header = output[:400].partition("Output:\n")[0]
        as_json = parse_object(output) or {} if output.startswith("{") else {}
        exited, running = _EXIT.search(header), _SESSION.search(header)
        code = int(exited[1]) if exited else integer(mapping(as_json.get("metadata")).get("exit_code"))
        refused = call.tool in (*_SHELLS, "apply_patch") and code is None and not running and not as_json
        failed = refused or "aborted by user" in header or output.startswith("Script failed")
        job = running[1] if running else first_string(as_json, "task_name", "agent_id") or call_id
        goes_on = bool(running) or call.tool == "spawn_agent"
        body = string(as_json.get("output")) or output.partition("Output:\n")[2] or output
        return self._conclude(record, call_id, "failed" if failed else "ok", body, code, job if goes_on else None)

    def _script_output(self, record: Record, inner: list[str], output: str) -> list[Event]:
        printing = [key for key in inner if self.open[key].tool in (*_SHELLS, _POLL)]
        marks = list(_PRINTED.finditer(output))
        printed = dict(zip(printing, marks, strict=True)) if len(marks) == len(printing) else {}
        stopped = output.startswith("Script failed") or "aborted by user" in output[:80]
        events: list[Event] = []
        for call_id in inner:
            mark, is_shell = printed.get(call_id), self.open[call_id].tool in _SHELLS
            if mark and mark[1] == "exit_code":
                text = _printed_output(output, mark.start())
                events += self._conclude(record, call_id, "ok", text, int(mark[2]), None)
            elif mark or (is_shell and output.startswith("Script running")):
                events += self._conclude(record, call_id, "ok", "", None, mark[2] if mark else call_id)
            else:
                status: CallStatus = "failed" if stopped else "unknown" if is_shell else "ok"
                job = call_id if self.open[call_id].tool == "spawn_agent" and not stopped else None
                events += self._conclude(record, call_id, status, output.partition("Output:\n")[2], None, job)
        return events

    def _conclude(
        self, record: Record, call_id: str, status: CallStatus, output: str, code: int | None, job: str | None
    ) -> list[Event]:
        call = self.open.pop(call_id, OpenCall(""))
        if call.settled:
            return []
        if call.tool == _POLL:  # the exit code is the polled command's
            ended = [JobEnded(record, call.polls, bool(code), output, code)] if code is not None else []
            return [Result(record, call_id, status), *ended]
        if call.tool in _SHELLS and (job or status == "unknown"):  # its item may yet come
            self.open[call_id] = OpenCall(call.tool, command=call.command, background=True)
            return [Result(record, call_id, "running" if job else "unknown", output, job=job or call_id)]
        return [Result(record, call_id, "failed" if code else status, output, code, job)]


def _printed_output(output: str, mark: int) -> str:
    start = output.rfind("{", max(0, mark - 200), mark)
    printed = parse_object(output[start : start + 200_000]) if start != -1 else None
    return string(printed.get("output")) if printed else output[mark : mark + 200_000].replace("\\n", "\n")


def _command(value: object) -> str:
    if not isinstance(value, list):
        return string(value)
    argv = [string(part) for part in value]
    return argv[2] if len(argv) == 3 and argv[1] in ("-lc", "-c") else shlex.join(argv)
