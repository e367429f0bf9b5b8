"""Gemini CLI's records as events.

The records edit a list of messages, which is what the model remembers and not what happened: errors, aborts and
compression all take real work out of it. So messages are read in the order written, and the edits only say how a run
ended. A response is written again when it gains calls and when they finish. Its first copy looks like a final answer,
so a run is never closed on it: it only looks finished, until more comes.
"""

import os
import re
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from canvasd.hosts.base import FileReader, Reader, Reading, Stream
from canvasd.hosts.gemini_cli import project_of, session_in, text, tools
from canvasd.hosts.values import digest, halt, mapping, mappings, moment, name, remember, string
from canvasd.hosts.voices import is_filler
from canvasd.model.errors import Rewritten
from canvasd.model.events import Compaction, Context, End, Event, Outcome, Rewind, Say
from canvasd.model.record import Record
from canvasd.stores.paths import actual

MAX_REMEMBERED = 128

_IMPORTED = "Imported session from "
_CANCELLED = "Request cancelled."
_HALTED = re.compile(
    r"^\W*(?:A potential loop was detected|Agent execution stopped|The session has reached the maximum number of turns"
    r"|Response stopped due to|Sending this message .* might exceed the context)"
)


@dataclass
class TranscriptReader(Reader):
    session: str = ""
    started: float = 0.0
    subagent: bool = False
    origin: str = ""  # the session that this one began as a copy of
    prompt: str = ""  # the ids of the open run's prompt and last response
    response: str = ""
    asked: tuple[str, str] = ("", "")  # digests of that prompt, as shown and as sent
    seen: dict[str, bool] = field(default_factory=dict)  # recent messages by id, and whether their text was said
    calls: dict[str, bool] = field(default_factory=dict)  # the last response's, and whether each has finished
    compressing: bool = False  # what follows, up to the next patch, are copies under new ids

    def events_of(self, record: Record) -> list[Event]:
        data = record.data
        record.id, record.time = name(data.get("id")), moment(data.get("timestamp"))
        kind = data.get("type")
        if record.id and kind in ("user", "gemini", "info", "error", "warning"):
            return self._message(record, kind)
        if "$set" in data:
            return self._title(mapping(data["$set"]))
        if "$rewindTo" in data:
            return self._rewind(name(data["$rewindTo"]))
        if "$patch" in data:
            removed = mapping(data["$patch"]).get("removeIds")
            if not self.compressing and isinstance(removed, list) and self.prompt in removed:
                self._break_off("failed")
            self.compressing = False
            return []
        if "sessionId" not in data:
            return self.pass_over()
        self.session, self.started = name(data["sessionId"]), moment(data.get("startTime")) or 0.0
        self.subagent = data.get("kind") == "subagent"
        return [Context(self.session, subagent=self.subagent), *self._title(data)]

    def _message(self, record: Record, kind: str) -> list[Event]:
        is_new = record.id not in self.seen
        if is_new:
            remember(self.seen, record.id, False, MAX_REMEMBERED)
        if kind == "gemini":
            is_real = "model" in record.data  # the host makes up the others, always as a list of parts
            if not is_real and not isinstance(record.data.get("content"), list):
                self.health.count_unknown()
            return self._response(record, is_new) if is_real and (is_new or record.id == self.response) else []
        if not is_new or self.compressing:
            return []
        return self._user(record) if kind == "user" else self._notice(record, kind)

    def _user(self, record: Record) -> list[Event]:
        data = record.data
        if not isinstance(data.get("content"), str | list):
            return self.pass_over()
        if text.is_snapshot(data) or (self.prompt and text.is_copied_history(data)):
            self.compressing = True
            return [Compaction(record)]
        hint = text.steering(data)
        if hint and self.run and self.run.looks in (None, "incomplete"):
            return self.steer(record, hint)
        prompt = hint or text.typed(data)
        if prompt is None:
            return []
        sent = text.typed({"content": data["content"]}) or ""  # what the model was given, without attached files
        asked = digest(prompt), digest(sent)
        if self.run and asked[0] == self.asked[0] and asked != self.asked and not prompt.startswith("/"):
            self.doubt()  # a hook sends the model back to work, with the same prompt to show
            return []
        events, self.asked = self.finish(self._unmarked_end()), asked
        self.prompt, self.response, self.calls = record.id, "", {}
        if self.origin:  # copied runs keep their session's name, so they read the same from either
            is_copy = (record.time or self.started) < self.started
            events.append(Context(self.origin) if is_copy else Context(self.session, continues=self.origin))
        return events + self.begin(record, prompt or None)

    def _response(self, record: Record, is_new: bool) -> list[Event]:
        self.compressing = False
        if is_new:
            self.response, self.calls = record.id, {}
        events: list[Event] = []
        if not self.seen[record.id] and (said := text.whole(record.data)).strip():
            self.seen[record.id] = True
            events.append(Say(record, said, silent=is_filler(said)))
        calls = mappings(record.data.get("toolCalls"))
        for call in calls:
            events += self._call(record, call)
        if events:
            self.health.count_message()
        elif not is_new:
            return []
        elif not isinstance(record.data.get("content"), str | list):
            self.health.count_unknown()
        record.time = max([record.time or 0, *(moment(call.get("timestamp")) or 0 for call in calls)]) or None
        looks = self._looks(calls, said=self.seen[record.id])
        if self.looks == "success" and not is_new:
            self.doubt()
        return self.advance(record, looks) + events

    def _looks(self, calls: list[dict[str, Any]], *, said: bool) -> Outcome | None:
        if not calls:
            return "success" if said else "incomplete"
        if any(call.get("name") == tools.LAST_CALL and call.get("status") == "success" for call in calls):
            return "success"
        return "aborted" if all(call.get("status") == "cancelled" for call in calls) else None

    def _call(self, record: Record, call: dict[str, Any]) -> list[Event]:
        call_id, finished = name(call.get("id")), call.get("status") in tools.FINISHED
        if self.calls.get(call_id) in (True, finished):
            return []
        opening = tools.call_event(record, call)
        is_news = call_id not in self.calls or opening.action == "unread"
        self.calls[call_id] = finished
        return [*([opening] if is_news else []), *(tools.result_events(record, call) if finished else [])]

    def _notice(self, record: Record, kind: str) -> list[Event]:
        notice = text.whole(record.data)
        if notice.startswith(_IMPORTED) and not self.prompt:
            named = os.path.basename(notice.removeprefix(_IMPORTED))  # a transcript must not choose what we open
            self.origin = session_in(os.path.join(os.path.dirname(actual(record.store)), named))
        elif _HALTED.search(notice[:200]) and self.run and (self.run.looks != "success" or "loop" in notice):
            return self.halt(record, notice)
        elif self.run and self.run.looks != "success":  # after an answer, a notice is about a slash command
            if notice.startswith(_CANCELLED):
                self.run.looks = "aborted"
            elif kind == "error" and self._break_off("failed"):
                return [halt(record, notice.removeprefix("[").removesuffix("]"))]
        return []

    def _rewind(self, message: str) -> list[Event]:
        """The host takes back a run that broke off. Any other rewind is the user's undo."""
        if self.run and self.run.looks != "success" and message in (self.prompt, self.response):
            self._break_off("failed")
            return []
        return [*self.finish(self._unmarked_end()), Rewind(message, inclusive=True)]

    def _break_off(self, outcome: Outcome) -> bool:
        """Whether the open run now looks so. An ending that it already has stands."""
        if self.run and self.run.looks in (None, "incomplete"):
            self.run.looks = outcome
        return self.looks == outcome

    def _unmarked_end(self) -> Outcome:
        """Without a terminal, the host records neither a signal nor an error that follows a tool."""
        return "incomplete" if not self.calls else "failed" if all(self.calls.values()) else "aborted"

    def _title(self, facts: dict[str, Any]) -> list[Event]:
        summary = string(facts.get("summary"))
        return [Context(title=summary)] if summary and not self.subagent else []  # a subagent's holds its result


@dataclass
class GeminiLogReader(TranscriptReader, FileReader):
    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        yield [project_of(stream.path)]
        yield from super().read(stream, to_end=to_end)


@dataclass
class GeminiDocumentReader(TranscriptReader):
    position: int = 0  # how many records were read
    ids: str = ""  # a digest of theirs
    response_at: int = 0  # the last response is read again, since it gains calls in place

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        records = list(stream.store.records(""))
        ids = (record.data.get("id") for record in records[: self.position])
        if records and reduce(digest, ids, "") != self.ids:
            raise Rewritten
        again = records[self.response_at : self.response_at + 1] if self.response_at else []
        yield [project_of(stream.path), *(event for record in again for event in self.decode(record))]
        for record in records[self.position :]:
            self.position, self.ids = self.position + 1, digest(self.ids, record.data.get("id"))
            if record.data.get("type") == "gemini":
                self.response_at = record.position
            yield self.decode(record)

    def ending(self) -> End | None:
        if end := super().ending():
            end.marker_due = True  # calls are recorded only once they finish, so any response may yet gain some
        return end
