"""The config file is the switch: what the daemon does for each thing that it can find there."""

import os
import sys
import time
from contextlib import closing

import pytest
from msgspec.structs import replace
from structlog.testing import capture_logs

from canvasd.daemon.engine import Engine
from canvasd.daemon.instance import running_pid, sole_instance, state_path
from canvasd.daemon.ledger import Ledger
from canvasd.hosts.base import Reader
from canvasd.pipeline import publisher
from canvasd.pipeline.follower import Follower
from canvasd.session.fold import SessionFold
from tests.agent_database import AgentDatabase, database_in, entry, numbered_entries
from tests.rig import EVERY_RUN, HANDOFF, SMALL_TALK, Rig, a_moment, lines, numbered, run, stamp
from tests.samples import Claude, write
from tests.support import canvasd

YEAR = 365 * 86_400

with_and_without_timestamps = pytest.mark.parametrize("timed", [True, False], ids=["timed", "untimed"])


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN)
    yield rig
    rig.stop()


def events(log, name):
    return [entry for entry in log if entry["event"] == name]


def test_while_disabled_nothing_is_read_or_written(rig, monkeypatch):
    monkeypatch.setattr(Follower, "__init__", lambda *_: pytest.fail("a transcript was read"))
    rig.configure(enabled=False)
    rig.poll().append(numbered(1))

    assert rig.settle().daemon.status == "disabled"
    assert not rig.out.parent.exists()


@with_and_without_timestamps
@pytest.mark.parametrize("by_command", [True, False])
def test_runs_that_end_while_disabled_never_get_a_receipt(rig, timed, by_command):
    flip = rig.flip if by_command else lambda on: rig.configure(enabled=on)
    rig.poll().append(numbered(1, timed=timed))
    rig.poll()

    flip(False)
    rig.poll().append(numbered(2, timed=timed))
    a_moment()
    flip(True)
    rig.poll().append(numbered(3, timed=timed))

    assert rig.settle().numbers() == [1, 3]


@with_and_without_timestamps
def test_enabling_starts_from_now_and_earlier_runs_are_context(tmp_path, timed):
    rig = Rig(tmp_path)
    rig.append(run(*SMALL_TALK, timed=timed) + run(*HANDOFF, timed=timed), "old.jsonl")
    rig.append(run(*SMALL_TALK, timed=timed))
    a_moment()

    rig.poll().append(run(*HANDOFF, timed=timed))  # too few messages, but for the earlier run

    assert [receipt["session_id"] for receipt in rig.settle().receipts()] == ["s"]


def test_a_run_between_the_edit_and_the_daemons_next_look_counts(rig):
    rig.configure(enabled=False)
    rig.poll().configure(enabled=True)
    a_moment()
    rig.append(numbered(1))
    a_moment()

    assert rig.poll().numbers() == [1]


def test_a_run_dated_in_whole_seconds_counts_in_the_second_of_the_switch(rig):
    second = int(time.time()) - 10
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: second + 0.5)
        rig.poll().append(numbered(1, at=second - 1) + numbered(2, at=second))

        assert rig.poll().numbers() == [2]


@with_and_without_timestamps
@pytest.mark.parametrize("going_down", [Rig.stop, Rig.crash])
def test_after_downtime_it_catches_up(rig, timed, going_down):
    rig.poll().append(numbered(1, timed=timed))
    going_down(rig.poll())
    rig.append(numbered(2, timed=timed))
    rig.append(numbered(3, timed=timed), "new.jsonl")
    a_moment()

    assert rig.poll().numbers() == [1, 2, 3]


@with_and_without_timestamps
@pytest.mark.parametrize("disabled_by_command", [True, False])
def test_enable_and_disable_count_while_the_daemon_is_down(rig, timed, disabled_by_command):
    rig.poll().stop()
    rig.flip(False) if disabled_by_command else rig.configure(enabled=False)
    rig.append(numbered(1, timed=timed))
    a_moment()
    rig.flip(True)
    rig.append(numbered(2, timed=timed))
    a_moment()

    assert rig.poll().numbers() == [2]


def test_disable_counts_while_the_daemon_is_down_even_if_an_edit_enables_it_again(rig):
    rig.poll().stop()
    rig.flip(False)
    rig.append(numbered(1))
    a_moment()
    rig.configure(enabled=True)

    assert rig.poll().numbers() == []


@with_and_without_timestamps
@pytest.mark.parametrize("text", [None, "", "enabled = = false", "[symbolicCanvas.autoBuild]\nenabeld = false"])
def test_a_config_that_does_not_load_pauses_and_then_catches_up(rig, timed, text):
    rig.poll()
    rig.config.unlink() if text is None else rig.replace_config(text)
    rig.append(numbered(1, timed=timed))
    with capture_logs() as log:
        rig.settle()

    [paused] = events(log, "config.paused")
    assert str(rig.config) in paused["problems"][0]
    assert rig.numbers() == [] and rig.status(expect=1)["paused"]

    a_moment()
    rig.configure()
    assert rig.poll().numbers() == [1]


def test_a_broken_config_names_every_mistake(rig):
    rig.poll().configure(minMessages=0, triggerMode="often", maxNode=9)
    with capture_logs() as log:
        rig.poll()

    [paused] = events(log, "config.paused")
    assert [key for key in ("minMessages", "triggerMode", "maxNode") if key not in str(paused["problems"])] == []


def test_a_pause_that_ends_in_disabled_was_a_rollback(rig):
    rig.poll().replace_config("enabled = flase")
    rig.poll().append(numbered(1))
    rig.configure(enabled=False)
    rig.poll()
    a_moment()
    rig.configure(enabled=True)

    assert rig.settle().numbers() == []


@pytest.mark.parametrize(("edit", "expected"), [({"enabled": False}, []), ({"maxNodes": 9}, [1]), ({}, [1])])
def test_the_switch_is_checked_again_just_before_publishing(rig, monkeypatch, edit, expected):
    def stage_and_then_edit(*arguments):
        monkeypatch.undo()
        rig.configure(**edit)
        return publisher.stage(*arguments)

    rig.poll().append(numbered(1))
    with pytest.MonkeyPatch.context() as monkeypatch, capture_logs() as log:
        monkeypatch.setattr(publisher, "stage", stage_and_then_edit)
        rig.poll()

    assert rig.numbers() == expected and not rig.scratch()
    assert [entry["reason"] for entry in events(log, "run.skipped")] == ([] if expected else ["disabled"])


def test_a_disable_while_reading_does_not_even_make_the_output_folder(rig, monkeypatch):
    runs = Follower.runs
    monkeypatch.setattr(Follower, "runs", lambda *this, **how: rig.configure(enabled=False) or runs(*this, **how))
    rig.poll().append(numbered(1))

    assert not rig.poll().out.exists()


@with_and_without_timestamps
def test_other_edits_apply_only_to_later_runs(tmp_path, timed):
    rig = Rig(tmp_path, minMessages=1, triggerPatterns=["number 1"])
    rig.poll().append(numbered(1, timed=timed) + numbered(2, timed=timed))
    assert rig.poll().numbers() == [1]

    rig.configure(triggerMode="always", outputDir="elsewhere")
    rig.out = tmp_path / "elsewhere"
    rig.poll().append(numbered(3, timed=timed))

    assert rig.poll().numbers() == [3]


def test_a_new_redact_pattern_covers_text_that_was_read_before_it(rig):
    rig.poll().append(run("migrate the billing tables of ACME-4711", "That was number 1."))
    rig.settle().configure(redactPatterns=[r"ACME-\d+"])
    rig.append(numbered(2))
    assert [receipt["title"].count("ACME") for receipt in rig.poll().receipts()] == [1, 0]


@with_and_without_timestamps
def test_a_new_source_starts_from_now_and_the_others_carry_on(rig, timed):
    rig.poll().stop()
    rig.append(numbered(1, timed=timed))
    rig.append(numbered(2, timed=timed), "../more/s.jsonl")
    a_moment()
    rig.sources.append(("chat", rig.root / "more"))
    rig.configure()

    rig.poll().append(numbered(3, timed=timed), "../more/s.jsonl")

    assert rig.poll().numbers() == [1, 3]


@with_and_without_timestamps
@pytest.mark.parametrize("while_running", [True, False])
def test_lost_state_starts_from_now(rig, timed, while_running):
    rig.append(numbered(1, timed=timed))
    a_moment()
    rig.poll().append(numbered(2, timed=timed))
    rig.settle().out.rename(rig.root / "put away")
    if not while_running:
        rig.stop()
    rig.lose_state()
    a_moment()

    rig.poll(after=4).append(numbered(3, timed=timed))

    assert rig.poll().numbers() == [3] and state_path(rig.config).exists()


def test_old_runs_without_timestamps_stay_old_when_their_file_moves(rig):
    path = rig.append(numbered(1, timed=False))
    a_moment()
    rig.poll()
    path.rename(rig.sessions / "moved.jsonl")
    rig.append(numbered(2, timed=False), "moved.jsonl")
    assert rig.poll().numbers() == [2]

    rig.append((rig.sessions / "moved.jsonl").read_bytes(), "copy.jsonl")
    assert rig.poll().numbers() == [2]


def test_old_runs_without_timestamps_stay_old_when_their_file_moves_as_it_is_read(rig, monkeypatch):
    path, handle = rig.append(numbered(1, timed=False)), Ledger.handle
    rig.poll().append(numbered(2, timed=False))

    def move_first(*arguments, **options):
        if path.exists():
            path.rename(rig.sessions / "moved.jsonl")
        return handle(*arguments, **options)

    monkeypatch.setattr(Ledger, "handle", move_first)
    assert rig.settle().numbers() == [2]


def test_a_deleted_receipt_comes_back_only_by_scan(rig):
    path = rig.poll().append(numbered(1))
    rig.poll().out.rename(rig.root / "put away")

    rig.crash()
    rig.append(path.read_bytes() + lines(numbered(2)), "fork.jsonl")
    assert rig.settle().numbers() == [2]

    canvasd("--config", rig.config, "scan")
    assert rig.numbers() == [1, 2]


def test_retention_applies_only_while_enabled(rig):
    rig.poll().append(numbered(1) + numbered(2, at=time.time() + 1))
    rig.poll().configure(enabled=False, keepCount=1)
    (rig.out / "notes.txt").write_text("someone else's")
    assert rig.poll(after=7200).numbers() == [1, 2]

    rig.configure(enabled=True)
    assert rig.poll().numbers() == [2]

    rig.append(numbered(3, at=time.time() + 9))
    assert rig.poll(after=600).numbers() == [3] and (rig.out / "notes.txt").exists()


def test_a_builder_that_fails_three_times_gives_build_failed_and_no_fallback(rig):
    tries = rig.root / "tries"
    rig.configure(command=sys.executable, commandArgs=["-Sc", f"open({str(tries)!r}, 'a').write('x'); raise OSError"])
    rig.poll().append(numbered(1))
    rig.settle()

    report = rig.status(expect=1)
    assert report["skips"] == {"build_failed": 1} and "build_failed" in report["problems"][0]
    assert tries.read_text() == "xxx" and list(rig.out.iterdir()) == []


@pytest.mark.parametrize(
    ("settings", "records", "reason"),
    [
        ({}, [*run(*HANDOFF)[:1], {"role": "assistant", "content": "", "error": "429"}], "agent_not_successful"),
        ({"exclude": ["s"]}, run(*HANDOFF), "excluded"),
        ({}, run("[no-canvas] " + HANDOFF[0], HANDOFF[1]), "excluded"),
        ({}, run("ping", ""), "silent_run"),
        ({"minMessages": 3}, run(*HANDOFF), "too_few_messages"),
        ({}, run(*SMALL_TALK), "not_qualified"),
        ({"triggerMode": "complex"}, run(*SMALL_TALK), "simple_or_bounded"),
    ],
)
def test_each_skip_is_logged_and_counted_by_its_reason(tmp_path, settings, records, reason):
    rig = Rig(tmp_path, **{"minMessages": 1} | settings).enabled_long_ago()
    rig.append(records)
    with capture_logs() as log:
        rig.settle()

    assert [entry["reason"] for entry in events(log, "run.skipped")] == [reason]
    assert rig.status(expect=0)["skips"] == {reason: 1} and not rig.out.exists()


@pytest.mark.parametrize("listed", [True, False])
def test_a_host_that_is_installed_later_is_followed(tmp_path, home, listed):
    rig = Rig(tmp_path, [("openclaw", home / ".openclaw")] if listed else [], **EVERY_RUN).poll()

    with closing(AgentDatabase(database_in(home / ".openclaw"))) as database:
        database.append("s", numbered_entries(1))

    assert rig.tick(after=5).tick(after=5).numbers() == [1]


def test_a_run_without_an_end_marker_waits_for_quiet_even_across_a_restart(tmp_path):
    rig = Rig(tmp_path, [("openclaw", tmp_path)], settleMs=60_000, **EVERY_RUN).poll()
    with closing(AgentDatabase(database_in(tmp_path))) as database:
        database.append("s", numbered_entries(1))

    assert rig.poll().poll(after=40).numbers() == []
    rig.stop()
    assert rig.poll().poll(after=60).numbers() == [1]


def test_a_format_that_has_drifted_makes_status_fail(rig):
    rig.poll().append([{"speaker": "human", "says": f"line {number}"} for number in range(20)])
    with capture_logs() as log:
        rig.settle()

    [problem] = rig.status(expect=1)["problems"]
    assert "s.jsonl" in problem and len(events(log, "source.drifted")) == 1


def test_a_database_without_our_tables_makes_status_fail_and_stops_no_other_source(tmp_path):
    rig = Rig(tmp_path, [("openclaw", tmp_path), ("chat", tmp_path / "sessions")], **EVERY_RUN)
    with closing(AgentDatabase(database_in(tmp_path))) as database:
        database.append("s", [entry("user", "hello")])
        database.db.execute("ALTER TABLE transcript_events RENAME TO transcript_v2")
        with capture_logs() as log:
            rig.poll().append(numbered(1))
            assert rig.settle().numbers() == [1]
        [problem] = rig.status(expect=1)["problems"]
        assert "transcript_events" in problem and len(events(log, "source.failed")) == 1

        database.db.execute("ALTER TABLE transcript_v2 RENAME TO transcript_events")
        rig.poll().status(expect=0)


def test_status_says_when_calls_could_not_be_understood(tmp_path):
    rig = Rig(tmp_path, [("claude-code", tmp_path)]).poll()
    script = {"type": "tool_use", "id": "c", "name": "REPL", "input": {"code": "await Bash(command)"}}
    write(tmp_path / "projects/p/s.jsonl", [Claude.user("fix it"), Claude.assistant(script, stop="tool_use")])

    report = rig.settle().status(expect=0)
    assert report["sources"][0]["unread_calls"] == 1 and "s.jsonl: 1 tool call" in report["warnings"][0]


def test_status_names_a_pattern_that_ran_out_of_time_until_it_is_edited(rig):
    rig.configure(redactPatterns=["ACME", r"(a|aa)+@\w"])
    rig.poll().append(run("look at " + "a" * 3000 + "@", "That was number 1."))

    assert rig.poll().numbers() == [1]
    assert "redactPatterns[2] ran out of time" in rig.status(expect=1)["problems"][0]
    rig.configure(redactPatterns=["ACME"])
    rig.poll().status(expect=0)


def test_a_bug_in_deciding_one_run_fails_status_and_the_session_goes_on(rig, monkeypatch):
    def trips_once(*_):
        monkeypatch.setattr(SessionFold, "close", close)
        raise KeyError("words from the transcript")

    close = SessionFold.close
    monkeypatch.setattr(SessionFold, "close", trips_once)
    rig.poll().append(numbered(1) + numbered(2))
    with capture_logs() as log:
        rig.settle()

    report = rig.status(expect=1)
    assert rig.numbers() == [2] and "words" not in str(log) and report["sources"][0]["unreadable"] == 0
    assert "s.jsonl" in report["problems"][0] and "a bug in canvasd" in report["problems"][0]


def test_a_broken_record_is_counted_and_stepped_over(rig):
    rig.poll()
    prompt, reply = numbered(1)
    rig.append(lines([prompt]) + b"{not json\n" + lines([reply]))
    with capture_logs() as log:
        rig.settle()

    assert rig.numbers() == [1] and [entry["unreadable"] for entry in events(log, "record.damaged")] == [1]
    assert rig.status(expect=0)["sources"][0]["unreadable"] == 1


def test_status_counts_as_waiting_only_the_sessions_that_the_daemon_has_not_read(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN).enabled_long_ago()
    os.utime(rig.append(numbered(1), "read.jsonl"), (time.time() - 600,) * 2)
    rig.settle().stop()
    os.utime(rig.append(numbered(2), "unread.jsonl"), (time.time() - 300,) * 2)

    [source] = rig.status(expect=0)["sources"]
    assert source["behind"] == 1 and 300 <= source["lag_seconds"] < 600


def test_a_bug_in_drawing_one_run_costs_only_that_receipt(rig, monkeypatch):
    compose = publisher.draft_of

    def trips_on_the_first(ended, *more):
        if "job 1" in ended.run.prompt:
            raise KeyError(ended.run.prompt)
        return compose(ended, *more)

    monkeypatch.setattr(publisher, "draft_of", trips_on_the_first)
    rig.poll().append(numbered(1) + numbered(2))
    with capture_logs() as log:
        rig.poll()

    assert rig.numbers() == [2] and "job 1" not in str(log)
    rig.stop()
    [problem] = rig.poll().status(expect=1)["problems"]
    assert "s.jsonl" in problem and "a bug in canvasd" in problem


def test_a_bug_in_reading_one_session_stops_no_other(rig, monkeypatch):
    runs = Follower.runs

    def trips_on_one(follower, **options):
        if follower.stream.path.endswith("bad.jsonl"):
            raise KeyError("words from the transcript")
        return runs(follower, **options)

    monkeypatch.setattr(Follower, "runs", trips_on_one)
    rig.poll().append(numbered(1), "bad.jsonl")
    rig.append(numbered(2))
    with capture_logs() as log:
        rig.settle()

    assert rig.numbers() == [2] and "words" not in str(log)
    assert "bad.jsonl: canvasd raised KeyError" in rig.status(expect=1)["problems"][0]


def test_an_edit_in_place_that_keeps_the_same_size_is_seen(rig):
    rig.poll()
    a_moment()
    rig.config.write_text(rig.config.read_text().replace("enabled = true", "enabled =false"))

    assert rig.poll().daemon.status == "disabled"


@pytest.mark.parametrize("change", ["edited with sed -i", "pointed elsewhere", "moved behind a link"])
def test_a_config_keeps_its_daemon_and_its_state_whatever_becomes_of_its_links(rig, change):
    def link_to_a_copy(name):
        (rig.root / name).write_text(rig.config.read_text())
        rig.config.unlink()
        rig.config.symlink_to(rig.root / name)

    if change != "moved behind a link":
        link_to_a_copy("dotfile.toml")
    with sole_instance(rig.config):
        rig.poll()
        rig.configure() if change == "edited with sed -i" else link_to_a_copy("another.toml")
        assert running_pid(rig.config) == os.getpid()
    rig.stop()
    rig.append(numbered(1))
    a_moment()

    assert rig.poll().numbers() == [1]


@pytest.mark.parametrize("written", [0, YEAR], ids=["by a wrong writer", "under a wrong clock"])
def test_receipts_dated_in_the_future_outrank_no_later_one(rig, written):
    rig.configure(keepCount=3)
    rig.poll().append([record for number in (1, 2, 3) for record in numbered(number, at=time.time() + YEAR + number)])
    for folder in sorted(rig.poll().out.glob("[0-9]*")):
        os.utime(folder, (time.time() - 60 + written,) * 2)
    rig.append(numbered(4))

    assert rig.poll(after=600).numbers() == [2, 3, 4]
    newest = rig.receipts()[0]["id"]
    assert rig.status(expect=0)["last_receipt"].endswith(newest)
    assert newest in canvasd("--config", rig.config, "show", "last").stdout


def test_the_state_grows_by_under_100_bytes_a_run(tmp_path):
    def size_after(runs):
        rig.append([record for _ in range(runs) for record in run("[no-canvas] hello", "Hello.")])
        rig.poll().stop()
        return state_path(rig.config).stat().st_size

    rig = Rig(tmp_path).poll()
    before = size_after(1)
    assert 0 < size_after(1000) - before < 100 * 1000


def test_a_source_that_is_removed_and_listed_again_starts_from_now(rig):
    rig.poll().sources = [("chat", rig.root / "more")]
    rig.configure()
    rig.poll().append(numbered(1))
    a_moment()
    rig.sources.append(("chat", rig.sessions))
    rig.configure()

    rig.poll().append(numbered(2))
    assert rig.poll().numbers() == [2]


def test_an_old_file_without_timestamps_that_is_moved_in_is_history(rig):
    path = rig.poll().append(numbered(1, timed=False), "../archive.jsonl")
    os.utime(path, (1000, 1000))
    path.rename(rig.sessions / "archive.jsonl")

    assert rig.settle().numbers() == []


def test_a_run_copied_from_before_the_switch_is_history_whatever_its_new_date(rig, monkeypatch):
    ending = Reader.ending
    monkeypatch.setattr(Reader, "ending", lambda reader: (end := ending(reader)) and replace(end, copied_since=1000.0))
    rig.poll().append(numbered(1))

    assert rig.settle().numbers() == []


def test_retention_waits_for_an_edit_that_came_while_the_daemon_worked(rig, monkeypatch):
    rig.poll().append(numbered(1) + numbered(2))
    rig.poll().configure(keepCount=1)
    work = Engine.work
    monkeypatch.setattr(Engine, "work", lambda *turn: rig.configure(enabled=False) or work(*turn))

    assert rig.poll().numbers() == [1, 2]


@pytest.mark.parametrize("stop_reason", ["stop", "length"], ids=["looks finished", "looks cut off"])
def test_an_end_marker_that_is_due_is_waited_for_and_counts_even_when_late(tmp_path, stop_reason):
    def mark(kind):
        marker = {"type": kind, "ts": stamp(), "runId": "r1", "data": {"status": "success"}}
        return rig.append([marker], "../agents/main/sessions/s.trajectory.jsonl").resolve()

    rig = Rig(tmp_path, [("openclaw", tmp_path)], **EVERY_RUN).poll()
    mark("session.started")
    prompt, reply = numbered_entries(1)
    reply["message"]["stopReason"] = stop_reason
    rig.append([prompt, reply], "../agents/main/sessions/s.jsonl")
    a_moment()
    assert rig.poll().poll(after=10).numbers() == []
    if stop_reason == "length":
        assert rig.poll(after=30).status(expect=0)["skips"] == {"agent_not_successful": 1}

    assert rig.step(mark("session.ended")).numbers() == [1]
