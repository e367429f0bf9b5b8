"""OpenAI-style messages as events."""

import os
from dataclasses import dataclass, field
from typing import Any

from canvasd.hosts.chat.tools import call_events
from canvasd.hosts.reader import FileReader, Reading, Stream
from canvasd.hosts.toolbox import unread
from canvasd.hosts.values import digest, integer, mapping, mappings, moment, name, string, text_of
from canvasd.hosts.voices import is_filler
from canvasd.model.events import Call, Context, Event, Halt, Result, Say
from canvasd.model.record import Record
from canvasd.stores.paths import printable

MAX_OPEN = 64

_SYNONYMS = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_FOREIGN_CALLS = ("tool_use", "toolCall", "tool-call", "function_call")


def role_of(data: dict[str, Any]) -> str:
    role = string(data.get("role")).strip().lower()
    return _SYNONYMS.get(role, role)


def is_message(data: dict[str, Any]) -> bool:
    return role_of(data) in ("user", "assistant", "tool") and bool({"content", "tool_calls", "error"} & data.keys())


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
        role = role_of(data)
        if role in ("system", "developer"):
            return []
        if not is_message(data):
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
            events += call_events(record, call)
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
