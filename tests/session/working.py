"""Drive a session's fold by hand, a tool call at a time."""

from itertools import count

import msgspec

from canvasd.model import events
from canvasd.model.policy import Policy
from canvasd.model.record import Record
from canvasd.session.fold import SessionFold
from canvasd.session.state import Session

ROOT = "/home/dev/shop"


class Agent:
    """The session is saved and restored after every event, as the daemon may do."""

    def __init__(self, goal="Add VAT to the invoices", cwd=ROOT):
        self.session, self._ids = Session(), count()
        self.apply(events.Context(cwd=cwd))
        self.apply(events.Prompt(self.record(), goal))

    @property
    def task(self):
        return self.session.task

    @property
    def failing(self):
        return [item.subject for item in self.task.standing_failures()]

    @property
    def shipped(self):
        return [(one.kind, one.label) for one in self.task.shipped]

    def states(self, kind):
        return [(item.subject, item.state) for item in self.task.items.values() if item.kind == kind]

    def record(self):
        return Record("store", None, 0, b"{}", {}, f"r{next(self._ids)}")

    def apply(self, event):
        SessionFold(self.session, Policy()).apply(event)
        self.session = msgspec.json.decode(msgspec.json.encode(self.session), type=Session)

    def call(self, action, subject="", name="tool", **more):
        record = self.record()
        self.apply(events.Call(record, record.id, name, action, subject, **more))
        return record.id

    def answer(self, call, status="ok", output="", **more):
        self.apply(events.Result(self.record(), call, status, output, **more))
        return self

    def run(self, command, output="", code=0, directory=None):
        call = self.call("command", command, directory=directory)
        return self.answer(call, "failed" if code else "ok", output, exit_code=code)

    def edit(self, path="src/vat.py"):
        return self.answer(self.call("edit", paths=(f"{ROOT}/{path}",)))

    def end(self, outcome="success"):
        return SessionFold(self.session, Policy()).close(outcome, None)

    def told(self, prompt):
        self.apply(events.Say(self.record(), "That is how far I got."))
        self.end()
        self.apply(events.Prompt(self.record(), prompt))
        return self
