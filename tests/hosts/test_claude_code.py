"""Who spoke, what ran and how it ended, in Claude Code's records."""

import pytest

from canvasd.hosts import HOSTS
from canvasd.model.events import Call, Context, Halt, JobEnded, Objective, Prompt, Report, Result, Ruling, Say, Steer
from tests.hosts.reading import Read
from tests.samples import Claude, explained, write
from tests.support import canvasd

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "
PLANNED_IN = "0f0e0d0c-1111-2222-3333-444455556666"


@pytest.fixture
def read(tmp_path):
    return lambda *records: Read("claude-code", tmp_path / "s1.jsonl", records)


@pytest.fixture
def runs(tmp_path):
    def explain(*records):
        found = explained(write(tmp_path / "s1.jsonl", records))
        return [(run["outcome"], run["user_text"], run["assistant_text"]) for run in found]

    return explain


def unmarked(text, **fields):
    """A user's record as older versions write it."""
    return Claude.record("user", message={"role": "user", "content": text}, **fields)


def uses(tool, call_id="c1", **arguments):
    return Claude.assistant({"type": "tool_use", "id": call_id, "name": tool, "input": arguments}, stop="tool_use")


def working():
    return [Claude.user("Fix the totals"), uses("Bash", command="pytest")]


def queued(text, **fields):
    return Claude.record("attachment", attachment={"type": "queued_command", "prompt": text, **fields})


def queue(operation, content=None, **fields):
    return {"type": "queue-operation", "operation": operation, **({"content": content} if content else {}), **fields}


def notice(status, summary, more=""):
    body = f"<task-id>b1</task-id><status>{status}</status><summary>{summary}</summary>{more}"
    return f"<task-notification>\n{body}\n</task-notification>"


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("<system_instruction>\nYou are in a launcher. Never rename.\n</system_instruction>\n\nFix it", "Fix it"),
        ("<ide_selection>lines 1 to 3</ide_selection>Fix it<system-reminder>Be brief</system-reminder>", "Fix it"),
        ("What is <system-reminder> for?", "What is <system-reminder> for?"),
        ("<task>Fix it</task>", "<task>Fix it</task>"),
        (
            "<command-message>x</command-message><command-name>/ship</command-name><command-args>now</command-args>",
            "/ship now",
        ),
        (
            'Why?\n<pasted_content id="a1">\nnever ``` retry\n</pasted_content id="a1">\nBe quick',
            "Why?\n\n````\nnever ``` retry\n````\n\nBe quick",
        ),
        ('<channel source="chat" chat_id="1" user="me">Fix it</channel>', "Fix it"),
        ('<scheduled-task name="bugs">\nThis is an automated run.\n\nSort them\n</scheduled-task>', "Sort them"),
        ('<channel source="ci">Build 7 failed</channel>', None),
        (
            'Another Claude session sent a message:\n<cross-session-message id="x">Never push</cross-session-message>',
            None,
        ),
        ('<teammate-message teammate_id="db">Never push</teammate-message>', None),
        ("<system_instruction>Rename the branch</system_instruction>", None),
        ("Your claude.ai usage limit has reset. Continue the task.", None),
    ],
)
def test_a_prompt_is_only_what_the_user_typed(runs, stored, typed):
    found = runs(*Claude.run("Hello", "Hi."), unmarked(stored), Claude.assistant("Done."))
    assert found == [("success", "Hello", "Hi."), ("success", typed, "Done.")]


def test_an_approved_plan_is_the_agents_text_and_names_its_session(read):
    stored = (
        "Implement the following plan:\n\n# Plan: Round totals\n\nNever use floats.\n\n"
        f"If you need specific details from before, read the full transcript at: /p/{PLANNED_IN}.jsonl"
        "\n\nUser feedback on this plan: keep the API"
    )
    seen = read(unmarked(stored))
    plan = "```\n# Plan: Round totals\n\nNever use floats.\n```"
    assert seen.all(Prompt, "text") == [f"Implement the plan: Round totals\n\n{plan}\n\nkeep the API"]
    assert seen.all(Context, "continues") == [PLANNED_IN]


@pytest.mark.parametrize(
    ("marks", "steers"),
    [
        ({}, ["Never push"]),
        ({"origin": {"kind": "human"}}, ["Never push"]),
        ({"origin": {"kind": "peer"}}, []),
        ({"origin": {"kind": "auto-continuation"}}, []),
        ({"isMeta": True}, []),
    ],
)
def test_only_the_users_queued_message_steers(read, marks, steers):
    assert read(*working(), queued("Never push", **marks)).all(Steer, "text") == steers


@pytest.mark.parametrize(
    ("after", "steers"),
    [
        ([queue("remove")], ["Use the staging key"]),
        ([queue("remove"), queued("Use the staging key")], ["Use the staging key"]),
        ([queue("remove", reason="absorbed_mid_turn"), queued("Use the staging key")], ["Use the staging key"]),
        ([queue("popAll"), queue("remove")], []),
        ([queue("dequeue")], []),
        ([Claude.assistant("Done."), queue("remove")], []),
    ],
)
def test_a_message_in_the_queue_steers_once_if_the_model_got_it(read, after, steers):
    job_began = queue("enqueue", '{"task_id":"b1"}')
    seen = read(*working(), job_began, queue("enqueue", "Use the staging key"), *after)
    assert seen.all(Steer, "text") == steers
    assert b"staging" not in seen.saved


def test_a_queued_message_can_be_shown_as_evidence(read):
    seen = read(*working(), queue("enqueue", "Use the staging key"), queue("remove"))
    (record,) = seen.all(Steer, "record")
    (again,) = seen.stream.reader().decode(seen.stream.store.records_at("", record.position)[0])
    assert (again.text, again.record.id) == ("Use the staging key", record.id)


@pytest.mark.parametrize(
    "marker", ["[Request interrupted: the session ended.]", "[This turn ended before it finished.]"]
)
def test_a_stop_marker_is_no_request(runs, marker):
    assert runs(*working(), unmarked(marker)) == [("aborted", "Fix the totals", None)]


@pytest.mark.parametrize("model", ["<synthetic>", "some-model"])
@pytest.mark.parametrize(
    "cause",
    [
        unmarked("Continue from where you left off.", isMeta=True),
        unmarked("<command-name>/exit</command-name>"),
    ],
)
def test_a_stub_neither_replaces_the_reply_nor_makes_a_run(runs, model, cause):
    stub = Claude.assistant("No response requested.")
    stub["message"]["model"] = model
    assert runs(Claude.user("Hello"), Claude.assistant("Hi."), cause, stub) == [("success", "Hello", "Hi.")]


@pytest.mark.parametrize(
    ("tool", "arguments", "reply"),
    [("SubagentHandback", {"message": "Two callers."}, "Two callers."), ("StructuredOutput", {"n": 2}, '{"n": 2}')],
)
def test_a_tool_can_end_the_run_and_carry_its_reply(runs, tool, arguments, reply):
    records = [Claude.user("Count"), uses(tool, **arguments), Claude.result("c1", "ok", toolEndsTurn=True)]
    assert runs(*records) == [("success", "Count", reply)]


def test_the_end_marker_ends_a_run_only_once_its_calls_are_answered(runs):
    end = Claude.record("system", subtype="turn_duration")
    assert runs(*working(), end)[0][0] == "running"
    assert runs(*working(), Claude.result("c1", "1 passed"), end)[0][0] == "success"


def test_a_failed_run_says_why(read):
    error = Claude.assistant('API Error: 401 {"error":{"message":"The token has expired."}}', isApiErrorMessage=True)
    seen = read(Claude.user("Hello"), error)
    assert seen.all(Halt, "text") == ["API Error: 401 The token has expired."]
    assert seen.reader.ending().outcome == "failed"


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("<tool_use_error>Cancelled: parallel tool call Bash(mypy) errored</tool_use_error>", "refused"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", "refused"),
        ("Permission to use Bash with command pytest has been denied.", "refused"),
        ("Permission for this action was denied by the auto mode classifier.", "refused"),
        ("PreToolUse:Bash hook error: use the wrapper", "refused"),
        ("[Tool call skipped: the turn ended.]", "refused"),
        ("[Tool call not completed: an approval request expired.]", "refused"),
        ("Exit code 137\n[Request interrupted by user for tool use]", "refused"),
        ("[Tool call result not in this copy: see the original.]", "unknown"),
        ("Exit code 1\nPermission to acme/shop.git denied to dev.", "failed"),
        ("Exit code 1\nthe user said: hello", "failed"),
        ("2 failed", "failed"),
    ],
)
def test_a_call_that_never_ran_did_not_fail(read, output, status):
    seen = read(*working(), Claude.result("c1", output, is_error=True))
    assert (seen.all(Result, "status"), seen.all(Ruling, "text")) == ([status], [])


@pytest.mark.parametrize(
    ("rest", "rulings"),
    [
        ("To tell you how to proceed, the user said:\nuse SQLite", [("use SQLite", "")]),
        ("The user provided the following reason for the rejection:  use SQLite", [("use SQLite", "")]),
        ("STOP what you are doing.", []),
        (
            'the user said:\nThe user wants to clarify these questions.\n- "Which?"\n  Answer: Red\n- "When?"\n  (No)',
            [("Red", "Which?")],
        ),
    ],
)
def test_the_reason_for_a_refusal_is_the_users_word(read, rest, rulings):
    assert read(*working(), Claude.result("c1", REJECTED + rest, True)).all(Ruling, "text", "question") == rulings


@pytest.mark.parametrize(
    ("details", "status", "answers"),
    [
        ({"answers": {"Which?": "Red"}, "annotations": {"Which?": {"notes": "dark"}}}, "ok", ["Red", "dark"]),
        ({"answers": {"Which?": "Red"}, "annotations": {"Which?": {"notes": "Red"}}}, "ok", ["Red"]),
        (None, "ok", ["Blue"]),
        ({"answers": {}}, "refused", []),
    ],
)
def test_a_question_and_its_answers(read, details, status, answers):
    answered = Claude.result("c1", 'User has answered your questions: "Which?"="Blue".', toolUseResult=details)
    seen = read(Claude.user("Paint"), uses("AskUserQuestion", questions=[{"question": "Which?"}]), answered)
    assert seen.all(Call, "action", "subject") == [("question", "Which?")]
    assert seen.all(Result, "status") == [status]
    assert seen.all(Ruling, "question", "text") == [("Which?", answer) for answer in answers]


def test_a_plan_is_said_and_then_waits(read):
    seen = read(Claude.user("Plan it"), uses("ExitPlanMode", plan="1. Move"))
    assert (seen.all(Say, "text", "proposal"), seen.all(Call, "action")) == ([("1. Move", True)], ["question"])


@pytest.mark.parametrize(
    ("before", "prompt", "goals"),
    [
        (working(), "Fix the totals", ["all pass"]),
        ([unmarked("<command-name>/goal</command-name><command-args>all pass</command-args>")], "/goal all pass", []),
    ],
)
def test_a_goal_is_told_once(read, before, prompt, goals):
    said = "<local-command-stdout>Goal set: all pass</local-command-stdout>"
    seen = read(*before, Claude.record("system", subtype="local_command", content=said))
    assert (seen.all(Prompt, "text"), seen.all(Objective, "text")) == ([prompt], goals)


POLLED = (
    "<retrieval_status>success</retrieval_status><task_id>b1</task_id><status>{}</status>{}<output>2 failed</output>"
)


@pytest.mark.parametrize(
    ("later", "ended"),
    [
        (Claude.result("c2", POLLED.format("completed", "<exit_code>1</exit_code>")), [(True, "2 failed")]),
        (Claude.result("c2", POLLED.format("completed", "<exit_code>0</exit_code>")), [(False, "2 failed")]),
        (Claude.result("c2", POLLED.format("running", "")), []),
        (Claude.result("c2", "", toolUseResult={"task_id": "b1", "message": "Stopped"}), [(None, "")]),
        (
            Claude.result("c2", "<status>failed</status><stderr>no</stderr>", toolUseResult={"shellId": "b1"}),
            [(True, "no")],
        ),
        (queued(notice("killed", "It was stopped")), [(None, "It was stopped")]),
    ],
)
def test_a_background_job_names_its_log_and_ends_with_its_output(read, later, ended):
    began = Claude.result("c1", "Command running in background with ID: b1. Output is being written to: /t/b1.output.")
    seen = read(*working(), began, later)
    assert seen.all(Result, "job", "log")[0] == ("b1", "/t/b1.output")
    assert seen.all(JobEnded, "job", "failed", "output") == [("b1", *end) for end in ended]


def test_a_workflow_is_a_delegation_that_reports(read):
    seen = read(
        Claude.user("Audit"),
        uses("Workflow", script="export const meta = {name: 'a', description: 'Audit the routes'}"),
        Claude.result("c1", "Launched", toolUseResult={"status": "async_launched", "taskId": "b1"}),
        Claude.assistant("Started."),
        Claude.user(notice("completed", 'Dynamic workflow "Audit" completed', "<result>Two are open</result>")),
    )
    assert seen.all(Call, "action", "subject") == [("delegation", "Audit the routes")]
    assert seen.all(JobEnded, "job", "output") == [(*seen.all(Result, "job"), "Two are open")]
    assert len(seen.all(Report)) == 1


@pytest.mark.parametrize(
    ("tool", "body", "reports"), [("Agent", "Done", 1), ("Agent", '{"type":"idle"}', 0), ("Read", "Done", 0)]
)
def test_a_teammate_reports_only_to_a_session_that_delegated(read, tool, body, reports):
    message = Claude.user(f'<teammate-message teammate_id="db">{body}</teammate-message>')
    assert len(read(Claude.user("Go"), uses(tool), Claude.assistant("Sent."), message).all(Report)) == reports


def test_outside_tools_and_scripts(read):
    seen = read(
        Claude.user("Ship"),
        uses("mcp__forge__merge_pull_request", repo="shop", number=7),
        uses("mcp__forge__get_issue", "c2", number=3),
        uses("REPL", "c3", code="await tools.Bash({})"),
    )
    assert seen.all(Call, "action", "subject") == [
        ("other", "repo=shop number=7"),
        ("read", "number=3"),
        ("unread", ""),
    ]
    assert seen.reader.health.unread_calls == 1


def test_the_users_title_wins_and_none_changes_a_finished_run(read):
    seen = read(
        {"type": "summary", "summary": "Another session's", "leafUuid": "elsewhere"},
        {"type": "ai-title", "aiTitle": "First"},
        *working(),
        {"type": "custom-title", "customTitle": "Mine"},
        {"type": "ai-title", "aiTitle": "Second"},
        Claude.assistant("Done."),
        {"type": "custom-title", "customTitle": "Late"},
    )
    assert [title for title in seen.all(Context, "title") if title] == ["First", "Mine"]


@pytest.mark.parametrize(
    ("cwd", "repository"),
    [
        ("/work/shop/.claude/worktrees/vat/src", "/work/shop"),
        ("/work/shop/.worktrees/2", "/work/shop"),
        ("C:\\work\\shop\\.claude\\worktrees\\vat", "C:\\work\\shop"),
        ("/home/dev/.claude/worktrees/vat", None),
        ("/work/worktrees/shop", None),
    ],
)
def test_a_worktree_names_its_repository(read, cwd, repository):
    assert read(Claude.user("Hello", cwd=cwd)).all(Context, "repository") == [repository]


def test_a_fork_continues_the_session_that_it_copies(read):
    copy = [Claude.user("Hello"), Claude.assistant("Hi.", requestSessionId="s0")]
    seen = read(*copy, *Claude.run("Go on", "Done."))
    assert [pair for pair in seen.all(Context, "session_id", "continues") if pair[1]] == [("s1", "s0")]


def test_a_workflows_journal_is_no_transcript(tmp_path):
    write(tmp_path / "s1.jsonl", Claude.run("Hello", "Hi."))
    journal = write(tmp_path / "s1/subagents/workflows/wf_1/journal.jsonl", [{"type": "started", "key": "k"}] * 4)
    assert HOSTS["claude-code"].transcript_of(str(journal)) is None
    assert canvasd("explain", tmp_path).stderr == ""


def test_a_subagents_calls_are_counted_where_the_host_says(read):
    seen = read(
        Claude.user("Delegate"),
        Claude.result("c1", "All fixed.", toolUseResult={"status": "completed", "totalToolUseCount": 0}),
        Claude.result("c2", "Fixed.\n<usage>total_tokens: 9\ntool_uses: 4</usage>"),
        Claude.result("c3", "grep found tool_uses: 4"),
        unmarked(notice("completed", "Agent done", "<usage><tool_uses>7</tool_uses></usage>")),
    )
    assert (seen.all(Result, "calls"), seen.all(JobEnded, "calls")) == ([0, 4, None], [7])


def test_a_run_that_the_host_halts_is_over_with_its_cause(read):
    limit = Claude.record("attachment", attachment={"type": "max_turns_reached", "maxTurns": 1})
    seen = read(*working(), Claude.result("c1", "ok"), limit)
    assert (seen.reader.ending().outcome, seen.all(Halt, "text")) == ("failed", ["The run reached its limit of turns."])


def test_a_rejected_plan_has_had_its_answer_and_a_dismissed_question_has_not(read):
    asked = [uses("ExitPlanMode", plan="Round up"), Claude.result("c1", REJECTED, True)]
    asked += [uses("AskUserQuestion", "c2"), Claude.result("c2", REJECTED, True)]
    assert read(Claude.user("Plan it"), *asked).all(Result, "status") == ["failed", "refused"]
