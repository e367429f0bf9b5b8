"""Safe text, display widths and the options that every reading command shares."""

import json
import time
import unicodedata
from datetime import datetime, timedelta

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from canvasd.cli.options import make_filter, when
from canvasd.views.text import fit, json_line, plain, plain_lines, wrap

TRICKY = st.text(
    st.sampled_from("a 結，e\u0301✓\x1b[]31m\x07\x9b\r\n\t\u202e\u2066\u2028\x7f\U000e0041") | st.characters()
)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[31mFAILED\x1b[0m test", "FAILED test"),
        ("a\x1b]0;new title\x07b", "ab"),
        ("\x1b]8;;http://example.com\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("two\r\nlines\there", "two lines here"),
        ("safe\u202eexe.txt", "safeexe.txt"),
        ("half \ud83d", "half \ufffd"),
        ("👩\u200d💻 結帳", "👩\u200d💻 結帳"),
    ],
)
def test_plain_keeps_only_what_can_be_seen(text, shown):
    assert plain(text) == shown


@given(TRICKY)
def test_no_control_code_survives(text):
    for shown in (plain(text), plain_lines(text).replace("\n", "").replace("\t", ""), json_line(text)):
        assert not [char for char in shown if unicodedata.category(char) in ("Cc", "Zl") or char in "\u202e\u2066"]
    assert json.loads(json_line(text)) == text


def test_chinese_is_cut_by_columns():
    assert [fit("結帳頁面", columns) for columns in (8, 7, 6, 1, 0)] == ["結帳頁面", "結帳頁…", "結帳…", "…", ""]


@given(TRICKY.map(plain), st.integers(4, 30))
def test_wrapping_fits_and_loses_nothing(text, columns):
    lines = wrap(text, columns, most=1000)
    assert max(map(cell_len, lines)) <= columns
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


@pytest.fixture
def in_taipei(monkeypatch):
    monkeypatch.setenv("TZ", "CST-8")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def test_since_is_in_local_time(in_taipei):
    midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    assert when("2026-12-24") == when("2026-12-23T16:00:00Z") == 1_798_041_600
    assert when("2026-12-24 18:00") == 1_798_041_600 + 18 * 3600
    assert when("Yesterday") == (midnight - timedelta(days=1)).timestamp()
    assert when("3d") == pytest.approx(time.time() - 3 * 86_400, abs=60)
    assert when("90 minutes ago") == pytest.approx(time.time() - 5400, abs=60)


@pytest.mark.parametrize("text", ["soon", "", "3", "3 months", "2026-13-01", "-1d"])
def test_since_says_what_it_takes(text):
    with pytest.raises(click.BadParameter, match="try yesterday"):
        when(text)


@pytest.mark.parametrize(
    ("project", "matches"),
    [("shop", True), ("SHOP", True), ("src/shop", True), ("/src/shop/", True), ("sho", False), ("/src/sho", False)],
)
def test_a_project_is_a_whole_folder(project, matches):
    assert make_filter(project=project).matches(0, "session", "/src/shop/api") is matches
