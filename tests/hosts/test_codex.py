"""Who spoke, what ran and how it ended, in Codex's records."""

import json
from contextlib import closing

import pytest

from canvasd.hosts.codex.script import inner_calls
from canvasd.model.events import (
    Call,
    Context,
    Halt,
    JobEnded,
    Objective,
    Plan,
    Prompt,
    Report,
    Result,
    Rewind,
    Ruling,
    Say,
    Steer,
)
from canvasd.query.evidence import Resolver
from tests.hosts.reading import Read
from tests.rig import Rig, receipts_in
from tests.samples import Codex, append, explained, write

TWO = 'const [a, b] = await Promise.all([tools.exec_command({cmd: "lint"}), tools.exec_command({cmd: "test"})]);'


@pytest.fixture
def read(tmp_path):
    """Reads the records as the rest of an open turn."""
    return lambda *records: Read("codex", tmp_path / "t1.jsonl", [Codex.meta("t1"), *asked("Fix it"), *records])


@pytest.fixture
def runs(tmp_path):
    return lambda *records, **meta: explained(write(tmp_path / "t1.jsonl", [Codex.meta("t1", **meta), *records]))


def gist(runs):
    return [(run["outcome"], run["user_text"], run["assistant_text"]) for run in runs]


def event(kind, **fields):
    return Codex.record("event_msg", type=kind, **fields)


def item(kind, **fields):
    return event("item_completed", item={"type": kind, **fields})


def asked(text, turn="u1"):
    return [event("task_started", turn_id=turn), event("user_message", message=text)]


def call(tool, call_id="c1", namespace=None, **arguments):
    fields = {"name": tool, "call_id": call_id, "namespace": namespace, "arguments": json.dumps(arguments)}
    return Codex.record("response_item", type="function_call", **fields)


def script(source, call_id="c1"):
    return Codex.record("response_item", type="custom_tool_call", name="exec", call_id=call_id, input=source)


def output(text, call_id="c1"):
    return Codex.record("response_item", type="function_call_output", call_id=call_id, output=text)


def printed(*texts, call_id="c1", header="Script completed"):
    blocks = [f"{header}\nWall time 1 seconds\nOutput:\n", *texts]
    return output([{"type": "input_text", "text": text} for text in blocks], call_id)


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\nFix it\n", "Fix it"),
        ("# Files mentioned by the user:\r\n\r\n## My request:\r\nFix it", "Fix it"),
        ("# Diff comments:\nRename x\n\n## My request for Codex:\n", "```\n# Diff comments:\nRename x\n```"),
        ("Explain this:\n## My request for Codex:\nhi", "Explain this:\n## My request for Codex:\nhi"),
        ("<system_instruction>Never rename.</system_instruction>\nFix it", "Fix it"),
        ("[$ship](/skills/ship/SKILL.md) now", "$ship now"),
        (
            "PLEASE IMPLEMENT THIS PLAN:\n# Round\nNever guess",
            "Implement the plan: Round\n\n```\n# Round\nNever guess\n```",
        ),
        ("Automation: Triage\nAutomation ID: t\nLast run: never\n\nSort the bugs", "Sort the bugs"),
        ("<heartbeat><instructions>Look</instructions></heartbeat>", None),
        (
            '<send_user_message_question_reply>[{"question":"Which?","answer":"Red"}]</send_user_message_question_reply>',
            "Red",
        ),
    ],
)
@pytest.mark.parametrize("layout", [("items",), ("responses", "items")])
def test_a_prompt_is_only_what_the_user_typed(runs, stored, typed, layout):
    assert gist(runs(*Codex.turn(stored, "Done.", layout=layout))) == [("success", typed, "Done.")]


def test_another_threads_message_is_a_prompt_only_as_this_threads_brief(runs):
    message = "<codex_delegation><input>Fix a &amp; b</input></codex_delegation>"
    found = runs(*Codex.turn(message, "Done."), *Codex.turn(message, "Noted."))
    assert [run["user_text"] for run in found] == ["Fix a & b", None]


def test_a_final_answer_settles_into_one_receipt_whether_or_not_the_turn_is_closed(tmp_path):
    rig = Rig(tmp_path / "rig", [("codex", tmp_path)], triggerMode="always", minMessages=1).enabled_long_ago()
    answer = event("agent_message", message="Done.", phase="final_answer")
    path = write(tmp_path / "sessions/t1.jsonl", [Codex.meta("t1"), *asked("Fix it"), answer])
    rig.poll()
    assert receipts_in(rig.out) == []
    rig.settle()
    (receipt,) = receipts_in(rig.out)
    append(path, [event("task_complete", turn_id="u1")])
    rig.settle().stop()
    assert receipts_in(rig.out) == [receipt]


def test_a_reply_has_no_lines_for_the_app(runs):
    reply = 'Pushed.\n\n::git-push{cwd="/work"}\n<oai-mem-citation>x</oai-mem-citation>'
    assert runs(*Codex.turn("Push", reply))[0]["assistant_text"] == "Pushed."


@pytest.mark.parametrize(
    ("phase", "after", "outcome"),
    [
        ("final_answer", [], "success"),
        ("final_answer", [call("exec_command", cmd="ls")], "running"),
        ("final_answer", [item("HookPrompt")], "running"),
        ("final_answer", [event("turn_aborted")], "aborted"),
        ("commentary", [event("token_count")], "running"),
        (None, [], "running"),
        (None, [event("token_count")], "success"),
        (None, [call("exec_command", cmd="ls"), event("token_count")], "running"),
    ],
)
def test_a_final_answer_looks_finished_until_more_comes(runs, phase, after, outcome):
    records = [*asked("Fix it"), event("agent_message", message="Done.", phase=phase), *after]
    (early,) = runs(*records)
    (whole,) = runs(*records, event("task_complete", turn_id="u1"))
    assert (early["outcome"], early["run_id"]) == (outcome, whole["run_id"])


@pytest.mark.parametrize(
    "ending",
    [
        [event("task_complete", error={"message": '{"error": {"message": "Out of quota."}}'})],
        [event("error", message="Out of quota."), event("task_complete")],
    ],
)
def test_a_failed_run_says_why(read, runs, ending):
    assert read(*ending).all(Halt, "text") == ["Out of quota."]
    assert runs(*asked("Fix it"), *ending)[0]["outcome"] == "failed"


def test_a_plan_is_the_reply_with_the_words_around_it(read, runs):
    records = [
        item("Plan", text="1. Move\n"),
        item("AgentMessage", content="Tell me.", phase="final_answer"),
        event("task_complete", last_agent_message="Tell me."),
    ]
    assert read(*records).all(Say, "proposal") == [True, True]
    assert gist(runs(*asked("Plan it"), *records)) == [("success", "Plan it", "1. Move\n\nTell me.")]


def test_a_goal_counts_once(read):
    goals = [event("thread_goal_updated", goal={"objective": text}) for text in ("Port it", "Port it", "Test it")]
    assert read(*goals).all(Objective, "text") == ["Port it", "Test it"]


def test_a_rollback_undoes_the_latest_turns(read):
    undo = [event("thread_rolled_back", num_turns=count) for count in (2, 1, 1)]
    seen = read(*asked("Second", "u2"), *asked("Third", "u3"), *undo)
    prompts = {record.id: text for record, text in seen.all(Prompt, "record", "text") if text}
    assert [prompts[undone] for undone in seen.all(Rewind, "record_id")] == ["Second", "Fix it"]


def test_a_review_is_one_finished_run_though_it_holds_the_reviewers_turn(runs):
    found = runs(
        event("entered_review_mode", turn_id="outer", user_facing_hint="current changes"),
        *asked("Review the changes and give findings.", "inner"),
        event("exited_review_mode", turn_id="outer"),
        event("agent_message", message="Looks fine."),
        event("task_complete", turn_id="outer"),
        *Codex.turn("Thanks", "Welcome."),
    )
    assert gist(found) == [("success", "/review current changes", "Looks fine."), ("success", "Thanks", "Welcome.")]


@pytest.mark.parametrize(
    ("role", "count"), [({"other": "guardian"}, 0), ("memory_consolidation", 0), ({"thread_spawn": {}}, 1)]
)
def test_the_hosts_own_chores_are_no_work(runs, role, count):
    assert len(runs(*Codex.turn("Judge this", "{}"), source={"subagent": role})) == count


@pytest.mark.parametrize(
    ("answer", "status", "rulings"),
    [
        ([output('{"answers": {"the_colour": {"answers": ["Red"]}}}')], "ok", [("the colour", "Red")]),
        ([output('{"answers": {}}')], "refused", []),
    ],
)
def test_a_question_and_its_answer(read, answer, status, rulings):
    seen = read(call("request_user_input", questions=[{"id": "the_colour", "question": "Which?"}]), *answer)
    assert (seen.outcomes(), seen.all(Ruling, "question", "text")) == ([("Which?", status, "")], rulings)


def test_a_question_that_does_not_hold_the_run_up_is_open_until_answered(read):
    question = [call("request_user_input_async", questions=[{"title": "Which?"}]), output('{"accepted": true}')]
    answer = json.dumps([{"questionItemId": '["tool","c1",0]', "question": "Which?", "answer": "Red"}])
    reply = f"<send_user_message_question_reply>{answer}</send_user_message_question_reply>"
    assert read(*question).outcomes() == []
    seen = read(*question, event("user_message", message=reply))
    assert (seen.outcomes(), seen.all(Ruling, "text"), seen.all(Steer)) == ([("Which?", "ok", "")], ["Red"], [])


@pytest.mark.parametrize(
    ("result", "status"),
    [
        (item("CommandExecution", id="c1", command=["sh", "-c", "test"], status="declined"), "refused"),
        (output("exec command rejected by user"), "refused"),
        (output("aborted by user after 2s"), "refused"),
        (output("Process exited with code 1\nOutput:\npush rejected by user policy"), "failed"),
        (output(f"Command: {'x' * 500}\nProcess exited with code 0\nOutput:\nfine"), "ok"),
    ],
)
def test_a_call_that_never_ran_did_not_fail(read, result, status):
    assert read(call("exec_command", cmd="test"), result).all(Result, "status") == [status]


def test_a_patch_given_to_the_shell_is_an_edit(read):
    seen = read(call("shell", command=["apply_patch", "*** Begin Patch\n*** Update File: a.py\n"]))
    assert seen.all(Call, "action", "paths") == [("edit", ("a.py",))]


@pytest.mark.parametrize(
    ("source", "commands"),
    [
        ("// tools.not_this()\ntools.exec_command({ cmd: 'echo \"tools.nor_this()\"' })", ['echo "tools.nor_this()"']),
        ('const cmd = "make"; await tools.exec_command({cmd, workdir: "/srv"})', ["make"]),
        ('const dir = "src"; tools.exec_command({cmd: `lint ${dir} ${more()}`})', ["lint src ${_}"]),
        ('tools.exec_command({cmd: "git commit -m " + quote(text)})', ["git commit -m ${_}"]),
        ('tools.exec_command({cmd: "echo \\u00e9 \\ud83d\\ude00", tty: true})', ["echo é 😀"]),
        ("tools.exec_command({cmd: pick()})", [None]),
    ],
)
def test_commands_are_found_in_a_script_as_a_model_would_write_it(source, commands):
    assert [arguments.get("cmd") for _, arguments in inner_calls(source)] == commands


@pytest.mark.parametrize(
    ("printing", "texts", "statuses"),
    [
        (
            "text(a); text(b)",
            ['{"exit_code":0,"output":"clean"}', '{"output":"1 red","exit_code":1}'],
            ("ok", "failed"),
        ),
        ("text(a.output); text(b.output)", ["clean", "1 red"], ("unknown", "unknown")),
        ('text("LINT\\n" + a.output + "\\nTEST\\n" + b.output)', ["LINT\nclean\nTEST\n1 red"], ("unknown", "unknown")),
        ("text(`exit=${a.exit_code}`)", ["A exit=0\nclean\nB exit=1\n1 red"], ("ok", "failed")),
        ("text(`exit=${a.exit_code}`)", ["clean\nexit=0", "1 red\nexit=1"], ("ok", "failed")),
    ],
)
def test_each_command_in_a_script_gets_its_own_result(read, printing, texts, statuses):
    lint, test = read(script(TWO + printing), printed(*texts)).outcomes()
    assert (lint[:2], test[:2]) == (("lint", statuses[0]), ("test", statuses[1]))
    assert ["clean" in lint[2], "red" in lint[2], "clean" in test[2], "red" in test[2]] == [True, False, False, True]


def test_a_plan_is_found_in_a_script(read):
    source = """tools.update_plan({plan: [{status: "completed", step: "One"}, {step: 'Two', status: 'pending'}]})"""
    (steps,) = read(script(source)).all(Plan, "steps")
    assert [(step.text, step.state) for step in steps] == [("One", "done"), ("Two", "pending")]


def test_a_commands_own_json_is_not_its_exit_code(read):
    seen = read(script('text((await tools.exec_command({cmd: "cat log"})).output)'), printed('{"exit_code": 1}'))
    assert seen.outcomes() == [("cat log", "unknown", '{"exit_code": 1}')]


def test_a_script_may_poll_its_own_command(read):
    source = 'r = await tools.exec_command({cmd: "test"}); text(r); text(tools.write_stdin({session_id: r.session_id}))'
    seen = read(script(source), printed('{"session_id":7,"output":"a"}', '{"exit_code":1,"output":"b"}'))
    assert seen.outcomes()[0] == ("test", "failed", "ab")


@pytest.mark.parametrize(
    ("keys", "ending"), [("", (True, "1 red", 1)), ("\\u0003", (None, "1 red", None))], ids=["exits", "is stopped"]
)
def test_a_slow_command_is_followed_through_its_cell_and_its_polls(read, keys, ending):
    seen = read(
        script('text(await tools.exec_command({cmd: "test"}))'),
        output("Script running with cell ID 3\nWall time 10 seconds\nOutput:\n"),
        call("wait", "c2", cell_id="3"),
        printed('{"session_id":7,"output":"begun"}', call_id="c2"),
        script(f'text(await tools.write_stdin({{session_id: 7, chars: "{keys}"}}))', "c3"),
        printed('{"exit_code":1,"output":"1 red"}', call_id="c3"),
    )
    assert seen.all(Result, "status", "job")[0] == ("running", "c1/0")
    assert seen.all(JobEnded, "job", "failed", "output", "exit_code") == [("c1/0", *ending)]


def test_a_poll_reads_its_commands_log(read):
    seen = read(
        call("exec_command", cmd="test"),
        output("Process running with session ID 7\nOutput:\n"),
        call("write_stdin", "c2", session_id=7),
        output("Process exited with code 0\nOutput:\n3 passed", "c2"),
    )
    assert seen.outcomes()[1] == (seen.all(Result, "log")[0], "ok", "3 passed")
    assert seen.all(JobEnded, "job", "failed") == [("c1", False)]


@pytest.mark.parametrize(
    ("items", "last", "unread"),
    [
        ([], ("unread", ""), 1),
        ([item("CommandExecution", id="x", command=["sh", "-c", "test"], status="completed")], ("command", "test"), 0),
    ],
)
def test_a_computed_command_is_unread_unless_the_host_stored_it(read, items, last, unread):
    seen = read(script("await tools.exec_command({cmd: pick()})"), *items, printed("done"))
    assert (seen.all(Call, "action", "subject")[-1], seen.reader.health.unread_calls) == (last, unread)
    assert set(seen.all(Call, "id")) == set(seen.all(Result, "call_id")) == {"c1/0"}


@pytest.mark.parametrize(("command", "jobs"), [("pick()", []), ("`test ${pick()}`", ["c1/0"])])
def test_a_slow_computed_command_leaves_no_job_running(read, command, jobs):
    seen = read(
        script(f"await tools.exec_command({{cmd: {command}}})"),
        output("Script running with cell ID 3\nOutput:\n"),
        item("CommandExecution", id="x", command=["sh", "-c", "test a"], status="completed"),
    )
    assert [job for job in seen.all(Result, "job") if job] == seen.all(JobEnded, "job") == jobs


ASKED = {"server": "apps", "tool": "forge.create_pull_request", "arguments": {"title": "Round totals"}}
OPENED = {"content": [{"type": "text", "text": "Done."}], "structuredContent": {"url": "https://forge.test/pull/7"}}


@pytest.mark.parametrize(
    "made",
    [
        script('await tools.mcp__apps__forge_create_pull_request(body); text("ok")'),
        call("_create_pull_request", namespace="mcp__apps__forge"),
    ],
)
@pytest.mark.parametrize(
    ("stored", "status", "shown"),
    [
        (item("McpToolCall", id="x", result=OPENED, **ASKED), "ok", "/pull/7"),
        (event("mcp_tool_call_end", call_id="x", invocation=ASKED, result={"Ok": OPENED}), "ok", "/pull/7"),
        (event("mcp_tool_call_end", call_id="x", invocation=ASKED, result={"Err": "timed out"}), "failed", "timed out"),
        (item("McpToolCall", id="x", error={"message": "user rejected it"}, **ASKED), "refused", "rejected"),
    ],
)
def test_a_connector_gives_its_whole_result(read, made, stored, status, shown):
    seen = read(made, stored, printed("ok"))
    ((subject, found, text),) = seen.outcomes()
    assert (subject, found, shown in text) == ("Round totals", status, True)
    assert set(seen.all(Call, "name")) == {"mcp__apps__forge_create_pull_request"}


def test_an_older_releases_wait_hands_over_the_report(read):
    seen = read(
        call("spawn_agent", message="Count"),
        output('{"agent_id": "a1"}'),
        call("wait", "c2", ids=["a1"]),
        output('{"status": {"a1": {"completed": "Two."}}}', "c2"),
    )
    assert seen.all(JobEnded, "job", "output") == [(seen.all(Result, "job")[0], "Two.")]
    assert len(seen.all(Report)) == 1


def test_what_the_host_is_known_to_store_is_not_unknown(read):
    items = [item(kind) for kind in ("HookPrompt", "ImageView", "ImageGeneration", "Extension")]
    kinds = ("tool_search_call", "tool_search_output", "image_generation_call", "compaction", "web_search_call")
    seen = read(*items, *(Codex.record("response_item", type=kind) for kind in kinds), item("SomethingNew"))
    assert seen.reader.health.unknown == 1
    assert seen.all(Call, "name") == ["tool_search", "image_generation", "web_search"]


def test_a_thread_says_where_it_comes_from(tmp_path):
    git = {"branch": "main", "repository_url": "https://forge.test/shop.git"}
    records = [
        Codex.meta("t1", forked_from_id="t0", git=git),
        Codex.meta("t0", git={"branch": "the-parents"}),
        Codex.meta("t1", git={"branch": "vat"}),
    ]
    assert Read("codex", tmp_path / "t1.jsonl", records).all(Context, "continues", "remote", "branch") == [
        ("t0", "https://forge.test/shop.git", "main"),
        (None, None, "vat"),
    ]


def test_a_thread_has_the_name_that_it_had_at_the_time(tmp_path):
    names = [("t1", "First", 2001), ("t1", "Second", 2002), ("t2", "Another's", 2003), ("t1", "Later", 2999)]
    entries = [
        {"id": thread, "thread_name": name, "updated_at": f"{year}-01-01T00:00Z"} for thread, name, year in names
    ]
    write(tmp_path / "session_index.jsonl", entries)
    seen = Read("codex", tmp_path / "sessions/2026/01/01/t1.jsonl", [Codex.meta("t1"), *Codex.turn("Hello", "Hi.")])
    assert [title for title in seen.all(Context, "title") if title] == ["Second"]


def test_a_review_comment_is_read_as_plain_words(runs):
    card = '::code-comment{title="[P1] Off by one" body="The \\"last\\" row is lost." file="a.py" start=7 priority=1}'
    [run] = runs(*Codex.turn("Review it", f"{card}\n\nOne finding."))
    assert run["assistant_text"] == '- [P1] Off by one (a.py:7): The "last" row is lost.\n\nOne finding.'


FAILING = json.dumps({"exit_code": 1, "output": "1 failed"})
TESTED = 'const r = await tools.exec_command({cmd: "pytest"}); text(r);'


@pytest.mark.parametrize(
    "rest",
    [
        'if (r.exit_code === 0) text(await tools.exec_command({cmd: "git push"}));',
        "if (r.exit_code === 0) await tools.mcp__forge__merge_pull_request({number: 4});",
        'await Promise.allSettled([tools.apply_patch("*** Update File: a.py")]);',
        "r.exit_code || await tools.mcp__forge__merge_pull_request({number: 4});",
    ],
)
def test_a_call_that_a_script_may_not_have_reached_is_not_known_to_have_run(read, rest):
    tested, doubtful = read(script(TESTED + rest), printed(FAILING)).all(Result, "status", "exit_code", "output")
    assert (tested, doubtful[:2]) == (("failed", 1, "1 failed"), ("unknown", None))


def test_a_script_that_throws_takes_back_nothing(read):
    source = f'await tools.apply_patch("*** Update File: a.py"); {TESTED} r.x.y'
    seen = read(script(source), printed(FAILING, "Script error:\nTypeError: no y", header="Script failed"))
    assert seen.all(Result, "status", "exit_code") == [("unknown", None), ("failed", 1)]


def test_a_scripts_notice_is_not_its_result(read):
    notice = Codex.record("response_item", type="custom_tool_call_output", call_id="c1", name="exec", output="halfway")
    assert read(script(TESTED), notice, printed(FAILING)).outcomes() == [("pytest", "failed", "1 failed")]


def test_raw_strings_and_tools_called_by_name(read):
    source = r'await tools["exec_command"]({cmd: String.raw`grep "\n" a`}); await tools[found]({})'
    assert read(script(source)).all(Call, "action", "subject") == [("command", r'grep "\n" a'), ("unread", "")]


def test_a_command_with_no_exit_code_has_not_passed(read):
    ended = item("CommandExecution", id="c1", command=["pytest"], status="completed", aggregated_output="..")
    assert read(call("exec_command", cmd="pytest"), ended).outcomes() == [("pytest", "unknown", "..")]


def test_the_evidence_of_a_command_that_ended_in_an_event_holds_its_output(read):
    ended = event("exec_command_end", call_id="c1", command=["pytest"], exit_code=1, aggregated_output="1 failed")
    [record] = read(call("shell_command", command="pytest"), ended).all(Result, "record")
    with closing(Resolver([])) as resolver:
        assert "1 failed" in resolver.resolve("codex", record.locate("c1")).text
