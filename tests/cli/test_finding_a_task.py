"""`brief` and `show` find a task by its session, its project or its id, with no receipt, config or daemon."""

import pytest

from tests.morning import HANDOFF, Session, died_in_the_night, json_lines, orm_upgrade, scanned
from tests.support import canvasd


def shown_title(*options, **run):
    return json_lines("show", *options, **run)[0]["title"]


def asked(home, project, title, hours_ago, session_id=None):
    session = Session(home, project, hours_ago=hours_ago, name=title)
    session.user(title).edit("main.py").reply("It is in.")
    if session_id:
        session.path.write_text(session.path.read_text().replace(session.id, session_id))
        session.path.rename(session.path.with_name(f"{session_id}.jsonl"))
    return session


def test_a_session_opens_down_to_its_evidence(home):
    session = orm_upgrade(home)
    [shown] = json_lines("show", "--session", session.id[:5])
    assert (shown["state"], shown["folder"]) == ("failing", None)
    node_id = shown["failing"][0]["node_id"]
    assert "1 failed" in canvasd("show", "--session", session.id, node_id).stdout
    assert "1 failed" in canvasd("show", shown["show_id"][:8], node_id).stdout
    assert "Replica access" in canvasd("brief", "--session", session.id).stdout


def test_a_tasks_id_follows_it_as_it_goes_on(home):
    session = died_in_the_night(home)
    [before] = json_lines("digest")
    assert f"canvasd show {before['show_id'][:8]}" in canvasd("digest").stdout
    session.result("412 invoices").reply("The quarter is backfilled.")
    assert (before["state"], json_lines("show", before["show_id"])[0]["state"]) == ("cut_short", "done")


def test_a_later_session_carries_the_thread_and_an_earlier_one_points_to_it(home):
    first = Session(home, "shop", "feat/vat", hours_ago=9).user("Add VAT to invoices. Never touch the ledger table.")
    first.edit("vat.py").run("pytest", "1 failed", 1).reply("One test fails.")
    second = Session(home, "shop", "feat/vat", hours_ago=2, name="second").user("Mend the rounding of VAT.")
    second.edit("vat.py").run("pytest", "9 passed").reply("It rounds up.").user(HANDOFF).reply("## Handoff\nMended.")
    scanned(home)
    assert "Never touch the ledger" in canvasd("brief", "--session", second.id).stdout
    opened = canvasd("digest").stdout.split()[-1]
    assert "Never touch the ledger" in canvasd("show", opened).stdout
    assert json_lines("show", "--session", first.id)[0]["superseded_by"].startswith(opened)


def test_a_whole_session_id_wins_over_newer_ones_that_start_with_it(home):
    asked(home, "a", "Add the old parser.", hours_ago=24 * 400, session_id="job-1")
    asked(home, "a", "Add the tenth parser.", hours_ago=2, session_id="job-10")
    assert shown_title("--session", "job-1") == "Add the old parser."
    assert "starts 2 session ids" in canvasd("brief", "--session", "job", expect=2).stderr
    assert "no session has the id" in canvasd("brief", "--session", "zebra", expect=2).stderr


def test_newer_work_without_a_receipt_wins_over_an_older_receipt(home):
    asked(home, "shop", "Add VAT to invoices.", hours_ago=9).user(HANDOFF).reply("## Handoff\nAll done.")
    assert len(list(scanned(home).glob("[0-9]*"))) == 1
    asked(home, "shop", "Back off between retries.", hours_ago=3)
    asked(home, "blog", "Move the comments.", hours_ago=1)
    Session(home, "shop", hours_ago=0.01, name="fresh").user("Carry on.").call("Bash", {"command": "canvasd brief"})
    assert "Back off between" in canvasd("brief", cwd=home / "src/shop").stdout
    assert "Back off between" in canvasd("brief", "--project", "shop").stdout
    assert "Add VAT" in canvasd("brief", "last", cwd=home / "src/shop").stdout
    assert "no session or receipt is about" in canvasd("brief", "--project", "zoo", expect=2).stderr


def test_a_worktree_and_its_repository_are_one_project(home):
    main, linked = home / "src/shop", home / "src/hotfix"
    asked(home, "shop", "Add VAT to invoices.", hours_ago=24 * 90).user(HANDOFF).reply("## Handoff\nAll done.")
    (main / ".git/worktrees/hotfix").mkdir(parents=True)
    (linked / "docs").mkdir(parents=True)
    (linked / ".git").write_text(f"gitdir: {main}/.git/worktrees/hotfix\n")
    assert "Add VAT" in canvasd("brief", cwd=linked / "docs").stdout
    scanned(home)
    assert len(json_lines("list", "--file", "./main.py", cwd=linked)) == 1
    asked(home, "hotfix", "Mend the rounding.", hours_ago=2)
    assert shown_title("--project", ".", cwd=main) == "Mend the rounding."


def test_an_excluded_session_cannot_be_asked_for(home):
    session = Session(home, "diary").user("[no-canvas] Draft my resignation.").reply("Dear all.")
    assert "resignation" not in canvasd("brief", "--session", session.id, expect=2).stderr


@pytest.mark.parametrize(
    "words",
    [
        ["brief", "last", "--session", "a"],
        ["brief", "--session", ""],
        ["show", "--session", "a", "--project", "b"],
        ["show", "last", "goal", "--markdown"],
    ],
)
def test_two_ways_at_once_are_refused(words):
    assert "Usage:" in canvasd(*words, expect=2).stderr
