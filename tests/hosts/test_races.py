"""A host goes on writing while the daemon reads. Wherever the two meet, the result is that of one pass."""

import random
from itertools import islice

import pytest

from canvasd.stores.sqlite import Database
from tests.captures import CAPTURES, Capture
from tests.hosts.test_captures import scan
from tests.rig import EVERY_RUN, Rig, contents

IN_DATABASES = [name for name in CAPTURES if any(mark in name for mark in ("hermes", "opencode", "2026.9.6"))]


@pytest.mark.parametrize(
    "name", IN_DATABASES or ["hosts"], ids=lambda name: name.partition("/")[2].replace("/captures", "")
)
def test_rows_that_arrive_between_two_queries(name, tmp_path, monkeypatch):
    capture, home, dice = Capture(name), tmp_path / "home", random.Random(name)
    scan(capture.lay_out(tmp_path / "whole"), tmp_path / "one-pass")
    writes, query = capture.replay(home), Database.query

    def query_and_let_the_host_write(*arguments, **named):
        rows = query(*arguments, **named)
        list(islice(writes, dice.choice([0] * 12 + [1, 1, 2, 9])))
        return rows

    monkeypatch.setattr(Database, "query", query_and_let_the_host_write)
    rig = Rig(tmp_path / "rig", [(capture.host, home)], **EVERY_RUN).enabled_long_ago()
    for _ in writes:
        list(islice(writes, dice.randrange(8)))
        rig.poll()
    rig.settle().stop()

    followed, one_pass = contents(rig.out), contents(tmp_path / "one-pass")
    # The daemon may also have seen a run that the host then deleted.
    assert followed.items() >= one_pass.items() if name.endswith("revert") else followed == one_pass
