"""`canvasd watch` as a real process."""

import fcntl
import json
import os
import resource
import signal
import stat

import pytest

from canvasd.daemon.instance import state_path
from tests.rig import EVERY_RUN, Rig, assistant, numbered, run, sh, user
from tests.support import canvasd
from tests.watch_process import Watch, eventually

SECRET = "sk-ant-api03-" + "Zq7" * 30


def test_a_daemon_that_starts_disabled_is_ready_pings_and_follows_the_switch(tmp_path):
    rig = Rig(tmp_path, enabled=False, **EVERY_RUN)
    with Watch(rig, WATCHDOG_USEC="400000") as watch:
        watch.hear("STATUS=disabled")
        watch.hear("WATCHDOG=1")
        watch.hear("WATCHDOG=1")

        watch.process.send_signal(signal.SIGHUP)
        eventually(lambda: len(watch.log("config.loaded")) == 2, "a reload of the unchanged file")

        rig.flip(True)
        watch.hear("STATUS=enabled")
        rig.append(numbered(1))
        eventually(lambda: rig.numbers() == [1])

        assert watch.stop() == 0
        watch.hear("STOPPING=1")


def test_a_daemon_without_a_config_is_ready_and_paused(tmp_path):
    rig = Rig(tmp_path)
    rig.config.unlink()
    with Watch(rig) as watch:
        watch.hear("STATUS=paused: the config does not load")
        watch.process.send_signal(signal.SIGINT)
        assert watch.process.wait(60) == 0


def test_a_second_daemon_on_the_same_config_exits_2_until_the_first_is_killed(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN)
    (tmp_path / "link.toml").symlink_to(rig.config)
    with Watch(rig) as first:
        refusal = canvasd("--config", tmp_path / "link.toml", "watch", expect=2).stderr
        assert "already running" in refusal and str(first.process.pid) in refusal
    rig.append(numbered(1))

    with Watch(rig):
        eventually(lambda: rig.numbers() == [1])


def test_the_log_is_json_without_transcript_text_and_the_state_holds_no_secret(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN)
    with Watch(rig) as watch:
        work = sh(f"pytest aardvark --token {SECRET}", 1, f"aardvark failed with {SECRET}")
        rig.append(run(f"feed the aardvark, key {SECRET}", f"The aardvark took {SECRET}, number 1.", work))
        rig.append(b"{aardvark " + SECRET.encode() + b"\n", "\x1b[31m.jsonl")
        rig.append([user(f"aardvark {SECRET}"), work[0]], "open.jsonl")
        rig.append([user("[no-canvas] my wombat"), assistant("Your wombat.")], "private.jsonl")
        eventually(lambda: all(map(watch.log, ("receipt.written", "record.damaged", "run.skipped"))))
        assert watch.stop() == 0

    assert all({"event", "level", "timestamp"} <= entry.keys() for entry in watch.log())
    assert [text for text in ("aardvark", "wombat", "Zq7", "\\u001b") if text in json.dumps(watch.log())] == []
    state = b"".join(path.read_bytes() for path in state_path(rig.config).parent.iterdir())
    assert b"aardvark" in state and b"Zq7" not in state and b"wombat" not in state
    ours = [*state_path(rig.config).parent.iterdir(), state_path(rig.config).parent, rig.out, *rig.out.rglob("*")]
    assert {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in ours} == {(True, 0o700), (False, 0o600)}


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs prlimit")
def test_when_no_file_can_grow_the_daemon_stays_up_and_then_catches_up(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN)
    with Watch(rig) as watch:
        limits = resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))  # its log cannot grow either
        rig.append(numbered(1))
        watch.hear("STATUS=paused: the state cannot be saved")
        assert rig.numbers() == []
        assert "cannot write its state" in canvasd("--config", rig.config, "status", expect=1).stdout

        resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, limits)
        watch.hear("STATUS=enabled")
        eventually(lambda: rig.numbers() == [1] and not rig.scratch())
        canvasd("--config", rig.config, "status")


def test_a_process_that_keeps_the_output_folder_locked_is_reported_and_cannot_freeze_the_daemon(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN)
    rig.out.mkdir(parents=True)
    suspended_scan = os.open(rig.out, os.O_RDONLY)
    fcntl.flock(suspended_scan, fcntl.LOCK_EX)
    with Watch(rig) as watch:
        rig.append(numbered(1))
        eventually(lambda: watch.log("receipt.failed"))
        assert "keeps it locked" in canvasd("--config", rig.config, "status", expect=1).stdout
        assert watch.stop() == 0

    with Watch(rig) as watch:
        eventually(lambda: len(watch.log("receipt.failed")) == 2)
        os.close(suspended_scan)
        eventually(lambda: rig.numbers() == [1])


def test_status_fails_while_the_daemon_is_suspended(tmp_path):
    rig = Rig(tmp_path)
    with Watch(rig) as watch:
        watch.process.send_signal(signal.SIGSTOP)
        assert "suspended" in canvasd("--config", rig.config, "status", expect=1).stdout
