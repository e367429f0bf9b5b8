"""Scheduled jobs, the hosts' own chores, and what an assistant does in the world, on the real hosts."""

import time

import pytest

from canvasd.model import events
from canvasd.model.checks import Deed, Routine
from tests.hosts.events import events_in
from tests.live.conversation import Conversation
from tests.live.drivers.openclaw import ask_gateway, configure
from tests.live.jobs import ERROR, Job
from tests.live.model.replies import Call, Refuse, Say
from tests.live.processes import wait_for
from tests.live.scenario import Daemon
from tests.live.scenes import play
from tests.live.telegram import MockTelegram

NAME = "nightly backup"
MESSAGE = "The van is booked for Saturday."


def ticks(talk, silence):
    backup = Job(talk, NAME)
    backup.work()
    backup.fail()
    backup.fail(silence)
    backup.tick(Refuse("Scripted provider error"))
    backup.tick(Say(silence))
    return backup.id, backup.task


def openclaw_jobs():
    configure(agents={"defaults": {"heartbeat": {"every": "24h", "target": "none"}}})
    talk = Conversation("openclaw")
    (talk.driver.project / "HEARTBEAT.md").write_text("- Look at the mail.\n")
    job = ticks(talk, "NO_REPLY")
    talk.ask("Book the van", Say("Which slot should I book?"))
    in_main = Job(talk, "the main session", session="main")
    in_main.fail()
    in_main.work()
    talk.model.script("", [Say("The library wrote.")])
    ask_gateway("wake", mode="now", text="Mail has come")
    wait_for(talk.model.is_played_out, "the heartbeat")
    time.sleep(5)
    return job


def hermes_jobs():
    return ticks(Conversation("hermes"), "[SILENT]")


def runs_in(folder):
    """Each run's prompt, and what its commands printed, its replies and its outcome."""
    runs = []
    for event in events_in(folder, events.Prompt | events.Result | events.Say | events.Halt):
        if isinstance(event, events.Prompt):
            runs.append((event, []))
        elif isinstance(event, events.Result):
            runs[-1][1].append("failed" if event.status == "failed" and ERROR in event.output else event.status)
        else:
            runs[-1][1].append("halted" if isinstance(event, events.Halt) else "silent" if event.silent else "said")
    return sorted(runs, key=lambda run: run[0].record.time)


def assert_the_ticks(runs, job, task, refused):
    assert [(prompt.text, prompt.routine) for prompt, _ in runs] == [(task, Routine(job, NAME))] * 5
    assert [seen for _, seen in runs] == [["ok", "said"], ["failed", "said"], ["failed", "silent"], refused, ["silent"]]


@pytest.mark.parametrize("release", ["openclaw-2026.9.6", "openclaw-2026.7.35"])
def test_openclaws_jobs_are_routines_and_its_heartbeat_is_housekeeping(release, tmp_path):
    job, task = play(openclaw_jobs, release, tmp_path)
    *isolated, (asked, _), failed, worked, heartbeat = runs_in(tmp_path / "home/.openclaw/agents")

    assert_the_ticks(isolated, job, task, refused=["halted"])
    assert (asked.text, asked.routine, asked.housekeeping) == ("Book the van", None, False)
    assert (failed[1], worked[1]) == (["failed", "said"], ["ok", "said"])
    assert failed[0].routine == worked[0].routine not in (None, Routine(job, NAME))
    assert (heartbeat[0].housekeeping, heartbeat[1]) == (True, ["said"])


def test_hermes_jobs_are_routines(tmp_path):
    job, task = play(hermes_jobs, "hermes-0.19.0", tmp_path)
    assert_the_ticks(runs_in(tmp_path / "home/.hermes/state.db"), job, task, refused=[])  # it stores no error


def a_message_and_a_job():
    telegram = MockTelegram()
    configure(
        channels={"telegram": {"enabled": True, "botToken": "1000:dummy", "apiRoot": telegram.url}},
        plugins={"allow": ["memory-core", "telegram"], "entries": {"telegram": {"enabled": True}}},
        tools={"profile": "full"},
    )
    talk, daemon = Conversation("openclaw"), Daemon()
    send = {"action": "send", "channel": "telegram", "target": "2002", "message": MESSAGE}
    job = {"name": "Collect the van", "schedule": {"kind": "cron", "expr": "0 8 * * 6"}, "sessionTarget": "isolated"}
    job |= {"payload": {"kind": "agentTurn", "message": "Say that the van is ready."}, "delivery": {"mode": "none"}}
    calls = [("message", send | {"dryRun": True}), ("message", send)]
    calls += [("automations", {"action": "list"}), ("automations", {"action": "add", "job": job})]
    talk.ask("Morning! How are you today?", Say("Doing well."))
    talk.ask(
        "Tell the driver, remind me on Saturdays, and write a handoff",
        *(Call("tool_call", {"id": tool, "args": arguments}) for tool, arguments in calls),
        Say("Handoff: the driver knows, and the reminder is set."),
    )
    daemon.wait_for(1, "receipt.written")
    daemon.stop()
    jobs = [job["name"] for job in ask_gateway("cron.list")["jobs"]]
    return [sent["text"] for sent in telegram.sent], jobs, daemon.receipts()[0]["receipt"]


def test_openclaw_sends_a_message_and_schedules_a_job(tmp_path):
    sent, jobs, receipt = play(a_message_and_a_job, "openclaw-2026.9.6", tmp_path)
    assert sent == [MESSAGE] and "Collect the van" in jobs
    assert [action["kind"] for action in receipt["actions"]] == ["message", "schedule"] and not receipt["findings"]

    seen = events_in(tmp_path / "home/.openclaw/agents", events.Call | events.Result)
    deeds = {call.id: call.deed for call in seen if isinstance(call, events.Call)}
    done = [deeds[result.call_id] for result in seen if isinstance(result, events.Result) and result.status == "ok"]
    assert list(filter(None, done)) == [
        Deed("message", f"Message to 2002: {MESSAGE}"),
        Deed("schedule", "Add job: Collect the van (0 8 * * 6)"),
    ]
