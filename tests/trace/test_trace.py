"""What a receipt's map says."""

import json
import time
from itertools import pairwise

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from canvasd import canvas
from canvasd.daemon.demo import SAMPLE
from canvasd.model.cut import CLOSING_BYTES, EXCERPT_BYTES
from tests.drafts import drafts
from tests.rig import HANDOFF, assistant, edit, run, sh, tool, user
from tests.samples import Claude, Codex, write
from tests.support import canvasd, shared

GOAL = "Upgrade the ORM without touching the production database"
CLOSURE = ("that's everything, wrap it up", "The upgrade is complete. All work is finished and the ticket is closed.")


@pytest.fixture
def maps(tmp_path):
    return lambda records, **policy: drafts(
        write(tmp_path / "s.jsonl", records), trigger_mode="always", min_messages=1, **policy
    )


def shown(draft, *kinds):
    return [
        (node.label + f" ({node.detail})" * bool(node.detail), node.state)
        for node in draft.trace.nodes
        if node.kind in kinds
    ]


def codes(draft):
    return [finding.code for finding in draft.receipt.findings]


def test_the_sample_says_what_fails_what_is_open_and_what_was_done(tmp_path):
    canvasd("scan", SAMPLE, "--out", tmp_path)
    (folder,) = tmp_path.glob("*Z-*")
    trace, receipt = (json.loads((folder / name).read_text()) for name in ("trace.json", "receipt.json"))
    nodes = {node["label"]: node for node in trace["nodes"]}

    failing = nodes["pytest tests/test_cart.py, 3 attempts"]
    assert failing["state"] == nodes["./deploy.sh staging"]["state"] == "failed"
    assert nodes["./deploy.sh staging"]["detail"].startswith("Migration 0042 failed")
    assert nodes["Run the dedupe before migration 0042"]["state"] == "pending"
    assert [(found["code"], found["node_id"]) for found in receipt["findings"]] == [
        ("unsupported_claim", failing["id"])
    ]
    assert receipt["counts"] == {"failing": 2, "open": 1, "blocked": 1}
    assert "assert 2000 == 1800" in (folder / failing["refs"][0]).read_text()
    assert "⚠ pytest last failed" in " ".join((folder / "canvas.mmd").read_text().split())
    assert {path.stat().st_mode & 0o777 for path in [folder, *folder.rglob("*")]} == {0o700, 0o600}

    canvasd("build", "--from-file", folder / "trace.json", "--base-dir", folder, "--out", tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (folder / "canvas.json").read_bytes()


def test_a_wider_run_fixes_a_failure_and_a_narrower_one_does_not(maps):
    (wider,) = maps(run(GOAL, "ok", sh("pytest tests/test_cart.py", 1), sh("pytest")))
    (narrower,) = maps(run(GOAL, "ok", sh("pytest", 1), sh("pytest tests/test_cart.py")))
    assert shown(wider, "check") == [("pytest (failed, then passed)", "done")]
    assert [state for _, state in shown(narrower, "check")] == ["done", "failed"]


def test_grep_finding_nothing_is_no_failure_but_a_failed_command_is(maps):
    (draft,) = maps(run(GOAL, "ok", sh("grep -rn tax .", 1), sh("./seed.py", 2, "no such table")))
    assert [node.label for node in draft.trace.nodes if node.state == "failed"] == ["./seed.py"]


def test_a_refused_command_is_not_reported_as_failing(maps):
    call = Claude.assistant(Claude.bash("c", "npm install"), stop="tool_use")
    refusal = Claude.result("c", "no", is_error=True, toolDenialKind="user-rejected")
    (draft,) = maps([Claude.user(GOAL), call, refusal, Claude.assistant("ok")])
    assert shown(draft, "command") == [("npm install (refused)", "skipped")]


def test_output_is_kept_only_for_checks_and_failures(maps):
    first = run(GOAL, "ok", sh("./a", 0, "QUIET"), sh("cat b", 0, "QUIET"), sh("./c", 1, "LOUD-1"))
    draft = maps(first + run("test it", "ok", sh("pytest", 0, "LOUD-2")))[-1]
    text = "".join(draft.excerpts.values())
    assert "QUIET" not in text and "LOUD-1" in text and "LOUD-2" in text


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ([sh("pytest"), edit("cart.py")], ["unverified_edit"]),
        ([sh("pytest"), sh("sed -i s/a/b/ cart.py")], ["unverified_edit"]),
        ([edit("cart.py"), sh("pytest")], []),
        ([edit("cart.py"), sh("pytest"), edit("HANDOFF.md")], []),
    ],
)
def test_unverified_edit(maps, work, expected):
    assert codes(maps(run(GOAL, "ok", *work))[0]) == expected


def test_the_shared_claim_cases_end_to_end(maps):
    cases = [json.loads(line) for line in shared("cases/claims.jsonl").read_text().splitlines()]
    assert [
        case["id"] for case in cases if ("unsupported_claim" in codes(maps(case["messages"])[-1])) != case["warn"]
    ] == []


def test_a_background_job_runs_until_its_notice_comes(maps):
    notice = "<task-notification><tool-use-id>c</tool-use-id><status>failed</status><summary>exit code 1</summary>"
    started = Claude.result("c", "started", toolUseResult={"backgroundTaskId": "b"})
    records = [Claude.user(GOAL), Claude.assistant(Claude.bash("c", "pytest"), stop="tool_use"), started]
    before, after = maps([*records, Claude.assistant("It runs."), *Claude.run(notice, "It failed.")])
    assert shown(before, "check") == [("pytest", "running")]
    assert shown(after, "check") == [("pytest", "failed")]


def test_a_command_whose_result_a_script_hid_is_not_called_done(maps):
    script = 'await tools.exec_command({cmd: "npm test"}); text("done");'
    call = Codex.record("response_item", type="custom_tool_call", name="exec", call_id="c", input=script)
    output = Codex.record("response_item", type="custom_tool_call_output", call_id="c", output="Script completed\ndone")
    (draft,) = maps([Codex.meta("t"), *Codex.turn(GOAL, "ok", call, output)])
    assert shown(draft, "check") == [("npm test (result not seen)", "unknown")]


def test_a_reply_in_several_records_is_one_node_with_all_of_them(maps):
    parts = [Claude.assistant(text, message_id="m") for text in ("First.", "Second.")]
    (draft,) = maps([Claude.user(GOAL), *parts])
    closing = draft.trace.meta.closing
    assert draft.excerpts[closing] == "First.\n\nSecond.\n"
    assert [at.record_id for at in draft.receipt.locators[closing]] == [part["uuid"] for part in parts]


def test_a_plan_follows_its_latest_version(maps):
    def plan(**steps):
        return tool("update_plan", plan=[{"step": step, "status": status} for step, status in steps.items()])

    (draft,) = maps(run(GOAL, "ok", plan(a="pending", b="pending"), plan(a="completed", c="in_progress")))
    assert shown(draft, "plan") == [("a", "done"), ("c", "running")]


def test_undone_messages_are_marked(maps):
    first, undone, instead = (Claude.run(prompt, "ok") for prompt in (GOAL, "make it funnier", "make it shorter"))
    undone[0]["parentUuid"] = instead[0]["parentUuid"] = first[-1]["uuid"]
    assert shown(maps(first + undone + instead)[-1], "request") == [
        ("make it funnier (undone)", "skipped"),
        ("make it shorter", "done"),
    ]


def test_a_task_starts_at_the_first_real_request_after_a_closure(maps):
    records = run("hi", "Hello!") + run(GOAL, "On it.") + run(*CLOSURE) + run("thanks", "Any time.") + run(*HANDOFF)
    titles = [draft.receipt.title for draft in maps(records + run("Add CSV export to the reports page", "On it."))]
    assert titles == ["hi", GOAL, GOAL, GOAL, GOAL, "Add CSV export to the reports page"]


def test_a_handoff_after_a_closure_maps_the_closed_task_however_it_is_asked_for(maps):
    prompt = "The night shift inherits the billing service at six and has never seen it, so write a handoff for them"
    last = maps(run(GOAL, "On it.", sh("pytest", 1)) + run(*CLOSURE) + run(prompt, HANDOFF[1], edit("NOTES.md")))[-1]
    assert last.receipt.title == GOAL and [state for _, state in shown(last, "check", "edit")] == ["failed", "done"]


@pytest.mark.parametrize(("days", "goal"), [(2.9, GOAL), (3.1, "Add CSV export")])
def test_three_quiet_days_end_a_task(maps, days, goal):
    records = run(GOAL, "On it.", at=time.time() - days * 86400) + run("Add CSV export", "On it.")
    assert maps(records)[-1].trace.nodes[0].label == goal


def test_previous_names_the_last_run_that_the_policy_writes(maps):
    first, second = maps([*run(GOAL, "ok"), user("again"), assistant("", error="down"), *run("again", "ok")])
    assert (first.receipt.previous, second.receipt.previous) == (None, first.receipt.id)


def long_task(failing):
    records = run(GOAL, "On it.", *(sh(f"pytest tests/test_{n}.py", 1) for n in range(failing)))
    for n in range(498):
        records += run(
            f"now port module {n}",
            f"Ported module {n}.",
            sh("cat a"),
            edit(f"m{n}.py"),
            sh(f"./gen {n}"),
            sh(f"ruff check m{n}.py"),
        )
    return records + run(HANDOFF[0], "Handoff\n\nNext:\n- Run the dedupe\n- Open the PR\n\nBlocked:\n- Replica access")


def test_a_task_of_500_runs_keeps_its_goal_failures_and_open_items(tmp_path):
    draft = drafts(write(tmp_path / "s.jsonl", long_task(5)))[-1]
    assert len(draft.trace.nodes) <= 24
    assert shown(draft, "goal") == [(GOAL, "running")]
    assert [node.label for node in draft.trace.nodes if node.state == "failed"] == [
        f"pytest tests/test_{n}.py" for n in range(5)
    ]
    assert shown(draft, "open") == [
        ("Run the dedupe", "pending"),
        ("Open the PR", "pending"),
        ("Replica access", "blocked"),
    ]
    assert ("498 more requests, 498 edited files", "done") in shown(draft, "folded") and not shown(draft, "read")
    assert len(canvas.build(msgspec.json.decode(msgspec.json.encode(draft.trace)), lambda _: True)["mermaid"]) < 4000


def test_failures_that_alone_overflow_are_counted(tmp_path):
    draft = drafts(write(tmp_path / "s.jsonl", long_task(100)))[-1]
    assert len(draft.trace.nodes) <= 24 and len(shown(draft, "open")) == 3
    assert sum((node.count or 1) for node in draft.trace.nodes if node.state == "failed") == 100


def test_routine_work_is_counted_even_where_it_would_fit(maps):
    records = run(GOAL, "ok", *(edit(f"{name}.py") for name in "abcde"), sh("pytest"))
    assert shown(maps(records)[0], "edit", "folded") == [("edit 5 files: a.py, b.py, c.py, d.py, e.py", "done")]


def test_messages_mode_is_the_chain_of_the_last_messages(maps):
    draft = maps(
        run("one", "two", sh("pytest", 1)) + run("three", "four " * 30),
        trace_mode="messages",
        max_nodes=3,
        max_label_chars=40,
    )[-1]
    assert [node.id for node in draft.trace.nodes] == ["m001_assistant", "m002_user", "m003_assistant"]
    assert [node.label for node in draft.trace.nodes] == [
        "assistant: two",
        "user: three",
        "assistant: four four four four four four"[:39] + "…",
    ]
    assert [[edge.start, edge.end, edge.label] for edge in draft.trace.edges] == [
        ["m001_assistant", "m002_user", "next"],
        ["m002_user", "m003_assistant", "next"],
    ]
    assert draft.excerpts["m003_assistant"].count("four") == 30


def test_pointer_mode_keeps_no_excerpt(maps):
    (draft,) = maps(run(GOAL, "ok", sh("pytest", 1, "boom")), evidence="pointer")
    assert draft.excerpts == {}
    assert all(node.refs and node.refs[0].startswith("artifact:") for node in draft.trace.nodes)


@pytest.mark.parametrize("padding", [0, 100, 1600, 4080, 6540, 50_000])
def test_secrets_are_redacted_before_text_is_cut(maps, padding):
    key = "sk-" + "ant-api03-" + "Zq7" * 20
    text = f"{'x ' * (padding // 2)}密鑰{key} ticket-9912 {'y ' * (padding // 2)}"
    work = [
        sh(f"TOKEN={key} pytest", 1, text),
        edit(f"{key}.py"),
        tool("delegate", task=text),
        tool("notify", path=key),
    ]
    (draft,) = maps(run(text, f"Next: {text}", *work), redact_patterns=(r"ticket-\d+",))
    everything = msgspec.json.encode(draft).decode()
    assert "Zq7" not in everything and "sk-ant" not in everything and "ticket-9" not in everything


def test_escape_codes_reach_no_file(maps):
    (draft,) = maps(run("\x1b]0;title\x07fix\x1b[2J it\x9b", "ok", sh("pytest", 1, "\x1b[31mFAILED\x1b[0m\x00")))
    assert draft.receipt.title == "fix it" and "FAILED\n" in "".join(draft.excerpts.values())


def test_a_message_of_nothing_but_escape_codes_still_has_a_label(maps):
    (draft,) = maps(run("fix it", "\x1b[2J"))
    assert [node.label for node in draft.trace.nodes] == ["fix it", "(no text)"]


COMMANDS = ["pytest", "pytest a.py", "ruff check", "npm run build", "./deploy.sh", "ls", "./x", "git commit -m x", ""]
TEXTS = st.text(max_size=40) | st.sampled_from(
    [GOAL, *CLOSURE, *HANDOFF, "All tests pass.", "字" * 9000, "Next:\n" + "".join(f"- step {n}\n" for n in range(40))]
)
STEPS = st.one_of(
    TEXTS.map(lambda text: [user(text)]),
    TEXTS.map(lambda text: [assistant(text)]),
    st.builds(sh, st.sampled_from(COMMANDS), st.sampled_from([0, 1, None]), TEXTS),
    st.builds(edit, st.sampled_from(["a.py", "b.py", "c.md"])),
    st.builds(lambda command: sh(command)[:1], st.sampled_from(COMMANDS)),
    st.builds(lambda text: tool("delegate", task=text), TEXTS),
    st.builds(
        lambda text, status: tool("todo", todos=[{"content": text, "status": status}]),
        TEXTS,
        st.sampled_from(["pending", "completed"]),
    ),
)


@settings(max_examples=120)
@given(st.lists(STEPS, min_size=8, max_size=60), st.integers(2, 24), st.sampled_from([40, 120]))
def test_any_events_give_a_valid_bounded_repeatable_trace(tmp_path_factory, steps, max_nodes, max_label):
    records = [
        user(GOAL),
        *(record for step in steps for record in step),
        assistant("All tests pass.\n\nNext: ship it"),
    ]
    policy = {"trigger_mode": "always", "min_messages": 1, "max_nodes": max_nodes, "max_label_chars": max_label}
    path = write(tmp_path_factory.getbasetemp() / "any.jsonl", [record | {"timestamp": 1e9} for record in records])
    found = drafts(path, **policy)

    assert found and found == drafts(path, **policy)
    for draft in found:
        built = canvas.build(
            msgspec.json.decode(msgspec.json.encode(draft.trace)),
            {f"refs/{node}.txt" for node in draft.excerpts}.__contains__,
        )
        ids = [node.id for node in draft.trace.nodes]
        assert built["warnings"] == [] and [node["node_id"] for node in built["nodes"]] == ids
        assert len(ids) <= max_nodes and draft.trace.nodes[0].kind == "goal"
        assert all(0 < len(node.label) <= max_label for node in draft.trace.nodes)
        assert {edge.end for edge in draft.trace.edges} == set(ids[1:])
        assert all(draft.receipt.locators[node] for node in ids)
        assert {finding.node_id for finding in draft.receipt.findings} <= set(ids)
        for node, text in draft.excerpts.items():
            assert len(text.encode()) <= (CLOSING_BYTES if node == draft.trace.meta.closing else EXCERPT_BYTES)
    # Later records never change a receipt.
    shorter = drafts(write(path, [record | {"timestamp": 1e9} for record in records[: len(records) // 2]]), **policy)
    assert shorter == found[: len(shorter)]


@settings(max_examples=40)
@given(
    st.lists(
        st.lists(st.builds(sh, st.sampled_from(COMMANDS), st.sampled_from([0, 1])), max_size=4), min_size=2, max_size=6
    )
)
def test_node_ids_hold_from_one_receipt_to_the_next(tmp_path_factory, work):
    records = [
        record for n, steps in enumerate(work) for record in run(f"port module {n}", f"Module {n} compiles.", *steps)
    ]
    found = drafts(
        write(tmp_path_factory.getbasetemp() / "ids.jsonl", records),
        trigger_mode="always",
        min_messages=1,
        max_nodes=200,
    )
    for earlier, later in pairwise(found):
        if earlier.trace.task_id != later.trace.task_id:
            assert earlier.receipt.boundary == "closure"
            continue
        ids = {node.label: node.id for node in later.trace.nodes if node.kind == "check"}
        assert all(ids.get(node.label, node.id) == node.id for node in earlier.trace.nodes if node.kind == "check")
        assert {node.id for node in earlier.trace.nodes if node.kind in ("goal", "request")} <= {
            node.id for node in later.trace.nodes
        }


def test_the_map_is_a_row_for_each_request_that_led_to_work(maps):
    commit = sh("git commit -m 'Round half up'", 0, "[main 1a2b3c4] Round half up")
    work = [sh("pytest", 1, "assert 0 == 2\n1 failed"), edit("cart.py"), sh("pytest"), commit]
    records = (
        run("hi", "Hello!") + run(GOAL, "It is on 2.0.", sh("cat a.py"), edit("a.py")) + run("nice one", "Thanks!")
    )
    trace = maps(records + run("Round the totals", "They are right.\n\nNext:\n- Open the PR", *work))[-1].trace
    assert [[[trace.node(name).label for name in column] for column in row] for row in trace.meta.storyboard] == [
        [[GOAL], ["edit a.py"], ["It is on 2.0."]],
        [
            ["Round the totals"],
            ["edit cart.py"],
            ["pytest"],
            ["commit 1a2b3c4 Round half up"],
            ["They are right."],
            ["Open the PR"],
        ],
    ]
    assert [(trace.node(edge.start).kind, trace.node(edge.end).kind) for edge in trace.edges if edge.label] == [
        ("check", "edit")
    ]


def test_folders_do_not_crowd_out_an_error_and_stay_in_the_excerpt(maps):
    (draft,) = maps(run(GOAL, "ok", edit("src/shop/cart.py"), sh("mypy", 1, "src/shop/cart.py:4: error: No return")))
    assert shown(draft, "edit", "check") == [
        ("edit …/cart.py", "done"),
        ("mypy (…/cart.py:4: error: No return)", "failed"),
    ]
    assert "Edited src/shop/cart.py\n" in draft.excerpts.values()


def test_a_push_is_told_on_the_commit_only_if_it_came_after_it(maps):
    commit = sh("git commit -m Round", 0, "[main 1a2b3c4] Round")
    push = sh("git push", 0, "To forge.test:shop.git\n   0a0a0a0..1a2b3c4  main -> main")
    (after,), (before,) = maps(run(GOAL, "ok", commit, push)), maps(run(GOAL, "ok", push, commit))
    assert shown(after, "commit", "shipment") == [("commit 1a2b3c4 Round (↗ push main)", "done")]
    assert shown(before, "commit", "shipment") == [("commit 1a2b3c4 Round", "done"), ("push main", "done")]


def test_a_bare_yes_shows_its_question_and_errands_are_counted(maps):
    errands = [sh("curl x.test/a", 22, "404"), sh("curl x.test/b"), sh("curl x.test/c")]
    draft = maps(run(GOAL, "Shall I fetch the release notes?") + run("yes", "They are read.", *errands))[-1]
    assert shown(draft, "request") == [("yes ((asked: Shall I fetch the release notes?))", "done")]
    assert shown(draft, "command") == [("2 commands: curl (1 failed)", "done"), ("curl x.test/c", "done")]


def test_a_reply_that_gives_up_is_red_though_no_tool_failed(maps):
    (draft,) = maps(
        run("Fetch the exchange rates", "I couldn't fetch the rates: the token was refused.", sh("./rates"))
    )
    assert [(node.kind, node.state) for node in draft.trace.nodes if node.state == "failed"] == [("reply", "failed")]
