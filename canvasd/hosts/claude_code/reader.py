"""Claude Code's records as events.

Only the TUI marks a run's end, with `turn_duration`. Otherwise a last reply merely looks like one, until the next
prompt or a quiet time confirms it. Silence after a tool call proves nothing.
"""

from dataclasses import dataclass, field
from typing import Any

from canvasd.hosts.claude_code import text, tools
from canvasd.hosts.reader import FileReader
from canvasd.hosts.values import mapping, mappings, moment, name, remember, string, text_of
from canvasd.model.events import Compaction, Context, Event, Outcome, Report, Rewind, Say, Steer
from canvasd.model.record import Record

MAX_SEEN = 1024
MAX_PARENTS = 64

_BOOKKEEPING = {
    *("queue-operation", "last-prompt", "call-started", "declined-call", "ai-title", "custom-title", "summary"),
    *("api-request", "api-request-blob", "api-request-shape", "api-request-route", "tools-used", "cost-state"),
    *("mode", "permission-mode", "agent-name", "atis-latch", "file-history-snapshot", "file-history-delta"),
    *("progress", "pr-link", "tag", "worktree-state", "agent-setting", "agent-color"),
}
_BULKY = (b'{"type":"api-request', b'{"type":"file-history-')


@dataclass
class ClaudeCodeReader(FileReader):
    seen: dict[str, None] = field(default_factory=dict)  # history can be repeated within a file
    prompt_by_parent: dict[str, str] = field(default_factory=dict)
    sidechain: bool | None = None
    reliable_stops: bool = False  # older versions leave `stop_reason` null even on a good reply
    message_id: str = ""
    message_has_text: bool = False
    open_calls: list[str] = field(default_factory=list)

    def carries_nothing(self, line: bytes) -> bool:
        # A torn line may have a whole record at its end.
        return line.startswith(_BULKY) and b'{"parentUuid":' not in line

    def decode(self, record: Record) -> list[Event]:
        data = record.data
        kind, uuid = data.get("type"), name(data.get("uuid"))
        if kind not in ("user", "assistant", "system", "attachment") or not uuid:
            if string(kind) not in _BOOKKEEPING:
                self.health.count_unknown()
            return []
        if self.sidechain is None:
            self.sidechain = data.get("isSidechain") is True
        if uuid in self.seen or (data.get("isSidechain") is True and not self.sidechain):
            return []  # old versions put a subagent's records among its parent's
        record.id = uuid
        if kind == "attachment":
            return self._attachment(record, mapping(data.get("attachment")))
        remember(self.seen, uuid, None, MAX_SEEN)
        if kind == "system":
            return self._system(record)
        message = mapping(data.get("message"))
        if "content" not in message:
            self.health.count_unknown()
            return []
        self.health.count_message()
        record.time = moment(data.get("timestamp"))
        return self._user(record, message["content"]) if kind == "user" else self._assistant(record, message)

    def _system(self, record: Record) -> list[Event]:
        subtype = record.data.get("subtype")
        if subtype == "compact_boundary":
            return [Compaction(record)]
        if subtype == "turn_duration" and self.run and self.run.looks:
            return self.finish("success")
        return []

    def _attachment(self, record: Record, attachment: dict[str, Any]) -> list[Event]:
        if attachment.get("type") != "queued_command":
            return []
        remember(self.seen, record.id, None, MAX_SEEN)
        words = text.without_additions(text_of(attachment.get("prompt")))
        if not self.run or self.run.looks:  # it was queued too late to join the run
            record.time = moment(record.data.get("timestamp"))
            return self._prompt(record, words)
        if words.startswith(text.NOTIFICATION):
            return text.notification_events(record, words)
        return [Steer(record, words)] if words and not words.startswith(text.TEAMMATE) else []

    def _user(self, record: Record, content: object) -> list[Event]:
        data = record.data
        results = [block for block in mappings(content) if block.get("type") == "tool_result"]
        if results:
            answered = [block.get("tool_use_id") for block in results]
            self.open_calls = [call for call in self.open_calls if call not in answered]
            events = self.advance(record) if self.run else []
            for block in results:
                events += tools.result_events(record, block)
            return events
        words = text.without_additions(text_of(content))
        if data.get("isCompactSummary") or words.startswith(text.COMMAND_OUTPUT):
            return []
        if data.get("isMeta") and "turnOrigin" not in data:
            if words.startswith(text.CARRY_ON):
                self.doubt()
            return []
        if words.startswith(text.OLD_SUMMARY):
            return [Compaction(record)]
        if words.startswith(text.INTERRUPT):
            self.doubt()
            rest = words.partition("]")[2].strip()
            return self.finish("aborted") + (self._prompt(record, rest) if rest else [])
        if not words and text_of(content) and "turnOrigin" not in data:  # nothing but a reminder
            return []
        return self._prompt(record, words)

    def _prompt(self, record: Record, words: str) -> list[Event]:
        self.reliable_stops |= "turnOrigin" in record.data
        self.open_calls = []
        events = [*self.finish("aborted"), *self._rewind(record), self._context(record)]
        if words.startswith(text.NOTIFICATION):
            return events + self.begin(record, None) + text.notification_events(record, words)
        if words.startswith(text.TEAMMATE):
            if self.sidechain:
                return events + self.begin(record, words.partition(">")[2].partition("</teammate-message>")[0].strip())
            return [*events, *self.begin(record, None), Report(record)]
        if command := text.typed_command(words):
            return events + self.begin(record, command, tentative=True)
        return events + self.begin(record, None if record.data.get("isMeta") else words)

    def _rewind(self, record: Record) -> list[Event]:
        """A rewind removes nothing: the next prompt simply has the same parent as an earlier one."""
        parent = name(record.data.get("parentUuid"))
        undone = self.prompt_by_parent.get(parent)
        if parent:
            remember(self.prompt_by_parent, parent, record.id, MAX_PARENTS)
        return [Rewind(undone, inclusive=True)] if undone else []

    def _assistant(self, record: Record, message: dict[str, Any]) -> list[Event]:
        if record.data.get("isApiErrorMessage"):
            return self.advance(record, "failed") if self.run else []
        if message.get("model") == "<synthetic>":  # the filler that a resume writes after an abort
            return self.finish("aborted")
        message_id = name(message.get("id")) or record.id
        events: list[Event] = []
        if message_id != self.message_id:
            self.message_id, self.message_has_text, self.open_calls = message_id, False, []
            events.append(self._context(record))
        content = message["content"]
        words = text_of(content).strip()
        if words:
            events.append(Say(record, words, joiner="\n\n" if self.message_has_text else None))
            self.message_has_text = True
        for block in mappings(content):
            if block.get("type") == "tool_use":
                self.open_calls.append(name(block.get("id")))
                events += tools.call_events(record, block)
        self.reliable_stops |= "apiBlockIndex" in record.data
        return self.advance(record, self._looks(message.get("stop_reason"), bool(words))) + events

    def _looks(self, stop_reason: object, has_text: bool) -> Outcome | None:
        if self.open_calls:
            return None
        if stop_reason in ("end_turn", "stop_sequence"):
            return "success"
        if stop_reason == "refusal":
            return "failed"
        return "success" if stop_reason is None and has_text and not self.reliable_stops else None

    def _context(self, record: Record) -> Context:
        data = record.data
        # A fork's copies name their original here, so a run reads the same from either file.
        session = name(data.get("requestSessionId")) or name(data.get("sessionId")) or None
        cwd, branch = string(data.get("cwd")) or None, string(data.get("gitBranch")) or None
        if self.sidechain:
            agent = name(data.get("agentId"))
            return Context(f"agent-{agent}" if agent else session, session, cwd, branch, subagent=True)
        return Context(session, None, cwd, branch)
