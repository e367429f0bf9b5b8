"""The real OpenClaw's scheduled job, the real service, and an alert that must get out of it."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.hook import Hook
from tests.installing import PIP_ENVIRONMENT, run
from tests.live.conversation import Conversation
from tests.live.install import RELEASES, install
from tests.live.jobs import ERROR, Job
from tests.live.processes import wait_for
from tests.support import ROOT, canvasd
from tests.user_manager import installed_for_anyone, under_a_manager

QUIET_TIME = 10


def a_job_fails_and_recovers():
    def inbox():
        return [json.loads(line) for line in canvasd("inbox", "--json").stdout.splitlines()]

    backup, hook = Job(Conversation("openclaw"), "nightly-backup"), Hook()
    config = Path(json.loads(canvasd("init", "--json").stdout)["config"])
    canvasd("enable")
    canvasd("service", "install")
    config.write_text(f"{config.read_text()}\n[notify]\nafterSeconds = 1\ncommand = {json.dumps(hook.curl)}\n")

    backup.fail("NO_REPLY")
    wait_for(lambda: hook.bodies, "an alert")
    backup.fail()
    backup.fail("NO_REPLY")
    time.sleep(QUIET_TIME)
    [entry] = inbox()
    assert (entry["why"], entry["routine"]["name"], entry["record"]["failed_in_a_row"]) == (
        "failing",
        "nightly-backup",
        3,
    )
    assert len(hook.bodies) == 1 and "nightly-backup" in hook.bodies[0] and ERROR in hook.bodies[0]

    backup.work()
    assert inbox() == []
    canvasd("status")

    canvasd("disable")
    backup.fail()
    time.sleep(QUIET_TIME)
    assert (len(inbox()), len(hook.bodies)) == (1, 1)
    print("one alert")


def test_a_job_that_fails_three_times_alerts_once(tmp_path):
    with installed_for_anyone(tmp_path) as (public, command):
        python = command.with_name("python")
        run(sys.executable, "-m", "pip", "--python", python, "install", "pytest", env=PIP_ENVIRONMENT)
        shutil.copytree(ROOT / "tests", public / "tests")
        programs = []
        for folder in install(RELEASES[0]):
            subprocess.run(["cp", "-a", folder.parents[1], public], check=True)
            programs.append(public / folder.relative_to(folder.parents[2]))
        subprocess.run(["chmod", "-R", "a+rX", public], check=True)
        path = os.pathsep.join([*map(str, programs), "/usr/bin:/bin"])
        scene = f"from {__name__} import *; a_job_fails_and_recovers()"
        output = under_a_manager(tmp_path / "home", "env", f"PATH={path}", f"PYTHONPATH={public}", python, "-c", scene)
    assert "one alert" in output
