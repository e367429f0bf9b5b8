"""Messages that came while the agent worked.

Newer versions store each as a `queued_command`. Older ones only log their queue: `enqueue` has the text, and a later
`remove` says that the model was given it. So the text is fetched again from its place in the file.
"""

from dataclasses import dataclass, field

from canvasd.hosts.values import digest, text_of
from canvasd.model.record import Record
from canvasd.stores.jsonl import records_at

MAX_QUEUED = 32


@dataclass(slots=True)
class Queue:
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
                for queued in records_at(record.store, position)[:1]:
                    self.delivered = [*self.delivered[-MAX_QUEUED:], digest(text_of(queued.data.get("content")))]
                    return queued
        return None

    def is_repeat(self, content: object) -> bool:
        key = digest(text_of(content))
        if repeat := key in self.delivered:
            self.delivered.remove(key)
        return repeat
