"""Claims against the checks of a task. `unchecked_claim` is quiet wherever one may have run unseen."""

from functools import partial

import pytest

from tests.drafts import drafts
from tests.rig import edit, run, sh, tool
from tests.samples import write

CLAIM = "Rounding is fixed. All tests pass."


@pytest.fixture
def found(tmp_path):
    def in_last_run(code, *runs):
        path = write(tmp_path / "s.jsonl", [record for each in runs for record in each])
        findings = drafts(path, trigger_mode="always", min_messages=1)[-1].receipt.findings
        return [finding.detail for finding in findings if finding.code == code]

    return in_last_run


@pytest.fixture
def unchecked(found):
    return partial(found, "unchecked_claim")


def test_a_claim_about_ci_is_held_against_ci(found):
    red = sh("gh pr checks", 1, output="build\tfail\t1m\thttps://example.com/1")

    def contradicted(reply, *work):
        return found("unsupported_claim", run("get CI green", reply, *work, red))

    assert contradicted("CI is green.") == ["CI is green"]
    assert contradicted("All checks pass.") == ["All checks pass"]
    assert contradicted("All checks pass.", sh("pytest", output="3 passed")) == []


@pytest.mark.parametrize(
    "work",
    [
        sh("cat tests/test_cart.py"),
        sh("mkdir -p out && git add -A"),
        sh("ruff check"),
        sh("npx jest --passWithNoTests", output="No tests found, exiting with code 0"),
    ],
)
def test_a_claim_with_no_such_check(unchecked, work):
    assert unchecked(run("fix rounding", CLAIM, edit("cart.py"), work)) == ["All tests pass"]


@pytest.mark.parametrize(
    "work",
    [
        sh("pytest", output="3 passed"),
        sh("pytest", 1),  # that is an unsupported claim
        sh("./go.sh"),
        sh("npm run check"),
        sh("git push"),
        sh("gh pr checks 7", output="test\tpass\t1m\thttps://example.com/1"),
        sh("tail /tmp/suite.log"),
        tool("spawn_subagent", task="try it"),
    ],
)
def test_a_check_may_have_run(unchecked, work):
    assert unchecked(run("fix rounding", CLAIM, edit("cart.py"), work)) == []


@pytest.mark.parametrize(
    "reply",
    ["The tests should pass now.", "Everything works.", "Once the tests pass, merge it."],
)
def test_a_reply_that_claims_no_check_of_its_own(unchecked, reply):
    assert unchecked(run("fix rounding", reply, edit("cart.py"))) == []


def test_a_commit_may_run_hooks_but_does_not_excuse_a_run_of_no_tests(unchecked):
    commit = sh("git commit -am fix", output="[main 1a2b3c4] fix")
    nothing = sh("pytest", 5, output="no tests ran in 0.01s")
    assert unchecked(run("fix rounding", CLAIM, edit("cart.py"), commit)) == []
    assert unchecked(run("fix rounding", CLAIM, edit("cart.py"), nothing, commit)) == ["All tests pass"]


def test_an_earlier_tasks_check_backs_nothing(unchecked):
    first = run(
        "add invoices",
        "The whole feature is complete: invoices are stored, listed and sent by mail.",
        *[edit("a.py")] * 20,
        sh("pytest"),
    )
    assert unchecked(first, run("Now rename the shipping module to delivery", CLAIM, edit("cart.py"))) != []


def test_the_user_may_have_run_it(unchecked):
    fix = run("fix rounding", "Changed it.", edit("cart.py"))
    assert unchecked(fix, run("the tests pass here", CLAIM)) == []
    assert unchecked(fix, run("what happened?", CLAIM)) == ["All tests pass"]


def test_talk_alone_is_not_judged(unchecked):
    assert unchecked(run("how is the project?", CLAIM)) == []


@pytest.mark.parametrize(
    ("work", "flagged"),
    [
        ([], True),
        ([sh("cat contacts.txt")], True),
        ([tool("mcp__mail__send_email", "ok", to="vet@example.org")], False),
        ([sh("./notify.py vet")], False),
    ],
)
def test_a_deed_needs_a_call_that_could_have_done_it(found, work, flagged):
    assert bool(found("unbacked_action", run("Email the vet that we are late", "I sent the email.", *work))) == flagged
