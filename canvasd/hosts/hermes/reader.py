"""Hermes' rows as events.

Compaction, `/branch` and editing a prompt all bring old rows back under new ids, so each row is first judged to
be an original or a copy. Copies are written in one go: a microsecond apart, or with their old timestamps. Runs
have no ids, so one is known by its content.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise, takewhile
from zlib import crc32

from msgspec.structs import replace

from canvasd.hosts.base import Reader, Reading, Stream
from canvasd.hosts.hermes import text, tools
from canvasd.hosts.hermes.database import HermesDatabase, SessionRow
from canvasd.hosts.values import digest, mappings, name, remember
from canvasd.model.errors import Rewritten
from canvasd.model.events import Call, Compaction, End, Event, Halt, Outcome, Prompt, Say, Withdraw
from canvasd.model.record import Record
from canvasd.stores.parse import parse_value

BATCH_GAP = 10e-6
MAX_OCCURRENCES = 8192
MAX_POLLS = 64

_PROCESS_ID = re.compile(r"proc_\w{1,40}")
_GOES_ON = (
    *("tool_calls", "length", "incomplete"),
    *("verification_required", "verify_hook_continue", "kanban_terminal_required"),
)


@dataclass
class HermesReader(Reader):
    root: str = ""
    session: str = ""  # the one whose row was read last: an ancestor, or our own
    row_sum: int = 0
    row_time: float = 0.0
    latest_time: float = 0.0
    opening: bool = True  # no original row of this session has been read yet
    copied_since: float | None = None
    content: str = ""  # a digest of the open run's prompt, call ids and replies
    prompt: str = ""
    prompt_was_copy: bool = False
    cut_off: bool = False
    step_limit: bool = False
    on_codex: bool | None = None  # that runtime gives no `finish_reason`; None until a row shows which it is
    subscription: bool = False
    polls: dict[str, str] = field(default_factory=dict)  # by call id, the background job that it asks about
    occurrences: dict[str, int] = field(default_factory=dict)

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        database = stream.store
        assert isinstance(database, HermesDatabase)
        lineage = database.facts(stream.session)
        names = [session.id for session in lineage]
        if self.session and self.session not in names:
            raise Rewritten
        self.root, routine = self.root or names[0], database.routine_of(names[0])
        spawner = lineage[0].context.parent
        for index in range(names.index(self.session) if self.session else 0, len(lineage)):
            session, own = lineage[index], index == len(lineage) - 1
            records = self._unread(database, session.id)
            if not own:
                end = database.first_row(names[index + 1])
                records = takewhile(lambda record, end=end: record.position < end, records)  # type: ignore[misc]
            self.subscription = session.subscription
            yield [replace(session.context, key=spawner, parent=spawner, inherited=not own)]
            for record, following in pairwise(chain(records, [None])):
                assert record
                if own and not following and not to_end and record.data.get("role") == "user":
                    return  # only the next row can tell whether this one opens a batch of copies
                events = self._row(database, lineage[: index + 1], record, following)
                yield [replace(event, routine=routine) if type(event) is Prompt else event for event in events]
        if self.run and lineage[-1].end_reason is not None and to_end:
            handed_on = lineage[-1].end_reason == "compression"  # the run goes on in a child session
            yield self._withdraw() if handed_on else self.finish("incomplete")

    def anchor_of(self, record: Record) -> str:
        return self.content

    def ending(self) -> End | None:
        if end := super().ending():
            end.anchor = digest(self.root, self.content, self.occurrences.get(self.content, 0))
            end.copied_since = self.copied_since
        return end

    def finish(self, otherwise: Outcome) -> list[Event]:
        if events := super().finish(otherwise):
            remember(self.occurrences, self.content, self.occurrences.pop(self.content, 0) + 1, MAX_OCCURRENCES)
        return events

    def events_of(self, record: Record) -> list[Event]:
        role, content = record.data["role"], text.content_text(record.data["content"])
        if role not in ("user", "assistant", "tool"):
            return self.pass_over(role, ("system", "session_meta"))
        self.health.count_message()
        if role == "tool":
            process = self.polls.pop(record.data["tool_call_id"], None)
            return (self.advance(record) if self.run else []) + tools.result_events(record, content, process)
        return self._user(record, content) if role == "user" else self._assistant(record, content)

    def _unread(self, database: HermesDatabase, session: str) -> Iterator[Record]:
        if session != self.session:
            return database.records(session)
        records = database.records(session, self.position - 1)
        last = next(records, None)
        if last is None or (last.position, crc32(last.raw)) != (self.position, self.row_sum):
            raise Rewritten
        return records

    def _row(
        self, database: HermesDatabase, lineage: list[SessionRow], record: Record, following: Record | None
    ) -> list[Event]:
        session = lineage[-1]
        if session.id != self.session:
            self.session, self.opening = session.id, True
        self.position, self.row_sum = record.position, crc32(record.raw)
        if not record.data:
            self.health.count_unreadable()
            return []
        copy = self._is_copy(database, lineage, record, following)
        self.row_time = record.time or 0.0
        self.latest_time = max(self.latest_time, self.row_time)
        self.opening &= copy
        content = text.content_text(record.data["content"])
        only_record_left = self.opening and len(lineage) == 1  # as after editing an earlier prompt
        if content.startswith(text.SUMMARIES):
            return [*(self._withdraw() if only_record_left else []), Compaction(record)]
        if only_record_left:
            self.copied_since = session.started_at
            return self.decode(record) if self.run or record.data["role"] == "user" else []
        if record.data["role"] == "user" and not content.startswith(text.CONTINUATIONS):
            if not self._is_new_prompt(content, copy, following, record):
                return []
            self.prompt_was_copy = copy
        elif copy:
            return []
        events = self.decode(record)
        self.copied_since = None
        return events

    def _is_copy(
        self, database: HermesDatabase, lineage: list[SessionRow], record: Record, following: Record | None
    ) -> bool:
        time, names = record.time or 0.0, [session.id for session in lineage]
        if time and (abs(time - self.row_time) <= BATCH_GAP or _written_together(record, following)):
            return True
        if self.opening and lineage[-1].branched and not record.data["finish_reason"]:
            # A branch is copied row by row, and loses every `finish_reason`.
            answered = record.data["role"] == "user" and following and following.data.get("finish_reason")
            return not answered and database.has_earlier_row(names[:-1], record, same="content")
        # A clock that was set back also gives older timestamps, but not the very same ones.
        return 0 < time <= self.latest_time and database.has_earlier_row(names, record, same="timestamp")

    def _is_new_prompt(self, content: str, copy: bool, following: Record | None, record: Record) -> bool:
        repeats = digest(content) == self.prompt
        answered = following is not None and following.data.get("role") != "user"
        if not copy:
            if repeats and self.run and self.content == self.prompt and following and self._from_codex(following):
                return False  # that runtime stores the prompt again with its answer
            return answered or not (repeats and self.prompt_was_copy)  # Hermes stores such a prompt again at exit
        # A compaction at the start of a run stores the new prompt only as the last row of its batch.
        if following is None:
            return not repeats and not self.opening
        is_older = (following.time or 0) < max(record.time or 0, self.latest_time)
        is_summary = following.data.get("content", "").startswith(text.SUMMARIES)
        in_batch = is_older or is_summary or _written_together(record, following)
        return bool(following.data.get("finish_reason")) and not in_batch and not (repeats and self.run)

    def _user(self, record: Record, content: str) -> list[Event]:
        if content.startswith(text.CONTINUATIONS):
            self.step_limit |= content.startswith(text.STEP_LIMIT)
            return self.advance(record) if self.run else []
        words = text.user_text(record, content)
        memo = content.startswith(text.MEMOS) or record.data.get("observed")  # what a group's members told each other
        goes_on = self.working and (memo or content.startswith(text.STEER))
        events = [] if goes_on else self.finish("incomplete")
        # Every user row starts the digest afresh. Run ids depend on that.
        self.content = self.prompt = digest(content)
        self.cut_off = self.step_limit = False
        if memo:
            return events
        if goes_on:
            return self.advance(record) + self.steer(record, words)
        events += self.begin(record, words, chore=bool(text.SELF_REVIEW.match(content)))
        return events + text.notice_events(record, content)

    def _assistant(self, record: Record, content: str) -> list[Event]:
        reason, reply, calls = name(record.data.get("finish_reason")), content.strip(), self._calls(record)
        self.content = digest(self.content, content, [call.id for call in calls])
        if reason or calls:
            self.on_codex = not reason and calls[0].id.startswith("codex_")
        elif self.session and not self.run:  # the copy of a message that another session sent to this chat
            return []
        mirrored = self._from_codex(record)
        events = self.advance(record, "success" if mirrored and not calls else None)
        if reply and (reason or calls or mirrored) and not reply.startswith(("[codex ", "(empty)")):
            events.append(Say(record, reply, " " if self.cut_off else None, text.is_silence(reply)))
        self.cut_off = reason == "length"
        if calls or mirrored or reason in _GOES_ON:
            return events + list(calls)
        if cause := self._failure(reason, reply):
            return [*events, Halt(record, cause), *self.finish("failed")]
        return events + self.finish("success" if reason else "aborted")

    def _calls(self, record: Record) -> list[Call]:
        calls = []
        for call in mappings(parse_value(record.data["tool_calls"] or "null")):
            call_id, (tool, arguments) = name(call.get("id")), tools.unwrapped(call)
            if tool in tools.PROCESS_TOOLS and (process := _PROCESS_ID.fullmatch(name(arguments.get("session_id")))):
                remember(self.polls, call_id, process[0], MAX_POLLS)
            calls.append(tools.call_event(record, call_id, tool, arguments))
        return calls

    def _from_codex(self, record: Record) -> bool:
        row = record.data
        if row.get("role") != "assistant" or row["finish_reason"] or row["content"].startswith(text.INTERRUPTED):
            return False
        return '"codex_' in row["tool_calls"] or (self.subscription if self.on_codex is None else self.on_codex)

    def _failure(self, reason: str, reply: str) -> str:
        if self.step_limit:
            return "The run reached its limit of tool calls."
        if reason not in ("", "stop"):
            return f"The model stopped: {reason}."
        if reply == "(empty)":
            return "The model kept returning nothing."
        return reply if not reason and reply.startswith(text.HALTS) else ""

    def _withdraw(self) -> list[Event]:
        was_open, self.run = self.run, None
        return [Withdraw()] if was_open else []


def _written_together(record: Record, following: Record | None) -> bool:
    return bool(following and following.time and record.time and abs(following.time - record.time) <= BATCH_GAP)
