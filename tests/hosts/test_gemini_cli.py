"""What Gemini CLI's captures do not show: endings over time, and the user's words in tools."""

import json
import os
from contextlib import closing
from hashlib import sha256

import pytest

from canvasd.hosts import HOSTS
from canvasd.model.events import Call, Context, Halt, JobEnded, Prompt, Result, Rewind, Ruling, Steer
from canvasd.pipeline.sources import catalogue
from tests.gemini_log import calling, header, message, response, run, user
from tests.hosts.events import events_in
from tests.rig import EVERY_RUN, HANDOFF, SMALL_TALK, Rig
from tests.samples import append, explained, write
from tests.support import canvasd

WRAPPED = "<untrusted_context>\nOutput: denied\nExit Code: 128\nProcess Group PGID: 7\n</untrusted_context>"


@pytest.fixture
def chats(home):
    folder = home / ".gemini/tmp/shop/chats"
    folder.mkdir(parents=True)
    (folder.parent / ".project_root").write_text("/srv/shop")
    return folder


@pytest.fixture
def log(chats):
    return write(chats / "session-1.jsonl", [header()])


@pytest.fixture
def rig(home, tmp_path):
    rig = Rig(tmp_path, [("gemini-cli", home / ".gemini")], **EVERY_RUN).enabled_long_ago()
    yield rig
    rig.stop()


def save(path, messages, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(header() | {"messages": messages}, indent=2), encoding)
    return path


def test_a_slow_tool_gives_no_receipt_until_the_answer(log, rig):
    first, scheduled, finished = calling(HANDOFF[1], "run_shell_command", {"command": "sleep 9999"})
    append(log, [user(HANDOFF[0]), first])
    assert rig.poll().poll(after=0.5).receipts() == []
    for copy in (scheduled, finished):
        append(log, [copy])
        assert rig.poll().poll(after=86_400).receipts() == []
    append(log, [response("Done.")])
    (receipt,) = rig.settle().receipts()
    assert (receipt["supersedes"], receipt["cwd"], receipt["resume"]) == (None, "/srv/shop", "gemini --resume s1")


def test_a_document_waits_longer_and_supersedes_an_ending_that_was_none(chats, rig):
    prompt, (first, _, finished) = user("build it"), calling("Building.", "run_shell_command", {"command": "make"})
    path = save(chats / "session-1.json", [prompt, first])
    assert rig.poll().poll(after=10).receipts() == []
    (early,) = rig.settle().receipts()
    save(path, [prompt, finished, response("Built.")])
    assert {receipt["supersedes"] for receipt in rig.settle().receipts()} == {None, early["id"]}
    assert explained(path)[0]["tools"] == [{"name": "run_shell_command", "status": "ok"}]


def test_the_three_copies_of_an_upgrade_give_one_receipt_with_its_project(chats, rig):
    messages = run(*HANDOFF)
    save(chats.parents[1] / sha256(b"/srv/shop").hexdigest() / "chats/session-1.json", messages)
    (receipt,) = rig.settle().receipts()
    save(chats / "session-1.json", messages)
    write(chats / "session-1.jsonl", [header(), *messages])
    assert rig.settle().receipts() == [receipt] and receipt["cwd"] == "/srv/shop"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_named_document_is_recognised_however_it_was_saved(tmp_path, encoding):
    (found,) = explained(save(tmp_path / "saved.json", run(*SMALL_TALK), encoding))
    assert (found["host"], found["user_text"]) == ("gemini-cli", SMALL_TALK[0])


def test_a_torn_document_is_an_error_only_once_nobody_is_writing_it(chats):
    path = save(chats / "session-1.json", run(*SMALL_TALK))
    with closing(catalogue(paths=[path])) as found:
        os.truncate(path, 200)
        assert list(found.found[0].stream.store.records("")) == []
    os.utime(path, (1e9, 1e9))
    assert "not a whole JSON object" in canvasd("explain", expect=1).stderr


def test_a_summary_added_later_is_a_title_and_no_new_run(log, rig):
    append(log, run(*HANDOFF))
    before = rig.settle().receipts()
    append(log, [{"$set": {"summary": "Fix the rounding"}}])
    assert rig.settle().receipts() == before and len(before) == 1
    assert events_in(log, Context)[-1].title == "Fix the rounding"


def test_an_import_continues_the_session_beside_it_and_opens_no_other(chats, tmp_path):
    old = [user("remember Friday", at=1e9), response("Noted.", at=1e9)]
    for folder in (chats, tmp_path):
        origin = write(folder / f"session-{folder.name}.jsonl", [header("first", at=1e9), *old])
        notice = message("info", f"Imported session from {origin}")
        copy = write(chats / "session-2.jsonl", [header("second", at=2e9), notice, *old, user("and now?", at=2e9)])
        assert events_in(copy, Context)[-1].continues == ("first" if folder == chats else None)


def test_only_what_the_user_typed_is_a_prompt(log):
    hooked = user("Fix it.", "<hook_context>Be careful.</hook_context>")
    attached = user("Read @a.py", "\n--- Content from referenced files ---", "never push")
    nudge = user("Please continue.", displayContent=[{"text": "Fix it."}])
    loop = user("System: Potential loop detected. Details: none.", displayContent=[{"text": "Fix it."}])
    append(log, [user("Here is the user's editor context as a JSON object."), hooked, nudge, loop, attached])
    append(log, [user("Please continue.")])
    assert [event.text for event in events_in(log, Prompt)] == ["Fix it.", "Read @a.py", "Please continue."]


def test_a_hint_beside_a_tools_result_steers_the_run(log):
    hint = {"text": "User steering update:\n<user_input>\nskip the docs\n</user_input>\nAdjust."}
    append(log, run("build", "Built.", calling("", "glob", {}), [message("user", [hint, {"functionResponse": {}}])]))
    assert [(type(event), event.text) for event in events_in(log, Prompt | Steer)] == [
        (Prompt, "build"),
        (Steer, "skip the docs"),
    ]


def test_answers_and_plan_feedback_are_the_users_words(log):
    asked = calling("", "ask_user", {"questions": [{"question": "Keep the ids?"}]}, '{"answers":{"0":"Renumber"}}')
    feedback = "Plan rejected. User feedback: No downtime.\n\nThe plan is stored at: p.md"
    append(log, run("migrate", "Done.", asked, calling("", "exit_plan_mode", {"plan_filename": "p.md"}, feedback)))

    assert [(event.question, event.text) for event in events_in(log, Ruling)] == [
        ("Keep the ids?", "Renumber"),
        ("", "No downtime."),
    ]
    assert [call.action for call in events_in(log, Call)] == ["question", "question"]
    assert [result.status for result in events_in(log, Result)] == ["ok", "failed"]


@pytest.mark.parametrize(
    ("output", "more", "expected"),
    [
        ("Output: 1 failed\nExit Code: 1\nProcess Group PGID: 7", {}, ("failed", 1, "1 failed", None)),
        ("Output: a\nExit Code: 2\nb\nProcess Group PGID: 7", {}, ("ok", 0, "a\nExit Code: 2\nb", None)),
        ("Output: a\nExit Code: 2", {"resultDisplay": "a\nExit Code: 2\n"}, ("ok", 0, "a", None)),
        ("Output: a\nSignal: 9\nProcess Group PGID: 7", {}, ("failed", None, "a\nKilled by signal 9", None)),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 7", {}, ("failed", None, "Killed by signal 9", None)),
        (f"{WRAPPED}\n\n<hook_context>Noted.\nExit Code: 0</hook_context>", {}, ("failed", 128, "denied", None)),
        (f"{WRAPPED}\n\n[System] Tool input parameters (command) were modified.", {}, ("failed", 128, "denied", None)),
        ("The tests were run.", {"resultDisplay": "1 failed"}, ("unknown", None, "1 failed", None)),
        ("Command injection detected: no", {}, ("refused", None, "Command injection detected: no", None)),
        ("Tool execution blocked: no", {"status": "error"}, ("refused", None, "Tool execution blocked: no", None)),
        (
            'Tool execution for "Shell" needs',
            {"status": "error"},
            ("refused", None, 'Tool execution for "Shell" needs', None),
        ),
        ("Command moved to background (PID: 7).", {}, ("ok", None, "Command moved to background (PID: 7).", "7")),
        (
            "Reason: User denied execution.",
            {"status": "cancelled"},
            ("refused", None, "Reason: User denied execution.", None),
        ),
    ],
)
def test_how_a_command_ended(log, output, more, expected):
    append(log, run("go", "Gone.", calling("", "run_shell_command", {"command": "make"}, output, **more)))
    (result,) = events_in(log, Result)
    assert (result.status, result.exit_code, result.output, result.job) == expected


def test_the_hosts_rollback_is_a_failure_and_the_users_is_an_undo(log):
    failed, undone = user("first"), user("second")
    append(log, [failed, {"$rewindTo": failed["id"]}, message("error", "[API Error: out of credit]")])
    append(log, [undone, response("Done."), {"$rewindTo": undone["id"]}])

    assert [found["outcome"] for found in explained(log)] == ["failed", "success"]
    halt, rewind = events_in(log, Halt | Rewind)
    assert (halt.text, rewind.record_id) == ("API Error: out of credit", undone["id"])


def test_a_subagent_that_gave_up_has_failed(log):
    report = "Subagent 'generalist' finished.\nTermination Reason: MAX_TURNS\nResult:\n"
    append(log, run("look", "It gave up.", calling("", "invoke_agent", {"prompt": "Look"}, report)))
    assert explained(log)[0]["tools"] == [{"name": "invoke_agent", "status": "failed"}]


def test_a_command_in_a_new_shape_is_unread(log):
    append(log, run("test it", "Done.", calling("", "run_shell_command", {"argv": ["pytest"]})))
    assert events_in(log, Call)[-1].action == "unread" and len(explained(log)[0]["tools"]) == 1


@pytest.mark.parametrize("change", [{"type": "model"}, {}, {"model": "m", "content": {"text": "Hi."}}])
def test_responses_in_a_new_shape_are_drift(log, change):
    append(log, [record for _ in range(3) for record in (user("hello"), message("gemini", "Hi.") | change)])
    assert "format may have changed" in canvasd("explain", expect=None).stderr


def test_init_finds_the_folder_that_the_variable_names(home, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "work"))
    write(home / "work/.gemini/tmp/shop/chats/session-1.jsonl", [header(), *run(*SMALL_TALK)])
    write(home / "work/.gemini/tmp/shop/logs/other.jsonl", [header(), *run(*HANDOFF)])
    canvasd("init")
    monkeypatch.delenv("GEMINI_CLI_HOME")
    assert json.loads(canvasd("explain", "--json").stdout)["user_text"] == SMALL_TALK[0]


def gist(log):
    return [(found["outcome"], found["user_text"], found["assistant_text"]) for found in explained(log)]


def test_a_hook_that_denies_the_stop_makes_no_second_run(log):
    again = user("Run the tests first.", displayContent=[{"text": "Fix it"}])
    with_file = [user("Read @a", f"--- Content from referenced files ---{n}", displayContent="Read @a") for n in "12"]
    append(log, [*run("Fix it", "Fixed."), again, response("Tested.")])
    append(log, [with_file[0], response("One."), with_file[1], response("Two.")])
    assert gist(log) == [
        ("success", "Fix it", "Tested."),
        ("success", "Read @a", "One."),
        ("success", "Read @a", "Two."),
    ]


def test_a_truncation_repeats_no_prompt(log):
    context = "<session_context>\nThis is the CLI."
    copies = [user(context, id="ab-cd"), user("Hello"), message("gemini", [{"text": "Hi."}]), user("Fix it")]
    work = [*calling("", "read_file", {"file_path": "a"}), *copies, {"$patch": {"removeIds": []}}]
    append(log, [*run("Hello", "Hi."), user(context, id="abcd"), *run("Fix it", "Fixed.", work)])
    assert gist(log) == [("success", "Hello", "Hi."), ("success", "Fix it", "Fixed.")]


def test_a_background_command_is_followed_through_its_log_and_the_list(log):
    started = calling("", "run_shell_command", {"command": "npm test"}, "Command moved to background (PID: 7).")
    listed = calling("", "list_background_processes", {}, "- [PID 7] EXITED: `npm test` (Exit Code: 1)")
    append(log, run("Test", "Done.", started, calling("", "read_background_output", {"pid": 7}, "1 failed"), listed))
    assert events_in(log, Result)[0].log == events_in(log, Call)[1].subject
    assert [(ended.job, ended.failed) for ended in events_in(log, JobEnded)] == [("7", True)]


@pytest.mark.parametrize(
    "notice", ["A potential loop was detected. The request has been halted.", "Agent execution stopped: over budget"]
)
def test_a_run_that_the_host_halts_is_over_with_its_cause(log, notice):
    append(log, [user("Convert it"), *calling("", "read_file", {"file_path": "a"}), message("info", notice)])
    assert (gist(log)[0][0], [halt.text for halt in events_in(log, Halt)]) == ("failed", [notice])


def test_an_empty_response_is_not_left_running(log):
    append(log, [user("Convert it"), response("")])
    assert gist(log) == [("incomplete", "Convert it", None)]


def test_the_sandboxs_folder_is_looked_in_if_it_exists(home):
    (home / ".cache/.gemini").mkdir(parents=True)
    assert HOSTS["gemini-cli"].usual_homes() == [home / ".gemini", home / ".cache/.gemini"]
