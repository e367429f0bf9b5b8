"""A user's pattern means what it means to `re`, and cannot hold anything up."""

import re
import subprocess
import sys

import pytest

from canvasd.redact import WITHHELD, Redactor, describe_timeout
from canvasd.redact.by_user import UserPattern, user_pattern
from canvasd.redact.scrub import Scrubber

ENDLESS = r"(a|aa)+b\d"
STUCK = "a" * 80 + "b!"


@pytest.fixture(autouse=True)
def full_reserves():
    user_pattern.cache_clear()


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "pattern",
    [r"[[:alpha:]]+", r"id{e}", r"user{e<=1}", r"x{,2}y", r"x{2}", r"[a-z&&[^b]]", r"[]x[]", r"(?i)straße", r"\{e}",
     r"(?x) x{1, 2} # two", r"(?P<q>['\"]).+?(?P=q)", r"(?<=id)\W", r"\N{DIGIT ONE}+", r"(?a)\w+", r"x++y", r"[\[:]+"],
)  # fmt: skip
def test_a_pattern_matches_what_re_matches(pattern):
    text = "alpha a] :] id{e} id user{e<=1} usex xxy x{1,2} b] &] [x] STRASSE Straße 'q' 11 é"
    assert UserPattern(pattern).spans(text) == [match.span() for match in re.finditer(pattern, text)]


@pytest.mark.parametrize("limit", [100, 1_000_000])
def test_text_that_cannot_be_checked_is_withheld_and_the_pattern_is_named(limit):
    scrub = Scrubber(("ACME", ENDLESS))
    assert scrub.timed_out == set()
    assert scrub.whole("private " * 2000 + STUCK, limit) == WITHHELD
    assert scrub.timed_out == {2}
    assert "redactPatterns[2]" in describe_timeout(2)
    assert scrub.whole("ACME and ab1 go") == "[redacted] and [redacted] go"


def test_a_long_ordinary_text_is_checked():
    assert Redactor((r"\S+@\S+",))("some words " * 20_000 + "me@example.com").endswith("words [redacted]")


def test_many_such_texts_in_many_sessions_do_not_add_up():
    """With the whole reserve for each, they would need 300 s and meet the limit on processor time."""
    program = (
        "import resource; from canvasd.redact import *; resource.setrlimit(resource.RLIMIT_CPU, (30, 30))\n"
        f"assert all(Redactor(({ENDLESS!r},))({STUCK!r}) == WITHHELD for _ in range(300))"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_regex_is_imported_only_for_a_pattern():
    program = "import sys; from canvasd.redact import Redactor; Redactor()('text'); print('regex' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
