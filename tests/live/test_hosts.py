"""Each real host, driven against a mock model while the real daemon watches."""

import fcntl
import json
import shutil
import subprocess
import sys

import pytest

from tests.live import offline
from tests.live.drivers import DRIVERS
from tests.live.install import CACHE, RELEASES, install
from tests.live.model import TITLE
from tests.live.scenario import GOAL, HANDOFF, LATE_HANDOFF
from tests.support import ROOT, require


@pytest.fixture
def alone():
    """One host at a time, however many workers pytest has."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def play(release, scratch):
    require(offline.is_possible(), "unshare, ip and the right to make namespaces")
    require(shutil.which("git"), "git")
    require(release.registry != "npm" or shutil.which("npm"), "npm")
    report = scratch / "report.json"
    scenario = [sys.executable, "-m", "tests.live.scenario", release.host, report]
    command = offline.offline(scratch, install(release), "nice", *scenario)
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, timeout=1800)
    assert done.returncode == 0, f"the scenario stopped early; its home and logs are in {scratch}"
    return json.loads(report.read_text())


@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_only_the_handoff_gets_a_receipt(release, tmp_path, alone):
    seen = play(release, tmp_path)
    assert release.version in seen["version"]

    decisions = [entry for entry in seen["log"] if entry["event"] in ("run.skipped", "receipt.written")]
    if not DRIVERS[release.host].records_an_abort:
        assert decisions.pop()["reason"] == "not_qualified"  # the prompt that shows it
    assert [entry["reason"] for entry in decisions] == [
        "too_few_messages",  # small talk
        "not_qualified",  # more of it
        "not_qualified",  # the fix
        "task_boundary",  # the handoff
        "not_qualified",  # thanks
        "agent_not_successful",  # the provider error
        "agent_not_successful",  # the abort
    ]
    assert [entry["outcome"] for entry in decisions[-2:]] in (["failed", "aborted"], ["incomplete", "aborted"])
    runs = {run["user_text"]: run for run in seen["runs"]}
    assert runs[LATE_HANDOFF]["decision"] == "write", "only the switch should have stopped this one"

    assert seen["output"].endswith("/memory/symbolic-canvas-auto")
    [only] = seen["receipts"]
    receipt = only["receipt"]
    assert (receipt["host"], receipt["id"]) == (release.host, runs[HANDOFF]["run_id"])

    assert receipt["title"] in (GOAL, TITLE)
    assert [tool["status"] for tool in runs[GOAL]["tools"]] == ["failed", "ok", "ok"]
    [check] = [node for node in only["trace"]["nodes"] if node["kind"] == "check"]
    assert check["state"] == "done"
    assert "failed, then passed" in check["detail"]

    assert GOAL in seen["sent_on_resume"], f"`{receipt['resume']}` did not bring the session back"
    assert seen["status"][0] == 0, seen["status"][1]
    assert [entry for entry in seen["log"] if entry["level"] != "info"] == []
    assert seen["daemon_exit"] == 0
