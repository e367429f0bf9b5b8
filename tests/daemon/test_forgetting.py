"""Text that is taken off the record leaves every byte of the state, while the daemon goes on running."""

import sqlite3
from contextlib import closing

import pytest

from canvasd.daemon.instance import state_path
from tests.rig import Rig, run, sh

WAYS = {
    "[no-canvas]": lambda rig: rig.append(run("[no-canvas] and now this", "Very well.")),
    "exclude": lambda rig: rig.configure(exclude=["s"]),
    "redactPatterns": lambda rig: rig.configure(redactPatterns=[r"ACME-\d+"]),
    "exclude while disabled": lambda rig: rig.configure(enabled=False, exclude=["s"]),
    "a deleted transcript": lambda rig: (rig.sessions / "s.jsonl").unlink(),
}


def is_in_the_state(rig):
    return any(b"ACME-4711" in path.read_bytes() for path in state_path(rig.config).parent.iterdir())


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path).poll()
    for table in range(3):  # each save leaves another copy
        rig.append(run(f"move table {table} of ACME-4711", "Moving it.", sh("pytest", 1, "ACME-4711 failed\n" * 400)))
        rig.settle()
    assert is_in_the_state(rig)
    yield rig
    rig.stop()


@pytest.mark.parametrize("way", WAYS)
def test_the_text_is_gone_at_once(rig, way):
    WAYS[way](rig)
    assert not is_in_the_state(rig.poll())


def test_a_reader_of_the_state_only_delays_it(rig):
    with closing(sqlite3.connect(state_path(rig.config))) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM sessions")
        WAYS["[no-canvas]"](rig)
        assert rig.poll().daemon.status == "enabled"

    assert not is_in_the_state(rig.poll())
