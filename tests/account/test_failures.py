"""Which failures stand, and what makes one good."""

import pytest

from canvasd.model import events
from canvasd.shell.coverage import covers
from tests.session.working import ROOT, Agent

PYTEST = "FAILED tests/test_vat.py::test_rate - assert 19 == 20\n1 failed, 8 passed in 0.2s"
JEST = "FAIL src/vat.test.ts\n  ● rates › rounds up\n\nTests: 1 failed, 8 passed, 9 total"
GO = "--- FAIL: TestRate (0.00s)\nFAIL\nFAIL\texample.com/shop/vat\t0.1s"
CARGO = "test vat::rate ... FAILED\ntest result: FAILED. 3 passed; 1 failed"
RUSTC = "error[E0425]: cannot find value `rate`\n --> src/vat.rs:4:9\nerror: could not compile `shop`"
TSC = "src/vat.ts(4,9): error TS2304: Cannot find name 'rate'."
CI_RED = "lint\tpass\t9s\thttps://example.com/1\ntest\tfail\t1m\thttps://example.com/2"
CI_GREEN = CI_RED.replace("fail", "pass")
CI_BUSY = CI_RED.replace("fail", "pending")
PUSHED = "To example.com:shop.git\n   1a2b3c4..5d6e7f8  vat -> vat"


@pytest.mark.parametrize(
    ("failed", "output", "passed", "shown"),
    [
        ("pytest", PYTEST, "TZ=UTC /opt/venv/bin/python -m pytest", ""),
        ("pytest", PYTEST, "mise exec python@3.12 -- rtk proxy pytest", ""),
        ("pytest", PYTEST, "rtk pytest | tail -1", "Pytest: 9 passed"),
        ("pytest", PYTEST, f"pytest {ROOT}/tests/test_vat.py", ""),
        ("pytest", PYTEST, "pytest -k 'test_rate or test_total'", ""),
        ("pytest", PYTEST, "pytest tests/test_vat.py::test_rate", ""),
        ("pytest -k vat", "", "scripts/test", ""),
        ("pytest", PYTEST, "./go.sh", "+ pytest -q\n9 passed in 0.2s"),
        ("pytest", PYTEST, "make ci", "ruff check .\npytest -q\n9 passed in 0.2s"),
        ("npx tsc --noEmit", TSC, "npm run check", "> shop@1.0.0 check\n> tsc --noEmit && eslint src"),
        ("npm run types", f"> tsc --noEmit\n{TSC}", "npx tsc", ""),
        ("npx tsc -p web/tsconfig.json", TSC, "cd web && npx tsc", ""),
        ("npm test", JEST, "npx jest src/vat.test.ts", ""),
        ("npm test", JEST, "npm run test:ci", ""),
        ("pnpm --filter @shop/web test", JEST, "cd apps/web && pnpm test", ""),
        ("pnpm --filter web test", JEST, "pnpm -r test", ""),
        ("cd ~/shop/web && npm test", JEST, "npm --prefix web test", ""),
        ("go test ./...", GO, "go test ./vat -run 'TestRate$'", ""),
        ("go test ./vat -run TestRateTable", "", "go test ./vat -run TestRate", ""),
        ("cargo test", CARGO, "cargo test rate", ""),
        ("cargo test total", RUSTC, "cargo test refund", ""),
    ],
)
def test_later_work_makes_a_failure_good(failed, output, passed, shown):
    agent = Agent().run(failed, output, 0 if "|" in failed else 1)
    assert len(agent.failing) == 1
    assert agent.run(passed, shown).red == []


@pytest.mark.parametrize(
    ("failed", "output", "passed", "shown"),
    [
        ("pytest", PYTEST, "pytest --ignore tests/test_vat.py", "8 passed"),
        ("pytest", PYTEST, "pytest -k 'not test_rate'", "8 passed"),
        ("pytest", PYTEST, "pytest tests/test_cart.py", "2 passed"),
        ("pytest", PYTEST, "pytest tests/test_vat.py -k total", "1 passed"),
        ("pytest", PYTEST, "true || pytest", ""),
        ("pytest", PYTEST, "git stash && pytest; git stash pop", "9 passed"),
        ("pytest", PYTEST, "npm test", "Tests: 9 passed"),
        ("npx jest", JEST, "npx jest --passWithNoTests", "No tests found, exiting with code 0"),
        ("npx playwright test", "1 failed", "npm test", "Tests: 9 passed"),
        ("npm run test:e2e", "1 failed", "npm test", "Tests: 9 passed"),
        ("npx tsc --noEmit", TSC, "npm run check", "> shop@1.0.0 check\n> eslint src"),
        (f"cd {ROOT}/web && npm test", JEST, f"cd {ROOT}/api && npm test", "Tests: 9 passed"),
        ("pnpm --filter web test", JEST, "pnpm --filter api test", "Tests: 9 passed"),
        ("make -C web test", "", "make -C api test", ""),
        ("go test ./...", GO, "go test ./... -run TestRates", "ok  \texample.com/shop/vat\t0.1s [no tests to run]"),
        ("cargo test", CARGO, "cargo test -- --skip rate", "test result: ok. 3 passed; 0 failed"),
        ("cargo clippy", RUSTC, "cargo fmt", ""),
    ],
)
def test_a_pass_that_does_not_reach_the_failure_leaves_it(failed, output, passed, shown):
    agent = Agent().run(failed, output, 1)
    before = agent.red
    assert agent.run(passed, shown).red == before != []


def test_two_narrower_passes_together_make_a_failure_good():
    agent = Agent().run("pytest", f"FAILED tests/test_cart.py::test_sum\n{PYTEST}", 1)
    assert agent.run("pytest tests/test_vat.py").red == ["pytest"]
    assert agent.run("pytest tests/test_cart.py").red == []


def test_one_failure_under_two_spellings_is_told_once():
    assert Agent().run("npm test", JEST, 1).run("npx jest src/vat.test.ts", JEST, 1).failing == ["jest src/vat.test.ts"]


def test_the_folder_comes_from_the_call_or_from_the_host():
    agent = Agent().run("npm test", JEST, 1, directory=f"{ROOT}/web")
    assert agent.run("npm test").red == ["npm test (in web)"]
    agent.apply(events.Context(cwd=f"{ROOT}/web"))
    assert agent.run("npm test").red == []


def test_folders_stay_apart_where_the_host_names_none():
    agent = Agent(cwd=None).run("cd /srv/web && npm test", JEST, 1)
    assert agent.run("cd /srv/api && npm test").red == ["npm test"]
    assert agent.run("npm test").red == []


def test_a_pass_in_another_session_of_the_project_covers_a_failure():
    (failed,) = Agent().run(f"cd {ROOT}/api && pytest", PYTEST, 1).account.failing
    elsewhere = Agent(cwd="/work/shop").run("cd /work/shop/api && pytest").run("cd web && pytest")
    assert [covers(check, failed.check) for check in elsewhere.account.passed] == [True, False]


@pytest.mark.parametrize(
    ("command", "code", "output", "state"),
    [
        ("pytest -k nothing", 5, "9 deselected in 0.01s", "unknown"),
        ("python -m unittest", 0, "Ran 0 tests in 0.000s\n\nOK", "unknown"),
        ("cargo test nothing", 0, "running 0 tests\ntest result: ok. 0 passed; 0 failed", "unknown"),
        ("cargo test", 0, "test result: ok. 4 passed; 0 failed\ntest result: ok. 0 passed; 0 failed", "done"),
        ("go test ./...", 0, "?   \tx/cmd\t[no test files]\nok  \tx/vat\t0.1s", "done"),
        ("pytest", 127, "bash: line 1: pytest: command not found", "skipped"),
        ("mypy . 2>&1 | tail", 0, "zsh: command not found: mypy", "skipped"),
        ("npm run lint", 1, 'npm error Missing script: "lint"', "skipped"),
        ("pytest", 143, "Command timed out after 2m 0s\n....", "unknown"),
        ("go build && ./shop", 1, "no config", "unknown"),
        ("npx jest | tail", 0, "build failed, retrying\nTests: 9 passed\nError: closed", "done"),
        ("mypy config", 0, "Success: no issues found in 2 source files", "done"),
    ],
)
def test_a_check_fails_only_if_it_ran_and_found_fault(command, code, output, state):
    agent = Agent().run(command, output, code)
    assert ([state for _, state in agent.states("check")], agent.failing) == ([state], [])


@pytest.mark.parametrize(
    ("command", "output", "error"),
    [
        ("mypy .", "a.py:3: note: see\nb.py:41: error: No return\nFound 1 error", "b.py:41: error: No return"),
        ("pytest", PYTEST, "FAILED tests/test_vat.py::test_rate - assert 19 == 20"),
        ("cargo test", f"   Compiling shop\n{RUSTC}", "error[E0425]: cannot find value `rate`"),
        ("go test", f"    vat_test.go:9: using the table\n{GO}", "--- FAIL: TestRate (0.00s)"),
        ("mvn test", "[ERROR]   VatTest.rate:9 expected:<2>", "[ERROR] VatTest.rate:9 expected:<2>"),
        ("npm run build", f"> tsc\n{TSC}\nnpm error code 2", TSC),
        ("./deploy.sh", "Traceback (most recent call last):\n  File 'a'\nKeyError: 'host'", "KeyError: 'host'"),
    ],
)  # fmt: skip
def test_a_failure_has_its_error_line(command, output, error):
    assert [item.error for item in Agent().run(command, output, 1).account.failing] == [error]


def test_nothing_that_is_kept_of_the_output_holds_a_secret():
    secret = "ghp_" + "a1B2" * 9
    agent = Agent().run("npm test", f"> jest {secret}\n● {secret}\nError: bad token {secret}\nTests: 1 failed", 1)
    assert agent.account.failing[0].check.failed_tests
    assert secret not in repr(agent.session)


@pytest.mark.parametrize(
    ("goal", "command", "failing"),
    [
        ("Run the nightly backup", "cd ops && ./backup.sh --full", ["./backup.sh --full"]),
        ("请运行backup.sh", "./backup.sh", ["./backup.sh"]),
        ("Why does npm run dev crash?", "ls; npm run dev", ["npm run dev"]),
        ("Try shopctl search", "mkdir -p out; shopctl search 'two words'", ["shopctl search 'two words'"]),
        ("Run the nightly backup", "./backup.sh; rmdir lock", []),
        ("Add a curl example to the README", "curl localhost:9", []),
        ("Find every use of grep", "grep -r grep missing/", []),
    ],
)
def test_a_failed_command_stands_if_the_user_asked_for_it(goal, command, failing):
    assert Agent(goal).run(command, "it broke", 2).failing == failing


def test_a_request_that_changed_nothing_and_ended_on_a_failure_has_failed():
    assert Agent("Book the van").run("vanctl reserve", "it broke", 2).failing == ["vanctl reserve"]
    assert Agent("Book the van").run("vanctl reserve", "it broke", 2).run("vanctl book", "ok", 0).failing == []


def test_a_command_that_then_works_is_history():
    agent = Agent("Run the nightly backup").run("./backup.sh", "no", 1).run("sudo ./backup.sh --force")
    assert agent.red == []
    agent = Agent("install requests").run("pip install requests", "error: externally managed", 1)
    assert agent.failing and not agent.run("uv add requests").failing


def test_a_message_that_could_not_be_sent_stands_until_another_way_is_tried():
    agent = Agent("把周报发给团队").run("mailer send weekly", "error: no account", 1)
    assert agent.failing == ["mailer send weekly"]
    assert agent.run("chatctl post weekly").red == []


def test_a_conflict_stands_behind_a_hidden_exit_code_until_it_is_resolved():
    agent = Agent("Merge main in").run("git fetch; git merge origin/main || true", "CONFLICT (content): in vat.py")
    assert agent.failing == ["git merge origin/main"]
    assert agent.edit().run("git add -A").red == []


def test_a_check_in_a_folder_made_to_try_something_out_says_nothing_of_the_project():
    trial = 'dir=$(mktemp -d); cd "$dir"; pytest'
    assert Agent().run(trial, PYTEST, 1).failing == []
    assert Agent().run("pytest", PYTEST, 1).run(trial).failing == ["pytest"]
    assert Agent().run("mkdir /tmp/pr && cd /tmp/pr && git clone ../shop . && pytest", PYTEST, 1).failing


def test_ci_is_a_check_where_the_agent_looked():
    agent = Agent().run("git push", PUSHED).run("gh pr checks", CI_BUSY, 8)
    assert (agent.states("check"), agent.failing) == ([("CI: gh pr checks", "pending")], [])
    (failure,) = agent.run("gh pr checks | cat", CI_RED).account.failing
    assert failure.error.startswith("test fail")
    assert (
        agent.run("gh pr checks --watch", f"Refreshing checks\n{CI_BUSY}\n{CI_GREEN}").states("check")[0][1] == "done"
    )


@pytest.mark.parametrize(
    ("command", "output", "error"),
    [
        ("gh pr view --json statusCheckRollup", '[{"conclusion":"FAILURE","name":"e2e"}]', "e2e failed"),
        ("gh run watch 77", "* vat CI · 77\n* unit\nX vat CI · 77\nX unit in 9s", "X unit in 9s"),
        ("gh run view 77 --log-failed", "unit\tRun\t2026-01-02T03:04:05.6Z ##[error]no rate", "no rate"),
    ],
)
def test_ways_of_seeing_ci_fail(command, output, error):
    agent = Agent("Why is CI red?").run(command, output)
    assert [item.error for item in agent.account.left_red] == [error]


def test_a_red_ci_stands_through_a_rerun_until_it_is_seen_green():
    agent = Agent("Fix the checks of PR 12").run("gh pr checks 12", CI_RED, 1).run("gh run rerun 77 --failed")
    assert agent.failing == ["CI: gh pr checks 12"]
    assert agent.run("gh run view 77", "✓ vat CI · 77\nANNOTATIONS\nX Process completed").failing == []


def lint_of(name):
    return f"src/{name}.py:3:8: F401 unused\nFound 1 error."


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (lambda: Agent().edit().run("pytest", PYTEST, 1), "red after this work"),
        (lambda: Agent().edit().run("ruff check", lint_of("vat"), 1), "red after this work"),
        (lambda: Agent().edit().run("pytest", PYTEST, 1).run("pytest tests/test_cart.py"), "red after this work"),
        (lambda: Agent().edit().run("pytest", PYTEST, 1).run("gh pr merge 12 --squash"), "red after this work"),
        (lambda: Agent().edit().run("pytest", PYTEST, 1).told("write a handoff"), "red after this work"),
        (lambda: Agent().run("git push", PUSHED).run("gh pr checks", CI_RED, 1), "red after this work"),
        (
            lambda: Agent("Fix the lint errors").edit().run("ruff check", lint_of("old"), 1),
            "the request was to mend it",
        ),
        (lambda: Agent("Get CI green").run("gh pr checks 12", CI_RED, 1), "the request was to mend it"),
        (
            lambda: Agent("Review it").run("pytest", PYTEST, 1).replied("All tests pass."),
            "the reply says that it passes",
        ),
        (
            lambda: Agent().run("pytest").edit().run("pytest", PYTEST, 1).replied("That one is pre-existing."),
            "red after this work",
        ),
    ],
)
def test_a_red_check_needs_the_user_if_the_work_broke_it_was_to_mend_it_or_claims_it(agent, reason):
    account = agent().account
    assert ([failure.reason for failure in account.failing], account.state) == ([reason], "failing")


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (lambda: Agent().edit().run("pytest", "bash: pytest: command not found", 127), "cannot run here"),
        (lambda: Agent().edit().run("pytest", PYTEST, 1).run("pytest | head -1", "..."), "run again, result not seen"),
        (lambda: Agent().edit().run("git stash").run("pytest", PYTEST, 1), "red with the work stashed away"),
        (lambda: Agent("Fix CI").run("gh pr checks", CI_RED, 1).run("git push", PUSHED), "the code has changed since"),
        (lambda: Agent().edit().run("cargo fmt --check", "Diff in a.rs:4:", 1).run("cargo fmt"), "formatted since"),
        (
            lambda: Agent().edit().run("pytest", PYTEST, 1).replied("Done. One failure is unrelated."),
            "red before the work, the agent says",
        ),
        (lambda: Agent().edit().run("pytest", PYTEST, 1).told("now the logo").edit("a.css"), "from an earlier request"),
        (lambda: Agent("Why is CI red?").run("gh pr checks", CI_RED, 1), "not this work's CI"),
        (lambda: Agent("Review the VAT branch").run("pytest", PYTEST, 1), "red before anything was changed"),
        (lambda: Agent().run("pytest", PYTEST, 1).edit(), "red before anything was changed"),
        (
            lambda: Agent().edit("a.ts").run("npx tsc", TSC, 1).run("npx vue-tsc -p app.json"),
            "a like check passed later",
        ),
        (lambda: Agent().edit().run("ruff check", lint_of("old"), 1), "in files that this work left alone"),
    ],
)
def test_any_other_red_check_is_shown_with_its_reason(agent, reason):
    account = agent().account
    assert ([failure.reason for failure in account.left_red], account.state) == ([reason], "done")


def test_a_claim_about_a_result_that_was_not_seen_is_not_accused():
    agent = Agent().edit().run("pytest", PYTEST, 1).run("pytest | head -1", "...").replied("All tests pass.")
    assert agent.account.findings == []
