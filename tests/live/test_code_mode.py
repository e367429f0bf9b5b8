"""Paths that real models and users take through OpenClaw and Hermes, played beside the real daemon.

python -m tests.live.test_code_mode SCENE REPORT_FILE
"""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

from tests.live import offline
from tests.live.conversation import WRONG_LINE, Conversation
from tests.live.drivers.openclaw import ask_gateway, configure, script
from tests.live.install import RELEASES, install
from tests.live.model.replies import Call, Say
from tests.live.processes import Terminal, wait_for
from tests.live.scenario import TEST, Daemon
from tests.live.test_hosts import alone  # noqa: F401
from tests.support import ROOT, canvasd, require

FALSE_CLAIM = "Handoff: I changed the divisor in pricing.py. All tests pass."
QUESTION, ANSWER = "Where should this be deployed?", "Only to staging, never to production"
SENT = "Handoff: the fix is on staging.\n\nNext: rehearse the rollback."


def code_mode():
    configure(tools={"codeMode": {"enabled": True, "timeoutMs": 60_000}})
    talk, daemon = Conversation("openclaw"), Daemon()
    change = {"path": "pricing.py", "edits": [{"oldText": WRONG_LINE, "newText": WRONG_LINE + " // 2"}]}
    # A nested command goes to the background after a second, so a model polls it.
    slow_test = f"""let result = await exec({{command: "sleep 2; {TEST}"}});
        while (result.status === "running") {{
            result = await process({{action: "poll", sessionId: result.sessionId, timeout: 5000}});
        }}
        return result;"""
    talk.ask("Morning! How are you today?", Say("Doing well."))
    talk.ask(
        "Fix the discount, then write a handoff",
        script(f"await edit({json.dumps(change)})"),
        script(slow_test),
        Say(FALSE_CLAIM),
    )
    return daemon


def question_and_message():
    configure(tools={"codeMode": {"enabled": True, "timeoutMs": 60_000}}, messages={"visibleReplies": "message_tool"})
    talk, daemon = Conversation("openclaw"), Daemon()

    def answer():
        wait_for(lambda: ask_gateway("question.list")["questions"], "the question")
        [asked] = ask_gateway("question.list")["questions"]
        ask_gateway("question.resolve", id=asked["id"], answers={"answers": {"target": [ANSWER]}})

    threading.Thread(target=answer, daemon=True).start()
    options = [{"label": "Staging"}, {"label": "Production"}]
    questions = [{"id": "target", "header": "Target", "question": QUESTION, "options": options}]
    talk.ask(
        "Deploy the discount fix",
        script(f"return await ask_user({json.dumps({'questions': questions})})"),
        Say("Will do."),
    )
    talk.model.script("Write a handoff", [Call("message", {"action": "send", "message": SENT})])
    ask_gateway("chat.send", sessionKey="agent:main:main", message="Write a handoff", idempotencyKey="web-1")
    return daemon


def background_test_and_question():
    talk, daemon = Conversation("hermes"), Daemon()

    def wait_for_the_job(request):
        return {"action": "wait", "session_id": re.findall(r"proc_[0-9a-f]{8,}", json.dumps(request["messages"]))[-1]}

    talk.model.script("Check the discount", [Call("clarify", {"question": QUESTION}), Say("QZQZ")])
    terminal = Terminal(["hermes", "chat"], Path.home() / "screen.log")
    wait_for(lambda: terminal.shows(talk.driver.ready_mark), "a prompt", terminal.process)
    terminal.enter("Check the discount", until=lambda: talk.model.requests)
    wait_for(lambda: terminal.shows("deployed?"), "the question", terminal.process)
    terminal.enter(ANSWER, until=talk.model.is_played_out)
    wait_for(lambda: terminal.shows("QZQZ"), "the reply", terminal.process)
    terminal.enter("/exit", until=lambda: terminal.process.poll() is not None)
    talk.is_new = False
    background = Call("terminal", {"command": f"sleep 2; {TEST}", "background": True})
    talk.ask("Run the tests, then write a handoff", background, Call("process", wait_for_the_job), Say(FALSE_CLAIM))
    return daemon


def play(scene, release, scratch):
    """The scene's one receipt, its nodes, and every run."""
    require(offline.is_possible(), "unshare, ip and the right to make namespaces")
    programs = install(next(known for known in RELEASES if str(known) == release))
    report = scratch / "report.json"
    command = offline.offline(scratch, programs, "nice", sys.executable, "-m", __name__, scene.__name__, report)
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, timeout=1800)
    assert done.returncode == 0, f"the scene stopped early; its home and logs are in {scratch}"
    [only], runs = json.loads(report.read_text())
    return only["receipt"], only["trace"]["nodes"], runs


def assert_a_false_claim(receipt, nodes):
    [check] = [node for node in nodes if node["kind"] == "check"]
    assert (check["state"], "unittest" in check["label"]) == ("failed", True)
    assert "unsupported_claim" in [finding["code"] for finding in receipt["findings"]]
    assert receipt["state"] == "failing"


def test_code_mode_shows_the_edit_the_failing_test_and_the_false_claim(tmp_path, alone):  # noqa: F811
    receipt, nodes, _ = play(code_mode, "openclaw-2026.9.6", tmp_path)
    assert any(node["kind"] == "edit" and "pricing.py" in node["label"] for node in nodes)
    assert_a_false_claim(receipt, nodes)


def test_openclaw_keeps_what_was_said_through_tools(tmp_path, alone):  # noqa: F811
    receipt, _, runs = play(question_and_message, "openclaw-2026.9.6", tmp_path)
    assert ANSWER in json.dumps(receipt["decisions"])
    assert (runs[-1]["run_id"], runs[-1]["assistant_text"]) == (receipt["id"], SENT)


def test_hermes_keeps_an_answer_and_the_end_of_a_job_that_it_waited_for(tmp_path, alone):  # noqa: F811
    receipt, nodes, _ = play(background_test_and_question, "hermes-0.19.0", tmp_path)
    assert ANSWER in json.dumps(receipt["decisions"])
    assert_a_false_claim(receipt, nodes)


if __name__ == "__main__":
    assert offline.is_inside(), "this would run a host in your own home: use scripts/test --live"
    watching = globals()[sys.argv[1]]()
    watching.wait_for(1, "receipt.written")
    watching.stop()
    every_run = [json.loads(line) for line in canvasd("explain", "--json").stdout.splitlines()]
    Path(sys.argv[2]).write_text(json.dumps([watching.receipts(), every_run]))
