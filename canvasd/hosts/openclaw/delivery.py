"""Which of a run's words reached its user, when the agent may also speak through the `message` tool."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from canvasd.hosts.openclaw import text
from canvasd.hosts.openclaw.tools import PROGRESS, SEND_TO
from canvasd.hosts.values import mapping
from canvasd.model.events import Call, Event, Result, Say
from canvasd.model.record import Record


@dataclass(slots=True)
class Delivery:
    attended: bool = False  # a person began the run, so a message with a target may be meant for someone else
    private: bool = False  # the run's reply is shown to nobody
    scheduled: bool = False  # nobody asked, so whatever is sent is a deed
    last_send: str = ""  # its call's id
    targeted: bool = False
    progress: bool = False  # it was no final reply
    failed: bool = False
    to_source: bool = False  # the host says that it went to this conversation
    replied: bool = False  # this step sent a reply, in a chat where that ends the run
    mirrored: bool = False  # the host copied a sent message into this session, so it went to this conversation

    def watch(self, events: Iterable[Event]) -> Iterator[Event]:
        """Answering whoever asked is no deed, even where the call names them."""
        for event in events:
            if isinstance(event, Call) and event.name == "message" and event.deed:
                self.last_send, self.targeted = event.id, event.subject.startswith(SEND_TO)
                self.progress = event.subject == PROGRESS
                event.deed = event.deed if self.targeted or self.scheduled else None
            elif isinstance(event, Result) and event.call_id == self.last_send:
                self.failed = event.status != "ok"
                if self.targeted and self.attended and self.to_source:
                    yield Call(event.record, event.call_id, "message", "other", "reply")
            yield event

    def take(self, result: dict[str, Any]) -> None:
        """What a tool's result says of where a message went."""
        details = mapping(result.get("details"))
        details = mapping(mapping(details.get("result")).get("details")) or details
        self.to_source = details.get("sourceReplyRoute") == "current-source"
        self.mirrored |= self.to_source
        self.replied |= details.get("sourceReplyDeliveryMode") == "message_tool_only"

    def say(self, record: Record, words: str) -> Say:
        """What was sent to someone else, or not at all, stays the reply only if the user is told nothing."""
        silent = self.private or text.is_silence(words)
        astray = self.failed or (self.attended and self.targeted and not self.mirrored)
        return Say(record, words, silent=silent, sent=astray and not silent)
