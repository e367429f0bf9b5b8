"""Which of a run's words reached its user, when the agent may also speak through the `message` tool."""

from collections.abc import Iterable
from dataclasses import dataclass

from canvasd.hosts.openclaw import text
from canvasd.hosts.openclaw.tools import SEND_TO
from canvasd.model.events import Call, Event, Result, Say
from canvasd.model.record import Record


@dataclass(slots=True)
class Delivery:
    attended: bool = False  # a person began the run, so a message with a target may be meant for someone else
    private: bool = False  # the run's reply is shown to nobody
    last_send: str = ""  # its call's id
    targeted: bool = False
    failed: bool = False
    mirrored: bool = False  # the host copied a sent message into this session, so it went to this conversation

    def watch(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Call) and event.name == "message":
                self.last_send, self.targeted = event.id, event.subject.startswith(SEND_TO)
            elif isinstance(event, Result) and event.call_id == self.last_send:
                self.failed = event.status != "ok"

    def say(self, record: Record, words: str) -> Say:
        """What was sent to someone else, or not at all, stays the reply only if the user is told nothing."""
        silent = self.private or text.is_silence(words)
        astray = self.failed or (self.attended and self.targeted and not self.mirrored)
        return Say(record, words, silent=silent, sent=astray and not silent)
