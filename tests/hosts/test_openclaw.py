"""What ran in an OpenClaw or pi session, and how it ended."""

import json
import sqlite3
import time
from contextlib import closing
from operator import itemgetter

import pytest

from canvasd.hosts import HOSTS
from canvasd.model import events
from canvasd.model.policy import Source
from canvasd.pipeline.sources import catalogue
from tests.hosts.reading import Read
from tests.rig import stamp
from tests.samples import OpenClaw, explained, write


def user(text, **fields):
    return OpenClaw.message("user", text, **fields)


def reply(text, stop="stop", **fields):
    return OpenClaw.message("assistant", [{"type": "text", "text": text}], stopReason=stop, **fields)


def call(tool, call_id="c", stop="toolUse", **arguments):
    block = {"type": "toolCall", "id": call_id, "name": tool, "arguments": arguments}
    return OpenClaw.message("assistant", [block], stopReason=stop)


def result(tool, text="", call_id="c", error=False, **details):
    content = [{"type": "text", "text": text}]
    return OpenClaw.message("toolResult", content, toolCallId=call_id, toolName=tool, isError=error, details=details)


def nested(tool, given, text="", parent="c", **details):
    outcome = {"content": [{"type": "text", "text": text}], "details": details}
    activity = {"parentToolCallId": parent, "toolCallId": f"n-{tool}", "toolName": tool, "input": given}
    activity |= {"result": outcome, "isError": details.get("status") == "error"}
    return OpenClaw.message("custom", "", customType="openclaw.nested-tool.v1", details=activity)


def script_result(calls, status="completed", call_id="c", **more):
    outcome = {"status": status, "telemetry": {"counterScope": "a", "callCount": calls}, **more}
    return result("exec", json.dumps(outcome), call_id, error=status == "failed")


class Session(Read):
    def __init__(self, folder, *records):
        self.path = folder / "s1.jsonl"
        super().__init__("openclaw", self.path, [OpenClaw.header(), *records])

    def runs(self, *fields):
        return list(map(itemgetter(*fields), explained(self.path)))


@pytest.fixture
def session(tmp_path):
    return lambda *records: Session(tmp_path, *records)


@pytest.mark.parametrize("argument", ["code", "command"])
def test_a_script_gives_way_to_its_calls(session, argument):
    read = session(
        user("Fix it"),
        call("exec", **{argument: "await edit(change); return await exec({command: 'pytest'})"}),
        nested("edit", {"path": "a.py"}),
        nested("exec", {"command": "pytest"}, "1 failed", status="completed", exitCode=1),
        script_result(2),
        reply("All tests pass."),
    )
    assert read.all(events.Call, "action", "subject", "paths") == [("edit", "", ("a.py",)), ("command", "pytest", ())]
    assert read.runs("tools") == [[{"name": "edit", "status": "ok"}, {"name": "exec", "status": "failed"}]]
    assert read.reader.health.unread_calls == 0


def test_a_script_that_waits_ends_with_its_wait(session):
    read = session(
        user("Test it"),
        call("exec", code="await exec({command: 'pytest'})"),
        script_result(1, "waiting"),
        call("wait", "w", runId="cm_1"),
        nested("exec", {"command": "pytest"}, exitCode=0),
        script_result(1, call_id="w"),
        reply("Green."),
    )
    assert read.all(events.Call, "action") == ["command"]


def test_a_script_is_unread_only_if_the_host_counted_calls_that_it_did_not_store(session):
    read = session(
        user("Go"),
        *(call("exec", code="await read(a)"), nested("read", {"path": "a"}), script_result(1)),
        *(call("exec", code="return 1 + 1"), script_result(1)),
        *(call("exec", code="await edit(b)"), script_result(2)),
        *(call("exec", code="throw 1"), script_result(2, "failed", error="boom")),
    )
    assert read.all(events.Call, "action") == ["read", "unread", "other"]
    assert read.all(events.Result, "status", "output")[-1] == ("failed", "boom")
    assert read.reader.health.unread_calls == 1


@pytest.mark.parametrize(("value", "ends"), [({"exitCode": 3}, [("n-exec", True, 3)]), (None, [])])
def test_a_result_too_large_to_store_is_no_pass(session, value, ends):
    omitted = nested("exec", {"command": "pytest"}, "[Nested tool output omitted: exceeds display limit]")
    outcome = json.dumps({"status": "completed", "value": value}, separators=(",", ":"))
    read = session(user("Go"), call("exec", code="return await exec(tests)"), omitted, result("exec", outcome))
    assert read.all(events.Result, "status", "job") == [("unknown", "n-exec")]
    assert read.all(events.JobEnded, "job", "failed", "exit_code") == ends


def test_a_write_too_large_to_store_takes_its_path_from_the_result(session):
    written = nested("write", "[Nested tool input omitted]", "Successfully wrote 9000 bytes to notes/a.md")
    assert session(user("Go"), written).all(events.Call, "paths") == [("notes/a.md",)]


def test_a_wrapped_call_is_counted_once(session):
    read = session(user("Go"), call("tool_call", id="web_search", args={"query": "x"}), nested("web_search", {}))
    assert read.all(events.Call, "name", "subject") == [("web_search", "x")]


QUESTIONS = [{"id": "day", "question": "Which day?"}]
ANSWERED = {"status": "answered", "answers": {"answers": {"day": ["Friday"]}}}


def test_an_answer_is_the_users_ruling(session):
    read = session(user("Go"), call("ask_user", questions=QUESTIONS), result("ask_user", **ANSWERED))
    assert read.all(events.Call, "action", "subject") == [("question", "Which day?")]
    assert read.all(events.Ruling, "text") == ["Friday"]


def test_a_scripts_question_is_open_until_it_is_answered(session):
    asked = [user("Go"), call("exec", code="await ask_user({questions: [{id: 'day', question: 'Which day?'}]})")]
    waiting = session(*asked, script_result(1, "waiting"))
    assert (waiting.all(events.Call, "subject"), waiting.all(events.Result)) == (["Which day?"], [])
    answered = session(*asked, nested("ask_user", {"questions": QUESTIONS}, **ANSWERED), script_result(1), reply("Ok."))
    assert answered.runs("tools") == [[{"name": "ask_user", "status": "ok"}]]


def test_a_message_is_said_only_if_it_is_sent(session):
    read = session(
        user("Go"),
        call("message", action="react", emoji="👍"),
        call("message", action="send", message="Moved to Friday."),
        nested("message", {"action": "send", "message": "Lost."}, status="error"),
    )
    assert read.all(events.Say, "text", "sent") == [("Moved to Friday.", True)]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (result("exec", "Skipped due to queued user message.", error=True), "refused"),
        (result("exec", "Skipped to process an incoming message.", status="skipped"), "refused"),
        (result("exec", "Exec denied (approval_required): pytest", error=True, status="failed"), "refused"),
        (result("exec", '{"status": "error", "error": "exec denied: allowlist miss"}', status="error"), "refused"),
        (result("exec", "collected 3 items\n\nCommand aborted", error=True), "refused"),
        (result("exec", status="approval-unavailable"), "refused"),
        (result("exec", status="approval-pending", approvalId="ap-1"), "pending"),
        (result("exec", "Exec denied is what the log says", exitCode=0), "ok"),
        (result("exec", "Aborted\n\nCommand exited with code 134", error=True), "failed"),
    ],
)
def test_a_call_that_never_ran_is_neither_done_nor_failed(session, answer, status):
    assert session(user("Go"), call("exec", command="pytest"), answer).all(events.Result, "status") == [status]


def test_the_calls_of_a_broken_message_never_ran_and_its_error_is_the_cause(session):
    broken = call("exec", command="pytest", stop="error")
    broken["message"]["errorMessage"] = "429 rate limit"
    read = session(user("Go"), broken)
    assert (read.all(events.Result, "status"), read.all(events.Halt, "text")) == (
        ["refused"],
        ["429 rate limit"],
    )


def test_an_approval_is_settled_by_its_follow_up(session):
    done = "An async command the user already approved has completed.\n\nExact completion details:\n"
    read = session(
        user(done + "Exec finished (gateway id=ap-1, session=calm-fox, code 1)\n1 failed\n\nReply to the user."),
        user("An async command did not run.\n\nExec denied (gateway id=ap-2, user-denied): git push"),
    )
    assert read.all(events.JobEnded, "job", "failed", "output") == [("ap-1", True, "1 failed")]
    assert read.all(events.Result, "call_id", "status") == [("ap-2", "refused")]
    assert read.all(events.Prompt, "text") == [None, None]


@pytest.mark.parametrize(
    ("ending", "failed"),
    [
        (user("System: [2026-03-02 09:00:00 UTC] Exec completed (gentle-b, code 1) :: 1 failed\n\nAnd?"), True),
        (user("System: [2026-03-02 09:00:00 UTC] Exec failed (gentle-b, signal SIGTERM)\n\nAnd?"), None),
        (result("process", "Process exited.", status="completed", sessionId="gentle-breeze", exitCode=0), False),
        (result("process", "Killed session gentle-breeze.", status="failed"), None),
    ],
)
def test_a_background_command_ends_under_the_name_that_it_began_with(session, ending, failed):
    started = result("exec", status="running", sessionId="gentle-breeze")
    read = session(user("Go"), call("exec", command="pytest"), started, reply("Started."), ending)
    assert read.all(events.JobEnded, "job", "failed") == [(read.all(events.Result, "job")[0], failed)]


def test_a_notice_that_the_user_quotes_ends_no_job(session):
    assert (
        session(user("[Mon 2026-03-02 09:00 UTC] Why:\nExec completed (gentle-b, code 1)")).all(events.JobEnded) == []
    )


def test_the_codex_runtimes_calls_keep_their_files_and_output(session):
    mirrored = OpenClaw.message("toolResult", [{"type": "toolResult", "text": "1 failed"}], toolCallId="c")
    read = session(
        user("Go"),
        call("apply_patch", "p", changes=[{"path": "a.py", "kind": "update"}, {"path": "b.py", "kind": "add"}]),
        call("bash", command="pytest | tail", cwd="/work/api"),
        mirrored,
    )
    assert read.all(events.Call, "paths", "directory") == [(("a.py", "b.py"), None), ((), "/work/api")]
    assert read.all(events.Result, "output") == ["1 failed"]


@pytest.mark.parametrize(
    "runtime", [{"api": "cli", "provider": "claude-cli"}, {"provider": "openclaw", "model": "acp-runtime"}]
)
def test_a_runtime_that_stores_no_calls_succeeds_and_says_so(session, runtime):
    read = session(user("Fix it"), reply("Fixed.", **runtime))
    assert read.runs("outcome", "assistant_text") == [("success", "Fixed.")]
    assert (read.all(events.Call, "action"), read.reader.health.unread_calls) == (["unread"], 1)


@pytest.mark.parametrize(
    "report",
    [
        user("done", provenance={"kind": "inter_session", "sourceTool": "subagent_settle"}),
        user("done", provenance={"kind": "inter_session", "sourceTool": "agent_harness_task"}),
        user('[Mon 2026-02-02 09:00 UTC] A background task "audit" just completed successfully.\n\nFindings:\nnone'),
    ],
)
def test_a_subagents_report_is_no_prompt(session, report):
    read = session(report)
    assert (read.all(events.Prompt, "text"), len(read.all(events.Report))) == ([None], 1)


def test_a_report_names_its_subagent_and_how_it_ended(session):
    event = "[Internal task completion event]\nsource: subagent\nsession_key: agent:main:subagent:k1\nstatus: timed out"
    read = session(
        *(user("Audit it"), call("sessions_spawn", task="audit")),
        result("sessions_spawn", childSessionKey="agent:main:subagent:k1"),
        *(call("sessions_yield"), result("sessions_yield", status="yielded")),
        *(user(f"OpenClaw runtime context (internal):\n\n{event}"), reply("It timed out.")),
    )
    assert read.all(events.JobEnded, "job", "failed") == [(read.all(events.Result, "job")[0], True)]
    assert read.runs("outcome") == ["success", "success"]


def test_a_message_between_steps_steers_the_run(session):
    read = session(user("Fix it"), call("bash"), result("bash"), user("Not a.py"), user("Nor b.py"), reply("Fixed."))
    assert read.runs("outcome", "user_text") == [("success", "Fix it")]
    assert read.all(events.Steer, "text") == ["Not a.py", "Nor b.py"]


@pytest.mark.parametrize(
    ("last", "pause"),
    [
        ([], 0),
        ([result("bash", "[openclaw] missing tool result in session history", error=True)], 0),
        ([result("bash")], 3600),
    ],
)
def test_a_message_after_the_host_died_is_a_new_run(session, last, pause):
    again = user("Hello?") | {"timestamp": stamp(time.time() + pause)}
    read = session(user("Fix it"), call("bash"), *last, again, reply("Here."))
    assert read.runs("outcome", "user_text") == [("aborted", "Fix it"), ("success", "Hello?")]


def test_an_interrupted_run_was_stopped_and_did_not_fail(session, tmp_path):
    ended = OpenClaw.marker("ended", "r", status="interrupted") | {"ts": stamp(time.time() + 60)}
    write(tmp_path / "s1.trajectory.jsonl", [ended])
    assert session(user("Go"), call("bash")).runs("outcome") == ["aborted"]


@pytest.mark.parametrize("has_trajectory", [True, False])
def test_a_run_can_end_with_the_call_that_sent_its_reply(session, tmp_path, has_trajectory):
    details = {} if has_trajectory else {"sourceReplyDeliveryMode": "message_tool_only"}
    read = session(user("Go"), call("message", action="send", message="Moved."), result("message", **details))
    if has_trajectory:
        write(
            tmp_path / "s1.trajectory.jsonl",
            [OpenClaw.marker("ended", "r", status="success", stopReason="toolUse") | {"ts": stamp(time.time() + 60)}],
        )
    assert read.runs("outcome", "assistant_text") == [("success", "Moved.")]


MIRROR = [reply("Can you swap?", provider="openclaw", model="delivery-mirror")]


@pytest.mark.parametrize(
    ("prompt", "mirror", "closing", "said"),
    [
        ("Ask the other team", [], "Asked.", "Asked."),
        ("Ask me", [], "NO_REPLY", "Can you swap?"),
        ("Ask me", MIRROR, "Asked.", "Can you swap?"),
        ("[cron:1 Rota] Ask me", [], "Asked.", "Can you swap?"),
    ],
)
def test_a_message_to_someone_else_is_not_the_reply(session, prompt, mirror, closing, said):
    send = call("message", action="send", target="channel:C2", message="Can you swap?")
    assert session(user(prompt), send, *mirror, result("message"), reply(closing)).runs("assistant_text") == [said]


def test_a_message_that_could_not_be_sent_is_not_the_reply(session):
    send = call("message", action="send", message="The rota has moved to Friday.")
    assert session(user("Go"), send, result("message", error=True), reply("It failed.")).runs("assistant_text") == [
        "It failed."
    ]


def test_a_memory_flush_is_silent_whatever_the_model_answers(session):
    read = session(user("Go"), reply("Done."), user("Pre-compaction memory flush. Store it."), reply("Stored."))
    assert read.all(events.Say, "silent") == [False, True]


def test_pi_names_a_session_and_the_one_that_it_forked_from(tmp_path):
    forked = OpenClaw.header() | {"parentSession": "/p/2026-03-02T09-00-00-000Z_ab-12.jsonl"}
    read = Session(tmp_path, forked, {"type": "session_info", "id": "i", "name": "Rota"})
    assert {("ab-12", None), (None, "Rota")} <= set(read.all(events.Context, "continues", "title"))


def test_a_database_under_another_name_is_found_and_its_neighbours_are_left_alone(tmp_path):
    OpenClaw.database(tmp_path / "made", [OpenClaw.header(), *OpenClaw.handoff()]).rename(tmp_path / "talk.main.sqlite")
    with closing(sqlite3.connect(tmp_path / "recipes.sqlite")) as other:
        other.execute("CREATE TABLE sessions (id)")
    with closing(catalogue([Source("openclaw", tmp_path)])) as found:
        assert (len(found.found), found.problems) == (1, [])


@pytest.mark.parametrize(
    "record",
    [
        {"type": "message", "id": "1", "timestamp": stamp(), "message": {"role": "assistant", "content": []}},
        {"type": "session", "id": "1", "user": "x"},
    ],
)
def test_a_look_alike_is_not_recognised(record):
    assert not HOSTS["openclaw"].recognises(record)
    assert HOSTS["openclaw"].recognises(reply("Hi.")) and HOSTS["openclaw"].recognises(OpenClaw.header())


def test_a_scripts_own_error_shows_after_a_call_that_worked(session):
    broke = script_result(1, "failed", failurePhase="bridge", error="TypeError: no y")
    read = session(user("Go"), call("exec", command="// look first\nread()"), nested("read", {"path": "a"}), broke)
    assert read.outcomes() == [("a", "ok", ""), ("script", "failed", "TypeError: no y")]


def test_a_patch_too_large_to_store_still_names_its_files(session):
    patched = nested("apply_patch", "[omitted]", "Success. Updated the following files:\nA a.py\nM b/c.py")
    read = session(user("Go"), call("exec", code="x"), patched, script_result(1))
    assert read.all(events.Call, "action", "paths") == [("edit", ("a.py", "b/c.py"))]


@pytest.mark.parametrize(("printed", "status"), [("..", "unknown"), ("F\n(Command exited with code 1)", "failed")])
def test_a_command_with_no_exit_code_has_not_passed(session, printed, status):
    read = session(user("Go"), call("exec", command="pytest"), result("exec", printed, status="completed"))
    assert read.all(events.Result, "status") == [status]


def test_only_a_final_reply_ends_a_run_that_has_no_trajectory(session):
    send, mode = {"action": "send", "message": "Soon."}, {"sourceReplyDeliveryMode": "message_tool_only"}
    progress = [user("Go"), call("message", final=False, **send), result("message", **mode)]
    assert session(*progress).runs("outcome") == ["running"]
    scripted = [call("exec", code="x"), nested("message", send, **mode), script_result(1)]
    assert session(*progress, *scripted).runs("outcome") == ["success"]


def test_a_look_at_a_picture_is_a_read_and_typing_into_a_terminal_is_unread(session):
    read = session(user("Go"), call("view_image", path="a.png"), call("terminal", action="input", data="make\n"))
    assert read.all(events.Call, "action") == ["read", "unread"]
