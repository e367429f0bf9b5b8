"""Paths through Claude Code and Codex that the common scenario does not take. Run as a module, it plays them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.live import offline
from tests.live.drivers.claude_code import ClaudeCode
from tests.live.drivers.codex import Codex
from tests.live.install import RELEASES, install
from tests.live.model import MockModel
from tests.live.model.replies import Call, Say
from tests.samples import explained
from tests.support import ROOT, require

WORKFLOW = "export const meta = {name: 'look', description: 'Look around'};\nreturn await agent('Count the files')"
SLOW = '// @exec: {"yield_time_ms": 200}\ntext((await tools.exec_command({cmd: "sleep 2; exit 2"})).output)'
LOOP = 'for (const cmd of ["true", "false"]) await tools.exec_command({cmd})'
VERDICT = {
    "findings": [],
    "overall_correctness": "patch is correct",
    "overall_explanation": "Looks fine.",
    "overall_confidence_score": 1,
}

# Each play is a prompt, the host's arguments, and the model's replies.
PLAYS = {
    "claude-code": [
        ("Judge", ["--print", "Judge", "--json-schema", '{"type": "object"}'], [Call("StructuredOutput", {"n": 1})]),
        (
            "Delegate",
            ["--print", "Delegate", "--allowedTools", "Workflow"],
            [Call("Workflow", {"script": WORKFLOW}), Say("Started."), Say("Reported.")],
        ),
    ],
    "codex": [
        (
            "Script",
            ["exec", "Script"],
            [
                Call("exec", SLOW),
                Call("wait", {"cell_id": "1", "yield_time_ms": 30_000}),
                Call("exec", LOOP),
                Say("Ran."),
            ],
        ),
        ("", ["exec", "review", "--uncommitted"], [Say(json.dumps(VERDICT))]),
    ],
}
EXPECTED = {
    "claude-code": {
        "Judge": ('{"n": 1}', ["ok"]),
        "Count the files": ('{"title": "Shop pricing"}', []),  # the mock's answer to a prompt that it does not know
        "Delegate": ("Started.", ["ok"]),
        None: ("Reported.", []),
    },
    "codex": {
        "Script": ("Ran.", ["failed", "ok", "ok", "failed"]),
        "/review current changes": ("Looks fine.", []),
    },
}


@pytest.mark.parametrize("release", [release for release in RELEASES if release.host in PLAYS], ids=str)
def test_each_path_reads_as_scripted(release, tmp_path):
    require(offline.is_possible(), "unshare, ip and the right to make namespaces")
    require(shutil.which("git") and shutil.which("npm"), "git and npm")
    command = offline.offline(tmp_path, install(release), "nice", sys.executable, "-m", __name__, release.host)
    subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, timeout=600, check=True)

    runs = explained(tmp_path / "home")

    assert {run["outcome"] for run in runs} == {"success"}
    seen = {run["user_text"]: (run["assistant_text"], [tool["status"] for tool in run["tools"]]) for run in runs}
    assert seen == EXPECTED[release.host]


def play(host):
    project, model = Path.home() / "shop", MockModel()
    subprocess.run(["git", "init", "--quiet", project], check=True)
    driver = {"claude-code": ClaudeCode, "codex": Codex}[host](project, model.url)
    driver.set_up()
    for prompt, arguments, replies in PLAYS[host]:
        model.script(prompt, replies)
        subprocess.run([driver.program, *arguments], cwd=project, check=True)


if __name__ == "__main__":
    assert offline.is_inside()
    play(sys.argv[1])
