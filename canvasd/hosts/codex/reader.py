"""Codex's records as events. A run is a turn: `task_started`, then one closing event with the same id."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from canvasd.hosts.codex.history import base_rollout
from canvasd.hosts.codex.tools import Tools
from canvasd.hosts.reader import FileReader, Reading, Stream
from canvasd.hosts.values import digest, integer, mapping, mappings, moment, name, string, text_of
from canvasd.model.errors import StoreError
from canvasd.model.events import Compaction, Context, Event, JobEnded, Outcome, Report, Say, Steer
from canvasd.model.record import Record
from canvasd.stores.jsonl import read_records

MAX_BASES = 16

_BOOKKEEPING = ("world_state", "token_usage_record", "inter_agent_communication_metadata")
_QUIET_PAYLOADS = {
    *("token_count", "thread_settings_applied", "reasoning", "agent_reasoning", "additional_tools", "item_started"),
    *("context_compacted", "exec_command_begin", "exec_command_end", "patch_apply_begin", "web_search_call"),
    *("web_search_end", "ghost_snapshot", "mcp_tool_call_end", "thread_name_updated", "thread_rolled_back"),
}
_QUIET_ITEMS = ("Reasoning", "ContextCompaction", "CollabAgentToolCall", "McpToolCall", "Plan", "WebSearch")
_HOST_TEXT = re.compile(r"\s*(?:# AGENTS\.md instructions|</?(?:[a-z]+_[a-z_]+|image|skill|INSTRUCTIONS)\b)")
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-")


@dataclass
class CodexReader(FileReader):
    thread_id: str = ""
    own_from_ordinal: int = 0  # a subagent's file opens with a copy of its parent's history
    replays_history: bool = False
    base: tuple[str, int] | None = None
    turn_id: str = ""
    turn_has_reply: bool = False
    has_message_events: bool = False  # then `response_item` messages are only second copies
    echo_due: bool = False
    last_reply: str = ""
    tools: Tools = field(default_factory=Tools)

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        with closing(super().read(stream, to_end=to_end)) as reading:
            for events in reading:
                base, self.base = self.base, None
                yield _with_history(stream.path, base, list(events), MAX_BASES) if base else events

    def carries_nothing(self, line: bytes) -> bool:
        if len(line) < 4096:
            return False
        start = line[:160]
        bulky = b'"type":"world_state"' in start or b'"payload":{"type":"additional_tools"' in start
        return bulky and b'{"timestamp":' not in line[1:]

    def anchor_of(self, record: Record) -> str:
        return self.turn_id or digest(record.raw)  # releases without turn events

    def decode(self, record: Record) -> list[Event]:
        data = record.data
        kind, payload = data.get("type"), mapping(data.get("payload"))
        if kind == "session_meta":
            return self._meta(payload)
        if (integer(data.get("ordinal")) or self.own_from_ordinal) < self.own_from_ordinal:
            return []
        record.time = moment(data.get("timestamp"))
        own_id = mapping(payload.get("item")).get("id") or payload.get("id") or payload.get("call_id")
        record.id = name(own_id) or digest(self.turn_id, payload.get("type"), payload.get("message"))
        if kind == "event_msg":
            return self._event(record, payload)
        if kind == "response_item":
            return self._response_item(record, payload)
        if kind == "turn_context":
            return [Context(cwd=string(payload.get("cwd")) or None)]
        if kind == "compacted":
            return [Compaction(record)]
        return [] if kind in _BOOKKEEPING else self._unknown(None)

    def _meta(self, meta: dict[str, Any]) -> list[Event]:
        self.replays_history |= bool(self.thread_id or meta.get("forked_from_id"))
        if self.thread_id:
            return []
        self.thread_id = name(meta.get("id"))
        self.own_from_ordinal = integer(meta.get("subagent_history_start_ordinal")) or 0
        if base := mapping(meta.get("history_base")):
            self.base = (name(base.get("thread_id")), integer(base.get("end_ordinal_exclusive")) or 0)
        subagent = meta.get("thread_source") == "subagent" or "subagent" in mapping(meta.get("source"))
        cwd, branch = string(meta.get("cwd")) or None, string(mapping(meta.get("git")).get("branch")) or None
        return [Context(self.thread_id, name(meta.get("parent_thread_id")) or None, cwd, branch, subagent)]

    def _event(self, record: Record, payload: dict[str, Any]) -> list[Event]:
        kind, turn_id = payload.get("type"), name(payload.get("turn_id"))
        current = self.run is not None and (not turn_id or not self.turn_id or turn_id == self.turn_id)
        if kind == "task_started":
            return self._start_turn(record, turn_id)
        if kind == "task_complete":
            return self._complete_turn(record, payload) if current else []
        if kind == "turn_aborted":
            return self._end_turn(record, "aborted") if current else []
        if kind == "user_message":
            return self._user_event(record, string(payload.get("message")))
        if kind == "agent_message":
            return self._say(record, string(payload.get("message")))
        if kind == "patch_apply_end":
            return self._patched(record, name(payload.get("call_id")), payload.get("success") is False, payload)
        if kind == "item_completed":
            return self._item(record, mapping(payload.get("item")), late=bool(self.thread_id) and not current)
        return self._unknown(kind)

    def _item(self, record: Record, item: dict[str, Any], *, late: bool) -> list[Event]:
        kind = item.get("type")
        if kind == "CommandExecution":
            return [] if item.get("source") == "user_shell" else self.tools.executed(record, item, late=late)
        if kind == "SubAgentActivity":
            ended = item.get("kind") in ("completed", "failed")
            return [JobEnded(record, string(item.get("agent_path")), item["kind"] == "failed")] if ended else []
        if kind == "UserMessage":
            return self._user_event(record, text_of(item.get("content")))
        if late:
            return []
        if kind == "AgentMessage":
            return self._say(record, text_of(item.get("content")))
        if kind == "FileChange":
            return self._patched(record, name(item.get("id")), item.get("status") != "completed", item)
        return [] if kind in _QUIET_ITEMS else self._unknown(None)

    def _response_item(self, record: Record, payload: dict[str, Any]) -> list[Event]:
        kind = payload.get("type")
        if kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self.health.count_message()
            self.turn_has_reply = False
            return self.advance(record) + self.tools.call(record, payload)
        if kind in ("function_call_output", "custom_tool_call_output"):
            return self.tools.output(record, payload)
        if kind == "agent_message":
            return [Report(record)] if text_of(payload.get("content")).startswith("Message Type: FINAL_ANSWER") else []
        if kind != "message":
            return self._unknown(kind)
        role = payload.get("role")
        if role == "user" and text_of(payload.get("content")).startswith("<subagent_notification>"):
            return [Report(record)]
        if self.has_message_events or mapping(record.data.get("metadata")).get("compaction_output"):
            return []
        if role == "assistant":
            return self._say(record, text_of(payload.get("content")))
        if role == "user" and (words := _typed_text(payload)):
            self.echo_due = True
            return self._user(record, words)
        return []

    def _start_turn(self, record: Record, turn_id: str) -> list[Event]:
        events = self.finish("aborted")  # a killed turn has no closing event
        self.tools.end_turn()
        self.turn_id, self.turn_has_reply, self.last_reply, self.echo_due = turn_id, False, "", False
        if self.replays_history:
            events.append(Context(inherited=_is_older(turn_id, self.thread_id)))
        return events + self.begin(record, None, tentative=True)

    def _complete_turn(self, record: Record, payload: dict[str, Any]) -> list[Event]:
        reply = string(payload.get("last_agent_message"))
        events = self._say(record, reply) if reply and not self.turn_has_reply else []
        return events + self._end_turn(record, "failed" if payload.get("error") else "success")

    def _end_turn(self, record: Record, outcome: Outcome) -> list[Event]:
        if self.run and (not self.run.tentative or outcome == "failed"):  # `/compact` and `!command` are turns too
            self.advance(record, outcome)
        self.tools.end_turn()
        events = self.finish(outcome)
        self.turn_id = ""
        return events

    def _user_event(self, record: Record, words: str) -> list[Event]:
        self.has_message_events = True
        echo, self.echo_due = self.echo_due, False
        return [] if echo else self._user(record, words)

    def _user(self, record: Record, words: str) -> list[Event]:
        self.health.count_message()
        self.last_reply = ""
        if self.run and self.turn_id and not self.run.tentative:
            return [*self.advance(record), Steer(record, words)]
        events = [] if self.run and self.run.tentative else self.finish("aborted")
        return events + self.begin(record, words)

    def _say(self, record: Record, words: str) -> list[Event]:
        self.echo_due = False
        reply = digest(words)
        if not words or (reply == self.last_reply and self.turn_has_reply):
            return []
        self.health.count_message()
        self.last_reply, self.turn_has_reply = reply, True
        return [*self.advance(record, None if self.turn_id else "success"), Say(record, words)]

    def _patched(self, record: Record, item_id: str, failed: bool, item: dict[str, Any]) -> list[Event]:
        return self.tools.patched(record, item_id, failed, tuple(mapping(item.get("changes"))))

    def _unknown(self, kind: object) -> list[Event]:
        if string(kind) not in _QUIET_PAYLOADS:
            self.health.count_unknown()
        return []


def _typed_text(message: dict[str, Any]) -> str:
    kinds = mapping(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    if isinstance(kinds, list) and "user.text" not in kinds:
        return ""
    blocks = [string(block.get("text")) for block in mappings(message.get("content"))]
    return "\n\n".join(text for text in blocks if text and (kinds == ["user.text"] or not _HOST_TEXT.match(text)))


def _is_older(turn_id: str, thread_id: str) -> bool:
    """Replayed turns get fresh timestamps, but their ids still say when they began."""
    return bool(_TIME_ORDERED_ID.match(turn_id) and _TIME_ORDERED_ID.match(thread_id)) and turn_id[:13] < thread_id[:13]


def _with_history(path: str, base: tuple[str, int], own: list[Event], depth: int) -> Iterator[Event]:
    """The base rollout's turns as context, then the events of this file's first record."""
    thread_id, end = base
    found = base_rollout(path, thread_id, end) if depth else None
    if found:
        reader = CodexReader()
        yield Context(inherited=True)
        with suppress(OSError, StoreError):
            for record in (record for line in read_records(found, reader.cursor, reader.health) for record in line):
                if (integer(record.data.get("ordinal")) or 0) >= end:
                    break
                events = reader.decode(record)
                earlier, reader.base = reader.base, None
                if earlier:
                    yield from _with_history(found, earlier, [*events, Context(inherited=True)], depth - 1)
                else:
                    yield from (e for e in events if not (isinstance(e, Context) and e.inherited is False))
        yield from reader.finish("aborted")
        yield Context(inherited=False)
    yield from own
