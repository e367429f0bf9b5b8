"""Each row of the trigger table. The first, `disabled`, is in test_switch.py."""

import pytest

from tests.rig import HANDOFF, SMALL_TALK, assistant, edit, handoff, run, sh, tool, user
from tests.samples import Claude, OpenClaw, explained, write

PLAIN = ("rename that variable", "Renamed it.")


@pytest.fixture
def decide(tmp_path):
    def last_run(records, **policy):
        last = explained(write(tmp_path / "s.jsonl", records), **policy)[-1]
        return last["decision"], last["reason"]

    return last_run


def test_a_failed_run_is_skipped_whatever_it_says(decide):
    records = [*run(*SMALL_TALK), user(HANDOFF[0]), assistant(HANDOFF[1], error="rate limit")]
    assert decide(records, trigger_mode="always") == ("skip", "agent_not_successful")


def test_opting_out_lasts_until_a_reset(decide):
    opted_out = [OpenClaw.header(), *OpenClaw.run("[No-Canvas] this is private", "Understood."), *OpenClaw.handoff()]
    assert decide(opted_out) == ("skip", "excluded")
    assert decide([*opted_out, {"type": "reset", "id": "r"}, *OpenClaw.handoff()]) == ("write", "task_boundary")


def test_only_the_user_can_opt_out(decide):
    assert decide(run("look", "It says [no-canvas].", sh("cat x", output="[no-canvas]")) + handoff())[0] == "write"


@pytest.mark.parametrize(
    ("glob", "excluded"),
    [
        ("/work/shop", True),
        ("/work/", True),
        ("/work/shop/*", True),
        ("*/shop", True),
        ("s1", True),
        ("/work/sho", False),
    ],
)
def test_exclude_matches_a_folder_or_an_id(decide, glob, excluded):
    assert (decide(Claude.handoff(), exclude=(glob,))[1] == "excluded") == excluded


def test_exclude_matches_a_session_key(tmp_path):
    database = OpenClaw.database(tmp_path, [OpenClaw.header(), *OpenClaw.handoff()])
    assert explained(database, exclude=("agent:*:main",))[-1]["reason"] == "excluded"


@pytest.mark.parametrize("reply", ["NO_REPLY", "HEARTBEAT_OK", ""])
def test_a_silent_run_is_skipped(decide, reply):
    records = [OpenClaw.header(), *OpenClaw.handoff(), *OpenClaw.run("[OpenClaw heartbeat poll]", reply)]
    assert decide(records, trigger_mode="always") == ("skip", "silent_run")


def test_only_eligible_messages_count_towards_the_minimum(decide):
    heartbeat = OpenClaw.run("[OpenClaw heartbeat poll]", "HEARTBEAT_OK")
    assert decide([OpenClaw.header(), *heartbeat, *OpenClaw.run(*HANDOFF)]) == ("skip", "too_few_messages")
    assert decide(run(*HANDOFF, sh("ls"), sh("pwd"))) == ("skip", "too_few_messages")
    assert decide(run(*HANDOFF), min_messages=2) == ("write", "task_boundary")


def test_the_minimum_does_not_depend_on_max_nodes(decide):
    records = [record for _ in range(9) for record in run(*SMALL_TALK)] + run(*HANDOFF)
    assert decide(records, min_messages=20, max_nodes=2) == ("write", "task_boundary")


def test_mode_always_writes_small_talk(decide):
    assert decide(run(*SMALL_TALK) + run(*PLAIN), trigger_mode="always") == ("write", "trigger_mode_always")


def test_patterns_replace_the_detector_and_extra_patterns_add_to_it(decide):
    plain = run(*SMALL_TALK) + run(*PLAIN)
    assert decide(handoff(), trigger_patterns=()) == ("skip", "not_qualified")
    assert decide(plain, trigger_patterns=("RENAMED",)) == ("write", "qualified_pattern")
    assert decide(plain, extra_trigger_patterns=("that VARIABLE",)) == ("write", "qualified_pattern")
    assert decide(handoff(), extra_trigger_patterns=("zebra",)) == ("write", "task_boundary")


def test_patterns_see_a_remark_made_before_a_tool_call(decide):
    call, result = sh("ls")
    records = run(*SMALL_TALK) + run(*PLAIN, [call | {"content": "A zebra first."}, result])
    assert decide(records, trigger_patterns=("zebra",)) == ("write", "qualified_pattern")


@pytest.mark.parametrize("policy", [{}, {"trigger_patterns": ("handoff",)}])
def test_only_this_runs_own_words_count(decide, policy):
    assert decide(handoff() + run("thanks", "You're welcome!"), **policy) == ("skip", "not_qualified")
    payloads = [{"role": "system", "content": HANDOFF[0]}, *run(*PLAIN, sh("cat notes", output=HANDOFF[1]))]
    assert decide(run(*SMALL_TALK) + payloads, **policy) == ("skip", "not_qualified")


def test_a_subagents_report_is_the_parents_boundary_and_not_its_own(decide):
    spawn = {"type": "tool_use", "id": "c", "name": "Agent", "input": {"description": "Count callers"}}
    start = [*Claude.run(*SMALL_TALK), Claude.user("who calls it?"), Claude.assistant(spawn, stop="tool_use")]
    launched = Claude.result("c", "started", toolUseResult={"status": "async_launched"})
    assert decide([*start, Claude.result("c", "two"), Claude.assistant("Two places.")]) == ("write", "task_boundary")
    assert decide([*start, launched, Claude.assistant("It is looking.")]) == ("skip", "not_qualified")
    assert decide([record | {"isSidechain": True} for record in Claude.handoff()]) == ("skip", "not_qualified")


def plan(*steps):
    return tool("update_plan", plan=[{"step": step, "status": "completed"} for step in steps])


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        ([sh("pytest", 1)] * 3, "decisive_trigger"),
        ([tool("spawn_subagent", task="a"), tool("spawn_subagent", task="b")], "task_boundary"),
        ([sh("git reset --hard"), sh("pytest"), sh("ruff check")], "decisive_trigger"),
        ([plan("Add the index", "Backfill orders", "Drop the column")], "decisive_trigger"),
        ([plan("Edit", "Run the tests", "Report")], "simple_or_bounded"),
        ([edit("a.py"), edit("b.py"), sh("pytest"), *[sh("cat a.py")] * 9], "simple_or_bounded"),
        ([*[edit("a.py")] * 5, sh("pytest", 1)], "complexity_signals"),
        ([*[edit("a.py")] * 4, sh("cd /srv/a && make x"), sh("cd /srv/b && make x")], "complexity_signals"),
        ([edit("a.py")] * 6, "not_qualified"),
        ([sh("pytest", 1)], "not_qualified"),
    ],
)
def test_mode_complex(decide, work, reason):
    assert decide(run(*SMALL_TALK) + run(*PLAIN, *work), trigger_mode="complex")[1] == reason


def test_two_background_jobs_are_decisive(decide):
    records = [*Claude.run(*SMALL_TALK), Claude.user("start both servers")]
    for job in "ab":
        call = Claude.assistant(Claude.bash(job, f"./serve {job}"), stop="tool_use")
        records += [call, Claude.result(job, "", toolUseResult={"backgroundTaskId": job})]
    assert decide([*records, Claude.assistant("Both are up.")], trigger_mode="complex")[1] == "decisive_trigger"


def test_a_compaction_is_decisive_once(decide):
    records = [*Claude.run(*SMALL_TALK), Claude.record("system", subtype="compact_boundary"), *Claude.run(*PLAIN)]
    assert decide(records, trigger_mode="complex") == ("write", "decisive_trigger")
    assert decide(records + Claude.run(*PLAIN), trigger_mode="complex") == ("skip", "simple_or_bounded")
