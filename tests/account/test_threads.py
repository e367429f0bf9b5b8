"""Which tasks are one piece of work, and how that work stands."""

from itertools import count

import pytest

from canvasd.account.inbox import with_needs
from canvasd.account.threads import threads
from canvasd.model.account import Account, Failure, Finding, Links, timestamp
from canvasd.model.checks import Routine, Shipment
from canvasd.shell.command import understand
from tests.morning import json_lines
from tests.rig import a_moment
from tests.samples import Claude, Codex, write
from tests.support import canvasd

START, HOUR, DAY = 1_790_000_000, 3600, 86_400
(PYTEST,) = understand("pytest").checks
FAILS = {"state": "failing", "failing": [Failure("check_1", "pytest", "1 failed", PYTEST)]}

_numbers = count()


def task(hours, branch="fix/retry", cwd="/src/shop", lasting=0.5, **more):
    number = next(_numbers)
    times = {"started_at": timestamp(START + hours * HOUR), "ended_at": timestamp(START + (hours + lasting) * HOUR)}
    names = {"id": f"{number:012x}", "host": "codex", "session_id": f"s{number}", "task_id": f"task-{number}"}
    return Account(**names | times | more, cwd=cwd, branch=branch)


def sizes(*tasks):
    return sorted(len(thread.tasks) for thread in threads(tasks, START))


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({}, [2]),
        ({"cwd": "/src/shop/api"}, [2]),
        ({"cwd": "/src/shop/.worktrees/retry"}, [2]),
        ({"cwd": "/src/blog"}, [1, 1]),
        ({"cwd": "/other/shop"}, [1, 1]),
        ({"branch": "feat/vat"}, [1, 1]),
        ({"subagent": True, "outcome": "failed"}, [1, 1]),
    ],
)
def test_a_branch_joins_tasks_within_one_project(second, expected):
    assert sizes(task(0), task(1, **second)) == expected


def test_clones_of_one_remote_are_one_project():
    first = task(0, remote="git@example.org:team/shop.git")
    (thread,) = threads([first, task(1, cwd="/tmp/w/7f", remote="https://example.org/team/shop")], START)
    assert thread.account.project.name == "shop"


def test_on_main_only_evidence_joins():
    first = task(0, "main", links=Links(["212"]))
    assert sizes(first, task(1, "main")) == [1, 1]
    assert sizes(first, task(1, "main", cwd="/src/blog", links=Links(["212"]))) == [1, 1]
    for links in (Links(["212"]), Links(continues=first.session_id), Links(quotes=[first.key])):
        assert sizes(first, task(1, "main", links=links)) == [2]


def test_a_long_lived_branch_does_not_swallow_months():
    assert max(sizes(*(task(24 * day) for day in range(90)))) <= 15
    assert sizes(task(0), task(24 * 10)) == [1, 1]
    assert sizes(task(0, shipped=[Shipment("merge", "PR #1")]), task(1)) == [1, 1]


def test_a_later_pass_clears_a_failure_only_in_its_thread_and_folder():
    def states(**later):
        found = threads([task(0, **FAILS), task(1, passed=[PYTEST], **later)], START)
        return [thread.account.state for thread in found], [each.state for thread in found for each in thread.tasks]

    assert states() == (["done"], ["done", "done"])
    assert states(cwd="/src/shop/api") == (["failing"], ["done", "failing"])
    assert states(branch="feat/vat") == (["failing", "done"], ["failing", "done"])


def test_an_earlier_pass_clears_nothing():
    (thread,) = threads([task(0, passed=[PYTEST]), task(1, **FAILS)], START)
    assert thread.account.state == "failing"


def test_a_thread_carries_decisions_and_knows_what_is_unpushed():
    commit, push = Shipment("commit", "1a2b3c4 Back off"), Shipment("push", "fix/retry")
    first = task(0, title="Back off between retries", decisions=["No new packages"], shipped=[commit], unpushed=1)
    (thread,) = threads([first, task(1, title="carry on", named=False, shipped=[push])], START)
    account = thread.account
    assert (account.title, account.decisions, account.unpushed) == ("carry on", ["No new packages"], 0)


def test_one_task_through_two_hosts_and_three_sessions(home):
    shop = {"cwd": "/work/shop", "gitBranch": "fix/retry"}

    def claude(session, prompt, command, output, reply):
        result = Claude.result("c", output, is_error="failed" in output)
        records = [Claude.user(prompt), Claude.assistant(Claude.bash("c", command), stop="tool_use"), result]
        records += [Claude.assistant(reply), Claude.record("system", subtype="turn_duration")]
        own = shop | {"sessionId": session}
        write(home / f".claude/projects/-work-shop/{session}.jsonl", [record | own for record in records])
        a_moment()

    goal = "Back off between upload retries. Never add a dependency."
    claude("first", goal, "pytest", "1 failed", "The cap is wrong.\n\nNext steps:\n- Document the retry limit")
    assert [entry["state"] for entry in json_lines("digest")] == ["failing"]

    ran = {"type": "CommandExecution", "id": "x", "command": ["bash", "-lc", "pytest"], "cwd": "/work/shop"}
    ran |= {"status": "completed", "exit_code": 0, "aggregated_output": "9 passed in 0.2s"}
    turn = Codex.turn("fix it", "The cap is 30 s now.", Codex.record("event_msg", type="item_completed", item=ran))
    meta = Codex.meta("second", git={"branch": "fix/retry"})
    write(home / ".codex/sessions/2026/12/25/rollout-second.jsonl", [meta, *turn])
    a_moment()

    shop["gitBranch"] = "main"  # so only the brief ties it to the others
    prompt = f"Carry on from this: {canvasd('brief', '--session', 'second').stdout}"
    claude("third", prompt, "git commit -m 'Cap the wait'", "[main 1a2b3c4] Cap the wait", "Committed.")

    entries = json_lines("digest")
    assert len(entries) == 3 and len({entry["thread"] for entry in entries}) == 1
    assert not any(entry["failing"] for entry in entries)
    assert next(entry for entry in entries if entry["session_id"] == "third")["decisions"] == []
    brief = canvasd("brief", "--session", "third").stdout
    for fact in ("Back off between upload retries", "Said: `Never add a dependency`", "Document the retry", "1a2b3c4"):
        assert fact in brief
    assert "Failing" not in brief and "3 sessions" in canvasd("digest").stdout


@pytest.mark.parametrize("state", ["waiting", "cut_short", "failing"])
def test_a_stranger_on_the_branch_neither_answers_nor_hides_a_need(state):
    needy = task(0, title="Migrate", **FAILS if state == "failing" else {"state": state})
    found = threads([needy, task(1, title="Which git flag?", last_prompt="Which git flag?")], START)
    assert [(each.account.title, each.account.state) for each in found] == [
        ("Migrate", state),
        ("Which git flag?", "done"),
    ]
    assert len({each.id for each in found}) == 1


def test_only_a_later_prompt_in_the_same_conversation_ends_a_wait():
    asks = task(0, state="waiting")

    def needs(**later):
        return [each.account.state for each in threads([asks, task(1, **later)], START) if each.account.needs_you]

    assert needs(last_prompt="go", session_id=asks.session_id) == []
    assert needs(last_prompt="go", links=Links(continues=asks.session_id)) == []
    assert needs(last_prompt="go", links=Links(quotes=[asks.key])) == ["waiting"]


def test_what_a_subagent_left_red_or_made_up_is_its_parents():
    parent = task(0, lasting=2, called_verified=True)
    own = {"subagent": True, "links": Links(parent=parent.session_id)}
    idle = task(1.2, findings=[Finding("unbacked_action", "reply_1", "I fixed it")], **own)
    (thread,) = threads([parent, task(1, **FAILS, **own), idle], START)
    assert (thread.account.state, [failure.label for failure in thread.account.failing]) == ("failing", ["pytest"])
    assert {finding.code for finding in thread.account.findings} == {"unsupported_claim", "unbacked_action"}


@pytest.mark.parametrize(("hours", "state"), [(0.5, "failing"), (1.9, "done")])
def test_only_a_pass_after_a_subagents_failure_clears_it(hours, state):
    parent = task(0, lasting=2, passed=[PYTEST], passed_at=[timestamp(START + hours * HOUR)])
    child = task(1, subagent=True, links=Links(parent=parent.session_id), **FAILS)
    assert threads([parent, child], START)[0].account.state == state


def need_of(runs, now=START):
    return with_needs(threads(runs, now), now, 900, ())[0].need


def ticks(*states):
    job = Routine("j1", "backup")
    return [
        task(at, lasting=0, routine=job, **FAILS if state == "failing" else {"state": state})
        for at, state in enumerate(states)
    ]


def test_a_routine_is_one_row_with_its_record():
    runs = ticks("failing", "done", "failing", "failing")
    (thread,) = threads(runs, START)
    assert (thread.record.runs, thread.record.worked, thread.record.failed_in_a_row) == (4, 1, 2)
    assert need_of(runs).since == runs[2].ended
    assert [each.needs_you for each in thread.tasks] == [True, False, False, False]


def test_a_routine_is_overdue_after_twice_its_longest_gap_once_it_has_five_runs():
    assert need_of(ticks(*["done"] * 4)) is None
    need = need_of(ticks(*["done"] * 5))
    assert (need.why, need.since) == ("overdue", START + 6 * HOUR)
    assert need_of(ticks(*["done"] * 5), START + 8 * 24 * HOUR) is None
