"""OpenAI-style messages as events."""

import os
from dataclasses import dataclass
from typing import Any

from canvasd.hosts.chat.tools import call_events
from canvasd.hosts.reader import FileReader, Reading, Stream
from canvasd.hosts.values import digest, integer, mapping, mappings, moment, name, string, text_of
from canvasd.model.events import Context, Event, Result, Say
from canvasd.model.record import Record
from canvasd.stores.parse import parse_object
from canvasd.stores.paths import printable

_SYNONYMS = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}


@dataclass
class ChatReader(FileReader):
    history: str = ""  # a hash of the session so far
    anchor: str = ""

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        stem = os.path.splitext(os.path.basename(printable(stream.path)).removesuffix(".zst"))[0]
        yield [Context(session_id=stem)]
        yield from super().read(stream, to_end=to_end)

    def anchor_of(self, record: Record) -> str:
        return self.anchor

    def decode(self, record: Record) -> list[Event]:
        data = record.data
        role = string(data.get("role")).strip().lower()
        role = _SYNONYMS.get(role, role)
        if role in ("system", "developer"):
            return []
        if role not in ("user", "assistant", "tool") or not ({"content", "tool_calls", "error"} & data.keys()):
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
            result = Result(record, name(data.get("tool_call_id")), "failed" if failed else "ok", text, code)
            return [*self.advance(record), result] if self.run else [result]
        events = self.advance(record)
        if self.run:
            self.run.time = record.time
        if text:
            events.append(Say(record, text))
        for call in calls:
            events += _call(record, call)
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


def _call(record: Record, call: dict[str, Any]) -> list[Event]:
    function = mapping(call.get("function")) or call
    arguments = function.get("arguments")
    if isinstance(arguments, str):
        arguments = parse_object(arguments) or {"input": arguments}
    return call_events(record, name(call.get("id")), name(function.get("name")), mapping(arguments))
