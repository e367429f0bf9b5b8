"""What a task shipped, and where it worked."""

import pytest

from canvasd.model.checks import Shipment
from tests.session.working import Agent

COMMITTED = "[feat/vat 9c1e4ab12] Add VAT\n 1 file changed"
PUSHED = "To example.com:shop.git\n   1a2b3c4..9c1e4ab  feat/vat -> feat/vat"
REJECTED = " ! [rejected]        main -> main (fetch first)\nerror: failed to push some refs"
URL = "https://github.com/acme/shop/pull/212"


def test_from_commit_to_merge():
    agent = Agent().run("git commit -am 'Add VAT' && git push", f"{COMMITTED}\n{PUSHED}")
    agent.run("gh pr create --title 'VAT on invoices' --body \"$(cat <<'EOF'\nIt's done\nEOF\n)\"", URL)
    agent.run("gh pr merge --squash").run("git checkout main", "Switched to branch 'main'")
    assert agent.account.shipped == [
        Shipment("commit", "9c1e4ab Add VAT", None, "9c1e4ab12", "feat/vat", "Add VAT"),
        Shipment("push", "feat/vat", None, "9c1e4ab", "feat/vat"),
        Shipment("pr", "PR #212: VAT on invoices", URL, "212", None, "VAT on invoices"),
        Shipment("merge", "PR #212: VAT on invoices", URL, "212", None, "VAT on invoices"),
    ]
    assert (agent.account.branch, agent.account.links.pull_requests) == ("feat/vat", ["212"])


@pytest.mark.parametrize(
    ("command", "code", "output", "shipped"),
    [
        ("git commit -qm 'Add VAT'; git log --oneline -1", 0, "9c1e4ab Add VAT", [("commit", "9c1e4ab Add VAT")]),
        ("git commit -m 'Add VAT' && git push", 1, f"{COMMITTED}\n{REJECTED}", [("commit", "9c1e4ab Add VAT")]),
        ("git commit -qm 'Add VAT' && git push", 1, REJECTED, [("commit", "Add VAT")]),
        ("git commit -m VAT 2>&1 | tail -1", 0, " create mode 100644 vat.py", [("commit", "VAT")]),
        ("git -C api push 2>&1 | tail -1", 0, PUSHED.splitlines()[1], [("push", "feat/vat")]),
        ("./ship.sh", 0, f"{COMMITTED}\n{PUSHED}", [("commit", "9c1e4ab Add VAT"), ("push", "feat/vat")]),
        ("gh api repos/a/b/pulls -f title=VAT", 0, f'{{"html_url":"{URL}"}}', [("pr", "PR #212: VAT")]),
        ("gh api -X PUT repos/a/b/pulls/7/merge", 0, '{"merged":true}', [("merge", "PR #7")]),
        ("gh pr merge 7 -d", 1, "failed to delete local branch vat: in use", [("merge", "PR #7")]),
        ("gh release create v2", 0, "https://github.com/a/b/releases/tag/v2", [("publish", "v2")]),
        ("npm publish", 0, "+ shop@2.0.0", [("publish", "shop@2.0.0")]),
        ("fly deploy", 0, "", [("deploy", "fly deploy")]),
    ],
)
def test_what_a_command_ships(command, code, output, shipped):
    assert Agent().run(command, output, code).shipped == shipped


@pytest.mark.parametrize(
    ("command", "code", "output"),
    [
        ("git push --dry-run", 0, PUSHED),
        ("git push", 0, "Everything up-to-date"),
        ("git push origin --delete old", 0, " - [deleted]         old"),
        ("git commit -m 'Add VAT'", 1, "nothing to commit, working tree clean"),
        ("git merge origin/main", 0, "Merge made by the 'ort' strategy."),
        ("git pull", 0, "From example.com:shop\n   1a2b3c4..9c1e4ab  main -> origin/main"),
        ("gh pr create --fill", 1, f'a pull request for branch "vat" already exists:\n{URL}'),
        ("gh pr view 212", 0, f"state:\tMERGED\n{URL}"),
        ("gh pr merge 212 --auto", 0, ""),
        ("echo 'now run: git push && gh pr create'", 0, "now run: git push && gh pr create"),
        ("cat release.log", 0, f"{COMMITTED}\n{PUSHED}"),
        ("npm publish --dry-run", 0, "+ shop@2.0.0"),
        ("true || git push", 0, ""),
        ("cd /tmp/try && git init && git commit -m 'Add VAT'", 0, COMMITTED),
        ("cd $(mktemp -d) && git init && git commit -m 'Add VAT'", 1, "husky - pre-commit script failed"),
    ],
)
def test_what_ships_nothing_and_does_not_fail(command, code, output):
    agent = Agent().run(command, output, code)
    assert (agent.shipped, agent.failing) == ([], [])


def test_a_deploy_has_its_address():
    agent = Agent().run("fly deploy", "Visit your newly deployed app at https://shop.example.com/")
    assert agent.account.shipped[0].url == "https://shop.example.com"


def test_an_invitation_to_open_a_pull_request_is_none():
    output = "remote:   https://github.com/acme/shop/pull/new/vat\nTo x\n * [new branch]      vat -> vat"
    assert Agent().run("git push -u origin vat", output).shipped == [("push", "vat")]


def test_a_call_with_no_result_ships_nothing():
    agent = Agent()
    agent.call("command", "git push")
    agent.end("aborted")
    assert (agent.shipped, agent.failing) == ([], [])


def test_a_failed_shipment_stands_until_it_works():
    agent = Agent().run("git commit -m 'Add VAT' && git push 2>&1 | tail", f"{COMMITTED}\n{REJECTED}")
    assert [(item.label, item.error) for item in agent.account.failing] == [
        ("git push", "[rejected] main -> main (fetch first)")
    ]
    assert agent.run("git pull --rebase && git push", PUSHED).failing == []


def test_a_failing_check_is_not_the_fault_of_the_commit_after_it():
    assert Agent().run("pytest && git commit -m 'Add VAT'", "1 failed in 1s", 1).failing == ["pytest"]


def test_a_failed_commit_is_history_once_the_user_has_moved_on():
    agent = Agent().run("git add docs && git commit -m 'Add a spec'", "The following paths are ignored", 1)
    assert agent.failing == ['git commit -m "Add a spec"']
    assert agent.told("keep it local").edit().failing == []


def test_a_later_look_shows_that_a_queued_merge_happened():
    agent = Agent().run("gh pr merge 212 --auto").run("gh pr view 9 --json state", '{"state":"MERGED"}')
    assert agent.shipped == []
    assert agent.run("gh pr view 212 --json state", '{"state":"MERGED"}').shipped == [("merge", "PR #212")]


@pytest.mark.parametrize(
    ("name", "arguments", "output", "shipped"),
    [
        ("mcp__git__create_pull_request", "title=Add VAT a=b", f'{{"url":"{URL}"}}', [("pr", "PR #212: Add VAT")]),
        ("forge.mergePullRequest", "pullNumber=7", '{"merged": true}', [("merge", "PR #7")]),
        ("mcp__github__merge_pull_request", "pr_number=7", '{"merged": false}', []),
        ("mcp__github__create_pull_request_review", "", f'{{"url":"{URL}"}}', []),
        ("mcp__cloud__list_deployments", "", "[]", []),
    ],
)  # fmt: skip
def test_what_a_connector_ships(name, arguments, output, shipped):
    agent = Agent()
    assert agent.answer(agent.call("other", arguments, name), output=output).shipped == shipped


@pytest.mark.parametrize(
    ("report", "shipped"),
    [
        ("Done.\n\n**Commit SHA:** `9c1e4ab`", [("commit", "9c1e4ab")]),
        ("**Commits:**\n\n- `9c1e4ab`: Add VAT\n\nBase:\n- 1a2b3c4", [("commit", "9c1e4ab Add VAT")]),
        (f"I opened a draft PR: {URL}", [("pr", "PR #212")]),
        (f"I reviewed commit 9c1e4ab of {URL}. It is not pushed to origin/main.", []),
    ],
)
def test_what_a_subagent_ships(report, shipped):
    agent = Agent()
    assert agent.answer(agent.call("delegation", "Add VAT"), output=report).shipped == shipped


def test_many_commits_push_out_neither_the_pull_request_nor_the_edited_files():
    agent = Agent().edit().run("gh pr create --fill", URL)
    for batch in range(6):
        agent.run("./commit-each.sh", "\n".join(f"[vat {batch}{n:06}] Step" for n in range(20)))
    assert (agent.shipped[0], agent.shipped[-1][1]) == (("pr", "PR #212"), "5000019 Step")
    assert agent.account.files == ["src/vat.py"]


@pytest.mark.parametrize(
    ("command", "code", "output", "branch"),
    [
        ("git checkout -q -b feat/vat", 0, "", "feat/vat"),
        ("git switch feat/vat", 0, "Switched to branch 'feat/vat'", "feat/vat"),
        ("git status -sb", 0, "## feat/vat...origin/feat/vat [ahead 1]", "feat/vat"),
        ("git branch --show-current", 0, "feat/vat\n", "feat/vat"),
        ("git checkout -b feat/vat", 128, "fatal: not a git repository", None),
        ("cat notes.md", 0, "On branch feat/vat", None),
    ],
)
def test_the_branch(command, code, output, branch):
    assert Agent().run(command, output, code).account.branch == branch


def test_pull_requests_that_are_only_looked_at_are_not_the_tasks():
    agent = Agent("Review #31").run("gh pr list", "5\tOld\n6\tOlder").run("gh pr view 5").run("gh pr diff 31")
    assert agent.run(f"gh pr checkout {URL}").account.links.pull_requests == ["31", "212"]


def test_another_repositorys_pull_request_is_not_the_tasks():
    agent = Agent("Compare with PR 12 upstream").run("gh pr view 12 -R other/repo").run("gh pr checkout 7 -R acme/shop")
    assert agent.account.links.pull_requests == ["7"]
