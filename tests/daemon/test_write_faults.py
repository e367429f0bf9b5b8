"""A fault at the first write, then at the second, and so on: each receipt is whole or absent, and none is lost."""

import errno
import os
import shutil
import sqlite3
from contextlib import closing, contextmanager
from functools import partial
from itertools import count

import pytest
from structlog.testing import capture_logs

from canvasd.daemon import engine
from canvasd.daemon.instance import state_path
from canvasd.daemon.state import State
from canvasd.hosts.chat import ChatReader
from canvasd.model.errors import UserError
from canvasd.receipts.output import OutputFolder
from tests.rig import EVERY_RUN, Rig, a_moment, numbered, run

WRITES = ("mkdir", "open", "write", "fsync", "rename", "utime", "unlink", "rmdir")
CRASHED = 77


class Disk:
    """Sees each write to the output folder or the state, and makes the one numbered `at` fail."""

    def __init__(self, at=None, fault=None, persistent=False):
        self.at, self.fault, self.persistent = at, fault, persistent
        self.steps = []
        self.struck = self.mended = False

    def step(self, name, target=""):
        self.steps.append((name, target))
        if not self.mended and (len(self.steps) == self.at or (self.struck and self.persistent)):
            self.struck = True
            if self.fault == "crash":
                os._exit(CRASHED)
            if name == "state":
                raise sqlite3.OperationalError("database or disk is full")
            raise OSError(self.fault, os.strerror(self.fault))

    @contextmanager
    def in_place(self):
        disk = self

        class Connection(sqlite3.Connection):
            def execute(self, sql, *values):
                if not sql.startswith(("SELECT", "PRAGMA")):
                    disk.step("state", sql)
                return super().execute(sql, *values)

        def through(name, real, target, *more, **options):
            if name != "open" or more[0] & os.O_CREAT:
                self.step(name, os.readlink(f"/proc/self/fd/{target}") if isinstance(target, int) else str(target))
            if name == "write":  # a disk that is filling up takes part of what it is given
                more = (more[0][:2000],)
            return real(target, *more, **options)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Connection))
            for name in WRITES:
                patch.setattr(os, name, partial(through, name, getattr(os, name)))
            yield self


def with_work_waiting(root):
    """One run to publish, and one to skip."""
    rig = Rig(root, minMessages=1, triggerPatterns=["number"]).enabled_long_ago()
    rig.append(numbered(1) + run("thanks", "You are welcome."))
    return rig


def assert_recovers(rig):
    assert rig.numbers() in ([], [1])
    rig.poll(after=40).append(numbered(2))
    assert rig.poll().numbers() == [1, 2] and not rig.scratch()
    rig.stop()


@pytest.mark.parametrize("persistent", [False, True], ids=["once", "persistently"])
@pytest.mark.parametrize("fault", [errno.ENOSPC, errno.EACCES], ids=errno.errorcode.get)
def test_a_failure_at_any_write_is_retried_without_a_restart(tmp_path, fault, persistent):
    failed = set()
    for at in count(1):
        rig = with_work_waiting(tmp_path / str(at))
        with Disk(at, fault, persistent).in_place() as disk:
            rig.poll().poll(after=2).poll(after=2)
            if not disk.struck:
                break
            failed.add(disk.steps[at - 1][0])
            disk.mended = True
            assert_recovers(rig)

    assert failed >= {"mkdir", "open", "write", "fsync", "rename", "rmdir", "state"}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_crash_at_any_write_loses_and_doubles_nothing(tmp_path):
    assert_recovers(with_work_waiting(tmp_path / "warm"))
    for at in count(1):
        rig = with_work_waiting(tmp_path / str(at))
        if not (child := os.fork()):
            try:
                with Disk(at, "crash").in_place():
                    rig.settle().stop()
                os._exit(0)
            finally:
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert_recovers(rig)
        if code != CRASHED:
            break

    assert code == 0 and at > 25


def test_all_is_synced_before_the_rename_and_the_cursor_moves_last(tmp_path):
    rig = with_work_waiting(tmp_path)
    with Disk().in_place() as disk:
        rig.settle()

    [(renamed, staged)] = [(at, target) for at, (name, target) in enumerate(disk.steps) if name == "rename"]
    [receipt] = rig.out.glob("[0-9]*")
    parts = {staged, *(f"{staged}/{path.relative_to(receipt)}" for path in receipt.rglob("*"))}
    assert parts <= {target for name, target in disk.steps[:renamed] if name == "fsync"}
    assert disk.steps[renamed + 1] == ("fsync", str(rig.out))
    saves = [at for at, (_, target) in enumerate(disk.steps) if "INTO runs" in target or "INTO sessions" in target]
    assert min(saves) > renamed and "INTO sessions" in disk.steps[max(saves)][1]


def test_a_file_system_that_cannot_sync_still_gets_receipts(tmp_path, monkeypatch):
    def unsupported(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", unsupported)
    assert with_work_waiting(tmp_path).poll().numbers() == [1]


def test_an_output_folder_that_cannot_be_made_is_reported_once_and_retried(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN)
    prompt, reply = numbered(1, timed=False)
    rig.poll().append([prompt])
    rig.poll().append([reply])  # to a session that is in memory by now
    rig.out.parent.write_text("a file in the way")
    with capture_logs() as log:
        rig.settle().settle()

    [failure] = [entry for entry in log if entry["log_level"] == "error"]
    assert failure["event"] == "receipt.failed" and str(rig.out) in failure["error"]
    rig.out.parent.unlink()
    assert rig.tick(after=1).numbers() == [1]


def test_while_receipts_cannot_be_written_status_never_wavers_and_the_session_is_not_read_again(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    rig = Rig(tmp_path, minMessages=1, triggerPatterns=["number"]).poll()
    rig.append([record for _ in range(5) for record in run("thanks", "Welcome.")] + numbered(1))
    decoded, decode = [], ChatReader.decode
    monkeypatch.setattr(ChatReader, "decode", lambda reader, record: decoded.append(1) or decode(reader, record))
    monkeypatch.setattr(engine, "TURN_SECONDS", 0)  # as if the session were long
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OutputFolder, "scratch", full)
        rig.poll()
        decoded.clear()
        for _ in range(5):
            rig.poll(after=60).append(run("thanks", "Welcome."))
        assert not decoded and "No space left" in rig.status(expect=1)["problems"][0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", full)  # now a trial succeeds, and the receipt still fails
        for _ in range(12):
            rig.now += 60
            rig.daemon.step()
            rig.status(expect=1)
    assert rig.poll(after=60).numbers() == [1]


def test_status_fails_for_an_output_folder_in_the_way_even_before_any_run(tmp_path):
    rig = Rig(tmp_path).poll()
    rig.out.parent.write_text("a file in the way")
    assert "memory is not a folder" in rig.status(expect=1)["problems"][0]


def test_while_the_state_cannot_be_saved_status_never_wavers(tmp_path, monkeypatch):
    def full(*_, **__):
        raise sqlite3.OperationalError("database or disk is full")

    rig = Rig(tmp_path, **EVERY_RUN).poll()
    rig.append(numbered(1) + numbered(2) + numbered(3))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "TURN_SECONDS", 0)
        patch.setattr(State, "save_session", full)  # smaller writes still fit
        rig.settle()
        for _ in range(12):
            rig.now += 1
            rig.daemon.step()
            assert "disk is full" in rig.status(expect=1)["problems"][0]

    assert rig.settle().numbers() == [1, 2, 3] and not rig.status(expect=0)["paused"]


def test_only_the_scratch_of_dead_processes_is_swept(tmp_path):
    rig = Rig(tmp_path)
    (rig.out / ".canvasd-tmp-dead/inner").mkdir(parents=True)
    (rig.out / ".someone-elses").mkdir()

    with OutputFolder(rig.out).scratch() as in_use:
        assert sorted(os.listdir(rig.poll().out)) == [os.path.basename(in_use), ".someone-elses"]


def test_a_disable_counts_even_if_the_state_cannot_record_it(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN)
    with Disk(fault=errno.ENOSPC, persistent=True).in_place() as disk:
        rig.poll().configure(enabled=False)
        disk.struck = True
        rig.poll().append(numbered(1))
        a_moment()
        rig.configure(enabled=True)
        disk.mended = True
        rig.poll(after=2).append(numbered(2))

        assert rig.poll().numbers() == [2]


def test_runs_are_not_lost_while_the_first_state_cannot_be_made(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN)
    with Disk(1, errno.ENOSPC).in_place():
        rig.poll().append(numbered(1))
        a_moment()

        assert rig.poll(after=2).numbers() == [1]


def garbage(path):
    path.write_bytes(b"garbage " * 1000)


def cut_short(path):
    os.truncate(path, 5000)


def a_table_overwritten(path):
    with closing(sqlite3.connect(path)) as state:
        (page,) = state.execute("SELECT rootpage FROM sqlite_master WHERE name = 'runs'").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def execute(sql, path):
    with closing(sqlite3.connect(path, isolation_level=None)) as state:
        state.execute(sql)


def changed(sql):
    return pytest.param(partial(execute, sql), id=sql)


@pytest.mark.parametrize(
    "damage",
    [
        garbage,
        cut_short,
        a_table_overwritten,
        changed("DROP TABLE sources"),
        changed("ALTER TABLE sessions DROP COLUMN mark"),
        changed("UPDATE sources SET source = CAST(x'ff' AS TEXT)"),
    ],
)
def test_a_damaged_state_is_set_aside_with_a_warning(tmp_path, damage):
    rig = Rig(tmp_path, **EVERY_RUN)
    rig.poll().append(numbered(1))
    rig.poll().stop()
    damage(state_path(rig.config))

    with capture_logs() as log:
        rig.settle().append(numbered(2))
        rig.poll()

    [warning] = [entry for entry in log if entry["event"] == "state.set_aside"]
    assert os.path.getsize(warning["path"]) and rig.numbers() == [1, 2]


def test_a_damaged_snapshot_only_costs_reading_the_session_again(tmp_path):
    rig = Rig(tmp_path, triggerMode="always", minMessages=4)
    rig.poll().append(numbered(1))
    rig.poll().stop()
    execute("UPDATE sessions SET snapshot = substr(snapshot, 1, 600)", state_path(rig.config))

    rig.append(numbered(2))
    assert rig.poll().numbers() == [2]


def test_the_state_of_a_newer_release_is_refused_and_left_alone(tmp_path):
    rig = Rig(tmp_path)
    rig.poll().stop()
    execute("PRAGMA user_version = 99", state_path(rig.config))
    before = state_path(rig.config).read_bytes()

    with pytest.raises(UserError, match="newer canvasd"):
        rig.poll()
    assert state_path(rig.config).read_bytes() == before


def test_a_state_that_is_damaged_while_in_use_is_set_aside(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN).poll()
    execute("ALTER TABLE runs DROP COLUMN reason", state_path(rig.config))
    rig.append(numbered(1))

    with capture_logs() as log:
        rig.settle().append(numbered(2))

    assert 2 in rig.poll().numbers() and [entry["event"] for entry in log].count("state.set_aside") == 1


def test_a_failed_sync_publishes_nothing(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, "Input/output error")

    output = OutputFolder(tmp_path / "out")
    with output.scratch() as scratch:
        staged = [(f"{scratch}/{number}", f"2026-01-01T00-00-00Z-chat-{number:012}") for number in range(2)]
        for folder, _ in staged:
            os.mkdir(folder)
        monkeypatch.setattr(os, "fsync", fail)
        with pytest.raises(OSError):
            output.publish(staged)

    assert os.listdir(output.path) == []


def test_scratch_that_could_not_be_removed_is_swept_later(tmp_path):
    def refuse(_):
        raise PermissionError(errno.EACCES, "Permission denied")

    rig = Rig(tmp_path, **EVERY_RUN).poll()
    rig.append(numbered(1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shutil, "rmtree", refuse)
        assert rig.settle().numbers() == [1] and rig.scratch()

    assert not rig.settle().scratch()
