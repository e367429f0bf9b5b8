"""Drive a session's fold by hand, a tool call at a time."""

from copy import deepcopy

import msgspec

from canvasd.account.live import account_of
from canvasd.account.work import items_of
from canvasd.model import events
from canvasd.model.account import Account
from canvasd.model.policy import Policy
from canvasd.model.record import Record
from canvasd.pipeline.follower import join_task
from canvasd.session.fold import SessionFold
from canvasd.session.state import Session

ROOT = "/home/dev/shop"


class Agent:
    """The session is saved and restored after every event, as the daemon may do."""

    def __init__(self, goal="Add VAT to the invoices", cwd=ROOT):
        self.session, self._records = Session(), 0
        self.apply(events.Context(cwd=cwd))
        self.apply(events.Prompt(self.record(), goal))

    @property
    def task(self):
        """As it would be if the agent stopped here, with a reply that says nothing."""
        return deepcopy(self).replied("That is how far I got.").session.task if self.session.run else self.session.task

    @property
    def account(self):
        return account_of(self.task, Account(id="run", host="test", cwd=ROOT, ended_at="2026-01-01T00:00:00Z"))

    @property
    def failing(self):
        return [failure.label for failure in self.account.failing]

    @property
    def left_red(self):
        return [(failure.label, failure.reason) for failure in self.account.left_red]

    @property
    def red(self):
        return self.failing + [label for label, _ in self.left_red]

    @property
    def shipped(self):
        return [(one.kind, one.label) for one in self.account.shipped]

    def states(self, kind):
        return [(item.step.subject, item.step.state) for item in items_of(self.task) if item.step.kind == kind]

    def record(self):
        self._records += 1
        return Record("store", None, 0, b"{}", {}, f"r{self._records}")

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
        run = SessionFold(self.session, Policy()).close(outcome)
        join_task(run, self.session, None)
        return run

    def replied(self, text):
        self.apply(events.Say(self.record(), text))
        self.end()
        return self

    def told(self, prompt):
        if self.session.run:
            self.replied("That is how far I got.")
        self.apply(events.Prompt(self.record(), prompt))
        return self
