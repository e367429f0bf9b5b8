"""A session that kills whatever reads it stops neither the daemon nor a command."""

import os
import signal
import subprocess
import sys

import pytest
import structlog

from canvasd.pipeline.sources import catalogue
from canvasd.pipeline.workers import Workers
from tests.rig import EVERY_RUN, Rig, numbered, run
from tests.support import CANVASD, canvasd
from tests.watch_process import Watch, eventually

# Stands in for a crash in a library: while the file `deadly` exists, parsing a record that says so ends the process.
TRAP = """
import os, orjson
loads = orjson.loads
def trapped(data):
    if b"poison" in (data.encode() if isinstance(data, str) else bytes(data)) and os.path.exists({flag!r}):
        os.kill(os.getpid(), {signal})
    return loads(data)
orjson.loads = trapped
os.sched_getaffinity = lambda _: {{0, 1}}
"""


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path, settleMs=0, **EVERY_RUN).enabled_long_ago()
    rig.append(numbered(1), "a.jsonl")
    rig.append(run("take the poison", "That was number 2."), "b.jsonl")
    rig.append(numbered(3), "c.jsonl")
    return rig


def set_trap(rig, monkeypatch, how):
    (rig.root / "deadly").touch()
    (rig.root / "sitecustomize.py").write_text(TRAP.format(flag=str(rig.root / "deadly"), signal=int(how)))
    monkeypatch.setenv("PYTHONPATH", str(rig.root))


def die_twice(rig, how):
    for _ in range(2):
        assert (
            subprocess.run(
                [*CANVASD, "--config", rig.config, "watch"], capture_output=True, timeout=30, cwd=rig.root
            ).returncode
            == -how
        )


@pytest.mark.parametrize("how", [signal.SIGSEGV, signal.SIGKILL])
def test_it_is_set_aside_named_and_comes_back_once_the_cause_is_gone(rig, monkeypatch, how):
    set_trap(rig, monkeypatch, how)
    die_twice(rig, how)
    with Watch(rig) as watch:
        rig.append(numbered(4), "b.jsonl")
        rig.append(numbered(5), "c.jsonl")
        eventually(lambda: rig.numbers() == [1, 3, 5], "the others' receipts")
        assert "b.jsonl: set aside" in " ".join(canvasd("--config", rig.config, "status", expect=1).stdout.split())
        assert watch.stop() == 0 and "poison" not in str(watch.log())

    (rig.root / "deadly").unlink()  # from here on it is like a harmless session that someone killed the daemon on
    with Watch(rig):
        eventually(lambda: rig.numbers() == [1, 2, 3, 4, 5], "its own receipts")
        eventually(lambda: canvasd("--config", rig.config, "status", expect=None).returncode == 0, "a good status")


def test_a_session_that_gets_further_between_kills_is_no_suspect(rig):
    def kill_after_a_receipt(_, __, entry):
        if entry["event"] == "receipt.written" and rig.numbers()[-1] >= 10:
            os._exit(1)
        return ""

    for number in range(10, 18):
        rig.append(numbered(number), "d.jsonl")
    for _ in range(7):
        if not (child := os.fork()):
            try:
                structlog.configure([kill_after_a_receipt])
                rig.settle()
            finally:
                os._exit(0)
        assert os.waitpid(child, 0)[1]
    assert rig.settle().numbers() == [1, 2, 3, *range(10, 18)]
    rig.stop()


def test_a_killed_worker_costs_only_its_own_session(rig, monkeypatch):
    set_trap(rig, monkeypatch, signal.SIGKILL)
    rig.append([{"role": "system", "content": "padding " * 600_000}], "c.jsonl")  # enough work for two
    done = canvasd("--config", rig.config, "digest")
    assert "job 1" in done.stdout and "job 3" in done.stdout and "b.jsonl: the process that read it died" in done.stderr
    assert "b.jsonl" in canvasd("--config", rig.config, "scan", expect=1).stderr and rig.numbers() == [1, 3]


@pytest.mark.parametrize(("platform", "forks"), [("linux", True), ("darwin", False)])
def test_macos_reads_in_one_process(rig, monkeypatch, platform, forks):
    sessions = catalogue(paths=[rig.sessions]).found
    monkeypatch.setattr(sys, "platform", platform)
    assert (set(Workers(2).each(lambda _: os.getpid(), sessions, print)) != {os.getpid()}) == forks
