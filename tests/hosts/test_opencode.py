"""What opencode's captures do not show: rows that change under the daemon, and the user's words in tools."""

import json
import os
import random
from contextlib import closing
from itertools import islice

import pytest

from canvasd.hosts import HOSTS, usual_sources
from canvasd.hosts.base import Stream
from canvasd.model.errors import StoreError
from canvasd.model.events import Call, Context, Halt, JobEnded, Prompt, Report, Result, Rewind, Ruling, Steer
from canvasd.model.policy import Source
from canvasd.pipeline.sources import catalogue
from tests.captures import NOT_READ, Capture
from tests.hosts.events import events_in
from tests.hosts.test_hosts import assert_no_fault, mutated
from tests.opencode_database import SECRET_TABLES, OpencodeWriter, text, tool
from tests.rig import EVERY_RUN, HANDOFF, SMALL_TALK, Rig
from tests.samples import explained, write
from tests.support import canvasd

REJECTED = "The user rejected permission to use this specific tool call"


@pytest.fixture
def host(home):
    with closing(OpencodeWriter(home / ".local/share/opencode/opencode.db")) as writer:
        yield writer


@pytest.fixture
def rig(host, tmp_path):
    rig = Rig(tmp_path, [("opencode", host.path.parent)], **EVERY_RUN).enabled_long_ago().poll()
    yield rig
    rig.stop()


def outcomes(host):
    return [(run["user_text"], run["outcome"]) for run in explained(host.path)]


@pytest.mark.parametrize("table", SECRET_TABLES)
def test_credentials_cannot_be_read(host, table):
    assert host.db.execute(f"SELECT token FROM {table}").fetchall()
    with closing(HOSTS["opencode"].database(str(host.path))) as database, pytest.raises(StoreError, match="prohibited"):
        database.query(f"SELECT token FROM {table}")


def test_an_answer_counts_only_once_its_row_is_complete(host, rig):
    host.prompt("hello")
    step = host.message("s", "assistant", text("Hi."), finish="stop")
    assert rig.settle().receipts() == []
    host.complete("s", step)
    assert len(rig.poll().receipts()) == 1


def test_an_update_in_place_is_noticed_beside_another_busy_session(host):
    host.prompt("hello")
    step = host.message("s", "assistant", text("Hi."))
    host.run("go", "Gone.", session="other")
    with closing(HOSTS["opencode"].database(str(host.path))) as database:
        assert database.probe() and database.lately_written() == {"other"}
        host.complete("s", step)
        assert "s" in database.lately_written()


def test_a_fork_that_is_read_while_it_is_copied_adds_no_receipt(host, rig):
    host.prompt("fix it")
    host.step(text("Looking."), tool("read", filePath="a.py"), finish="stop")
    host.step(text("Fixed."))
    before = rig.poll().receipts()
    for _ in host.fork("s", "copy"):
        assert rig.settle().receipts() == before
    host.run("and now?", "Nothing.", session="copy")

    assert [receipt["session_id"] for receipt in rig.poll().receipts()] == ["s", "copy"]
    assert events_in(host.path, Context)[-1].continues == "s"


def test_evidence_survives_the_notes_that_the_host_adds_later(host, rig):
    host.run("test it", "It fails.", tool("bash", command="pytest", output="1 failed", metadata={"exit": 1}))
    assert len(rig.poll().receipts()) == 1
    host.db.execute("UPDATE message SET data = json_set(data, '$.summary.diffs', 'many')")
    host.db.execute("UPDATE part SET data = json_set(data, '$.state.time.compacted', 1) WHERE data LIKE '%callID%'")
    canvasd("--config", rig.config, "verify")

    host.db.execute("UPDATE part SET data = replace(data, '1 failed', '1 passed')")
    assert "changed" in canvasd("--config", rig.config, "verify", expect=1).stdout


def test_a_prompt_steers_a_step_that_is_running_and_follows_one_that_was_killed(host):
    host.prompt("build it")
    host.message("s", "assistant", tool("bash", "running", command="make"))
    host.clock += 60_000
    host.prompt("only the docs")
    assert outcomes(host) == [("build it", "running")]
    assert [event.text for event in events_in(host.path, Steer)] == ["only the docs"]

    host.step(text("Done."))
    assert outcomes(host) == [("build it", "aborted"), ("only the docs", "success")]


def test_answers_and_reasons_are_the_users_words(host):
    asked = tool("question", questions=[{"question": "Keep the ids?"}], metadata={"answers": [["Renumber"]]})
    refused = tool("bash", "error", command="rm a", error=f"{REJECTED} with the following feedback: Never delete.")
    host.run("migrate", "Done.", asked, refused)

    rulings = [(event.question, event.text) for event in events_in(host.path, Ruling)]
    assert rulings == [("Keep the ids?", "Renumber"), ("", "Never delete.")]
    assert [event.status for event in events_in(host.path, Result)] == ["ok", "refused"]


def test_a_question_left_open_is_a_call_with_no_result(host):
    host.prompt("migrate")
    host.message("s", "assistant", tool("question", "running", questions=[{"question": "Keep the ids?"}]))
    (call,) = events_in(host.path, Call | Result)
    assert (call.action, call.subject) == ("question", "Keep the ids?")


def test_a_run_may_go_on_after_a_refusal(host, rig):
    host.prompt("tidy up")
    host.step(tool("bash", "error", command="rm a", error=f"{REJECTED}."), finish="tool-calls")
    assert outcomes(host) == [("tidy up", "aborted")] and rig.settle().receipts() == []
    host.step(text("I left it."))
    assert outcomes(host) == [("tidy up", "success")] and len(rig.poll().receipts()) == 1


def test_a_failure_gives_the_providers_words(host):
    host.prompt("hello")
    host.step(finish=None, error={"name": "APIError", "data": {"message": "Out of credit."}})
    assert [event.text for event in events_in(host.path, Halt)] == ["Out of credit."]


def test_work_after_a_late_compaction_is_a_run_with_no_prompt(host):
    host.run("fix it", "Fixed.")
    host.message("s", "user", {"type": "compaction", "auto": True})
    host.step(text("A summary."), summary=True)
    host.message("s", "user", text("Continue.", synthetic=True))
    host.step(tool("write", filePath="a.py"), finish="tool-calls")
    host.step(text("I also wrote a.py."))
    assert outcomes(host) == [("fix it", "success"), (None, "success")]


def test_a_background_task_reports_as_another_agent(host):
    host.run("look", "Started.", tool("task", description="Look", metadata={"background": True, "sessionId": "kid"}))
    host.message("s", "user", text('<task id="kid" state="completed">\nFound it.\n</task>', synthetic=True))
    host.step(text("It was found."))

    started, ended, _ = events_in(host.path, Result | JobEnded | Report)
    assert (started.job, ended.job, ended.failed) == ("kid", "kid", False)
    assert [event.text for event in events_in(host.path, Prompt)] == ["look", None]


@pytest.mark.parametrize(
    ("stored", "title"), [("Fix VAT (fork #2)", "Fix VAT"), ("New session - 2026-12-25T16:03:49.547Z", None)]
)
def test_the_title_and_the_repository(host, stored, title):
    host.db.execute("INSERT INTO project VALUES ('p', '/srv/shop')")
    host.session("s", stored, directory="/srv/trees/vat")
    host.run(*SMALL_TALK)
    context = events_in(host.path, Context)[0]
    assert (context.title, context.cwd, context.repository) == (title, "/srv/trees/vat", "/srv/shop")


def test_an_undo_names_the_prompt_that_it_takes_back(host):
    host.run(*SMALL_TALK)
    undone = host.run("drop the table", "Dropped.")
    host.db.execute("UPDATE session SET revert = ?", [json.dumps({"messageID": undone})])
    *_, prompt, rewind = events_in(host.path, Prompt | Rewind)
    assert (prompt.text, rewind.record_id) == ("drop the table", prompt.record.id)


def test_an_undo_that_is_read_while_its_rows_are_deleted_adds_no_receipt(host, rig):
    undone = host.prompt("drop the table")
    host.step(text("Dropped."), parentID=undone)
    assert len(rig.poll().receipts()) == 1
    host.db.execute("DELETE FROM message WHERE id = ?", [undone])
    host.run(*SMALL_TALK)
    assert len(rig.settle().receipts()) == 2


def test_a_session_that_moves_to_the_newer_api_is_read_on(host, rig):
    def through_the_api(prompt, reply, at):
        answer = {"content": [text(reply)], "finish": "stop", "time": {"completed": at + 1}}
        rows = [(f"a{at}", "user", at, {"text": prompt}), (f"b{at}", "assistant", at + 1, answer)]
        for name, kind, created, data in rows:
            values = (name, kind, created, created, json.dumps(data))
            host.db.execute("INSERT INTO session_message VALUES (?, 's', ?, ?, ?, ?)", values)

    host.run("first", "One.")
    through_the_api("first", "One.", host.clock - 2)  # a run that is stored both ways counts once
    assert len(rig.poll().receipts()) == 1
    through_the_api("second", "Two.", host.clock + 5000)
    assert outcomes(host) == [("first", "success"), ("second", "success")] and len(rig.settle().receipts()) == 2


def test_a_command_in_a_new_shape_is_unread(host):
    host.run("test it", "Done.", tool("bash", script=["pytest"]))
    assert [call.action for call in events_in(host.path, Call)] == ["unread"]


@pytest.mark.parametrize(("old", "new"), [('"text"', '"prose"'), ('"finish"', '"reason"'), ('"completed"', '"ended"')])
def test_rows_in_a_new_shape_are_drift(host, old, new):
    for _ in range(3):
        host.run(*SMALL_TALK)
    for table in ("message", "part"):
        host.db.execute(f"UPDATE {table} SET data = replace(data, ?, ?)", (old, new))
    assert "format may have changed" in canvasd("explain", expect=None).stderr


def test_damaged_and_oversized_rows_cost_only_themselves(host, monkeypatch):
    monkeypatch.setattr("canvasd.stores.sqlite.MAX_RECORD_BYTES", 10_000)
    torn = host.run("lost", "Lost.")
    host.db.execute("UPDATE message SET data = '{\"role' WHERE id = ?", [torn])
    host.run(*HANDOFF, tool("read", output="a" * 20_000))
    assert outcomes(host) == [(None, "success"), (HANDOFF[0], "success")]


@pytest.mark.parametrize(
    ("variables", "place"),
    [
        ({}, ".local/share/opencode/opencode-beta.db"),
        ({"XDG_DATA_HOME": "{}/data"}, "data/opencode/opencode.db"),
        ({"OPENCODE_DB": "work.sqlite"}, ".local/share/opencode/work.sqlite"),
        ({"OPENCODE_DB": "{}/elsewhere/work.db"}, "elsewhere/work.db"),
    ],
)
def test_the_database_is_found_with_no_config_and_by_init(home, monkeypatch, variables, place):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(home))
    with closing(OpencodeWriter(home / place)) as writer:
        writer.run(*SMALL_TALK)
    with closing(catalogue(usual_sources())) as found:
        assert [session.stream.path for session in found.found] == [str(home / place)]
    canvasd("init")
    assert json.loads(canvasd("explain", "--json").stdout)["host"] == "opencode"


def test_the_old_layout_is_a_problem_while_it_is_in_use_and_then_a_warning(home):
    folder = home / ".local/share/opencode"
    session = write(folder / "storage/session/p/ses_1.json", [{"id": "ses_1"}])
    canvasd("init")
    assert "are not read" in canvasd("status", expect=1).stdout
    os.utime(session, (1e9, 1e9))
    found = catalogue([Source("opencode", folder)])
    assert found.problems == [] and "1 session(s) in an older layout" in found.warnings[0]
    assert "are not read" in canvasd("status").stdout


def test_the_captured_old_layout_is_reported(tmp_path):
    assert "are not read" in canvasd("explain", Capture(NOT_READ).lay_out(tmp_path), expect=2).stderr


@pytest.mark.parametrize("scenario", ["tool-edges", "compaction", "commands", "v2-api"])
def test_rows_of_the_wrong_shape_never_trip_the_reader(scenario, tmp_path):
    home = Capture(f"next-hosts/opencode/captures/1.19.5/{scenario}").lay_out(tmp_path)
    chance, tables = random.Random(scenario), ("message", "part", "session_message")
    with closing(OpencodeWriter(home / "opencode.db")) as writer:
        rows = [(table, *row) for table in tables for row in writer.db.execute(f"SELECT id, data FROM {table}")]
        for _ in range(30):
            for table, row, data in rows:
                wrong = json.dumps(mutated(json.loads(data), chance))
                writer.db.execute(f"UPDATE {table} SET data = ? WHERE id = ?", (wrong, row))
            with closing(catalogue([Source("opencode", home)])) as found:
                assert_no_fault(found.found[0].stream)


@pytest.mark.parametrize("cut", range(1, 9))
def test_a_prompts_text_may_come_at_any_moment_of_a_read(host, cut):
    host.run(*SMALL_TALK)
    prompt = host.message("s", "user", text("Recall: tabs", synthetic=True))
    with closing(HOSTS["opencode"].database(str(host.path))) as database:
        database.probe()
        stream = Stream(HOSTS["opencode"], database, "s")
        reader = stream.reader()
        reading = reader.read(stream)
        steps = list(islice(reading, cut))
        step = host.message("s", "assistant")
        steps += islice(reading, cut % 2)
        host.add_part("s", prompt, text("[no-canvas] Sell the shop"))
        host.complete("s", step)
        steps += [*reading, *reader.read(stream)]

    prompts = [event.text for events in steps for event in events if type(event) is Prompt]
    assert prompts == [SMALL_TALK[0], "[no-canvas] Sell the shop"]


@pytest.mark.parametrize("typed", [[], ["Tidy up"]])
def test_a_line_comment_is_the_users_word(host, typed):
    comment = {"opencodeComment": {"path": "cart.py", "comment": "[no-canvas] Never round here"}}
    note = text("The user made the following comment regarding line 3", synthetic=True, metadata=comment)
    host.message("s", "user", *map(text, typed), note)
    host.step(text("Done."))
    [run] = explained(host.path)
    assert (run["user_text"], run["reason"]) == (
        "\n\n".join([*typed, "cart.py: [no-canvas] Never round here"]),
        "excluded",
    )


def test_a_step_that_stops_for_no_known_reason_is_the_end_unless_another_follows(host):
    host.prompt("Fix it")
    host.step(finish="unknown")
    assert outcomes(host) == [("Fix it", "incomplete")]
    host.step(text("Fixed."))
    assert outcomes(host) == [("Fix it", "success")]


def test_structured_output_is_the_reply(host):
    host.prompt("Count")
    host.step(tool("StructuredOutput", n=2), finish="tool-calls", structured={"n": 2})
    assert [(run["outcome"], run["assistant_text"]) for run in explained(host.path)] == [("success", '{"n": 2}')]


def test_a_scripts_calls_stand_in_its_place(host):
    inner = [
        {"tool": "forge.create_pr", "status": status, "input": {"title": "VAT"}} for status in ("completed", "error")
    ]
    host.run("Ship", "Done.", tool("execute", metadata={"toolCalls": inner}, code="…"))
    assert [(call.name, call.subject) for call in events_in(host.path, Call)] == [("forge.create_pr", "VAT")] * 2
    assert [result.status for result in events_in(host.path, Result)] == ["ok", "failed"]


def test_a_timeout_ends_in_its_own_words(host):
    note = "shell tool terminated command after exceeding timeout 5 ms."
    output = f"..\n\n<shell_metadata>\n{note}\n</shell_metadata>"
    host.run("Test", "Slow.", tool("bash", output=output, metadata={"exit": None}, command="pytest"))
    assert [(result.exit_code, result.output) for result in events_in(host.path, Result)] == [(None, f"..\n\n{note}")]


@pytest.mark.parametrize(
    ("stored", "typed"), [(r'"Say \"hi\" twice"', 'Say "hi" twice'), ('"a b" or "c d"', '"a b" or "c d"')]
)
def test_the_command_lines_quotes_are_taken_off(host, stored, typed):
    host.run(stored, "Done.")
    assert outcomes(host) == [(typed, "success")]
