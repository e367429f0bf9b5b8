"""The recipes of docs/alerts.md, as they stand there, with the real programs."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from jeepney import MessageType, message_bus, new_method_return
from jeepney.io.blocking import open_dbus_connection

from tests.hook import Hook
from tests.needs import keep_alerts, question, rig_for
from tests.support import CANVASD, ROOT, canvasd, require

QUESTION = "Which database should I migrate, <a href=x>A</a> & $(B)?"


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "*")

    def recipe(program, address=""):
        require(shutil.which(program), program)
        [text] = [
            each
            for each in re.findall(r"```toml\n(.*?)```", (ROOT / "docs/alerts.md").read_text(), re.S)
            if program in each
        ]
        rig = rig_for(tmp_path)
        keep_alerts(rig, **tomllib.loads(text.replace("alerts.example", address))["notify"])
        rig.append(question(text=QUESTION))
        return ["--config", str(rig.config), "inbox", "--notify"]

    return recipe


@pytest.mark.parametrize(
    ("program", "message_in"), [("curl", str), ("apprise", lambda body: json.loads(body)["message"])]
)
def test_to_a_web_hook(follow, program, message_in):
    hook = Hook()
    canvasd(*follow(program, hook.address))
    hook.shutdown()
    [body] = hook.bodies
    assert QUESTION in message_in(body)


def test_to_the_desktop(follow, tmp_path, monkeypatch):
    require(shutil.which("dbus-daemon"), "dbus-daemon")
    arguments = follow("notify-send")
    answers = {"GetServerInformation": ("ssss", ("test", "test", "1", "1.2")), "Notify": ("u", (1,))}
    command = ["dbus-daemon", "--session", "--print-address", f"--address=unix:abstract=canvasd-{os.urandom(8).hex()}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bus:
        try:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().strip())
            with open_dbus_connection() as desktop:
                desktop.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))
                sender, method = subprocess.Popen([*CANVASD, *arguments]), None
                while method != "Notify":
                    call = desktop.receive(timeout=60)
                    if call.header.message_type == MessageType.method_call:
                        method = call.header.fields[3]
                        desktop.send(new_method_return(call, *answers.get(method, ("as", ([],)))))
                assert sender.wait(60) == 0
        finally:
            bus.terminate()
    assert call.body[3].startswith("canvasd: ") and "&lt;a href=x>A&lt;/a> &amp; $(B)?" in call.body[4]
