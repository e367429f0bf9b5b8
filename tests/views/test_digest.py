"""The digest, which reads the transcripts and so needs no daemon, config or receipt."""

import pytest
from msgspec.structs import replace
from rich.cells import cell_len

from canvasd.account.inbox import with_needs
from canvasd.model.account import Account, Failure, Finding, Point, Thread
from canvasd.model.checks import Shipment
from canvasd.views.digest import digest_view, entry_document
from canvasd.views.screen import Screen
from tests.morning import HANDOFF, Session, finished, json_lines, night, orm_upgrade, scanned
from tests.support import canvasd
from tests.terminal import on_terminal

PULL_REQUEST = Shipment("pr", "PR #212", "https://github.com/example/shop/pull/212", "212")
COMMITS = [Shipment("commit", "9c1e4ab Add VAT", ref="9c1e4ab"), Shipment("commit", "77d0a1f Round", ref="77d0a1f")]


def task(number=0, **told):
    usual = {"host": "codex", "cwd": "/src/shop", "session_id": f"s{number}", "title": f"Task {number}."}
    return Account(id=f"{number:08x}", ended_at="2026-12-25T03:12:00Z", **usual | told)


def laid_out(*threads, columns=80, lines=None):
    threads = [each if isinstance(each, Thread) else Thread(each.id, each, [each]) for each in threads]
    screen = Screen(now=threads[0].account.ended, columns=columns)
    return digest_view(with_needs(threads, screen.now, 900, ()), lambda account: account.id, 0, screen, lines)


def test_what_needs_the_user_leads_with_the_question_or_the_error():
    failure = Failure("check_1", "mypy shop", "upload.py:41: error: Missing return statement")
    text = laid_out(
        task(1, result="The rate table was stale.", branch="feat/vat", shipped=COMMITS, unpushed=2),
        task(2, state="waiting", result="Keep the old ids, or renumber?", resume="codex resume s2"),
        task(3, state="failing", failing=[failure], result="Retries now back off.", shipped=[PULL_REQUEST]),
    )
    needs_you, done = ([" ".join(line.split()) for line in part.splitlines()] for part in text.split("\n\n")[1:3])
    assert needs_you[0] == "Needs you" and needs_you[1].startswith("? shop Task 2. codex")
    assert needs_you[2:4] == ["00000002 Keep the old ids, or renumber?", "codex resume s2"]
    assert needs_you[5:] == [
        "00000003 mypy shop: upload.py:41: error: Missing return statement",
        "canvasd show 00000003",
        "Retries now back off.",
        f"Opened PR #212 · {PULL_REQUEST.url}",
    ]
    assert done[0] == "Done" and done[1].startswith("✓ shop Task 1. · feat/vat codex")
    assert done[2:] == ["00000001 The rate table was stale.", "2 commits, no push seen"]


def test_routine_is_left_out_and_blindness_is_not():
    routine = {"done": [Point("read_1", "44 reads")], "findings": [Finding("unverified_edit", "edit_1", "cart.py")]}
    text = laid_out(task(result="Renamed.", **routine))
    assert "Renamed." in text and not any(words in text for words in ("reads", "cart.py", "handoff", "Warning"))
    blind = [task(number, result="All done.", unread_calls=7) for number in range(2)]
    assert laid_out(*blind, lines=9).count("could not read 7 tool calls") == 2
    assert "2 not fully read" in laid_out(*blind, lines=6)


def test_a_thread_appears_once_with_its_sessions():
    first, second = task(1, host="claude-code", state="failing"), task(2, result="Fixed.")
    thread = Thread("t1", replace(second, shipped=[PULL_REQUEST]), [second, first])
    text = laid_out(thread)
    assert "2 sessions (claude-code, codex)" in text and "PR #212" in text
    assert "Task 1" not in text and "Needs you" not in text
    assert [entry_document(each, thread, each.id, {})["thread"] for each in thread.tasks] == ["t1", "t1"]


@pytest.mark.parametrize("columns", [40, 80, 120])
@pytest.mark.parametrize("needy", [1, 3, 8, 17, 30])
def test_one_screen_never_hides_a_need_behind_anything_else(needy, columns):
    tasks = [task(number, result="結果很長。 " * 30, title=f"Calm {number}") for number in range(100, 110)]
    tasks += [task(number, state="waiting", result=f"Which{number}? " * 40, title="Needy") for number in range(needy)]
    text = laid_out(*tasks, columns=columns, lines=22)
    *lines, last = text.splitlines()
    assert len(lines) < 22 and max(map(cell_len, lines)) <= columns
    assert text.count("Needy") == min(needy, 8)
    assert ("Calm" in text) == (needy == 1)
    assert all(f"{number:08x}  Which{number}?" in text for number in range(min(needy, 8)))
    assert f"({max(needy - 8, 0) or 'none'} for you)" in last or "Calm 109" in text


def test_trouble_comes_first_with_no_config_and_only_the_index_is_written(home):
    sessions = night(home)
    before = set(home.rglob("*"))
    assert [(entry["project"], entry["ending"]) for entry in json_lines("digest")] == [
        ("shop-api", "handoff"),
        ("billing", "stopped mid-run"),
        ("商店前台", "handoff"),
        ("docs-site", "handoff"),
    ]
    text = canvasd("digest").stdout
    assert text.startswith("4 tasks in 4 projects, 2 need you")
    assert "Asked: Backfill last quarter's invoices as well." in text
    assert f"claude --resume {sessions[1].id}" in text
    assert {path.name for path in set(home.rglob("*")) - before} == {".cache", "canvasd", "index.sqlite"}


def test_sessions_without_a_receipt_are_listed_with_their_last_prompt(home):
    Session(home, "a").user("Start.").reply("Started.").user("Load the data.").api_error()
    Session(home, "b").user("Rename the module.").read("x.py").user("[Request interrupted by user]")
    Session(home, "c").user("What does this do?").reply("It parses dates.")
    Session(home, "d", hours_ago=0.01).user("Run the suite.").call("Bash", {"command": "pytest"})
    assert {entry["project"]: (entry["ending"], entry["last_prompt"]) for entry in json_lines("digest")} == {
        "a": ("run failed", "Load the data."),
        "b": ("interrupted", "Rename the module."),
        "c": ("no handoff", "What does this do?"),
        "d": ("still running", "Run the suite."),
    }


def test_a_failure_that_was_fixed_later_is_not_reported(home):
    session = Session(home, "api").user("Fix the cart total in the API.").run("pytest", "1 failed", 1).reply("Failing.")
    session.user("Write a checkpoint.").reply("## Checkpoint\nThe cart test still fails.")
    session.user("Keep going.").edit("cart.py").run("pytest", "4 passed").reply("Rounding was wrong.")
    session.user(HANDOFF).reply("## Handoff\nThe tests pass.")
    [entry] = json_lines("digest")
    assert (entry["failing"], entry["needs_attention"], len(entry["receipts"])) == ([], False, 2)


def test_a_receipt_counts_once_and_outlives_its_transcript(home):
    session = orm_upgrade(home)
    receipt_id = next(scanned(home).glob("[0-9]*")).name[-12:]
    [with_transcript] = json_lines("digest")
    assert with_transcript["receipts"] == [{"id": receipt_id, "published": True}]
    session.path.unlink()
    assert json_lines("digest") == json_lines("digest", "--dir", home / "receipts") == [with_transcript]
    assert f"canvasd show {receipt_id[:8]}" in canvasd("digest").stdout


def test_the_window_and_the_filters(home):
    Session(home, "old", hours_ago=50).user("Tidy the imports.").reply("Tidied.")
    assert "--since 7d" in canvasd("digest").stderr
    orm_upgrade(home)
    session = finished(home)

    def projects(*options):
        return [entry["project"] for entry in json_lines("digest", *options)]

    assert projects() == ["shop-api", "docs-site"]
    assert projects("--since", "3d") == ["shop-api", "docs-site", "old"]
    assert projects("--since", "3h") == projects("--session", session.id) == projects("--project", "docs-site")


def test_an_excluded_session_stays_out(home):
    Session(home, "diary").user("[no-canvas] Draft my resignation.").api_error()
    assert json_lines("digest") == []


def test_a_busy_night_fits_one_screen_and_keeps_the_failures(home):
    orm_upgrade(home)
    for number in range(30):
        Session(home, f"project-{number}").user(f"Question {number}?").reply("An answer.")
    shown = on_terminal("digest", NO_COLOR="1")
    assert len(shown.splitlines()) < 24
    assert "✗ shop-api" in shown and "./deploy.sh staging" in shown and "more (none for you)" in shown
    assert on_terminal("digest", "--all").count("Question") == 30
