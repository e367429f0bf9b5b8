"""A reader's events for invented records."""

import msgspec

from canvasd.hosts import HOSTS
from canvasd.model.events import Call, Result
from tests.samples import append, write


class Read:
    """Reads a record at a time, through a saved and restored reader, as the daemon may."""

    def __init__(self, host, path, records):
        self.stream = HOSTS[host].stream(str(write(path, [])))
        self.reader, self.events = self.stream.reader(), []
        for record in records:
            append(path, [record])
            self.events += [event for events in self.reader.read(self.stream) for event in events]
            self.saved = msgspec.json.encode(self.reader)
            self.reader = msgspec.json.decode(self.saved, type=type(self.reader))

    def all(self, kind, *fields):
        """The given fields of each such event. One field comes bare."""
        rows = [tuple(getattr(event, field) for field in fields) for event in self.events if isinstance(event, kind)]
        return [row[0] for row in rows] if len(fields) == 1 else rows

    def outcomes(self):
        """Each call's subject, with the status and output of its result."""
        subjects = dict(self.all(Call, "id", "subject"))
        return [(subjects[call], *rest) for call, *rest in self.all(Result, "call_id", "status", "output")]
