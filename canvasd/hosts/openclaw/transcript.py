"""OpenClaw's transcript entries as events, whichever store they come from.

The transcript has no end record. The trajectory, a second log, has one, but it may be missing, ahead of the
transcript or behind it. So the transcript leads: it alone fixes a run's id, and the trajectory's markers only
confirm an ending early, correct its outcome, and tell a new run from a retry.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from canvasd.hosts.base import Reader
from canvasd.hosts.openclaw import text
from canvasd.hosts.openclaw.code_mode import NESTED_CALL, Scripts
from canvasd.hosts.openclaw.tools import Delivery
from canvasd.hosts.toolbox import unread
from canvasd.hosts.values import digest, first_string, halt, mapping, mappings, moment, name, string, text_of
from canvasd.model.checks import Routine
from canvasd.model.events import Call, Compaction, Context, End, Event, Halt, Outcome, Reset, Result, Rewind
from canvasd.model.record import Record

MAX_MARKERS = 50_000
STEERING_SECONDS = 120
MARKERS = ("session.started", "session.ended")

_BOOKKEEPING = ("custom", "model_change", "thinking_level_change", "custom_message", "branch_summary", "label")
_OTHER_ROLES = ("custom", "system", "bashExecution", "branchSummary", "compactionSummary")
_ORIGIN = re.compile(r"^sqlite:[^:]*:([^:]+):|([^/\\_]{1,128}?)(?:-topic-\d+)?(?:\.jsonl)?$")  # pi's files are TIME_ID
_HOUSEKEEPING_KEY = re.compile(r"(?:^|:)(?:dreaming-narrative-|active-memory:)")
_CHORES = ("heartbeat", "memory")
_MADE_UP_RESULT = "[openclaw] missing tool result"
_STOP_REASONS: dict[str, Outcome | None] = {"toolUse": None, "stop": "success", "error": "failed", "aborted": "aborted"}


@dataclass(slots=True)
class Marker:
    time: float
    run_id: str
    outcome: Outcome | None  # None marks a start
    by_tool: bool = False  # a call ended the run, such as one that sent the reply, so no closing message will come
    trigger: str = ""  # what started it


@dataclass(slots=True)
class HostRun:
    """What OpenClaw itself has said about the open run."""

    run_id: str = ""
    opening: str = ""  # the anchor of its first entry
    prompt_key: str = ""
    attempt_open: bool = False  # the trajectory has its start, and no end yet
    aborted: bool = False  # this sticks: an ordinary-looking `stop` can follow an abort
    last_stop: str = ""
    delivery: Delivery = field(default_factory=Delivery)
    calls: int = 0
    unanswered: int = 0  # of the last message's calls


@dataclass
class TranscriptReader(Reader):
    markers: list[Marker] = field(default_factory=list)  # newest first; not yet reached by the transcript
    last_marker: float = 0.0
    host_run: HostRun = field(default_factory=HostRun)
    next_run_id: str = ""  # the trajectory has started a run of which the transcript has nothing yet
    next_trigger: str = ""
    previous_run_id: str = ""
    history: str = ""  # pi's entries have no ids, so a hash of the session so far stands in
    scripts: Scripts = field(default_factory=Scripts)
    job: str = ""  # the id of the scheduled job whose session this is
    prompts_follow_starts: bool = True  # true of the JSONL store only

    def anchor_of(self, record: Record) -> str:
        return f"{record.id} {string(record.data.get('timestamp'))}"

    def ending(self) -> End | None:
        if end := super().ending():
            end.marker_due = self.host_run.attempt_open
            if end.outcome in ("failed", "aborted"):  # stray entries can follow for seconds, and must not rename it
                end.anchor = self.host_run.opening
        return end

    def take_key(self, key: str | None) -> None:
        self.housekeeping |= bool(key and _HOUSEKEEPING_KEY.search(key))
        self.job = (key or "").partition(":cron:")[2].partition(":")[0]

    def add_markers(self, trajectory: list[dict[str, Any]], *, again: bool = False) -> None:
        """Queue starts and ends. With `again`, the trajectory was read from its start, so some are known."""
        markers = [new for new in map(_marker, trajectory) if new and not (again and new.time <= self.last_marker)]
        if markers:
            self.last_marker = markers[-1].time
            self.markers = (markers[::-1] + self.markers)[:MAX_MARKERS]

    def caught_up(self) -> list[Event]:
        """The transcript has no more for now: apply the markers that belong to the open run."""
        events: list[Event] = []
        while self.markers and self.run:
            marker = self.markers[-1]
            behind = marker.time <= self._time()
            starts_another = self.host_run.run_id not in ("", marker.run_id) or self.looks == "success"
            if not behind and marker.outcome is None and starts_another:
                break
            complete = self.run.looks or (marker.by_tool and self._is_between_steps())
            if not behind and marker.outcome and not complete:
                # The transcript may lag, so the marker stays queued until a later entry passes it.
                if marker.outcome != "success" and self._owns(marker):
                    self.run.looks = marker.outcome
                break
            events += self._apply(self.markers.pop())
        return events

    def events_of(self, record: Record) -> list[Event]:
        data = record.data
        record.time = moment(data.get("timestamp"))
        record.id = name(data.get("id"))
        if not record.id or data.get("type") == "session":
            self.history = digest(self.history, record.raw)
            record.id = record.id or self.history
        events: list[Event] = []
        while self.markers and record.time and _precedes(self.markers[-1], record.time):
            events += self._apply(self.markers.pop())
        return list(self.host_run.delivery.watch(events + self._entry(record)))

    def _entry(self, record: Record) -> list[Event]:
        data = record.data
        kind = data.get("type")
        if kind == "message":
            return self._message(record, mapping(data.get("message")))
        if kind == "session":
            self.prompts_follow_starts = data.get("version") in (None, 1, 2, 3)
            origin = _ORIGIN.search(first_string(data, "parentSession", "branchedFrom")[:4096])
            continues = origin and (origin[1] or origin[2])
            return [Context(record.id, cwd=string(data.get("cwd")) or None, continues=continues)]
        if kind == "session_info":
            return [Context(title=string(data.get("name")) or None)]
        if kind == "compaction":
            return [Compaction(record)]
        if kind == "reset":
            return [*self._finish("aborted"), Reset()]
        if kind == "leaf":
            if data.get("appendMode") == "side":  # an abort's notice being set aside
                return []
            return [*self._finish("aborted"), Rewind(name(data.get("targetId")), inclusive=False)]
        if data.get("customType") == "openclaw:prompt-error" and self.run and self.looks != "success":
            error = string(mapping(data.get("data")).get("error"))
            self._cut_short("aborted" if "abort" in error.lower() or "timed out" in error.lower() else "failed")
            return [Halt(record, error)] if error else []
        return self.pass_over(kind, _BOOKKEEPING)

    def _message(self, record: Record, message: dict[str, Any]) -> list[Event]:
        role = message.get("role")
        if role == "custom" and message.get("customType") == NESTED_CALL:
            details = mapping(message.get("details"))
            self.host_run.delivery.take(mapping(details.get("result")))
            return [] if self.looks == "success" else self.scripts.nested(record, details)  # too late for its receipt
        if role not in ("user", "assistant", "toolResult") or "content" not in message:
            return self.pass_over(role, _OTHER_ROLES)
        self.health.count_message()
        if role == "user":
            return self._user(record, message)
        if role == "toolResult":
            return self._result(record, message)
        if message.get("provider") == "openclaw" and message.get("model") != "acp-runtime":  # the host's own words
            self.host_run.delivery.mirrored |= message.get("model") == "delivery-mirror"
            if message.get("openclawAbort") and self.run and self.run.looks != "success":
                self._cut_short("aborted")
            return []
        return self._assistant(record, message)

    def _result(self, record: Record, message: dict[str, Any]) -> list[Event]:
        if text_of(message["content"]).startswith(_MADE_UP_RESULT):  # for a call that a dead run left open
            return []
        self.host_run.unanswered -= 1
        if self.run:
            # Without a trajectory, only its result shows that a tool ended the run.
            delivery = self.host_run.delivery
            delivery.take(message)
            replied = delivery.replied and not delivery.progress and not self.host_run.attempt_open
            over = replied or mapping(message.get("details")).get("status") == "yielded"
            self.advance(record, "aborted" if self.host_run.aborted else "success" if over else None)
        return self.scripts.result(record, message)

    def _user(self, record: Record, message: dict[str, Any]) -> list[Event]:
        words, key = text.user_text(message), name(message.get("idempotencyKey"))
        retrying = self.looks == "failed" and self.host_run.attempt_open
        if self.run and (key or retrying) and (key or digest(words)) == self.host_run.prompt_key:
            return self.advance(record)  # a retry repeats the prompt
        if self._steers(record, message):
            events = self.advance(record) + self.steer(record, words)
        else:
            trigger = self.next_trigger if self.next_run_id and self.prompts_follow_starts else ""
            routine, chore = text.occasion(message, self.job, woken=trigger in _CHORES)
            events = self._finish("aborted" if "id" in record.data else "incomplete")
            events += self._begin(record, words, routine, chore=chore)
            is_flush = trigger == "memory" or (chore and text.MEMORY_FLUSH in text_of(message["content"]))
            self.host_run.prompt_key = key or digest(words)
            self.host_run.delivery = Delivery(bool(words) and not routine, is_flush, bool(routine))
        return events + text.notices(record, message, words)

    def _steers(self, record: Record, message: dict[str, Any]) -> bool:
        run, host_run = self.run, self.host_run
        if run and mapping(message.get("__openclaw")).get("steerTargetRunId"):
            return True
        if not run or run.looks or self.next_run_id or not self.prompts_follow_starts:
            return False
        # A message that waited is stored as soon as the calls are answered. After a longer gap, the host had died.
        promptly = (record.time or 0) - self._time() <= STEERING_SECONDS
        return host_run.attempt_open or (self._is_between_steps() and promptly)

    def _is_between_steps(self) -> bool:
        return self.host_run.calls > 0 and self.host_run.unanswered <= 0

    def _assistant(self, record: Record, message: dict[str, Any]) -> list[Event]:
        run_id = name(mapping(message.get("__openclaw")).get("runId"))
        events = self._finish("aborted") if self._starts_a_run(run_id) else []
        if not self.run:
            events += self._begin(record, None, chore=bool(self.next_run_id) and self.next_trigger in _CHORES)
            events += text.announcement(record, run_id or self.host_run.run_id, expected=self.has_delegated)
        host_run = self.host_run
        host_run.run_id = run_id or host_run.run_id
        host_run.last_stop, host_run.delivery.replied = name(message.get("stopReason")), False
        blocks = [block for block in mappings(message["content"]) if block.get("type") == "toolCall"]
        calls = [event for block in blocks for event in self.scripts.call(record, block)]
        host_run.calls, host_run.unanswered = host_run.calls + len(blocks), len(blocks)
        looks = _STOP_REASONS.get(host_run.last_stop, "incomplete")
        host_run.aborted |= looks == "aborted"
        self.advance(record, "aborted" if host_run.aborted else None if blocks and looks != "failed" else looks)
        if looks in ("failed", "aborted"):  # the calls of a broken message never run
            for call in calls:
                events += [call, Result(record, call.id, "refused")] if isinstance(call, Call) else []
            error = halt(record, string(message.get("errorMessage"))).text
            return events + ([Halt(record, error)] if error and looks == "failed" else [])
        if host_run.last_stop == "length" and not blocks:
            events.append(Halt(record, "The answer was cut off at the model's output limit."))
        is_acp = message.get("model") == "acp-runtime"
        if not host_run.calls and (is_acp or message.get("api") == "cli"):  # another program did the run's work
            runtime = "acp" if is_acp else name(message.get("provider")) or "cli"
            events += unread(record, record.id, runtime, "a runtime whose calls OpenClaw does not store")
        if words := text.reply_text(text_of(message["content"])):
            events.append(host_run.delivery.say(record, words))
        return events + calls

    def _starts_a_run(self, run_id: str) -> bool:
        if run_id and self.host_run.run_id:
            return run_id != self.host_run.run_id
        return bool(self.next_run_id and self.looks) or (self.looks == "success" and not self.host_run.attempt_open)

    def _begin(self, record: Record, words: str | None, routine: Routine | None = None, *, chore: bool) -> list[Event]:
        self.host_run = HostRun(self.next_run_id, self.anchor_of(record), attempt_open=bool(self.next_run_id))
        self.next_run_id = ""
        self.scripts = Scripts(counter=self.scripts.counter, counted=self.scripts.counted)
        return self.begin(record, words, routine, chore=chore, tentative=bool(words and words.startswith("/")))

    def _finish(self, otherwise: Outcome) -> list[Event]:
        if self.run:
            self.previous_run_id = self.host_run.run_id
        return self.finish(otherwise)

    def _cut_short(self, outcome: Outcome) -> None:
        assert self.run
        self.host_run.aborted |= outcome == "aborted"
        self.run.looks, self.run.tentative = "aborted" if self.host_run.aborted else outcome, False

    def _owns(self, marker: Marker) -> bool:
        if self.host_run.run_id:
            return marker.run_id == self.host_run.run_id
        return bool(self.run) and marker.run_id != self.previous_run_id and marker.time >= self._time()

    def _time(self) -> float:
        return (self.run and self.run.time) or 0.0

    def _apply(self, marker: Marker) -> list[Event]:
        host_run = self.host_run
        if marker.outcome is None:
            unclaimed = self.run and not host_run.run_id and not host_run.last_stop and not self.run.tentative
            if self.run and (marker.run_id == host_run.run_id or unclaimed):
                host_run.run_id, host_run.attempt_open = marker.run_id, True
            elif marker.time >= self._time():
                self.next_run_id, self.next_trigger = marker.run_id, marker.trigger
            return []
        if marker.run_id == self.next_run_id:
            self.next_run_id = ""
        if not self.run or not self._owns(marker):
            return []
        host_run.run_id, host_run.attempt_open = marker.run_id, False
        if marker.outcome != "success":
            self._cut_short(marker.outcome)  # provisional: a retry or stray entries may follow
        elif host_run.last_stop and self.run.looks not in ("failed", "aborted"):
            self.run.looks = "success"
            if host_run.last_stop != "toolUse":
                return self._finish("success")
        return []


def _precedes(marker: Marker, time: float) -> bool:
    return marker.time < time or (marker.time == time and marker.outcome is None)


def _marker(event: dict[str, Any]) -> Marker | None:
    time, kind, data = moment(event.get("ts")), event.get("type"), mapping(event.get("data"))
    if time is None or kind not in MARKERS:
        return None
    if kind == "session.started":
        return Marker(time, name(event.get("runId")), None, trigger=name(data.get("trigger")))
    aborted = data.get("aborted") or data.get("status") == "interrupted"
    outcome: Outcome = "aborted" if aborted else "success" if data.get("status") == "success" else "failed"
    return Marker(time, name(event.get("runId")), outcome, by_tool=data.get("stopReason") == "toolUse")
