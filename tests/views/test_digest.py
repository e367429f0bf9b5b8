"""The digest, which reads the transcripts and so needs no daemon, config or receipt."""

from tests.morning import HANDOFF, Session, finished, json_lines, night, orm_upgrade, scanned
from tests.support import canvasd
from tests.terminal import on_terminal


def test_trouble_comes_first_with_no_config_and_nothing_is_written(home):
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
    assert set(home.rglob("*")) == before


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
    receipt_id = next(scanned(home).iterdir()).name[-12:]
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
    assert "Upgrade the ORM" in shown and "./deploy.sh staging" in shown and "more (none for you)" in shown
    assert on_terminal("digest", "--all").count("Question") == 30
