"""Claude Code's records as events.

Only the TUI marks a run's end, with `turn_duration`. Otherwise a last reply merely looks like one, until the next
prompt or a quiet time confirms it. Silence after a tool call proves nothing.
"""

from dataclasses import dataclass, field
from typing import Any

from canvasd.hosts.base import FileReader
from canvasd.hosts.claude_code import CONVERSATION
from canvasd.hosts.claude_code.text import Message, message_of, notice_events
from canvasd.hosts.claude_code.tools import PLAN_APPROVALS, call_events, result_events
from canvasd.hosts.values import digest, halt, main_folder, mapping, mappings, moment, name, remember, string, text_of
from canvasd.hosts.voices import inside, is_filler
from canvasd.model.events import Call, Compaction, Context, Event, Objective, Outcome, Report, Rewind, Say
from canvasd.model.record import Record
from canvasd.stores.jsonl import JsonlFile

MAX_QUEUED = 32
MAX_SEEN = 1024
MAX_PARENTS = 64

_BOOKKEEPING = {
    *("last-prompt", "call-started", "declined-call", "tools-used", "cost-state", "mode", "permission-mode"),
    *("progress", "pr-link", "tag", "agent-name", "agent-setting", "agent-color", "atis-latch", "ended-by-model"),
    *("attribution-snapshot", "content-replacement", "relocated", "isolation-latch", "memory-mode", "repl-mode"),
    *("bridge-session", "session-owner", "fork-context-ref", "artifact-comment-monitor"),
}
_LOGS = ("api-request", "file-history-")  # how the names of more such records start
_ABOUT_THE_SESSION = ("ai-title", "custom-title", "summary", "worktree-state")
_STOP_REASONS: dict[str, Outcome] = {"end_turn": "success", "stop_sequence": "success", "refusal": "failed"}
_HALTS = {"max_turns_reached": "The run reached its limit of turns.", "hook_stopped_continuation": "A hook stopped it."}


@dataclass(slots=True)
class Queue:
    """Messages that came while the agent worked.

    Newer versions store each as a `queued_command`. Older ones only log their queue: `enqueue` has the text, and a
    later `remove` says that the model was given it. So the text is fetched again from its place in the file.
    """

    positions: list[int] = field(default_factory=list)
    delivered: list[str] = field(default_factory=list)  # digests, for the versions that store a message both ways

    def follow(self, record: Record, *, working: bool) -> Record | None:
        """The `enqueue` record whose message this operation gave to the model, if it did."""
        operation = record.data.get("operation")
        if operation == "enqueue":
            if not text_of(record.data.get("content")).startswith('{"task_id"'):  # a mere note that a job began
                self.positions = [*self.positions[-MAX_QUEUED:], record.position]
        elif operation == "popAll":
            self.positions = []
        elif self.positions and (working or operation == "dequeue"):
            position = self.positions.pop(0)
            if operation == "remove" and "reason" not in record.data:  # a version that gives reasons stores it too
                for queued in JsonlFile(record.store).records_at("", position)[:1]:
                    self.delivered = [*self.delivered[-MAX_QUEUED:], digest(text_of(queued.data.get("content")))]
                    return queued
        return None

    def is_repeat(self, content: object) -> bool:
        key = digest(text_of(content))
        if repeat := key in self.delivered:
            self.delivered.remove(key)
        return repeat


@dataclass
class ClaudeCodeReader(FileReader):
    seen: dict[str, None] = field(default_factory=dict)  # history can be repeated within a file
    prompt_by_parent: dict[str, str] = field(default_factory=dict)
    queue: Queue = field(default_factory=Queue)
    sidechain: bool | None = None  # None until the first record of the conversation
    session_id: str = ""
    named_by_user: bool = False
    plan_call: str = ""  # the last one that asked for a plan's approval
    reliable_stops: bool = False  # older versions leave `stop_reason` null even on a good reply
    message_id: str = ""  # empty until the model answers in this run
    message_has_text: bool = False
    open_calls: list[str] = field(default_factory=list)

    def events_of(self, record: Record) -> list[Event]:
        data = record.data
        kind, uuid = data.get("type"), name(data.get("uuid"))
        if kind == "queue-operation":
            return self._queue_operation(record)
        if kind in _ABOUT_THE_SESSION:
            # What follows a run's last reply must not change its receipt. The host repeats these records.
            return [] if self.looks else self._about_the_session(record)
        if kind not in CONVERSATION or not uuid:
            return [] if string(kind).startswith(_LOGS) else self.pass_over(kind, _BOOKKEEPING)
        if self.sidechain is None:
            self.sidechain = data.get("isSidechain") is True
        if uuid in self.seen or (data.get("isSidechain") is True and not self.sidechain):
            return []  # old versions put a subagent's records among its parent's
        record.id, record.time = uuid, moment(data.get("timestamp"))
        if kind == "attachment":
            return self._attachment(record, mapping(data.get("attachment")))
        remember(self.seen, uuid, None, MAX_SEEN)
        if kind == "system":
            return self._system(record)
        message = mapping(data.get("message"))
        if "content" not in message:
            return self.pass_over()
        self.health.count_message()
        if kind == "assistant":
            return self._assistant(record, message)
        results = [block for block in mappings(message["content"]) if block.get("type") == "tool_result"]
        return self._results(record, results) if results else self._user(record, self._read(message["content"], data))

    def _read(self, content: object, marks: dict[str, Any]) -> Message:
        return message_of(content, marks, subagent=bool(self.sidechain))

    def _about_the_session(self, record: Record) -> list[Event]:
        data = record.data
        if repository := string(mapping(data.get("worktreeSession")).get("originalCwd")):
            return [Context(repository=main_folder(repository) or repository)]
        if title := string(data.get("customTitle")):
            self.named_by_user = True
        elif not self.named_by_user:
            is_ours = name(data.get("leafUuid")) in self.seen  # a summary may be of another session
            title = string(data.get("summary" if is_ours else "aiTitle"))
        return [Context(title=title)] if title else []

    def _system(self, record: Record) -> list[Event]:
        subtype = record.data.get("subtype")
        if subtype == "compact_boundary":
            return [Compaction(record)]
        if subtype == "turn_duration" and (not self.working or (self.message_id and not self.open_calls)):
            return self.finish("success")
        return self._command_output(record, record.data.get("content")) if subtype == "local_command" else []

    def _command_output(self, record: Record, output: object) -> list[Event]:
        """A `/goal` that starts a run is that run's prompt. One that is set during a run shows only here."""
        before, _, goal = inside(string(output), "local-command-stdout").partition("Goal set: ")
        return [Objective(record, goal)] if goal and not before and not (self.run and self.run.tentative) else []

    def _queue_operation(self, record: Record) -> list[Event]:
        alone = self.cursor.offset == 0  # shown as evidence, and not read from the file's start
        queued = record if alone else self.queue.follow(record, working=self.working)
        if queued is None:
            return []
        queued.id = digest(queued.data.get("timestamp"), text_of(queued.data.get("content")))
        message = self._read(queued.data.get("content"), {})
        return [] if message.text.startswith("/") else self._joins_the_run(queued, message)

    def _attachment(self, record: Record, attachment: dict[str, Any]) -> list[Event]:
        if string(attachment.get("type")) in _HALTS and self.working:
            return self.halt(record, string(attachment.get("message")) or _HALTS[attachment["type"]])
        if attachment.get("type") != "queued_command":
            return []
        remember(self.seen, record.id, None, MAX_SEEN)
        message = self._read(attachment.get("prompt"), attachment)
        if not self.working:  # it was queued too late to join the run
            return self._prompt(record, message)
        return [] if self.queue.is_repeat(attachment.get("prompt")) else self._joins_the_run(record, message)

    def _results(self, record: Record, blocks: list[dict[str, Any]]) -> list[Event]:
        answered = [block.get("tool_use_id") for block in blocks]
        self.open_calls = [call for call in self.open_calls if call not in answered]
        ends_run = record.data.get("toolEndsTurn") is True or self.looks == "success"
        events = self.advance(record, "success" if ends_run else None) if self.run else []
        for block in blocks:
            events += result_events(record, block, is_plan=block.get("tool_use_id") == self.plan_call)
        return events

    def _user(self, record: Record, message: Message) -> list[Event]:
        data = record.data
        starts_run = "turnOrigin" in data
        if data.get("isCompactSummary"):  # its `compact_boundary` came first
            return []
        match message.kind:
            case "summary":
                return [Compaction(record)]
            case "command_output":
                return self._command_output(record, message.text)
            case "stop":
                self.doubt()
                rest = self._read(message.text.partition("]")[2].strip(), data)
                return self._prompt(record, rest) if rest.kind == "user" and rest.text else self.finish("aborted")
            case "carry_on" if not starts_run:
                self.doubt()
                return []
            case "note" | "chore" if not starts_run and (self.working or (data.get("isMeta") and "origin" not in data)):
                return []
            case "notice" | "report" if not starts_run and self.working and data.get("isMeta"):
                return self._joins_the_run(record, message)
        return self._prompt(record, message)

    def _prompt(self, record: Record, message: Message) -> list[Event]:
        self.reliable_stops |= "turnOrigin" in record.data
        self.open_calls, self.message_id, self.queue = [], "", Queue()
        events = [*self.finish("aborted"), *self._rewind(record), self._context(record, message.continues)]
        if message.kind in ("user", "command"):  # many commands never reach the model
            return events + self.begin(record, message.text, message.routine, tentative=message.kind == "command")
        events += self.begin(record, None, chore=message.kind == "chore", tentative=message.kind in ("note", "chore"))
        return events + self._joins_the_run(record, message)

    def _joins_the_run(self, record: Record, message: Message) -> list[Event]:
        if message.kind == "notice":
            return notice_events(record, message.text)
        if message.kind == "report" and self.has_delegated:
            return [Report(record)]
        return self.steer(record, message.text) if message.kind in ("user", "command") else []

    def _rewind(self, record: Record) -> list[Event]:
        """A rewind removes nothing: the next prompt simply has the same parent as an earlier one."""
        parent = name(record.data.get("parentUuid"))
        undone = self.prompt_by_parent.get(parent)
        if parent:
            remember(self.prompt_by_parent, parent, record.id, MAX_PARENTS)
        return [Rewind(undone, inclusive=True)] if undone else []

    def _assistant(self, record: Record, message: dict[str, Any]) -> list[Event]:
        content = message["content"]
        words = text_of(content).strip()
        is_stub = words == "No response requested."
        if record.data.get("isApiErrorMessage") and not is_stub:
            return [*self.advance(record, "failed"), halt(record, words)] if self.run else []
        if message.get("model") == "<synthetic>" or (is_stub and self.run and self.run.tentative):
            return self.finish("aborted")  # filler, such as a resume writes after an abort
        message_id = name(message.get("id")) or record.id
        events: list[Event] = []
        if message_id != self.message_id:
            self.message_id, self.message_has_text, self.open_calls = message_id, False, []
            events.append(self._context(record, self._continued(record.data)))
        has_replied = self.run and (self.run.looks or self.run.false_ends)
        if words and not (is_stub and has_replied):
            events.append(Say(record, words, "\n\n" if self.message_has_text else None, is_filler(words)))
            self.message_has_text = True
        for block in mappings(content):
            if block.get("type") == "tool_use":
                events += call_events(record, block)
        for call in (event for event in events if isinstance(event, Call)):
            self.open_calls.append(call.id)
            self.plan_call = call.id if call.name in PLAN_APPROVALS else self.plan_call
        self.reliable_stops |= "apiBlockIndex" in record.data
        return self.advance(record, self._looks(message.get("stop_reason"), bool(words))) + events

    def _looks(self, stop_reason: object, has_text: bool) -> Outcome | None:
        if self.open_calls:
            return None
        if stop_reason is None:
            return "success" if has_text and not self.reliable_stops else None
        return _STOP_REASONS.get(string(stop_reason))

    def _continued(self, data: dict[str, Any]) -> str | None:
        """A resume or a fork opens with copies of another session's records."""
        earlier, self.session_id = self.session_id, _session_of(data)
        forked_from = name(mapping(data.get("forkedFrom")).get("sessionId"))
        return next((other for other in (earlier, forked_from) if other not in ("", self.session_id)), None)

    def _context(self, record: Record, continues: str | None) -> Context:
        data = record.data
        session, cwd = _session_of(data) or None, string(data.get("cwd"))
        self.housekeeping |= cwd.replace("\\", "/").endswith("claude-mem/observer-sessions")
        branch = string(data.get("gitBranch")) or None
        context = Context(session, cwd=cwd or None, branch=branch, continues=continues, repository=main_folder(cwd))
        if self.sidechain:
            agent = name(data.get("agentId"))
            context.session_id, context.key, context.subagent = f"agent-{agent}" if agent else session, session, True
            context.parent = session if agent else None
        return context


def _session_of(data: dict[str, Any]) -> str:
    """A fork's copies name their original, so a run reads the same from either file."""
    return name(data.get("requestSessionId")) or name(data.get("sessionId"))
