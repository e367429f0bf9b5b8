"""Who spoke in a Hermes session, what ran, and how it ended."""

import json
import sqlite3
from contextlib import closing
from operator import itemgetter

import pytest

from canvasd.hosts import HOSTS
from canvasd.hosts.base import Stream
from canvasd.model import events
from canvasd.model.checks import Routine
from tests.drafts import drafts
from tests.hosts.events import events_in
from tests.hosts.reading import Read
from tests.samples import explained

ASK = "Move the rota to Friday."
SKILL = '[IMPORTANT: The user has invoked the "rota" skill, indicating they want it.]\n\nNever skip a day.\n\n'
INSTRUCTION = "The user has provided the following instruction alongside the skill invocation: "
CRON = '[IMPORTANT: You are running as a scheduled cron job. Respond with "[SILENT]" if nothing is new.]\n\n'
STEER = "[OUT-OF-BAND USER MESSAGE — a direct message]\nNot a.py\n[/OUT-OF-BAND USER MESSAGE]"
SCHEMA = """
CREATE TABLE sessions (id TEXT PRIMARY KEY, title, git_repo_root, billing_mode);
CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id DEFAULT 's1', role, content, tool_calls,
    tool_call_id, finish_reason, timestamp, display_kind, observed);
CREATE INDEX by_session ON messages (session_id, timestamp);
"""


def user(text, **columns):
    return {"role": "user", "content": text, **columns}


def reply(text, reason="stop", **columns):
    return {"role": "assistant", "content": text, "finish_reason": reason, **columns}


def call(tool, call_id="c", reason="tool_calls", **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return reply(None, reason, tool_calls=json.dumps([{"id": call_id, "function": function}]))


def result(text=None, call_id="c", **fields):
    return {"role": "tool", "tool_call_id": call_id, "content": json.dumps(fields) if text is None else text}


class Session(Read):
    def __init__(self, folder, *rows, **about):
        self.path = folder / "state.db"
        self.path.unlink(missing_ok=True)
        dated = [("messages", row | {"timestamp": 2e9 + second}) for second, row in enumerate(rows)]
        with closing(sqlite3.connect(self.path)) as db, db:
            db.executescript(SCHEMA)
            for table, row in [("sessions", {"id": "s1", **about}), *dated]:
                db.execute(
                    f"INSERT INTO {table} ({','.join(row)}) VALUES ({','.join('?' * len(row))})", [*row.values()]
                )
        with closing(HOSTS["hermes"].database(str(self.path))) as database:
            database.probe()
            stream = Stream(HOSTS["hermes"], database, "s1")
            self.reader = stream.reader()
            self.events = [event for step in self.reader.read(stream, to_end=True) for event in step]

    def runs(self, *fields):
        return list(map(itemgetter(*fields), explained(self.path)))


@pytest.fixture
def session(tmp_path):
    return lambda *rows, **about: Session(tmp_path, *rows, **about)


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        (f'[Replying to your previous message: "See [1]\nand [2]"]\n\n[Triggering message id: `1`.]\n\n{ASK}', ASK),
        (f"[Recent channel messages]\n[member-2] never on Friday\n\n[New message]\n[member-1] {ASK}", ASK),
        (f"[Thread context — prior messages:]\nmember-2: never\n[End of thread context]\n\n{ASK}", ASK),
        (f"[The user attached an image. It contains:\nA [x] table.]\n[If you need a closer look, ask.]\n\n{ASK}", ASK),
        (f"[Voice input — respond concisely.] {ASK}", ASK),
        (f"{CRON}## Script Output\nCollected by a script.\n\n```\n3 new\n```\n\n{ASK}", ASK),
        (f"{SKILL}{INSTRUCTION}{CRON}{ASK}", f"/rota {ASK}"),
        (f"{SKILL}{INSTRUCTION}{ASK}\n\n[Runtime note: be brief]", f"/rota {ASK}"),
        (
            f'[IMPORTANT: The user has invoked the "rota" skill bundle, so.]\n\nUser instruction: {ASK}\n\n'
            '[Loaded as part of the "rota" skill bundle.]\nNever skip a day.',
            f"/rota {ASK}",
        ),
        (f"[low priority] {ASK}", f"[low priority] {ASK}"),
        ("[Continuing toward this kanban task — judge says it is not done yet]\nGo on.", None),
        ('[Session was just handed off from CLI ("Rota") to this channel.]', None),
    ],
)
def test_only_the_users_words_are_the_prompt(session, stored, words):
    assert session(user(stored), reply("Done.")).runs("user_text") == [words]


def test_a_row_that_a_later_release_marks_as_its_own_is_no_prompt(session):
    assert session(user("Go on", display_kind="auto_continue"), reply("Done.")).runs("user_text") == [None]


@pytest.mark.parametrize(
    "memo",
    [
        user("[IMPORTANT: MCP servers have been reloaded. 3 tools.]"),
        user("[Cron delivery: Rota]\nNothing new."),
        user("[member-2|7]\nLunch?", observed=1),
        reply("Sent from another session.", None),
    ],
)
def test_a_row_that_awaits_no_answer_is_no_run(session, memo):
    read = session(user(ASK), reply("Done."), memo, user("Thanks"), reply("Welcome."), memo)
    assert read.runs("outcome", "user_text") == [("success", ASK), ("success", "Thanks")]


def test_a_steer_goes_on_with_the_run_and_keeps_the_id_that_the_release_gave_it(session):
    read = session(user(ASK), call("terminal"), result(output=""), user(STEER), reply("Done."))
    assert read.all(events.Steer, "text") == ["Not a.py"]
    assert read.runs("outcome", "user_text", "run_id") == [("success", ASK, "f57c7a335e1c")]


def test_a_kanban_workers_nudge_is_no_failure(session):
    nudged = [reply("Done.", "kanban_terminal_required"), user("[System: You are a Hermes kanban worker.]")]
    assert session(user(ASK), *nudged, reply("Closed.")).runs("outcome") == ["success"]


@pytest.mark.parametrize(
    ("said", "silent"),
    [
        *[(said, True) for said in ("NO_REPLY", "*silent*", "[SILENT] Nothing new.", "Checked.\n\n[SILENT]")],
        *[(said, False) for said in ("I wrote to them.\nNo reply.", "Say [SILENT] to keep it quiet.")],
    ],
)
def test_silence_has_many_spellings(session, said, silent):
    assert session(user(ASK), reply(said)).all(events.Say, "silent") == [silent]


@pytest.mark.parametrize(
    "wait",
    [
        call("process", action="wait", session_id="proc_1"),
        call("tool_call", name="process_manage", arguments={"action": "wait", "session_id": "proc_1"}),
        call("tool_call", calls=[{"name": "process_manage", "arguments": '{"session_id": "proc_1"}'}]),
    ],
)
@pytest.mark.parametrize(
    ("ending", "failed"),
    [({"status": "exited", "exit_code": 1}, True), ({"status": "exited"}, None), ({"status": "killed"}, None)],
)
def test_a_job_ends_with_the_call_that_waited_for_it(session, wait, ending, failed):
    read = session(user(ASK), wait, result(output="1 failed", **ending))
    assert read.all(events.JobEnded, "job", "failed", "output") == [("proc_1", failed, "1 failed")]
    assert (read.all(events.Call, "action"), read.all(events.Result, "status")) == (["read"], ["ok"])


def test_a_wrapped_plan_is_a_plan(session):
    read = session(user(ASK), call("tool_call", name="todo_list"), result(todos=[{"content": "Move it"}]))
    assert (read.all(events.Call, "name", "action"), len(read.all(events.Plan))) == ([("todo_list", "plan")], 1)


@pytest.mark.parametrize(("code", "action"), [("terminal('pytest')", "unread"), ("print(1 + 1)", "other")])
def test_a_script_that_calls_tools_is_unread(session, code, action):
    read = session(user(ASK), call("execute_code", code=code))
    assert (read.all(events.Call, "action"), read.reader.health.unread_calls) == ([action], action == "unread")


@pytest.mark.parametrize(
    ("answer", "status", "rulings"),
    [
        (result(question="Which day?", user_response="Friday"), "ok", [("Friday", "Which day?")]),
        (result(responses=[{"question": "Which day?", "user_response": ["Friday"]}]), "ok", [("Friday", "Which day?")]),
        (result(question="Which day?", user_response="[user did not respond within 10m]"), "refused", []),
        (result(exit_code=-1, status="pending_approval"), "pending", []),
        (
            result(exit_code=-1, status="blocked", error='BLOCKED. Reason given by the user: "not on main". Stop.'),
            "refused",
            [("not on main", "")],
        ),
    ],
)
def test_the_users_answers_and_refusals_are_rulings(session, answer, status, rulings):
    read = session(user(ASK), call("clarify", question="Which day?"), answer)
    assert read.all(events.Call, "action", "subject") == [("question", "Which day?")]
    assert (read.all(events.Result, "status"), read.all(events.Ruling, "text", "question")) == ([status], rulings)


def test_the_codex_runtime_gives_whole_runs(session):
    read = session(
        *(user(ASK), user(ASK), reply("I will look.", None)),
        call("apply_patch", "codex_apply_patch_1", None, changes=[{"path": "a.py"}]),
        result("apply_patch status=completed, 1 change(s)", "codex_apply_patch_1"),
        *(call("exec_command", "codex_exec_1", None, command="pytest"), result("[exit 1]\n1 failed", "codex_exec_1")),
        *(reply("One test fails.", None), user("Thanks"), reply("Welcome.", None)),
        billing_mode="subscription_included",
    )
    assert read.runs("outcome", "assistant_text") == [("success", "One test fails."), ("success", "Welcome.")]
    assert read.all(events.Call, "subject", "paths") == [("", ("a.py",)), ("pytest", ())]
    assert read.all(events.Result, "status", "exit_code") == [("ok", None), ("failed", 1)]


def test_a_cut_off_reply_on_the_usual_runtime_is_still_aborted(session):
    read = session(user(ASK), reply("Done."), user("More"), reply("I wi", None), billing_mode="subscription_included")
    assert read.runs("outcome") == ["success", "aborted"]


def test_a_failed_run_says_why(session):
    assert session(user(ASK), reply("", "content_filter")).all(events.Halt, "text") == [
        "The model stopped: content_filter."
    ]


def test_the_title_and_repository_are_the_hosts(session):
    read = session(user(ASK), title="Rota", git_repo_root="/work/shop")
    assert read.all(events.Context, "title", "repository") == [("Rota", "/work/shop")]


@pytest.mark.parametrize(
    ("home", "command"), [("", "hermes --resume s1"), ("profiles/work", "hermes -p work --resume s1")]
)
def test_a_session_resumes_in_its_own_profile(tmp_path, home, command):
    (tmp_path / home).mkdir(parents=True, exist_ok=True)
    [draft] = drafts(Session(tmp_path / home, user(ASK), reply("Done.")).path, trigger_mode="always", min_messages=1)
    assert draft.receipt.resume == command


def test_long_sessions_that_interleave_are_each_read_whole_and_in_order(session):
    rows = [
        row | {"session_id": name}
        for turn in range(300)
        for name in ("s1", "s2")
        for row in (user(f"{name} {turn}"), reply("Ok."))
    ]
    assert session(*rows).all(events.Prompt, "text") == [f"s1 {turn}" for turn in range(300)]


def test_a_self_review_is_housekeeping(session):
    read = session(user("Review the conversation above and consider saving to memory."), reply("Nothing to save."))
    assert read.all(events.Prompt, "text", "housekeeping") == [(None, True)]


def test_a_tick_with_no_title_yet_has_its_jobs_name_from_an_earlier_one(session):
    ticks = ["cron_ab12_20261218_030000", "cron_ab12_20261219_030000"]
    rows = [row | {"session_id": tick} for tick in ticks for row in (user(CRON + ASK), reply("Moved."))]
    path = session(*rows, id=ticks[0], title="rota · weekly · Dec 18 03:00").path
    seen = [(prompt.text, prompt.routine) for prompt in events_in(path, events.Prompt)]
    assert seen == [(ASK, Routine("ab12", "rota · weekly"))] * 2


def test_a_command_with_no_exit_code_has_not_passed(session):
    read = session(user(ASK), call("terminal", command="pytest"), result(output="..", exit_code=None))
    assert read.all(events.Result, "status") == ["unknown"]


def test_a_run_that_the_host_halts_has_failed_with_its_cause(session):
    halted = "I stopped retrying terminal because it hit the tool-call guardrail"
    read = session(user(ASK), call("terminal", command="ls"), result(exit_code=1), reply(halted, None))
    assert (read.all(events.End, "outcome"), read.all(events.Halt, "text")) == (["failed"], [halted])
