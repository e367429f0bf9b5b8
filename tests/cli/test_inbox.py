"""`inbox` and `dismiss`, and the digest beside them."""

import json
import os
import shutil
import subprocess

import pytest

from tests.needs import DAY, alerts, death, failure, keep_alerts, question, rig_for, stall, tick
from tests.rig import lines, run, stamp
from tests.support import CANVASD, canvasd
from tests.terminal import on_terminal

FAILED, WORKED = "STATUS: FAILED no space left on device", "Saved 12 files."


@pytest.fixture
def rig(tmp_path, monkeypatch):
    rig = rig_for(tmp_path)
    monkeypatch.setenv("CANVASD_CONFIG", str(rig.config))
    return rig


def entries(*flags):
    return [json.loads(line) for line in canvasd("inbox", "--json", *flags).stdout.splitlines()]


def whys():
    return {entry["session_id"]: entry["why"] for entry in entries()}


def test_it_holds_what_needs_the_user_for_two_weeks_and_the_digest_counts_the_older(rig):
    sessions = {"asks": question(3 * DAY), "red": failure(60), "stuck": stall(2700), "died": death(60)}
    sessions |= {"working": stall(60), "stale": question(15 * DAY), "answered": question(90) + run("staging", "Done.")}
    for name, records in sessions.items():
        rig.append(records, f"{name}.jsonl")

    assert whys() == {"asks": "waiting", "stuck": "stalled", "red": "failing", "died": "cut_short"}
    assert canvasd("inbox", "--count").stdout == "4\n"
    assert "Silent for 45 minutes at: rm -rf build" in canvasd("inbox").stdout
    digest = canvasd("digest").stdout
    assert "3 need you" in digest and "1 older task still needs you: canvasd inbox" in digest
    assert "1 older task" in canvasd("digest", "--html", "-").stdout


def test_a_long_patience_keeps_a_quiet_run_out_of_the_inbox(rig):
    keep_alerts(rig, stalledSeconds=3 * 3600)
    rig.append(stall(2 * 3600))
    assert entries() == []


def test_every_row_keeps_its_id_its_reason_and_a_way_to_act_on_a_small_terminal(rig):
    for number in range(12):
        rig.append(question(60 + number, f"Which of the {number + 2} databases should I migrate?"), f"{number}.jsonl")
    screen = on_terminal("inbox", NO_COLOR="1")
    for number, entry in enumerate(entries()):
        assert f"canvasd show {entry['show_id'][:8]}" in screen and f"of the {number + 2} databases" in screen
    assert max(map(len, screen.splitlines())) <= 80


def test_a_resume_command_works_from_another_folder_and_with_no_config(home, tmp_path):
    project = tmp_path / "it's  $(a) project"
    (project / "src").mkdir(parents=True)
    about = {"sessionId": "0c1d2e3f", "timestamp": stamp()}
    reply = {"role": "assistant", "content": [{"type": "text", "text": "Which table?"}], "stop_reason": "end_turn"}
    records = [
        {"type": "user", "uuid": "u", "cwd": str(project), "message": {"role": "user", "content": "Migrate it"}},
        {"type": "assistant", "uuid": "a", "parentUuid": "u", "cwd": str(project / "src"), "message": reply},
    ]
    (home / ".claude/projects/p").mkdir(parents=True)
    (home / ".claude/projects/p/0c1d2e3f.jsonl").write_bytes(lines(record | about for record in records))

    [command] = [line for line in canvasd("inbox").stdout.splitlines() if "--resume" in line]
    shell = subprocess.check_output(["sh", "-c", f'claude() {{ echo "$PWD $*"; }}; {command}'], cwd="/", text=True)
    assert shell == f"{project} --resume 0c1d2e3f\n"


def test_a_dismissal_outlives_the_cache_and_ends_when_a_new_run_needs_the_user(rig, home):
    rig.append(question(600), "asks.jsonl")
    rig.append(failure(3 * DAY), "red.jsonl")
    asks = entries()[0]["show_id"]

    canvasd("dismiss", asks[:5])
    shutil.rmtree(home / ".cache")
    assert whys() == {"red": "failing"} and "none needs you" in canvasd("digest").stdout
    canvasd("dismiss", "--undo", asks)
    canvasd("dismiss", "--before", "1d")
    assert whys() == {"asks": "waiting"}
    canvasd("dismiss", "--all")
    rig.append(question(), "asks.jsonl")
    assert whys() == {"asks": "waiting"}
    assert b"igrate" not in (home / ".local/state/canvasd/dismissed.sqlite").read_bytes()


@pytest.mark.parametrize("bad", ["ffffffff", ""])
def test_a_bad_id_changes_nothing(rig, bad):
    rig.append(question(60))
    assert "Nothing was changed" in canvasd("dismiss", entries()[0]["show_id"], bad, expect=2).stderr
    assert len(entries()) == 1


def test_dismissals_at_the_same_moment_all_count(rig):
    for number in range(5):
        rig.append(question(60), f"{number}.jsonl")
    commands = [subprocess.Popen([*CANVASD, "dismiss", entry["show_id"]]) for entry in entries()]
    assert [command.wait() for command in commands] == [0] * 5
    assert entries() == []


def test_damaged_dismissals_are_named_and_left_as_they_are(rig, home):
    rig.append(question(60))
    canvasd("dismiss", "--all")
    file = home / ".local/state/canvasd/dismissed.sqlite"
    file.write_bytes(b"not a database" * 100)

    done = canvasd("inbox", "--count")
    assert (done.stdout, str(file) in done.stderr) == ("1\n", True)
    assert str(file) in canvasd("dismiss", "--all", expect=2).stderr
    assert file.read_bytes().startswith(b"not a database")


def test_each_job_has_one_row_by_its_name(rig):
    for hours, reply in enumerate([FAILED, FAILED, FAILED, WORKED]):
        tick(rig, reply, 60 + hours * 3600)
        tick(rig, FAILED if hours == 2 else "Nothing urgent.", 60 + hours * 3600, "inbox-sweep")
    for days in range(4, 9):
        tick(rig, "No change.", days * DAY, "price-watch")

    assert {entry["routine"]["name"]: entry["why"] for entry in entries()} == {
        "nightly-backup": "failing",
        "price-watch": "overdue",
    }
    rows = [row for row in on_terminal("digest", NO_COLOR="1").splitlines() if row[:1] in tuple("✗!✓")]
    assert [row.split()[:3] for row in rows] == [
        ["✗", "nightly-backup", "Failing"],
        ["!", "price-watch", "Overdue:"],
        ["✓", "inbox-sweep", "3"],
    ]
    assert ", 3 runs" in rows[0] and "ran every day" in rows[1] and "3 of 4 worked" in rows[2]
    assert len(canvasd("digest", "--json").stdout.splitlines()) == 3


def test_notify_sends_even_an_empty_list_and_prints_no_transcript_text(rig):
    assert "[notify]" in canvasd("inbox", "--notify", expect=2).stderr
    keep_alerts(rig)
    canvasd("inbox", "--notify")
    rig.append(question(60))
    done = canvasd("inbox", "--notify")
    assert [len(json.loads(alert["JSON"])) for alert in alerts(rig)] == [0, 1]
    assert "igrate" not in done.stdout + done.stderr

    rig.configure(enabled=False)
    assert "switched off" in canvasd("inbox", "--notify", expect=2).stderr
    assert len(alerts(rig)) == 2


def test_a_command_that_fails_is_a_problem_and_its_output_is_dropped(rig):
    rig.append(question(60))
    keep_alerts(rig, command=["sh", "-c", "cat >&2; exit 3"])
    done = canvasd("inbox", "--notify", expect=1)
    assert "exited with 3" in done.stderr and "igrate" not in done.stderr
    keep_alerts(rig, command=[os.fspath(rig.root / "absent")])
    assert "cannot be run" in canvasd("inbox", "--notify", expect=1).stderr
