"""Codex's records as events.

A run is a turn: `task_started`, then one closing event with the same id. Until that comes, a final answer makes the
turn look finished.
"""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from canvasd.hosts.base import FileReader, Reading, Stream
from canvasd.hosts.codex import base_rollout, text, thread_name
from canvasd.hosts.codex.tools import Tools, call_of
from canvasd.hosts.values import digest, halt, integer, main_folder, mapping, moment, name, string, text_of
from canvasd.hosts.voices import is_chore, is_filler
from canvasd.model.errors import StoreError
from canvasd.model.events import (
    Compaction,
    Context,
    Event,
    JobEnded,
    Objective,
    Outcome,
    Report,
    Result,
    Rewind,
    Say,
)
from canvasd.model.record import Record
from canvasd.stores.jsonl import read_records

MAX_BASES = 16
MAX_UNDONE = 64

# Kinds of record, payload and item that say nothing, or nothing that another record does not.
_QUIET = {
    *("world_state", "token_usage_record", "inter_agent_communication_metadata", "thread_settings_applied"),
    *("reasoning", "agent_reasoning", "agent_reasoning_raw_content", "Reasoning", "additional_tools", "item_started"),
    *("compaction", "compaction_summary", "context_compaction", "context_compacted", "ContextCompaction"),
    *("exec_command_begin", "patch_apply_begin", "ghost_snapshot", "undo_completed", "guardian_assessment"),
    *("web_search_end", "WebSearch", "tool_search_output", "image_generation_end", "ImageGeneration", "Extension"),
    *("view_image_tool_call", "ImageView", "dynamic_tool_call_request", "dynamic_tool_call_response"),
    *("collab_agent_spawn_end", "collab_agent_interaction_end", "collab_waiting_end", "collab_close_end"),
    *("collab_resume_end", "CollabAgentToolCall", "retained_context"),
}
_REPORTS = ("Message Type: FINAL_ANSWER", "<subagent_notification>")
_RUN_BY_THE_PROVIDER = ("web_search_call", "tool_search_call", "image_generation_call")
# Threads in which the host does a chore of its own. A review's is repeated in the thread that asked for it.
_CHORES = ("guardian", "guardian_review", "memory_consolidation", "compact", "review")
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-")


@dataclass(slots=True)
class Turn:
    id: str = ""
    reply: str = ""  # a digest of the agent's message, if nothing has followed it
    phase: str = ""  # of that message; not every model gives one
    proposed: bool = False
    review: bool = False  # it holds the reviewer's own turn, with another id
    has_error: bool = False


@dataclass
class CodexReader(FileReader):
    thread_id: str = ""
    is_chore: bool = False
    own_from_ordinal: int = 0  # a subagent's file opens with a copy of its parent's history
    replays_history: bool = False
    base: tuple[str, int] | None = None
    has_message_events: bool = False  # then `response_item` messages are only second copies
    echo_due: bool = False
    goal: str = ""  # a digest
    prompts: list[str] = field(default_factory=list)  # the record ids of the latest ones
    turn: Turn = field(default_factory=Turn)
    tools: Tools = field(default_factory=Tools)

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        with closing(super().read(stream, to_end=to_end)) as reading:
            for events in reading:
                base, self.base = self.base, None
                yield _with_history(stream.path, base, list(events), MAX_BASES) if base else events

    def anchor_of(self, record: Record) -> str:
        return self.turn.id or digest(record.raw)  # releases without turn events

    def events_of(self, record: Record) -> list[Event]:
        data = record.data
        kind, payload = data.get("type"), mapping(data.get("payload"))
        if kind == "session_meta":
            return self._meta(payload)
        if self.is_chore or (integer(data.get("ordinal")) or self.own_from_ordinal) < self.own_from_ordinal:
            return []
        record.time = moment(data.get("timestamp"))
        own_id = mapping(payload.get("item")).get("id") or payload.get("id") or payload.get("call_id")
        record.id = name(own_id) or digest(self.turn.id, payload.get("type"), payload.get("message"))
        match kind:
            case "event_msg":
                return self._event(record, payload)
            case "response_item":
                return self._response_item(record, payload)
            case "inter_agent_communication":
                return [Report(record)] if string(payload.get("content")).startswith(_REPORTS) else []
            case "turn_context":
                cwd = string(payload.get("cwd"))
                return [Context(cwd=cwd or None, repository=main_folder(cwd))]
            case "compacted":
                return [Compaction(record)]
        return self.pass_over(kind, _QUIET)

    def _meta(self, meta: dict[str, Any]) -> list[Event]:
        git, forked_from = mapping(meta.get("git")), name(meta.get("forked_from_id"))
        context = Context(branch=string(git.get("branch")) or None, remote=string(git.get("repository_url")) or None)
        self.replays_history |= bool(self.thread_id or forked_from)
        if self.thread_id:  # the desktop app repeats it with the branch of the moment; a parent's copy has another id
            return [context] if meta.get("id") == self.thread_id else []
        self.thread_id = name(meta.get("id"))
        self.own_from_ordinal = integer(meta.get("subagent_history_start_ordinal")) or 0
        if base := mapping(meta.get("history_base")):
            self.base = (name(base.get("thread_id")), integer(base.get("end_ordinal_exclusive")) or 0)
        source, cwd = mapping(meta.get("source")), string(meta.get("cwd"))
        role = source.get("subagent") or source.get("internal")
        self.is_chore = any(it in _CHORES for it in (role, mapping(role).get("other"), meta.get("thread_source")))
        context.session_id, context.key = self.thread_id, name(meta.get("parent_thread_id")) or None
        context.cwd, context.repository = cwd or None, main_folder(cwd)
        context.subagent = meta.get("thread_source") == "subagent" or "subagent" in source
        spawner = name(mapping(mapping(role).get("thread_spawn")).get("parent_thread_id"))
        context.parent = context.key or spawner or forked_from or None if context.subagent else None
        context.continues = forked_from if forked_from and not context.subagent else None
        return [context]

    def _event(self, record: Record, payload: dict[str, Any]) -> list[Event]:
        kind, turn_id, turn = payload.get("type"), name(payload.get("turn_id")), self.turn
        current = self.run is not None and (not turn_id or turn.id in ("", turn_id) or turn.review)
        late = bool(self.thread_id) and not current
        match kind:
            case "task_started" if turn.review and self.echo_due:
                turn.id = turn.id or turn_id
                return []
            case "task_started":
                return self._start_turn(record, turn_id) + self.begin(record, None, tentative=True)
            case "task_complete" | "turn_aborted":
                return self._end_turn(record, payload) if current else []
            case "token_count":  # the model's response is over, and no call came after its message
                if self.run and turn.reply and not turn.phase:
                    self.run.looks = "success"
                return []
            case "error":
                turn.has_error, turn.reply = True, ""
                return [halt(record, string(payload.get("message")))]
            case "thread_goal_updated":  # also when only the goal's token count has changed
                objective = string(mapping(payload.get("goal")).get("objective"))
                earlier, self.goal = self.goal, digest(objective)
                return [Objective(record, objective)] if objective and self.goal != earlier else []
            case "thread_name_updated":
                return [] if self.looks else [Context(title=string(payload.get("thread_name")) or None)]
            case "thread_rolled_back":
                return self._roll_back(integer(payload.get("num_turns")) or 0)
            case "item_completed":
                item = mapping(payload.get("item"))
                return self._item(record, name(item.get("id")), item, turn_id, late=late)
        return self._item(record, name(payload.get("call_id")), payload, turn_id, late=late)

    def _item(self, record: Record, item_id: str, item: dict[str, Any], turn_id: str, *, late: bool) -> list[Event]:
        """Something that the user saw. The `legacy` layout has the same things as events with other names."""
        match kind := item.get("type"):
            case "UserMessage" | "user_message":
                self.has_message_events = True
                echo, self.echo_due = self.echo_due, False
                return [] if echo else self._user(record, text_of(item.get("content", item.get("message"))))
            case "CommandExecution" | "exec_command_end":
                # As an event it may lack the output, which the call's own output then gives.
                awaited = item_id in self.tools.open or not self.cursor.offset  # a lone record is evidence
                useful = kind == "CommandExecution" or (awaited and item.get("aggregated_output"))
                by_agent = item.get("source") not in ("user_shell", "unified_exec_interaction")
                return self.tools.executed(record, item_id, item, late=late) if useful and by_agent else []
            case "SubAgentActivity" | "sub_agent_activity":
                ended = item.get("kind") in ("completed", "failed")
                return [JobEnded(record, string(item.get("agent_path")), item["kind"] == "failed")] if ended else []
            case "EnteredReviewMode" | "entered_review_mode":
                events = [] if self.run and self.run.tentative else self._start_turn(record, turn_id)
                # The host words the reviewer's prompt.
                self.turn.review = self.echo_due = self.has_message_events = True
                return events + self._prompt(record, f"/review {string(item.get('user_facing_hint'))}".strip())
            case "ExitedReviewMode" | "exited_review_mode":
                self.echo_due = self.has_message_events = False  # some releases store the verdict in no event
                return []
            case "AgentMessage" | "FileChange" | "Plan" | "McpToolCall" | "DynamicToolCall" if late:
                return []
            case "AgentMessage" | "agent_message":
                return self._say(record, text_of(item.get("content", item.get("message"))), item.get("phase"))
            case "Plan":
                self.has_message_events = True
                return self._say(record, string(item.get("text")).strip(), "final_answer", proposal=True)
            case "FileChange" | "patch_apply_end":
                return self.tools.patched(record, item_id, item)
            case "McpToolCall" | "DynamicToolCall" | "mcp_tool_call_end":
                return self.tools.connected(record, item_id, item)
            case "HookPrompt":  # a hook sends the model back to work
                return self._go_on(record) if self.looks else []
        return self.pass_over(kind, _QUIET)

    def _response_item(self, record: Record, payload: dict[str, Any]) -> list[Event]:
        kind, role = payload.get("type"), payload.get("role")
        if kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self.health.count_message()
            return self._go_on(record) + self.tools.call(record, payload)
        if kind in ("function_call_output", "custom_tool_call_output"):
            return self.tools.output(record, payload)
        if kind in _RUN_BY_THE_PROVIDER:
            asked = mapping(payload.get("action") or payload.get("arguments"))
            call = call_of(record, record.id, kind.removesuffix("_call"), asked)
            return [] if self.looks else [call, Result(record, call.id, "ok")]  # older releases store it after a reply
        if kind not in ("message", "agent_message"):
            return self.pass_over(kind, _QUIET)
        words = text_of(payload.get("content"))
        if role != "assistant" and words.startswith(_REPORTS):
            return [Report(record)]
        if self.has_message_events or mapping(record.data.get("metadata")).get("compaction_output"):
            return []
        if role == "assistant":
            return self._say(record, words, payload.get("phase"))
        if role == "user" and (words := text.typed_blocks(payload)):
            self.echo_due = True
            return self._user(record, words)
        return []

    def _start_turn(self, record: Record, turn_id: str) -> list[Event]:
        events = self.finish("aborted")  # a killed turn has no closing event
        self.tools.end_turn()
        self.turn, self.echo_due = Turn(turn_id), False
        if self.replays_history:
            events.append(Context(inherited=_is_older(turn_id, self.thread_id)))
        return events

    def _end_turn(self, record: Record, payload: dict[str, Any]) -> list[Event]:
        turn, error = self.turn, payload.get("error")
        if turn.review:
            turn.id = name(payload.get("turn_id")) or turn.id
        events = [] if turn.reply else self._say(record, string(payload.get("last_agent_message")), "final_answer")
        outcome: Outcome = "failed" if error or (turn.has_error and not turn.reply) else "success"
        if payload.get("type") == "turn_aborted":
            outcome = "aborted"
        if error:
            events.append(halt(record, string(mapping(error).get("message", error))))
        if self.run and (not self.run.tentative or outcome == "failed"):  # `/compact` and `!command` are turns too
            self.advance(record, outcome)
        self.tools.end_turn()
        self.turn = Turn()
        return events + self.finish(outcome)

    def _go_on(self, record: Record) -> list[Event]:
        self.turn.reply, self.turn.proposed = "", False
        return self.advance(record)

    def _user(self, record: Record, message: str) -> list[Event]:
        self.health.count_message()
        results, rulings = text.answers_in(record, message)
        request = "\n\n".join(ruling.text for ruling in rulings) or text.request_in(message, first=not self.prompts)
        if not (self.run and self.turn.id and not self.run.tentative):
            return [*self._prompt(record, request, message), *rulings]
        return self._go_on(record) + ([*results, *rulings] or self.steer(record, request))

    def _prompt(self, record: Record, request: str | None, stored: str = "") -> list[Event]:
        self.turn.reply = ""
        self.prompts = [*self.prompts[-MAX_UNDONE:], record.id]
        events = [] if self.run and self.run.tentative else self.finish("aborted")
        return events + self.begin(record, request, text.routine_of(stored), chore=is_chore(stored.strip()))

    def _say(self, record: Record, words: str, phase: object, *, proposal: bool = False) -> list[Event]:
        turn, self.echo_due = self.turn, False
        if not words or digest(words) == turn.reply:
            return []
        self.health.count_message()
        joiner = "\n\n" if turn.proposed else None  # the words around a plan are stored after it
        turn.reply, turn.phase, turn.proposed = digest(words), name(phase), turn.proposed or proposal
        is_final = phase == "final_answer" or not turn.id
        events = self.advance(record, "success" if is_final else None)
        if phase != "commentary" and (title := thread_name(record.store, self.thread_id, record.time)):
            events.append(Context(title=title))
        return [*events, Say(record, text.reply_in(words), joiner, is_filler(words), proposal=turn.proposed)]

    def _roll_back(self, count: int) -> list[Event]:
        undone = self.prompts[-count:] if count > 0 else []
        self.prompts = self.prompts[: len(self.prompts) - len(undone)]
        return [*self.finish("aborted"), Rewind(undone[0], inclusive=True)] if undone else []


def _is_older(turn_id: str, thread_id: str) -> bool:
    """Replayed turns get fresh timestamps, but their ids still say when they began."""
    return bool(_TIME_ORDERED_ID.match(turn_id) and _TIME_ORDERED_ID.match(thread_id)) and turn_id[:13] < thread_id[:13]


def _with_history(path: str, base: tuple[str, int], own: list[Event], depth: int) -> Iterator[Event]:
    """The base rollout's turns as context, then the events of this file's first record."""
    thread_id, end = base
    if depth and (found := base_rollout(path, thread_id, end)):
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
