"""No text of any event reaches the saved session unredacted. Ids are kept as they are, to find records by."""

from typing import get_args

import msgspec
import pytest

from canvasd.model import events
from tests.redact.test_redact import noise
from tests.session.working import Agent

KEY = "ghp_" + noise(36)
COMMANDS = [f"{start} {KEY}" for start in ("pytest", "cat", "git commit -m", "gh pr create -t", "git checkout -b")]
COMMANDS += [f"cd /tmp/{KEY} && git init && ./{KEY}.sh > {KEY}.log"]
OUTPUT = f"On branch {KEY}\n> pytest {KEY}\nFAILED {KEY}.py::{KEY} - {KEY}\n[{KEY} 1234abc] {KEY}\n1 failed"


class Watched(Agent):
    def apply(self, event):
        super().apply(event)
        assert KEY[4:] not in msgspec.json.encode(self.session).decode()


def test_what_is_said():
    agent, text = Watched(f"Use {KEY}"), f"Never print {KEY}. Which do you want, {KEY}?"
    record = agent.record
    for event in (
        events.Context(KEY, KEY, f"/{KEY}", KEY, title=KEY, continues=KEY, repository=KEY, remote=KEY),
        events.Objective(record(), text),
        events.Say(record(), text, sent=True),
        events.Say(record(), text, joiner=" "),
        events.Steer(record(), text),
        events.Ruling(record(), text, text),
        events.Plan(record(), [events.PlanStep(KEY, text, "done"), events.PlanStep(None, text, "pending")], True),
        events.Halt(record(), text),
    ):
        agent.apply(event)
    agent.told(text)
    assert "[redacted]" in agent.task.runs[0].prompt


@pytest.mark.parametrize("status", get_args(events.CallStatus))
@pytest.mark.parametrize("action", get_args(events.Action))
@pytest.mark.parametrize("job", [None, KEY], ids=["at once", "as a job"])
def test_what_is_done(action, status, job):
    agent = Watched()
    for subject in COMMANDS:
        call = agent.call(action, subject, f"{KEY} create_pull_request", paths=(KEY,), directory=f"/{KEY}")
        agent.answer(call, status, OUTPUT, job=job, log=f"/tmp/{KEY}.out")
        agent.answer(agent.call("read", f"/tmp/{KEY}.out"), "ok", OUTPUT)
        agent.apply(events.JobEnded(agent.record(), call, True, OUTPUT))
    agent.told("Go on")
    assert b"[redacted]" in msgspec.json.encode(agent.session)


def test_a_label_and_its_value_in_two_parts_of_one_message():
    agent = Agent()
    agent.apply(events.Say(agent.record(), "The new password is:"))
    agent.apply(events.Say(agent.record(), "hunter2x", joiner="\n\n"))
    assert agent.session.run.reply.text == "The new password is:\n\n[redacted]"
