"""Knowing that a database changed, without holding it."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from canvasd.stores.sqlite import Database
from tests.support import require


@pytest.fixture
def path(tmp_path):
    with closing(sqlite3.connect(tmp_path / "host.db")) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
    os.utime(tmp_path / "host.db", (1e9, 1e9))
    return str(tmp_path / "host.db")


def test_asking_for_the_version_opens_nothing(path):
    require(os.path.isdir("/proc/self/fd"), "/proc")
    database = Database(path, ["notes"])
    database.version()
    assert Path(path) not in {link.resolve() for link in Path("/proc/self/fd").iterdir()}


def test_a_commit_changes_the_version_and_our_own_visit_does_not(path):
    database = Database(path, ["notes"])
    before = database.version()
    assert database.query("SELECT text FROM notes") == []
    database.close()
    assert database.version() == before

    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("INSERT INTO notes VALUES ('new')")
        assert database.version() != before


def test_a_write_is_looked_at_again_for_a_while_since_a_commit_can_show_late(path, monkeypatch):
    def version_after(seconds):
        monkeypatch.setattr(time, "time", lambda: 1e9 + seconds)
        return Database(path, ["notes"]).version()

    assert len({version_after(seconds) for seconds in (0.001, 0.002, 0.1, 1, 10, 60)}) == 6
    assert version_after(60) == version_after(86_400)
