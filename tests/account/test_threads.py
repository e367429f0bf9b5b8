"""Which tasks are one piece of work, and how that work stands."""

from itertools import count

import pytest

from canvasd.account import threads
from canvasd.model.account import Account, Failure, Links, timestamp
from canvasd.model.checks import Shipment
from canvasd.shell import understand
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
        ({"subagent": True}, [1, 1]),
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
    assert (account.title, account.decisions, account.unpushed) == (first.title, ["No new packages"], 0)


def test_a_thread_is_named_by_its_pull_request_or_its_main_task():
    work, review = task(0, title="Back off", files=["a.py", "b.py"]), task(1, title="Answer the review", files=["a.py"])
    opened = task(2, title="Ship", shipped=[Shipment("pr", "PR #2: Retry with back-off")])
    assert threads([work, review], START)[0].account.title == "Back off"
    assert threads([work, review, opened], START)[0].account.title == "Retry with back-off"


def test_a_question_is_answered_by_a_later_session_and_not_by_one_beside_it():
    asks = task(0, state="waiting", lasting=2)
    assert threads([asks, task(3)], START)[0].account.state == "done"
    assert threads([asks, task(1, lasting=2)], START)[0].account.state == "waiting"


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
