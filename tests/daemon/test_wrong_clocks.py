"""Runs that arrive after the switch, dated before it."""

import time

import pytest
from structlog.testing import capture_logs

from tests.rig import EVERY_RUN, Rig, a_moment, numbered, stamp
from tests.samples import Claude, write

LONG_AGO = 1e9


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN)
    yield rig
    rig.stop()


@pytest.fixture(params=["CST-8", "PST8"])
def far_from_utc(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def without_zone(records):
    return [record | {"timestamp": record["timestamp"].removesuffix("Z")} for record in records]


def test_utc_with_no_zone_is_new_in_old_and_new_files(rig, far_from_utc):
    rig.append(without_zone(numbered(1)))
    a_moment()
    rig.poll().append(without_zone(numbered(2)))
    rig.append(without_zone(numbered(3)), "new.jsonl")

    assert rig.poll().numbers() == [2, 3]


def test_what_is_appended_to_an_old_file_is_new_whatever_its_date(rig):
    rig.append(numbered(1, at=LONG_AGO))
    a_moment()
    rig.poll().stop()
    rig.append(numbered(2, at=LONG_AGO))

    assert rig.poll().numbers() == [2]


@pytest.mark.parametrize("between", [Rig.poll, Rig.stop])
def test_a_new_file_with_old_dates_is_history_and_says_so_but_what_is_then_appended_is_new(rig, between):
    rig.poll().append(numbered(1, at=LONG_AGO))
    with capture_logs() as log:
        between(rig.poll())
    rig.append(numbered(2, at=LONG_AGO))

    assert rig.poll().numbers() == [2]
    assert [entry["reason"] for entry in log if entry["event"] == "run.skipped"] == ["dated_before_enabled"]
    assert "clock or time zone" in rig.status(expect=0)["warnings"][0]


def test_for_a_host_that_dates_its_own_records_status_says_why_the_last_run_was_skipped(tmp_path):
    def old_handoff():
        return [record | {"timestamp": stamp(LONG_AGO)} for record in Claude.handoff()]

    rig = Rig(tmp_path, [("claude-code", tmp_path)], **EVERY_RUN).poll()
    a_moment()
    write(tmp_path / "projects/p/resumed.jsonl", old_handoff() + Claude.run("go on", "Going on."))
    assert rig.settle().status(expect=0)["skips"] == {}

    write(tmp_path / "projects/p/misdated.jsonl", old_handoff())
    assert rig.settle().status(expect=0)["skips"] == {"dated_before_enabled": 1}
