"""Good news needs evidence. The output here is invented; test_recorded.py has the real tools'."""

import pytest

from canvasd.model.checks import Shipment
from canvasd.shell.command import understand
from canvasd.shell.coverage import covers
from canvasd.shell.places import Place
from canvasd.shell.shipping import connector_fate, connector_plan
from canvasd.shell.summaries import error_line
from canvasd.shell.verdict import judge

CARGO_DOCS = "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored\n\n"
XCTEST_NONE = "Executed 0 tests, with 0 failures (0 unexpected) in 0.0 seconds\n"
OPENCODE_TIMEOUT = "\n<shell_metadata>\nshell tool terminated command after exceeding timeout 9 ms.\n</shell_metadata>"
GEMINI_TIMEOUT = "Command was automatically cancelled because it exceeded the timeout of 5.0 minutes without output."
GREEN = "unit\tpass\t9s\thttps://example.com/1\t\n"
CLEAN = "On branch vat\nnothing to commit, working tree clean\n"
FETCHED = "From example.com:shop\n * [new branch]      feat -> fork/feat\n * [new tag]         v1 -> v1\n"
REJECTED = " ! [rejected]        main -> main (fetch first)\nerror: failed to push some refs"


def result_of(line, code, output):
    return judge(understand(line), None if code is None else code != 0, code, output)


@pytest.mark.parametrize(
    ("line", "code", "output", "results"),
    [
        ("pytest", None, "", ["not seen"]),
        ("tsc | tail", None, "", ["not seen"]),
        ("tsc | tail", 0, "(Bash completed with no output)", [True]),
        ("echo '== types'; tsc | tail && echo done", 0, "== types\ndone", [True]),
        ("tsc 2>/dev/null | tail", 0, "", ["not seen"]),
        ("timeout 9 tsc | tail", 0, "", ["not seen"]),
        ("./lint.sh | tail", 0, "", ["not seen"]),
        ("tsc | grep -c error", 0, "3", ["not seen"]),
        ("npm run build | tail -3", 0, "copying\nthe\nassets", ["not seen"]),
        ("pytest >/dev/null && echo good || echo bad", 0, "good", [True]),
        ("pytest >/dev/null && echo good || echo bad", 0, "bad", [False]),
        ("pytest | tail -1 && echo good", 0, "...\ngood", ["not seen"]),
        ("tsc >/dev/null && echo good; pytest >/dev/null && echo good; ls", 0, "good", ["not seen", "not seen"]),
        ("true || pytest && echo good", 0, "good", ["did not run"]),
        ("npm run lint && npm run build", 2, "> a@1 lint\n> a@1 build\na.ts(1,1): error TS2304: b", [True, False]),
        ("npm run lint && npm run build", 2, "> a@1 lint\na.ts(1,1): error TS2304: b", [False, "did not run"]),
        ("kubectl apply -f a.yaml && kubectl get pods", 0, "a configured\na-1 0/1 Pending", [True]),
        ("./prepare.sh && pytest || echo bad", 0, "bad", ["not seen"]),
        ("go test ./... > out.txt; grep ok out.txt", 0, "ok  \tx/vat\t0.1s", ["not seen"]),
        ("set -o pipefail; tsc | grep vat | sort", 1, "", ["not seen"]),
        ("eslint . | tail; prettier -c . | tail", 0, "[warn] Code style issues found", ["not seen", "not seen"]),
        ("ruff check && ruff format --check", 1, "Found 1 error.", [False, "did not run"]),
        ("pytest a | tail; pytest b | tail", 0, "FAILED a::t\n1 failed in 1s\n3 passed in 1s", [False, True]),
        ("cargo test 2>&1 | tail -5", 0, CARGO_DOCS, [True]),
        ("cargo test rate 2>&1 | tail -5", 0, CARGO_DOCS, ["not seen"]),
        ("timeout 9 cargo test | tail", 0, "test result: ok. 2 passed\nrunning 3 tests", ["not seen"]),
        ("swift test", 1, XCTEST_NONE, [False]),
        ("swift test | cat", 0, f"{XCTEST_NONE}\U00100884  Test run with 3 tests failed after 1 second", [False]),
        ("swift test", 0, f"{XCTEST_NONE}\U0010105b  Test run with 3 tests passed after 1 second", [True]),
        ("xcodebuild test -only-testing:A", 0, f"{XCTEST_NONE}** TEST SUCCEEDED **", ["no tests ran"]),
        ("xcodebuild test | tail -1", 0, "** TEST BUILD FAILED **", [False]),
        ("mvn test", 0, "[INFO] Tests are skipped.\n[INFO] BUILD SUCCESS", ["no tests ran"]),
        ("mvn test", 0, "[ERROR] Tests run: 3, Failures: 1, Errors: 0\n[INFO] BUILD SUCCESS", [False]),
        ("gradle test", 0, "> Task :test NO-SOURCE\nBUILD SUCCESSFUL in 1s", ["no tests ran"]),
        ("gradle test", 0, "> Task :a:test NO-SOURCE\n> Task :b:test\nBUILD SUCCESSFUL in 1s", [True]),
        ("dotnet test | tail -2", 0, "  failed: 2\n  succeeded: 1", [False]),
        ("python -m unittest", 0, "Ran 2 tests in 0.0s\n\nOK (skipped=2)", ["no tests ran"]),
        ("python -m unittest", 0, "Ran 2 tests in 0.0s\n\nOK (skipped=1)", [True]),
        ("pytest", 127, "bash: line 1: pytest: command not found", ["cannot run here"]),
        ("python -m mypy . | tail", 0, "/usr/bin/python: No module named mypy", ["cannot run here"]),
        ("npm test 2>&1 | tail", 0, "\n> shop@1 test\n> jest\n\nsh: 1: jest: not found", ["cannot run here"]),
        ("pytest --fast", 4, "pytest: error: unrecognized arguments: --fast", ["did not run"]),
        ("timeout 9 pytest", 124, "...", ["timed out"]),
        ("./deploy.sh", 0, "Uploaded.\nDeployment 7 is queued", ["pending"]),
        ("./deploy.sh", 0, "Deployment 7 is queued\nLive at https://shop.example", [True]),
        ("gh pr checks --watch >/dev/null", 0, "", [True]),
        ("gh pr checks >/dev/null", 8, "", ["pending"]),
        ("gh run watch 77 --exit-status >/dev/null", 1, "", [False]),
        ("gh run watch 77 >/dev/null", 0, "", ["not seen"]),
        ("gh pr checks", 1, "no checks reported on the 'vat' branch", ["not seen"]),
        ("gh pr checks >/dev/null", 1, "no checks reported on the 'vat' branch", ["not seen"]),
        ("gh pr checks --json state -q '.[] | select(.state == \"SUCCESS\")'", 0, '{"state":"SUCCESS"}', ["not seen"]),
        ("gh pr checks | tail", 0, GREEN, [True]),
    ],
)
def test_a_result_or_why_there_is_none(line, code, output, results):
    assert [run.no_result or run.passed for run in result_of(line, code, output).runs] == results


def test_a_failure_that_belongs_to_one_of_two_checks_still_fails_the_command():
    assert result_of("eslint . | tail; prettier -c . | tail", 0, "[warn] Code style issues found").failed


@pytest.mark.parametrize(
    "output", [f"ok  \tx/vat\t0.1s{OPENCODE_TIMEOUT}", GEMINI_TIMEOUT, "Command timed out after 2m"]
)
def test_a_timeout_is_no_result(output):
    result = judge(understand("go test ./... && git push"), True, None, output)
    assert ([run.no_result for run in result.runs], [one.fate for one in result.shipped]) == (
        ["timed out"],
        ["pending"],
    )
    assert "time" in error_line(output)


@pytest.mark.parametrize(
    ("line", "code", "output", "fates"),
    [
        ("git push", None, "", [("push", "pending")]),
        ("git commit -qm VAT; git status", 0, CLEAN, [("VAT", "done")]),
        ("git commit -qm VAT; git status", 0, CLEAN * 2, [("VAT", "idle")]),
        ("git commit -qm VAT; git status -s", 0, CLEAN, [("VAT", "idle")]),
        ("git commit -qm VAT && echo saved; ls", 0, "saved\na.py", [("VAT", "done")]),
        ("git commit -qm VAT; git push", 0, "To x\n   1a2b3c4..9c1e4ab  a -> a", [("VAT", "done"), ("a", "done")]),
        (
            "git commit -qm VAT; git push",
            0,
            "no\nTo x\n   1a2b3c4..9c1e4ab  a -> a",
            [("VAT", "pending"), ("a", "done")],
        ),
        ("rtk git commit -m VAT", 0, "FAILED: git commit\nno ticket", [("VAT", "failed")]),
        ("git cherry-pick -n 9c1e4ab; git revert -n HEAD", 0, "", []),
        ("git commit -nm VAT", 0, "", [("VAT", "done")]),
        ("git fetch fork; git push fork main", 1, f"{FETCHED}To x\n{REJECTED}", [("push", "failed")]),
        ("./sync.sh", 0, FETCHED, []),
        (
            "git push --tags",
            0,
            "To x\n * [new tag]  v1 -> v1\n * [new tag]  v2 -> v2",
            [("v1", "done"), ("v2", "done")],
        ),
        ("git push --all", 1, f"To x\n   1a2b3c4..9c1e4ab  a -> a\n{REJECTED}", [("a", "done"), ("push", "failed")]),
        ("gh pr merge 4 -sd 2>&1 | tail -1", 0, " 1 file changed", [("PR #4", "done")]),
        ("gh pr merge 4 -sd 2>&1 | tail -1; git pull", 0, " 1 file changed", [("PR #4", "pending")]),
        ("glab mr merge 4", 0, "", [("PR #4", "pending")]),
        ("docker push shop | tail -1", 0, "unauthorized: log in", [("docker push shop", "failed")]),
        ("docker push shop | tail -1", 0, "5f70bf18: Preparing", [("docker push shop", "pending")]),
        ("gh release create v2 --draft", 0, "https://github.com/a/b/releases/tag/untagged-1", []),
    ],
)
def test_a_shipment_needs_its_trace_or_its_exit_code(line, code, output, fates):
    assert [(one.shipment.label, one.fate) for one in result_of(line, code, output).shipped] == fates


def test_a_connectors_deploy_may_only_be_queued():
    plan = connector_plan("mcp__cloud__create_deployment", "app=shop")
    assert [connector_fate(plan, "", text, False).fate for text in ('{"state":"QUEUED"}', "{}")] == ["pending", "done"]


def test_openclaws_publishing_tool_asks_for_a_pull_request():
    assert connector_plan("github_publish", "title=Add VAT") == Shipment("pr", "Add VAT")


def test_an_amend_says_so():
    shipped = [result_of(f"git commit {flag} -m VAT", 0, "[vat 9c1e4ab] VAT").shipped[0] for flag in ("--amend", "-a")]
    assert [one.amends for one in shipped] == [True, False]


@pytest.mark.parametrize(
    ("more", "less"),
    [
        ("go test -race ./...", "go test ./..."),
        ("cargo test --features tls", "cargo test"),
        ("cargo test --workspace", "cargo test"),
        ("cargo test -- --include-ignored", "cargo test"),
        ("mvn install", "mvn install -Dmaven.test.skip=true"),
        ("gradle build", "gradle build --exclude-task test"),
    ],
)
def test_a_run_of_less_makes_no_failure_good(more, less):
    (wide,), (narrow,) = understand(more).checks, understand(less).checks
    assert (covers(wide, narrow), covers(narrow, wide)) == (True, False)


@pytest.mark.parametrize("line", ["tsc -v", "npx eslint -v", "gofmt -l -w .", "biome format --write", "prettier -w ."])
def test_no_check(line):
    assert understand(line).checks == ()


@pytest.mark.parametrize("branch", ["123-vat", "ABC-1-vat", "vat", "Feature/vat"])
def test_the_branch_of_a_short_status(branch):
    for heading in (f"## {branch}", f"## {branch}...origin/{branch} [ahead 1]"):
        assert result_of("git status -sb; cat NEWS", 0, f"{heading}\n M a.py\n## Changes").branch == branch


def test_a_fallback_stays_in_the_label():
    assert understand("./stop.sh || true && ./start.sh").text == "./stop.sh || true && ./start.sh"


def test_a_cd_that_the_host_has_already_followed_is_applied_once():
    def folder(cwd, path):
        return understand(f"cd {path} && npm test", Place(cwd, "/srv/shop")).checks[0].folder

    assert folder("/srv/shop/apps/web", "apps/web") == folder("/srv/shop/apps", "web") == "apps/web"
    assert folder("/srv/shop", "shop") == "shop"
