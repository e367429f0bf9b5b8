"""What a call is, for an agent whose tools we have never seen: judged by its arguments and the words of its name."""

import re
import shlex
from itertools import product
from typing import Any

from canvasd.hosts.toolbox import outside_call, patched_paths, whole_plan
from canvasd.hosts.values import first_string, mapping, name
from canvasd.model.events import Call, Event
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object

_WORD = re.compile(r"[A-Z]?[a-z]+")
_EDITS = {"edit", "editor", "write", "patch", "replace", "multiedit"}
_FILE_CHANGES = {"create", "append", "insert", "delete", "update", "save", "modify"}
_READS = {"read", "view", "cat", "get", "list", "ls", "glob", "grep", "find", "search", "fetch", "open", "query"}
_QUESTIONS = {"user", "human", "clarify", "followup"}
_DELEGATIONS = {"delegate", "subagent", "spawn", "agent"}


def call_events(record: Record, call: dict[str, Any]) -> list[Event]:
    function = mapping(call.get("function")) or call
    call_id, tool, given = name(call.get("id")), name(function.get("name")), function.get("arguments")
    arguments = (parse_object(given) or {"input": given}) if isinstance(given, str) else mapping(given)
    words = {word.lower() for word in _WORD.findall(tool)}
    path = first_string(arguments, "path", "file_path", "filePath", "file", "filename", "target_file")
    command = _command(arguments)
    for key, text_key in product(("plan", "todos"), ("step", "content")):
        if (plan := whole_plan(record, arguments.get(key), text_key)).steps:
            return [Call(record, call_id, tool, "plan"), plan]
    if words & _EDITS or (path and words & _FILE_CHANGES):
        paths = (path,) if path else patched_paths(first_string(arguments, "patch", "input"))
        if paths:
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


def _command(arguments: dict[str, Any]) -> str:
    argv = arguments.get("command") or arguments.get("cmd")
    return shlex.join(map(str, argv)) if isinstance(argv, list) else first_string(arguments, "command", "cmd", "script")
