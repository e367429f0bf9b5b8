"""What the hosts' own tools do in the world, and what is kept of a call to anyone else's."""

import pytest

from canvasd.model.checks import Deed
from canvasd.model.events import Call, Result
from tests import rig
from tests.hosts import test_claude_code as claude
from tests.hosts import test_hermes as hermes
from tests.hosts import test_openclaw as openclaw
from tests.hosts.reading import Read
from tests.samples import Claude

SEND = {"action": "send", "message": "It is up"}
JOB = {"name": "backup", "schedule": {"kind": "cron", "expr": "0 3 * * *"}, "payload": {"message": "Back up"}}


def told(whom):
    return Deed("message", f"Message to {whom}: It is up")


@pytest.mark.parametrize(
    ("tool", "arguments", "deed"),
    [
        ("message", SEND | {"target": "ops"}, told("ops")),
        ("message", SEND | {"channelId": 42}, told("42")),
        ("message", SEND | {"action": "broadcast", "targets": ["ops", "qa"]}, told("ops, qa")),
        ("conversations_send", {"conversationRef": "conv_1", "message": "It is up"}, told("conv_1")),
        ("cron", {"action": "add", "job": JOB}, Deed("schedule", "Add job: backup (0 3 * * *)")),
        ("automations", {"action": "remove", "jobId": "j1"}, Deed("schedule", "Remove job: j1")),
        ("gateway", {"action": "restart", "reason": "new key"}, Deed("system", "Restart gateway: new key")),
        ("gateway", {"action": "config.patch"}, Deed("system", "Patch config")),
        ("message", SEND, None),
        ("message", SEND | {"target": "ops", "dryRun": True}, None),
        ("message", {"action": "react", "target": "ops"}, None),
        ("message", {"action": "channel-list"}, None),
        ("cron", {"action": "list"}, None),
        ("gateway", {"action": "config.get"}, None),
    ],
)
def test_openclaws_tools(tool, arguments, deed, tmp_path):
    assert openclaw.Session(tmp_path, openclaw.user("Go"), openclaw.call(tool, **arguments)).all(Call, "deed") == [deed]


def test_a_reply_is_no_deed_though_it_names_the_user_unless_nobody_asked(tmp_path):
    sent = [
        openclaw.call("message", target="me", **SEND),
        openclaw.result("message", sourceReplyRoute="current-source"),
    ]
    assert openclaw.Session(tmp_path, openclaw.user("Is it up?"), *sent).all(Call, "deed")[-1] is None
    assert openclaw.Session(tmp_path, openclaw.user("[cron:j a] Tell me"), *sent).all(Call, "deed") == [told("me")]


@pytest.mark.parametrize(
    ("details", "status"),
    [
        ({"status": "suppressed"}, "refused"),
        ({"deliveryStatus": "suppressed"}, "refused"),
        ({"messageDelivery": {"status": "suppressed"}}, "refused"),
        ({"messageDelivery": {"status": "failed"}}, "failed"),
        ({"ok": False}, "failed"),
        ({"status": "queued"}, "unknown"),
        ({"ok": True, "messageDelivery": {"status": "settled"}}, "ok"),
    ],
)
def test_a_send_counts_only_if_it_went_out(details, status, tmp_path):
    records = [openclaw.user("Go"), openclaw.call("message", to="ops", **SEND), openclaw.result("message", **details)]
    assert openclaw.Session(tmp_path, *records).all(Result, "status") == [status]


@pytest.mark.parametrize(
    ("tool", "arguments", "deed"),
    [
        ("send_message", {"target": "slack:#ops", "message": "It is up"}, told("slack:#ops")),
        ("send_message", {"action": "list"}, None),
        (
            "cronjob",
            {"action": "create", "name": "tide", "schedule": "30m"},
            Deed("schedule", "Create job: tide (30m)"),
        ),
        ("cronjob", {"action": "list"}, None),
    ],
)
def test_hermes_tools(tool, arguments, deed, tmp_path):
    assert hermes.Session(tmp_path, hermes.user("Go"), hermes.call(tool, **arguments)).all(Call, "deed") == [deed]


def test_a_send_that_hermes_skipped_was_refused(tmp_path):
    rows = [hermes.user("Go"), hermes.call("send_message", **SEND), hermes.result(success=True, skipped=True)]
    assert hermes.Session(tmp_path, *rows).all(Result, "status") == ["refused"]


def test_claude_codes_tools(tmp_path):
    calls = [claude.uses("CronCreate", cron="7 * * * *", prompt="Look at CI"), claude.uses("SendMessage", to="tester")]
    assert Read("claude-code", tmp_path / "s.jsonl", [Claude.user("Go"), *calls]).all(Call, "action", "deed") == [
        ("other", Deed("schedule", "Create job: Look at CI (7 * * * *)")),
        ("plan", None),
    ]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        (
            "mail_send",
            {"body": "x" * 999, "subject": "Damp", "to": ["a@x.test", "b@x.test"]},
            ("other", "to=a@x.test, b@x.test subject=Damp"),
        ),
        ("calendar_add", {"calendar": 1, "event": {"summary": "Dentist"}}, ("other", "summary=Dentist calendar=1")),
        ("notify", {"title": "Done", "to": "ops"}, ("other", "to=ops title=Done")),
        ("create_issue", {"team": "web", "title": "Slow cart"}, ("other", "Slow cart")),
        ("discord", {"text": "Hi", "action": "create_thread"}, ("other", "action=create_thread text=Hi")),
        ("automation_update", {"mode": "view"}, ("read", "mode=view")),
        ("mail_send", {"to": "ops", "dry_run": True}, ("read", "to=ops dry_run=True")),
    ],
)
def test_another_tools_call_keeps_its_recipient_and_subject(tool, arguments, expected, tmp_path):
    assert Read("chat", tmp_path / "s.jsonl", rig.tool(tool, **arguments)).all(Call, "action", "subject") == [expected]


def test_a_chat_agents_command_with_no_exit_code_has_not_passed(tmp_path):
    records = [*rig.tool("bash", "..", command="pytest"), *rig.edit("a.py")]
    assert Read("chat", tmp_path / "s.jsonl", records).all(Result, "status") == ["unknown", "ok"]
