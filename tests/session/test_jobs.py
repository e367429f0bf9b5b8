"""Calls whose result comes late, elsewhere or never."""

import pytest

from canvasd.model import events
from tests.session.working import Agent

RED = "     1\tFAIL src/vat.test.ts\n     2\tTests: 1 failed, 8 passed, 9 total"
NOTICE = "The background command completed (exit code 0)"


def in_background(command, log="/tmp/jobs/b1.output"):
    agent = Agent()
    return agent.answer(agent.call("command", command), job="b1", log=log)


def end_job(agent, output=NOTICE, code=0):
    agent.apply(events.JobEnded(agent.record(), "b1", bool(code), output, code))
    return agent


def read(agent, path, output):
    return agent.answer(agent.call("read", path), output=output)


def test_a_log_overrules_the_notice():
    agent = read(end_job(in_background("npm test")), "/tmp/jobs/b1.output", RED)
    (failure,) = agent.account.failing
    assert (failure.label, failure.error) == ("npm test", "FAIL src/vat.test.ts")


def test_a_notice_does_not_overrule_the_log():
    assert end_job(in_background("npm test").run("tail /tmp/jobs/b1.output", RED)).failing == ["npm test"]


def test_a_notice_says_nothing_of_a_check_whose_exit_code_is_hidden():
    assert end_job(in_background("npm run lint | tail")).states("check") == [("npm run lint", "unknown")]


def test_a_suite_that_has_passed_so_far_is_still_running():
    agent = read(in_background("go test ./..."), "/tmp/jobs/b1.output", "ok  \tx/vat\t0.1s")
    assert agent.states("check") == [("go test ./...", "running")]


def test_a_check_is_judged_by_the_file_into_which_it_wrote():
    agent = Agent().run("pytest > /tmp/out.log 2>&1; sleep 1").run("cat other.log", "1 failed in 1s")
    assert agent.states("check") == [("pytest", "unknown")]
    assert agent.run("tail -3 /tmp/out.log", "1 failed in 1s").failing == ["pytest"]


def test_an_old_log_does_not_overrule_a_newer_run():
    agent = end_job(in_background("npm test"), code=1).run("npm test", "Tests: 9 passed")
    assert read(agent, "/tmp/jobs/b1.output", RED).failing == []


def test_a_second_look_at_a_log_does_not_bring_its_failure_back():
    agent = read(end_job(in_background("npm test")), "/tmp/jobs/b1.output", RED).run("npx jest src/vat.test.ts")
    assert read(agent, "/tmp/jobs/b1.output", RED).failing == []


def test_a_deploy_whose_log_shows_a_failure_shipped_nothing():
    agent = read(end_job(in_background("./deploy.sh")), "/tmp/jobs/b1.output", "Deployment failed")
    assert (agent.shipped, agent.failing) == ([], ["./deploy.sh"])


def test_polls_add_up_and_ship_once():
    agent = in_background("git commit -m VAT && git push", "session 4")
    read(agent, "session 4", "[vat 9c1e4ab] VAT")
    assert end_job(agent, "   1a2b3c4..9c1e4ab  vat -> vat").shipped == [("commit", "9c1e4ab VAT"), ("push", "vat")]


@pytest.mark.parametrize("status", ["refused", "pending", None])
def test_a_call_that_never_ran_is_neither_done_nor_failed(status):
    agent = Agent("Run the backup")
    for call in (
        agent.call("command", "pytest"),
        agent.call("command", "./backup.sh"),
        agent.call("edit", paths=("a",)),
    ):
        if status:
            agent.answer(call, status, "1 failed")
    agent.end("aborted")
    assert [step.state for step in agent.task.steps] == ["skipped"] * 3


def test_a_refusal_to_try_again_leaves_the_failure():
    agent = Agent().run("pytest", "1 failed", 1)
    assert agent.answer(agent.call("command", "pytest"), "refused").failing == ["pytest"]


def test_an_approval_is_waited_for_and_its_result_comes_in_a_later_run():
    agent = Agent()
    agent.answer(agent.call("command", "fly deploy"), "pending", job="b1")
    assert (agent.end().pending, agent.shipped) == ("Approve: fly deploy", [])
    agent.apply(events.Prompt(agent.record(), None))
    assert end_job(agent).shipped == [("deploy", "fly deploy")]


@pytest.mark.parametrize(("status", "waits"), [(None, True), ("refused", True), ("ok", False)])
def test_a_question_is_waited_for_until_it_is_answered(status, waits):
    agent = Agent()
    call = agent.call("question", "Keep the old ids?")
    if status:
        agent.answer(call, status)
    assert (agent.end().pending, agent.states("command")) == ("Keep the old ids?" if waits else None, [])


def test_work_that_goes_on_without_an_answer_does_not_wait():
    agent = Agent()
    assert agent.answer(agent.call("question", "Keep the old ids?"), "refused").edit().end().pending is None


def test_calls_that_cannot_be_read_are_counted_once():
    agent = Agent()
    end_job(agent.answer(agent.call("unread"), "running", job="b1"))
    assert (agent.account.unread_calls, agent.states("command")) == (1, [])
