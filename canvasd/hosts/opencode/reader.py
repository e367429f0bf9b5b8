"""opencode's messages as events.

Rows are inserted early and filled in place, so a message is read only once nothing more will be added to it. A run is
a prompt and the steps that follow, each one request to the model. It ends with a step that calls no tool.
"""

import json
import re
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from msgspec.structs import replace

from canvasd.hosts.base import Reader, Reading, Stream
from canvasd.hosts.opencode.database import ORPHAN, Key, OpencodeDatabase, SessionRow
from canvasd.hosts.opencode.tools import stops_the_run, tool_events
from canvasd.hosts.values import digest, first_string, halt, mapping, string
from canvasd.hosts.voices import is_filler, own_words, without_injections
from canvasd.model.errors import Rewritten
from canvasd.model.events import Compaction, Context, Event, Halt, JobEnded, Outcome, Prompt, Report, Rewind, Say
from canvasd.model.record import Record

STEP_GAP = 2.0  # seconds; a live run starts its next step sooner, so a later prompt is no part of it

_KNOWN_PARTS = (
    *("text", "reasoning", "tool", "file", "agent", "subtask", "compaction"),
    *("patch", "snapshot", "retry", "step-start", "step-finish"),
)
_BOOKKEEPING = (ORPHAN, "system", "shell", "agent-switched", "model-switched")
_CUT_OFF = {
    "length": "The answer was cut off at the model's output limit.",
    "content-filter": "The provider's content filter stopped the answer.",
    "error": "The request to the model failed.",
}
_SHELL_ESCAPE = "The following tool was executed by the user"
_ARGUMENT = re.compile(r'\A"((?>\\"|[^"])*+)"\Z')  # as `opencode run` quotes it
_STEM = re.compile(r"\b(\w{4})\w*")
_TASK_REPORT = re.compile(r'<task id="(?P<id>[^"]{1,80})" state="(?P<state>completed|error)"')


@dataclass
class OpencodeReader(Reader):
    last: Key = (0, "")
    count: int = 0  # of the messages up to `last`
    origin: str = ""  # the session that this one is a fork of
    prompt: str = ""  # a digest of the open run's, with its time
    step: Literal["over", "running", "killed"] = "over"  # the last one
    # What the host writes next by itself, and is no part of any run.
    expected: Literal["", "shell step", "prompt again", "afterword"] = ""

    def read(self, stream: Stream, *, to_end: bool = False) -> Reading:
        database, name = stream.store, stream.session
        assert isinstance(database, OpencodeDatabase)
        if self.count and not database.has_up_to(name, self.last, self.count):
            raise Rewritten
        session = database.describe(name)
        for first in islice(database.records(name), 1 if session.context.title else 0):
            if _is_about_injection(session.context.title or "", first.data.get("parts", [])):
                session.context.title = None
        yield [session.context if self.count else replace(session.context, session_id=name)]
        for key, record in database.messages(name, self.last):
            if _may_yet_change(record, session):
                if any(_settles(later, record) for _, later in database.messages(name, key)):
                    # It may have been filled in since we looked.
                    again, record = next(database.messages(name, self.last), (None, record))
                    if again != key:
                        raise Rewritten
                    record.data |= {"killed": True} if record.data else {}
                elif not to_end:
                    if record.data["role"] == "assistant" and not record.data["completed"]:
                        self.doubt()
                    return
            self.last, self.count = key, self.count + 1
            events = self.decode(record)
            if any(type(event) is Prompt for event in events):
                events.append(self._owner(database, name, record, session))
            yield events
        if to_end and session.undone_from:  # the next prompt deletes those rows, and until then the user may redo
            yield [Rewind(session.undone_from, inclusive=True)]

    def place(self) -> int:
        return self.last[0]

    def anchor_of(self, record: Record) -> str:
        return digest(self.prompt, record.id)

    def events_of(self, record: Record) -> list[Event]:
        if not record.data:
            self.health.count_unreadable()
            return []
        if (role := record.data["role"]) not in ("user", "assistant"):
            return self.pass_over(role, _BOOKKEEPING)
        for part in record.data["parts"]:
            if not part:
                self.health.count_unreadable()
            elif part.get("type") not in _KNOWN_PARTS:
                self.health.count_unknown()
        return self._user(record) if role == "user" else self._step(record)

    def _owner(self, database: OpencodeDatabase, name: str, prompt: Record, session: SessionRow) -> Context:
        """A fork's copies keep the name of the session that they came from, so they read the same from either."""
        if prompt.position < session.created and (holder := database.holder_of(prompt.position, session.created)):
            self.origin = holder
            return Context(holder)
        return Context(name, continues=self.origin or None)

    def _user(self, record: Record) -> list[Event]:
        parts, expected, self.expected = record.data["parts"], self.expected, ""
        is_over = self.step == "killed" or self.looks not in (None, "incomplete")
        events = self.finish("aborted") if is_over else []
        self.step = "over" if is_over else self.step
        if compactions := _of_type("compaction", parts):
            self.expected = "afterword" if not self.run else "prompt again" if compactions[0].get("overflow") else ""
            return [*events, Compaction(record)]
        own, comments = _own(parts), _comments(parts)
        if not (own or comments):
            return events + self._from_the_host(record, expected)
        if expected == "prompt again" and self.run:
            return []
        texts = [first_string(part, "text", "prompt") for part in own if part.get("type") in ("text", "subtask")]
        stored = without_injections("\n\n".join(filter(None, texts)))
        typed = stored[1:-1].replace('\\"', '"') if _ARGUMENT.match(stored) else stored
        text = "\n\n".join(filter(None, [typed, *comments]))
        if self.run and (self.step == "running" or (record.time or 0) < (self.run.time or 0) + STEP_GAP):
            return self.steer(record, text)
        events += self.finish("incomplete")
        self.prompt = digest(record.id, stored) if own else self.prompt
        return events + self.begin(record, text or None)

    def _from_the_host(self, record: Record, expected: str) -> list[Event]:
        text = "".join(string(part.get("text")) for part in record.data["parts"])
        if text.startswith(_SHELL_ESCAPE):
            self.expected = "shell step"
        elif report := _TASK_REPORT.match(text):
            ended = JobEnded(record, report["id"], report["state"] == "error", text)
            return [*self.advance(record), ended, Report(record)]
        elif expected == "afterword":
            self.expected = "afterword"
        return []

    def _step(self, record: Record) -> list[Event]:
        data, outcome = record.data, _outcome(record.data)
        if data["is_summary"]:  # it looks like an answer, but the run goes on unless it fails
            if not self.run:
                return []
            events, outcome = self.advance(record), outcome if data["error"] else None
        else:
            expected, self.expected = self.expected, ""
            # A compaction after the final answer makes the host ask for more. That is a run only if work comes of it.
            if expected == "shell step" or (expected == "afterword" and not _of_type("tool", data["parts"])):
                return []
            events = self.advance(record, outcome) + self._content(record)
        self.step = "over" if data["completed"] else "killed" if data.get("killed") else "running"
        if outcome == "failed":
            events.append(halt(record, data["why"] or data["error"] or _CUT_OFF[data["finish"]]))
        elif outcome == "incomplete":
            events.append(Halt(record, "The model stopped without saying why."))
        # After a refusal or an unknown finish it only looks over, since some settings and releases go on.
        may_go_on = outcome in ("aborted", "incomplete") and not data["error"]
        return events + self.finish(outcome) if outcome and not may_go_on else events

    def _content(self, record: Record) -> list[Event]:
        events: list[Event] = []
        for part in record.data["parts"]:
            if part.get("type") == "tool":
                events += tool_events(record, part)
            elif part.get("type") == "text" and (text := string(part.get("text"))).strip():
                continues = bool(events) and type(events[-1]) is Say
                events.append(Say(record, text, "\n\n" if continues else None, is_filler(text)))
        if record.data["structured"] is not None:
            events.append(Say(record, json.dumps(record.data["structured"], ensure_ascii=False)))
        if _has_drifted(record.data, has_content=bool(events)):
            self.health.count_unknown()
        elif events:
            self.health.count_message()
        return events


def _outcome(step: dict[str, Any]) -> Outcome | None:
    if step["error"]:
        return "aborted" if step["error"] == "MessageAbortedError" else "failed"
    # Some providers say `stop` although they call a tool. Tools that the provider ran itself ask for no further step.
    tools = _of_type("tool", step["parts"])
    calls = [part for part in tools if not mapping(part.get("metadata")).get("providerExecuted")]
    if any(map(stops_the_run, calls)):
        return "aborted"
    if step["completed"] and step["structured"] is not None:
        return "success"
    if calls or not step["completed"] or step["finish"] in ("", "tool-calls"):
        return None
    return "incomplete" if step["finish"] == "unknown" else "failed" if step["finish"] in _CUT_OFF else "success"


def _has_drifted(step: dict[str, Any], *, has_content: bool) -> bool:
    """An answer has content, and a step that is over says both when and why."""
    if not has_content:
        return _outcome(step) == "success"
    return not step["error"] and bool(step["finish"]) != bool(step["completed"])


def _may_yet_change(record: Record, session: SessionRow) -> bool:
    """A prompt's row comes before its parts, and so does any row that a fork copies."""
    if record.data.get("role") != "assistant":
        return record.data.get("role") == "user"
    is_copy = record.position < session.created
    return not record.data["completed"] or (is_copy and not _of_type("step-finish", record.data["parts"]))


def _settles(later: Record, record: Record) -> bool:
    """A step that was killed is never completed: only a later one shows that it is dead. A prompt needs an answer."""
    is_step = later.data.get("role") == "assistant"
    if record.data["role"] == "user":
        return is_step and bool(later.data["completed"])
    return is_step or bool(record.data["completed"])


def _is_about_injection(title: str, parts: list[dict[str, Any]]) -> bool:
    """A session is named after all of its first message, whoever wrote it. An attached file is the user's choice."""
    stored, own = (" ".join(string(part.get("text")) for part in some) for some in (parts, _own(parts)))
    named, whole, typed = (set(_STEM.findall(text.casefold())) for text in (title, stored, own_words(own) or ""))
    return len(named & whole) > 1 and not named & typed and not _of_type("file", parts)


def _comments(parts: list[dict[str, Any]]) -> list[str]:
    """What the user wrote on a line of a file. The web client stores it as if the host had."""
    notes = (mapping(mapping(part.get("metadata")).get("opencodeComment")) for part in parts)
    return [f"{string(note.get('path'))}: {words}" for note in notes if (words := string(note.get("comment")))]


def _own(parts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [part for part in parts if not (part.get("synthetic") or part.get("ignored"))]


def _of_type(kind: str, parts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [part for part in parts if part.get("type") == kind]
