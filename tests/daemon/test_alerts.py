"""Which needs make an alert, with looks taken by hand; and the real daemon's timing, failures and restarts."""

import json
import time

import pytest

from canvasd.daemon import courier
from canvasd.daemon.alerting import look
from canvasd.daemon.instance import state_path
from canvasd.views.alert import Alert
from tests.needs import DAY, alerts, death, failure, keep_alerts, question, rig_for, stall, tick
from tests.rig import a_moment, edit, handoff, run, sh, user
from tests.support import canvasd
from tests.watch_process import Watch, eventually

FAILED, WORKED = "STATUS: FAILED no space left on device", "Saved 12 files."


@pytest.fixture
def rig(tmp_path):
    rig = rig_for(tmp_path)
    keep_alerts(rig, afterSeconds=120)
    return rig.enabled_long_ago()


def told(rig, after=0):
    """What a look sends, so many seconds from now."""
    before = len(alerts(rig))
    assert not look(rig.config, time.time() + after).problem
    return [sorted(entry["why"] for entry in json.loads(alert["JSON"])) for alert in alerts(rig)[before:]]


def test_needs_alert_once_and_together_after_they_have_stood(rig):
    rig.append(question(), "asks.jsonl")
    rig.append(death(), "died.jsonl")
    rig.append(question() + run("staging", "Done."), "answered.jsonl")
    assert look(rig.config, time.time()).next_due == pytest.approx(time.time() + 120, abs=30)
    assert (told(rig), told(rig, 121), told(rig, 122)) == ([], [["cut_short", "waiting"]], [])

    rig.append(question(), "asks.jsonl")
    assert told(rig, 121) == [["waiting"]]


def test_a_stall_alerts_with_no_new_record_and_not_again_when_it_is_taken_for_dead(rig):
    rig.append(stall())
    assert look(rig.config, time.time()).next_due == pytest.approx(time.time() + 1020, abs=30)
    assert (told(rig, 1021), told(rig, 4000)) == ([["stalled"]], [])
    assert "rm -rf build" in alerts(rig)[0]["BODY"]


def test_only_what_is_asked_for_and_not_dismissed_or_private(rig):
    keep_alerts(rig, on=["failing", "cut_short"])
    rig.append(failure(), "dismissed.jsonl")
    canvasd("--config", rig.config, "dismiss", "--all")
    rig.append(question(), "asks.jsonl")
    rig.append([user("[no-canvas]"), *failure()], "private.jsonl")
    rig.append(stall(), "stuck.jsonl")
    assert told(rig, 1000) == []
    assert told(rig, look(rig.config, time.time()).next_due + 1 - time.time()) == [["cut_short"]]


def test_a_routine_alerts_once_for_each_failing_streak_and_once_when_overdue(rig):
    sent = []
    for hours, reply in zip(range(6, 0, -1), [FAILED, FAILED, FAILED, WORKED, FAILED, WORKED], strict=True):
        tick(rig, reply, hours * 3600)
        sent.append(told(rig))
    assert sent == [[["failing"]], [], [], [], [["failing"]], []]
    assert (told(rig, 4000), told(rig, DAY)) == ([["overdue"]], [])


def test_nothing_from_before_the_command_or_the_switch(tmp_path):
    rig = rig_for(tmp_path).enabled_long_ago()
    rig.append(question(), "before-the-command.jsonl")
    a_moment()
    keep_alerts(rig)
    rig.flip(True)
    assert told(rig, 1) == []
    rig.flip(False)
    rig.append(question(), "while-off.jsonl")
    assert told(rig, 1) == []
    a_moment()
    rig.flip(True)
    a_moment()
    rig.append(failure(), "after.jsonl")
    assert told(rig, 1) == [["failing"]]


def test_transcript_text_is_redacted_bounded_and_only_text(rig):
    keep_alerts(rig, command=[*rig.notify["command"], "$CANVASD_TITLE", "{title} %s"])
    error = "FAILED a.py::test - $(touch run) ghp_" + "a1B2c3" * 6 + " \x1b[31m\0 " + "很長" * 2000
    for number in range(40):
        rig.append(run("-@ Fix " + "表" * 500, "很長" * 500, edit("a.py"), sh("pytest", 1, error)), f"{number}.jsonl")
    told(rig, 1)

    [alert] = alerts(rig)
    assert alert["argv"] == ["$CANVASD_TITLE", "{title} %s"] and alert["stdin"] == alert["BODY"] + "\n"
    assert alert["TITLE"] == "canvasd: 40 tasks need you" and alert["BODY"].startswith("Failing: ")
    assert "$(touch run)" in alert["BODY"] and "And 34 more" in alert["BODY"]
    assert len(alert["BODY"]) < 4000 and len(alert["JSON"].encode()) <= 32_000
    assert not any(code in alert[name] for code in ("a1B2c3", "\x1b") for name in ("BODY", "JSON"))
    assert told(rig, 2) == []


def test_a_command_that_hangs_is_ended_with_its_children(monkeypatch):
    monkeypatch.setattr(courier, "PATIENCE", 0.2)
    assert "did not end" in courier.deliver(["sh", "-c", "sleep 600; true"], Alert("", "", ""))


def test_the_daemon_alerts_for_an_ending_and_for_a_stall_and_logs_no_text(rig):
    with Watch(rig) as daemon:
        rig.append(question(ago=118), "asks.jsonl")
        eventually(lambda: len(alerts(rig)) == 1)
        rig.append(stall(ago=1017), "stuck.jsonl")
        eventually(lambda: len(daemon.log("alert.sent")) == 2)
        assert daemon.stop() == 0
    assert [json.loads(alert["JSON"])[0]["why"] for alert in alerts(rig)] == ["waiting", "stalled"]
    assert not any(text in daemon.log_path.read_text() for text in ("igrate", "rm -rf"))
    assert state_path(rig.config).with_suffix(".alerting").stat().st_mode & 0o777 == 0o600


def test_a_failing_command_shows_in_status_and_is_tried_until_it_works(rig):
    gate = rig.root / "gate"
    keep_alerts(
        rig, command=["sh", "-c", 'test -e "$0" && exec "$@"; cat >&2; exit 7', str(gate), *rig.notify["command"]]
    )

    def status():
        return canvasd("--config", rig.config, "status", expect=None)

    with Watch(rig) as daemon:
        rig.append(question())
        eventually(lambda: daemon.log("alert.failed"))
        assert (status().returncode, "exited with 7" in status().stdout) == (1, True)
        gate.touch()
        eventually(lambda: status().returncode == 0)
    assert len(alerts(rig)) == 1 and "igrate" not in daemon.log_path.read_text()


def test_a_slow_command_holds_up_no_receipt_and_a_restart_does_not_repeat_it(rig):
    gate = rig.root / "gate"
    waits = 'touch "$0.reached"; until test -e "$0"; do sleep 0.05; done; exec "$@"'
    keep_alerts(rig, command=["sh", "-c", waits, str(gate), *rig.notify["command"]])
    with Watch(rig) as daemon:
        rig.append(question(), "first.jsonl")
        eventually(gate.with_suffix(".reached").exists)
        rig.append(handoff(), "other.jsonl")
        eventually(rig.receipts)
        assert daemon.stop() == 0
    rig.append(failure(), "while-down.jsonl")
    with Watch(rig) as daemon:
        gate.touch()
        eventually(lambda: daemon.log("alert.sent"))
    assert [[entry["session_id"] for entry in json.loads(alert["JSON"])] for alert in alerts(rig)] == [
        ["first"],
        ["while-down"],
    ]
