"""Finding what is new, whatever the folders hold and whatever the file events do."""

import errno
import os
import shutil
import threading
import time
from contextlib import closing, contextmanager

import pytest
import watchfiles
from structlog.testing import capture_logs

from canvasd import config
from canvasd.daemon import engine, loop, tree
from canvasd.daemon.instance import sole_instance
from canvasd.daemon.notify import Notifier
from canvasd.daemon.watcher import EVERYTHING, Watcher
from canvasd.hosts.chat import ChatReader
from canvasd.pipeline import publisher
from canvasd.pipeline.sources import catalogue
from canvasd.receipts.output import OutputFolder
from canvasd.service.status import current_status
from tests.agent_database import AgentDatabase, database_in, numbered_entries
from tests.rig import EVERY_RUN, Rig, a_moment, lines, numbered, tool
from tests.samples import backfill_into
from tests.watch_process import Watch, eventually

WITHIN_FIVE_SECONDS = 4.2  # the loop wakes for the rescan
ODD_NAME = os.fsdecode(b"caf\xe9")


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN)
    yield rig
    rig.stop()


@contextmanager
def running(rig):
    """The real loop and watcher, in a thread so that they can be patched."""
    daemon, ready = loop.Daemon(rig.config), threading.Event()
    notifier = Notifier()
    notifier.send = lambda message: message == "READY=1" and ready.set()
    thread = threading.Thread(target=daemon.run, args=(notifier,))
    thread.start()
    try:
        assert ready.wait(60)
        yield
    finally:
        daemon.stop()
        thread.join()


def test_polling_a_live_wal_database_leaves_its_wal_in_place(tmp_path):
    rig = Rig(tmp_path, [("openclaw", tmp_path)], settleMs=0, triggerPatterns=["number 100."], minMessages=1)
    with closing(AgentDatabase(database_in(tmp_path))) as database:
        wal = os.stat(f"{database.path}-wal").st_ino
        for number in range(1, 101):
            rig.poll()
            database.append("s", numbered_entries(number))
            if number % 25 == 0:
                rig.stop()
                current_status(rig.config)
        rig.poll().stop()

        assert os.stat(f"{database.path}-wal").st_ino == wal and rig.numbers() == [100]
        assert database.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_database_that_is_busy_is_no_error_and_is_read_afterwards(tmp_path):
    rig = Rig(tmp_path, [("openclaw", tmp_path)], settleMs=0, **EVERY_RUN)
    with closing(AgentDatabase(database_in(tmp_path), "DELETE")) as database, capture_logs() as log:
        rig.poll()
        database.append("s", numbered_entries(1))
        database.db.execute("BEGIN EXCLUSIVE")
        assert rig.tick().numbers() == []
        database.db.execute("COMMIT")

        assert rig.tick().numbers() == [1] and [entry for entry in log if entry["log_level"] == "error"] == []


def test_a_session_that_is_rewritten_in_a_database_is_found_by_the_sweep(tmp_path):
    rig = Rig(tmp_path, [("openclaw", tmp_path)], settleMs=0, **EVERY_RUN)
    with closing(AgentDatabase(database_in(tmp_path))) as database:
        database.append("other", numbered_entries(1, at=1000))
        database.append("s", numbered_entries(2, at=1000) + numbered_entries(3, at=1000))
        rig.poll()
        database.delete("s")  # so the next rows take numbers that were seen before
        database.append("s", numbered_entries(4))
        database.append("other", numbered_entries(5, at=1000))

        assert rig.poll().numbers() == [4]


def test_with_no_events_the_rescan_finds_recent_sessions_and_new_files_in_time_and_the_rest_later(rig):
    for number in range(600):
        os.utime(rig.append(b"", f"{number % 6}/{number}.jsonl"), (1000 + number,) * 2)
    a_moment()  # files this fresh are looked at twice
    rig.poll().append(numbered(1), "5/599.jsonl")
    rig.append(numbered(2), "3/new.jsonl")
    rig.append(numbered(3), "0/0.jsonl")
    assert rig.tick(after=WITHIN_FIVE_SECONDS).numbers() == [1, 2]

    for _ in range(600 // tree.FILES_PER_RESCAN + 1):
        rig.tick(after=WITHIN_FIVE_SECONDS)
    assert rig.numbers() == [1, 2, 3]

    rig.append(numbered(4), "new/and/nested/s.jsonl")
    assert rig.tick(after=WITHIN_FIVE_SECONDS).numbers() == [1, 2, 3, 4]


def silent(*_, stop_event, **__):
    while not stop_event.wait(0.01):
        yield set()


def failing(*_, **__):
    raise OSError("OS file watch limit reached")


@pytest.mark.parametrize("watch", [silent, failing])
def test_the_loop_needs_no_watcher(rig, monkeypatch, watch):
    monkeypatch.setattr(watchfiles, "watch", watch)
    monkeypatch.setattr(loop, "RESCAN", 0.05)
    with capture_logs() as log, running(rig):
        for number in (1, 2):
            rig.append(numbered(number), f"{number}.jsonl")
            eventually(lambda number=number: number in rig.numbers())

    assert sum(entry["event"] == "watcher.failed" for entry in log) == (watch is failing)


def test_file_events_bring_a_receipt_without_the_rescan(rig, monkeypatch):
    monkeypatch.setattr(loop, "RESCAN", 3600)
    monkeypatch.setattr(engine, "SAVE_CHECK", 3600)
    rig.append(b"", "old/s.jsonl")
    with running(rig):
        for number, name in enumerate(["old/s.jsonl", "new/and/nested/s.jsonl", "old/s.jsonl"], 1):
            rig.append(numbered(number), name)
            eventually(lambda number=number: number in rig.numbers())


def test_the_end_of_an_open_run_is_seen_without_any_event(rig, monkeypatch):
    monkeypatch.setattr(loop, "RESCAN", 3600)
    monkeypatch.setattr(engine, "SAVE_CHECK", 3600)
    monkeypatch.setattr(Watcher, "aim", lambda *_: None)
    prompt, reply = numbered(1)
    rig.enabled_long_ago().append([prompt])
    with running(rig):
        a_moment()
        rig.append([reply])
        eventually(lambda: rig.numbers() == [1])


def test_an_edit_of_the_config_is_seen_without_the_rescan(rig, monkeypatch):
    monkeypatch.setattr(loop, "RESCAN", 3600)
    rig.configure(enabled=False)
    with running(rig):
        a_moment()
        rig.configure(enabled=True)
        a_moment()
        rig.append(numbered(1))
        eventually(lambda: rig.numbers() == [1])


def test_a_commit_is_seen_without_the_rescan(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "RESCAN", 3600)
    monkeypatch.setattr(engine, "SAVE_CHECK", 3600)
    rig = Rig(tmp_path, [("openclaw", tmp_path)], settleMs=0, **EVERY_RUN)
    with closing(AgentDatabase(database_in(tmp_path))) as database, running(rig):
        database.append("s", numbered_entries(1))
        eventually(lambda: rig.numbers() == [1])


def test_an_event_on_a_name_that_is_not_utf8_stops_nothing(rig, monkeypatch):
    monkeypatch.setattr(loop, "RESCAN", 0.05)
    with running(rig):
        rig.append(numbered(1), f"{ODD_NAME}/{ODD_NAME}.jsonl")
        eventually(lambda: rig.numbers() == [1])

    rig.append(numbered(2), f"{ODD_NAME}/{ODD_NAME}.jsonl")
    assert rig.settle().numbers() == [1, 2] and rig.receipts()[0]["session_id"] == "caf\\xe9"
    assert current_status(rig.config).sources[0].problems == []


def test_a_folder_that_appears_later_is_read_from_its_first_byte(rig):
    rig.sessions.rmdir()
    rig.poll().append(numbered(1, timed=False))

    assert rig.tick(after=WITHIN_FIVE_SECONDS).numbers() == [1]


def test_a_root_that_is_deleted_and_remade_is_followed(rig):
    rig.poll().append(numbered(1), "inner/s.jsonl")
    shutil.rmtree(rig.poll().sessions)
    rig.append(numbered(2), "inner/s.jsonl")
    assert rig.tick(after=WITHIN_FIVE_SECONDS).numbers() == [1, 2]

    shutil.rmtree(rig.sessions)
    rig.tick(after=WITHIN_FIVE_SECONDS).append(numbered(3), "inner/s.jsonl")
    assert rig.tick(after=WITHIN_FIVE_SECONDS).numbers() == [1, 2, 3]


def test_a_root_that_is_remade_with_its_old_inode_is_watched_again(rig):
    def reports(path):
        return eventually(lambda: str(path) in watcher.wait(1, (), 1))

    with closing(Watcher()) as watcher:
        watcher.aim({str(rig.sessions): "the same inode"})
        assert reports(EVERYTHING)
        rig.sessions.rmdir()
        rig.sessions.mkdir()

        assert reports(EVERYTHING) and reports(rig.append(b"{}"))


def test_fifos_link_loops_and_folders_among_the_transcripts_are_passed_over(rig):
    def litter(folder):
        folder.mkdir(exist_ok=True)
        os.mkfifo(folder / "pipe.jsonl")
        (folder / "folder.jsonl").mkdir()
        for name, target in {"up": rig.sessions, "self.jsonl": "self.jsonl", "dangling.jsonl": "nowhere"}.items():
            (folder / name).symlink_to(target)
        return [str(path) for path in folder.glob("*.jsonl")]

    litter(rig.sessions / "before")
    with capture_logs() as log:
        rig.poll().daemon.step(litter(rig.sessions))
        rig.append(numbered(1))
        assert rig.settle().numbers() == [1]

    assert [entry for entry in log if entry["log_level"] != "info"] == []
    [source] = current_status(rig.config).sources
    assert (source.sessions, source.problems) == (1, [])
    assert rig.receipts()[0]["locators"].popitem()[1][0]["store"] == str(rig.sessions / "s.jsonl")


@pytest.mark.parametrize(("call", "name"), [("open", "shut.jsonl"), ("scandir", "inner")])
def test_an_unreadable_file_or_folder_is_reported_stops_no_other_and_is_read_later(rig, call, name):
    real = getattr(os, call)

    def refuse(path, *more, **options):  # permissions would not stop root
        if str(path).endswith(name):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path, *more, **options)

    rig.poll().append(numbered(1), "inner/shut.jsonl")
    rig.append(numbered(2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, call, refuse)
        assert rig.settle().numbers() == [2]

    with sole_instance(rig.config):
        [problem] = current_status(rig.config).sources[0].problems
    assert f"{name}: Permission denied" in problem
    assert rig.tick(after=WITHIN_FIVE_SECONDS).numbers() == [1, 2]


@pytest.mark.parametrize("jump", [-3600, 86_400 * 400], ids=["back", "forward"])
def test_runs_after_the_clock_jumps_get_receipts_and_runs_before_the_switch_do_not(rig, monkeypatch, jump):
    now = time.time
    rig.append(numbered(1, at=now() - 1800))
    a_moment()
    rig.poll()

    monkeypatch.setattr(time, "time", lambda: now() + jump)
    rig.poll().append(numbered(2))

    assert rig.poll().numbers() == [2]


def test_one_boot_with_the_clock_decades_behind_does_not_make_history_new(tmp_path):
    rig = Rig(tmp_path, [("openclaw", tmp_path)], **EVERY_RUN)
    with closing(AgentDatabase(database_in(tmp_path))) as database:
        database.append("s", numbered_entries(1, at=time.time() - 86_400))
        rig.poll().stop()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(time, "time", lambda: 1e9)
            database.append("s", numbered_entries(2))
            rig.settle()

        database.append("s", numbered_entries(3))
        assert rig.settle().numbers() == [2, 3]


@pytest.mark.parametrize("timed", [True, False])
def test_a_scan_that_publishes_just_before_the_daemon_makes_no_second_receipt(rig, monkeypatch, timed):
    path, stage = rig.poll().append(numbered(1, timed=timed)), publisher.stage

    def scan_meanwhile(*arguments):
        monkeypatch.setattr(publisher, "stage", stage)
        staged = stage(*arguments)
        os.utime(path, (time.time() + 9,) * 2)  # without timestamps, the two now name the folder differently
        policy = config.load(rig.config).policy
        assert backfill_into(rig.out, catalogue(paths=[path]), policy).written
        return staged

    monkeypatch.setattr(publisher, "stage", scan_meanwhile)
    assert rig.poll().numbers() == [1] and not rig.scratch()
    assert current_status(rig.config).skips == {}


def test_publishers_that_race_put_each_id_in_place_once(tmp_path, monkeypatch):
    def publish(second):
        output = OutputFolder(tmp_path)
        for number in range(20):
            with output.scratch() as scratch:
                os.mkdir(f"{scratch}/draft")
                together.wait(60)
                output.publish([(f"{scratch}/draft", f"2026-01-01T00-00-0{second}Z-chat-{number:012}")])

    together, rename = threading.Barrier(3), os.rename
    monkeypatch.setattr(os, "rename", lambda *paths: time.sleep(0.002) or rename(*paths))
    threads = [threading.Thread(target=publish, args=(second,)) for second in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert sorted(int(name[-12:]) for name in os.listdir(tmp_path)) == list(range(20))


def test_real_scans_beside_a_real_daemon_give_each_run_one_receipt(rig):
    with Watch(rig) as watch:
        for batch in range(4):
            for number in range(batch * 10, batch * 10 + 10):
                rig.append(numbered(number, timed=number % 2), f"{number}.jsonl")
            backfill_into(rig.out, catalogue(paths=[rig.sessions]), config.load(rig.config).policy)
        assert watch.stop() == 0

    assert rig.numbers() == list(range(40)) and not rig.scratch()


def test_an_output_folder_that_is_removed_is_made_again(rig, monkeypatch):
    rig.poll().append(numbered(1))
    shutil.rmtree(rig.poll().out.parent)
    rig.append(numbered(2))
    assert rig.poll().numbers() == [2]

    stage = publisher.stage
    with monkeypatch.context() as patch:
        patch.setattr(publisher, "stage", lambda *draft: (stage(*draft), shutil.rmtree(rig.out))[0])
        rig.append(numbered(3))
        assert rig.poll().numbers() == []
    assert rig.tick(after=1).numbers() == [3]


def test_a_huge_session_that_keeps_growing_takes_turns_with_the_rest(rig, monkeypatch):
    monkeypatch.setattr(engine, "TURN_SECONDS", 0)  # as if every record were slow
    rig.poll()
    prompt, reply = numbered(1)
    huge = rig.append([prompt, *tool("read_file", path="a") * 100], "huge.jsonl")
    rig.daemon.step([str(huge)])
    rig.daemon.step([str(rig.append(numbered(2)))])

    for _ in range(10):  # each of these returns to the loop, which pings the watchdog
        rig.daemon.step([str(rig.append(tool("read_file", path="a") * 10, "huge.jsonl"))])
    rig.daemon.step([str(rig.append([reply], "huge.jsonl"))])
    assert rig.numbers() == [2]
    assert rig.poll().numbers() == [1, 2]


@pytest.mark.parametrize(
    "between",
    [lambda rig: rig.poll(after=600), Rig.stop, lambda rig: rig.configure(minMessages=2, keepDays=9, settleMs=9)],
    ids=["idle", "restart", "an edit that changes no stored text"],
)
def test_an_append_costs_only_its_own_records(rig, monkeypatch, between):
    rig.poll().append(numbered(1) + numbered(2))
    between(rig.poll())
    decoded, decode = [], ChatReader.decode
    monkeypatch.setattr(ChatReader, "decode", lambda reader, record: decoded.append(1) or decode(reader, record))

    rig.append(numbered(3))

    assert rig.poll().numbers() == [1, 2, 3] and len(decoded) == 2


def test_sessions_beyond_the_memory_limit_still_settle(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "MAX_IN_MEMORY", 2)
    rig = Rig(tmp_path, [("openclaw", tmp_path)], **EVERY_RUN).poll()
    with closing(AgentDatabase(database_in(tmp_path))) as database:
        for number in range(6):
            database.append(f"s{number}", numbered_entries(number))

    assert rig.poll().numbers() == []
    assert rig.poll(after=2).numbers() == list(range(6))


def test_a_finished_run_that_is_deleted_while_it_settles_keeps_its_receipt(tmp_path):
    rig = Rig(tmp_path, [("openclaw", tmp_path)], **EVERY_RUN).poll()
    path = rig.append(lines(numbered_entries(1)), "../agents/main/sessions/s.jsonl")
    assert rig.poll().numbers() == []

    path.unlink()
    assert rig.settle().numbers() == [1]


def test_what_happens_before_the_watch_begins_is_not_missed(rig, monkeypatch):
    def write_first(*roots, **options):
        rig.append(numbered(1))
        return watch(*roots, **options)

    watch = watchfiles.watch
    monkeypatch.setattr(watchfiles, "watch", write_first)
    monkeypatch.setattr(loop, "RESCAN", 3600)
    with running(rig):
        eventually(lambda: rig.numbers() == [1])


def test_with_a_dead_watcher_every_rescan_covers_every_session(rig, monkeypatch):
    for number in range(300):
        os.utime(rig.append(b"", f"{number}/s.jsonl"), (1000 + number,) * 2)
    a_moment()
    rig.poll().daemon._watcher.working = False
    for number in range(0, 200, 50):
        rig.append(numbered(number), f"{number}/s.jsonl")

    assert rig.tick(after=WITHIN_FIVE_SECONDS).numbers() == [0, 50, 100, 150]


def test_after_a_write_to_a_database_the_loop_soon_asks_again_for_the_commit(tmp_path):
    rig = Rig(tmp_path, [("openclaw", tmp_path)])
    with closing(AgentDatabase(database_in(tmp_path))) as database:
        assert rig.poll().daemon.step() == loop.RESCAN
        assert rig.daemon.step([f"{database.path}-wal"]) < 0.1


def test_two_changes_in_the_same_tick_of_the_file_systems_clock_are_both_seen(rig, monkeypatch):
    path = rig.append(b"{}\n")
    frozen, stat = {str(place): place.stat() for place in (path, rig.sessions)}, os.stat
    monkeypatch.setattr(os, "stat", lambda place, **options: frozen.get(place) or stat(place, **options))
    monkeypatch.setattr(time, "time_ns", lambda: frozen[str(path)].st_ctime_ns)
    monkeypatch.setattr(tree, "FILES_PER_RESCAN", 0)
    files = tree.Tree(str(rig.sessions), lambda _: True)
    list(files.rescan())

    path.write_bytes(b"[]\n")
    new = rig.append(b"{}\n", "new.jsonl")

    assert {change.name for change in files.rescan()} == {str(path), str(new)}


def test_a_publisher_sees_anothers_receipt_despite_a_coarse_clock(tmp_path, monkeypatch):
    def publish(output, second):
        (tmp_path / f"draft{second}").mkdir()
        return output.publish([(f"{tmp_path}/draft{second}", f"2026-01-01T00-00-0{second}Z-chat-{1:012}")])

    def rename_within_the_tick(source, target):
        rename(source, target)
        os.utime(out, (1000, 1000))

    out, rename = tmp_path / "out", os.rename
    out.mkdir()
    os.utime(out, (1000, 1000))
    monkeypatch.setattr(os, "rename", rename_within_the_tick)
    monkeypatch.setattr(OutputFolder, "stamp", lambda _: out.stat().st_mtime_ns)  # as where folders have no link count
    ours, theirs = OutputFolder(out), OutputFolder(out)
    ours.ids()

    assert publish(theirs, 1) and not publish(ours, 2)


def test_a_stop_midway_through_a_long_session_loses_none_of_the_rest(rig, monkeypatch):
    monkeypatch.setattr(engine, "TURN_SECONDS", 0)
    path = rig.poll().append(numbered(1) + numbered(2) + numbered(3))
    rig.daemon.step([str(path)])
    rig.stop()

    assert rig.numbers() == [1] and rig.poll().numbers() == [1, 2, 3]
