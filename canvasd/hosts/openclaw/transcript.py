"""OpenClaw's transcript entries as events, whichever store they come from.

The transcript has no end record. The trajectory, a second log, has one, but it may be missing, ahead of the
transcript or behind it. So the transcript leads: it alone fixes a run's id, and the trajectory's markers only
confirm an ending early, correct its outcome, and tell a new run from a retry.
"""

from dataclasses import dataclass, field
from typing import Any

from canvasd.hosts.openclaw import text, tools
from canvasd.hosts.reader import Reader
from canvasd.hosts.values import digest, mapping, mappings, moment, name, string, text_of
from canvasd.model.events import (
    Call,
    Compaction,
    Context,
    End,
    Event,
    JobEnded,
    Outcome,
    Report,
    Reset,
    Rewind,
    Say,
    Steer,
)
from canvasd.model.record import Record

MAX_MARKERS = 50_000

_BOOKKEEPING = ("model_change", "thinking_level_change", "custom_message", "branch_summary", "label", "session_info")
_OTHER_ROLES = ("custom", "system", "bashExecution", "branchSummary", "compactionSummary")
_STOP_REASONS: dict[str, Outcome | None] = {"toolUse": None, "stop": "success", "error": "failed", "aborted": "aborted"}


@dataclass(slots=True)
class Marker:
    time: float
    run_id: str
    outcome: Outcome | None  # None marks a start


@dataclass(slots=True)
class HostRun:
    """What OpenClaw itself has said about the open run."""

    run_id: str = ""
    opening: str = ""  # the anchor of its first entry
    prompt_key: str = ""
    attempt_open: bool = False  # the trajectory has its start, and no end yet
    aborted: bool = False  # this sticks: an ordinary-looking `stop` can follow an abort
    last_stop: str = ""


@dataclass
class TranscriptReader(Reader):
    markers: list[Marker] = field(default_factory=list)  # newest first; not yet reached by the transcript
    last_marker: float = 0.0
    host_run: HostRun = field(default_factory=HostRun)
    next_run_id: str = ""  # the trajectory has started a run of which the transcript has nothing yet
    previous_run_id: str = ""
    history: str = ""  # pi's entries have no ids, so a hash of the session so far stands in
    spawned: bool = False
    prompts_follow_starts: bool = True  # true of the JSONL store only

    def anchor_of(self, record: Record) -> str:
        return f"{record.id} {string(record.data.get('timestamp'))}"

    def ending(self) -> End | None:
        end = super().ending()
        if end:
            end.marker_due = self.host_run.attempt_open
            if end.outcome in ("failed", "aborted"):  # stray entries can follow for seconds, and must not rename it
                end.anchor = self.host_run.opening
        return end

    def add_markers(self, trajectory: list[dict[str, Any]], *, again: bool = False) -> None:
        """Queue starts and ends. With `again`, the trajectory was read from its start, so some are known."""
        markers = [marker for event in trajectory if (marker := _marker(event))]
        if again:
            markers = [marker for marker in markers if marker.time > self.last_marker]
        if markers:
            self.last_marker = markers[-1].time
            self.markers = (markers[::-1] + self.markers)[:MAX_MARKERS]

    def caught_up(self) -> list[Event]:
        """The transcript has no more for now: apply the markers that belong to the open run."""
        events: list[Event] = []
        while self.markers and self.run:
            marker = self.markers[-1]
            behind = marker.time <= (self.run.time or 0)
            if not behind and marker.outcome is None and self.host_run.run_id not in ("", marker.run_id):
                break
            if not behind and marker.outcome and not self.run.looks:
                # The transcript may lag, so the marker stays queued until a later entry passes it.
                if marker.outcome != "success" and self._owns(marker):
                    self.run.looks = marker.outcome
                break
            if not behind and marker.outcome is None and self.run.looks == "success":
                break
            events += self._apply(self.markers.pop())
        return events

    def decode(self, record: Record) -> list[Event]:
        data = record.data
        record.time = moment(data.get("timestamp"))
        record.id = name(data.get("id"))
        if not record.id or data.get("type") == "session":
            self.history = digest(self.history, record.raw)
            record.id = record.id or self.history
        events: list[Event] = []
        while self.markers and record.time and _precedes(self.markers[-1], record.time):
            events += self._apply(self.markers.pop())
        return events + self._entry(record)

    def _entry(self, record: Record) -> list[Event]:
        data = record.data
        kind = data.get("type")
        if kind == "message":
            return self._message(record, mapping(data.get("message")))
        if kind == "session":
            self.prompts_follow_starts = data.get("version") in (None, 1, 2, 3)
            return [Context(session_id=record.id, cwd=string(data.get("cwd")) or None)]
        if kind == "compaction":
            return [Compaction(record)]
        if kind == "reset":
            return [*self._finish("aborted"), Reset()]
        if kind == "leaf":
            if data.get("appendMode") == "side":  # an abort's notice being set aside
                return []
            return [*self._finish("aborted"), Rewind(name(data.get("targetId")), inclusive=False)]
        if kind == "custom":
            if data.get("customType") == "openclaw:prompt-error" and self.run and self.run.looks != "success":
                error = string(mapping(data.get("data")).get("error")).lower()
                self._cut_short("aborted" if "abort" in error or "timed out" in error else "failed")
        elif kind not in _BOOKKEEPING:
            self.health.count_unknown()
        return []

    def _message(self, record: Record, message: dict[str, Any]) -> list[Event]:
        role = message.get("role")
        if role not in ("user", "assistant", "toolResult") or "content" not in message:
            if role not in _OTHER_ROLES:
                self.health.count_unknown()
            return []
        self.health.count_message()
        if role == "user":
            return self._user(record, message)
        if role == "toolResult":
            going_on = self.advance(record, "aborted" if self.host_run.aborted else None) if self.run else []
            return going_on + tools.result_events(record, message)
        if message.get("provider") == "openclaw":  # the host's words, not the model's
            if message.get("openclawAbort") and self.run and self.run.looks != "success":
                self._cut_short("aborted")
            return []
        return self._assistant(record, message)

    def _user(self, record: Record, message: dict[str, Any]) -> list[Event]:
        words, key = text.user_text(message), name(message.get("idempotencyKey"))
        retrying = self.run and self.run.looks == "failed" and self.host_run.attempt_open
        if self.run and (key or retrying) and (key or digest(words)) == self.host_run.prompt_key:
            return self.advance(record)  # a retry repeats the prompt
        if self.run and self._steers(message):
            return self.advance(record) + ([Steer(record, words)] if words else [])
        events = self._finish("aborted" if "id" in record.data else "incomplete")
        if text_of(message.get("content")).startswith(text.SUBAGENT_BRIEF):
            events.append(Context(subagent=True))
        events += self._begin(record, words)
        self.host_run.prompt_key = key or digest(words)
        if text.is_subagent_report(message):
            events.append(Report(record))
        elif text_of(message.get("content")).startswith(text.JOB_NOTICE):
            events.append(JobEnded(record, None, None))
        return events

    def _steers(self, message: dict[str, Any]) -> bool:
        if mapping(message.get("__openclaw")).get("steerTargetRunId"):
            return True
        unfinished = self.run is not None and not self.run.looks and self.host_run.attempt_open
        return unfinished and self.prompts_follow_starts and not self.next_run_id

    def _assistant(self, record: Record, message: dict[str, Any]) -> list[Event]:
        run_id = name(mapping(message.get("__openclaw")).get("runId"))
        events = self._finish("aborted") if self._starts_a_run(run_id) else []
        if not self.run:
            events += self._begin(record, None)
            events += self._announcement(record, run_id or self.host_run.run_id)
        host_run = self.host_run
        host_run.run_id = run_id or host_run.run_id
        host_run.last_stop = name(message.get("stopReason"))
        calls = [
            event
            for block in mappings(message["content"])
            if block.get("type") == "toolCall"
            for event in tools.call_events(record, block)
        ]
        looks = _STOP_REASONS.get(host_run.last_stop, "incomplete")
        host_run.aborted |= looks == "aborted"
        self.advance(record, "aborted" if host_run.aborted else None if calls and looks != "failed" else looks)
        if looks not in ("failed", "aborted") and (words := text.reply_text(message)):
            events.append(Say(record, words, silent=text.is_silence(words)))
        self.spawned |= any(isinstance(call, Call) and call.action == "delegation" for call in calls)
        return events + calls

    def _starts_a_run(self, run_id: str) -> bool:
        if not self.run:
            return False
        if run_id and self.host_run.run_id:
            return run_id != self.host_run.run_id
        if self.next_run_id and self.run.looks:
            return True
        return self.run.looks == "success" and not self.host_run.attempt_open

    def _announcement(self, record: Record, run_id: str) -> list[Event]:
        """A subagent's report starts a run with no user message. Its id ends in the child's run id."""
        if run_id.startswith("announce:"):
            return [Report(record), JobEnded(record, run_id.rpartition(":")[2], failed=False)]
        return [Report(record)] if self.spawned and not run_id else []

    def _begin(self, record: Record, words: str | None) -> list[Event]:
        self.host_run = HostRun(self.next_run_id, self.anchor_of(record), attempt_open=bool(self.next_run_id))
        self.next_run_id = ""
        return self.begin(record, words, tentative=bool(words and words.startswith("/")))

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
                self.next_run_id = marker.run_id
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
    if time is None or kind not in ("session.started", "session.ended"):
        return None
    if kind == "session.started":
        return Marker(time, name(event.get("runId")), None)
    outcome: Outcome = "aborted" if data.get("aborted") else "success" if data.get("status") == "success" else "failed"
    return Marker(time, name(event.get("runId")), outcome)
