"""Sessions that need their user, and an alert command that keeps what it is sent."""

import json
import sys
import time
from contextlib import closing
from itertools import count

from tests.agent_database import AgentDatabase, database_in, entry
from tests.rig import Rig, assistant, edit, run, sh, stamp, user

DAY = 86_400
KEEP = """
import json, os, sys
sent = {name: os.environ["CANVASD_" + name] for name in ("TITLE", "BODY", "JSON")}
with open(sys.argv[1], "a") as file:
    print(json.dumps(sent | {"stdin": sys.stdin.buffer.read().decode(), "argv": sys.argv[2:]}), file=file)
"""

_ticks = count(1)


def rig_for(root, **settings):
    return Rig(root, [("chat", root / "sessions"), ("openclaw", root / "openclaw")], **settings)


def keep_alerts(rig, **notify):
    rig.notify = {"command": [sys.executable, "-c", KEEP, str(rig.root / "alerts")], "afterSeconds": 0} | notify
    rig.configure()


def alerts(rig):
    path = rig.root / "alerts"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def question(ago=0, text="Which database should I migrate, staging or production?"):
    return run("Migrate the orders table", text, at=time.time() - ago)


def failure(ago=0):
    red = sh("pytest", 1, "FAILED tests/test_tax.py::test_rate - assert 19 == 20\n1 failed")
    return run("Fix the tax rate", "I changed the rate.", edit("tax.py"), red, at=time.time() - ago)


def stall(ago=0):
    records = [user("Clean up the build"), sh("rm -rf build")[0]]
    return [record | {"timestamp": stamp(time.time() - ago)} for record in records]


def death(ago=0):
    records = [user("Rename the module"), assistant("", error="Usage limit reached")]
    return [record | {"timestamp": stamp(time.time() - ago)} for record in records]


def tick(rig, reply, ago=0, name="nightly-backup"):
    """One run of an OpenClaw job."""
    at = time.time() - ago
    with closing(AgentDatabase(database_in(rig.root / "openclaw"))) as database:
        prompt = entry("user", f"[cron:{name}-1 {name}] Back up /srv", at)
        database.append(f"tick-{next(_ticks)}", [prompt, entry("assistant", reply, at)])
