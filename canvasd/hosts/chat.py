"""Any other agent: a folder of JSONL files, with one OpenAI-style message per line."""

import os
import re
import shlex
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from canvasd.hosts.base import FileReader, Host, Reading, Store, Stream
from canvasd.hosts.toolbox import outside_call, patched_paths, unread, whole_plan
from canvasd.hosts.values import digest, first_string, integer, mapping, mappings, moment, name, string, text_of
from canvasd.hosts.voices import is_filler
from canvasd.model.events import Call, Context, Event, Halt, Result, Say
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object
from canvasd.stores.paths import printable

MAX_OPEN = 64

_SYNONYMS = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_FOREIGN_CALLS = ("tool_use", "toolCall", "tool-call", "function_call")

_WORD = re.compile(r"[A-Z]?[a-z]+")
_EDITS = {"edit", "editor", "write", "patch", "replace", "multiedit"}
_FILE_CHANGES = {"create", "append", "insert", "delete", "update", "save", "modify"}
_READS = {"read", "view", "cat", "get", "list", "ls", "glob", "grep", "find", "search", "fetch", "open", "query"}
_QUESTIONS = {"user", "human", "clarify", "followup"}
_DELEGATIONS = {"delegate", "subagent", "spawn", "agent"}


class Chat(Host):
    name = "chat"
    transcript_folders = (".",)
    has_timestamps = False

    def recognises(self, record: dict[str, Any]) -> bool:
        """Cursor's records have a role too, but keep their content elsewhere."""
        return _role_of(record) in ("system", "developer") or _is_message(record)

    def reader(self, store: Store) -> "ChatReader":
        return ChatReader()


def _role_of(data: dict[str, Any]) -> str:
    role = string(data.get("role")).strip().lower()
    return _SYNONYMS.get(role, role)


def _is_message(data: dict[str, Any]) -> bool:
    return _role_of(data) in ("user", "assistant", "tool") and bool({"content", "tool_calls", "error"} & data.keys())


@dataclass
class ChatReader(FileReader):
    history: str = ""  # a hash of the session so far
    anchor: str = ""
    commands: list[str] = field(default_factory=list)  # the latest ones' ids

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        stem = os.path.splitext(os.path.basename(printable(stream.path)).removesuffix(".zst"))[0]
        yield [Context(session_id=stem)]
        yield from super().read(stream, to_end=to_end)

    def anchor_of(self, record: Record) -> str:
        return self.anchor

    def events_of(self, record: Record) -> list[Event]:
        data = record.data
        role = _role_of(data)
        if role in ("system", "developer"):
            return []
        if not _is_message(data):
            self.health.count_unreadable()  # the format is ours, so this is a mistake and not a new version
            return []
        self.health.count_message()
        text = text_of(data.get("content"))
        calls = mappings(data.get("tool_calls"))
        self._identify(record, role, text, calls)
        if role == "user":
            place = Context(cwd=string(data.get("cwd")) or None, branch=string(data.get("branch")) or None)
            return [*self.finish("incomplete"), place, *self.begin(record, text)]
        if role == "tool":
            code = integer(data.get("exit_code"))
            failed = bool(code or data.get("error") or data.get("is_error") is True)
            output = text or _error_text(data)
            result = Result(record, name(data.get("tool_call_id")), "failed" if failed else "ok", output, code)
            if code is None and not failed and result.call_id in self.commands:
                result.status = "unknown"
            return [*self.advance(record), result] if self.run else [result]
        events = self.advance(record)
        if self.run:
            self.run.time = record.time
        for block in mappings(data.get("content")):
            if block.get("type") in _FOREIGN_CALLS:
                events += unread(record, name(block.get("id")), name(block.get("name")), "a call outside tool_calls")
        if error := _error_text(data):
            events.append(Halt(record, error))
        if text:
            events.append(Say(record, text, silent=is_filler(text)))
        for call in calls:
            events += _call_events(record, call)
        ran = (event.id for event in events if isinstance(event, Call) and event.action == "command")
        self.commands = [*self.commands[-MAX_OPEN:], *ran]
        return events if calls else events + self.finish("failed" if data.get("error") else "success")

    def _identify(self, record: Record, role: str, text: str, calls: list[dict[str, Any]]) -> None:
        """By meaning, not by bytes, so that a file saved another way keeps its ids."""
        record.time = moment(record.data.get("timestamp"))
        if record.time is None and record.data.get("timestamp"):
            self.health.repaired += 1
        self.history = digest(self.history, role, text, [call.get("id") for call in calls], record.time)
        own_id = name(record.data.get("id"))
        record.id = own_id or self.history
        # Many writers number each file's messages from 1, so an id alone would merge different sessions' runs.
        self.anchor = digest(own_id, record.time or text) if own_id else self.history


def _error_text(data: dict[str, Any]) -> str:
    return string(data.get("error")) or string(mapping(data.get("error")).get("message"))


def _call_events(record: Record, call: dict[str, Any]) -> list[Event]:
    """We have never seen this agent's tools, so a call is judged by its arguments and the words of its name."""
    function = mapping(call.get("function")) or call
    call_id, tool, given = name(call.get("id")), name(function.get("name")), function.get("arguments")
    arguments = (parse_object(given) or {"input": given}) if isinstance(given, str) else mapping(given)
    words = {word.lower() for word in _WORD.findall(tool)}
    path = first_string(arguments, "path", "file_path", "filePath", "file", "filename", "target_file")
    argv, line = arguments.get("command") or arguments.get("cmd"), first_string(arguments, "command", "cmd", "script")
    command = shlex.join(map(str, argv)) if isinstance(argv, list) else line
    for key, text_key in product(("plan", "todos"), ("step", "content")):
        if (plan := whole_plan(record, arguments.get(key), text_key)).steps:
            return [Call(record, call_id, tool, "plan"), plan]
    paths = (path,) if path else patched_paths(first_string(arguments, "patch", "input"))
    if (paths and words & _EDITS) or (path and words & _FILE_CHANGES):
        return [Call(record, call_id, tool, "read" if command == "view" else "edit", paths[0], paths)]
    if command:
        directory = first_string(arguments, "workdir", "cwd") or None
        return [Call(record, call_id, tool, "command", command, directory=directory)]
    if words & _QUESTIONS and (question := first_string(arguments, "question")):
        return [Call(record, call_id, tool, "question", question)]
    if words & _READS:
        return [Call(record, call_id, tool, "read", path or first_string(arguments, "pattern", "query", "url"))]
    if words & _DELEGATIONS or words == {"task"}:
        task = first_string(arguments, "description", "task", "goal", "prompt", "message")
        return [Call(record, call_id, tool, "delegation", task)]
    return [outside_call(record, call_id, tool, arguments)]
