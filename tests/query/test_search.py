"""`search` finds work in all of history, whether it has a receipt, a transcript or both."""

import shutil
import subprocess

import pytest

from tests.index.test_index_file import aged
from tests.morning import HANDOFF, Session, json_lines, night, scanned
from tests.samples import Claude, write
from tests.support import CANVASD, canvasd, require

YEARS = 3 * 365 * 24


def found(*arguments):
    return [entry["project"] for entry in json_lines("search", *arguments)]


def shipped_long_ago(home):
    session = Session(home, "tax", "fix/vat", hours_ago=YEARS).user("Tax books less. Never round before summing.")
    session.edit("tax/rates.py").run("git commit -am 'Lower VAT'", "[fix/vat 4be7a10] Lower VAT")
    session.run("gh pr create --fill", "https://github.com/example/tax/pull/31")
    return session.reply("Books now get the reduced rate. 書籍の税率を下げました。")


@pytest.mark.parametrize(
    ("asked", "shown"),
    [
        (["--commit", "4BE7A10" + "0" * 33], "4be7a10"),
        (["--pr", "31"], "pull/31"),
        (["--file", "rates.py"], "tax/rates.py"),
        (["NEVER", "round"], "Never round"),
        (["税率"], "税率"),
    ],
)
def test_old_work_with_no_receipt_is_found_and_says_what_matched(home, asked, shown):
    night(home)
    shipped_long_ago(home)
    [entry] = json_lines("search", *asked)
    assert entry["project"] == "tax" and shown in entry["matched"][0]["text"]
    assert shown in canvasd("search", *asked).stdout


def test_an_entry_is_the_digests_and_its_node_opens(home):
    night(home)
    scanned(home)
    [entry] = json_lines("search", "tests/test_cart.py ..F.")
    [match] = entry.pop("matched")
    assert entry in json_lines("digest")
    assert "..F." in canvasd("show", entry["show_id"], match["node_id"]).stdout


def test_all_that_is_asked_must_hold_for_one_task(home):
    night(home)
    shipped_long_ago(home)
    assert found("books", "--commit", "4be7", "--project", "tax") == ["tax"]
    assert found("ORM", "--commit", "4be7") == found("books", "--since", "52w") == found("--pr", "3") == []
    assert found() == ["docs-site", "商店前台", "billing", "shop-api", "tax"] and found("-n", "1") == ["docs-site"]
    assert "No task matches" in canvasd("search", "zebra").stderr


def test_a_task_is_found_once_and_outlives_its_transcript(home):
    session = shipped_long_ago(home).user(HANDOFF).reply("## Handoff\n\nIt is in review.")
    receipts = scanned(home, "--mode", "always", "--min-messages", "1")
    assert found("--commit", "4be7a10") == ["tax"]
    session.path.unlink()
    assert found("--commit", "4be7a10") == found("--commit", "4be7a10", "--dir", receipts) == ["tax"]


def test_a_finished_subagents_work_is_found(home):
    records = [Claude.user("Commit the fix"), Claude.assistant(Claude.bash("c", "git commit -am x"), stop="tool_use")]
    records += [Claude.result("c", "[main 77d0a1f] x"), Claude.assistant("Committed.")]
    path = home / ".claude/projects/shop/s1/subagents/agent-a.jsonl"
    write(path, [record | {"isSidechain": True, "agentId": "a"} for record in records])
    [entry] = json_lines("search", "--commit", "77d0a1f")
    assert "77d0a1f" in canvasd("show", entry["show_id"]).stdout


def test_a_second_search_opens_only_what_changed(home):
    require(shutil.which("strace"), "strace")
    quiet, busy = shipped_long_ago(home), Session(home, "blog").user("Fix the feed").reply("Fixed.")
    aged(quiet.path, busy.path)
    assert found("sitemap") == []
    aged(busy.user("And the sitemap").reply("Fixed too.").path)
    done = subprocess.run(
        ["strace", "-f", "-e", "trace=openat", *CANVASD, "search", "sitemap"], capture_output=True, text=True
    )
    assert "blog" in done.stdout and busy.path.name in done.stderr and quiet.path.name not in done.stderr
