"""`scan` and `explain`, from a shell."""

import json
import os
import pty
import shutil
import subprocess
import time

from tests.rig import HANDOFF, SMALL_TALK, Rig, contents, handoff, receipts_in, run, sh
from tests.samples import Claude, write
from tests.support import CANVASD, canvasd


def scan(*args, config=(), **options):
    return json.loads(canvasd(*config, "scan", "--json", *args, **options).stdout)


def test_a_repeat_writes_nothing_and_a_deleted_receipt_comes_back(tmp_path):
    path, out = write(tmp_path / "s.jsonl", handoff(timed=False)), tmp_path / "out"
    assert scan(path, "--out", out)["written"] == 1
    os.utime(path, (1e9, 1e9))  # with no timestamps, the folder would now get another name
    assert scan(path, "--out", out)["written"] == 0
    shutil.rmtree(next(out.iterdir()))
    assert scan(path, "--out", out)["written"] == 1


def test_without_out_it_obeys_the_switch_and_reads_the_sources(tmp_path):
    rig = Rig(tmp_path, enabled=False, triggerMode="always", minMessages=1)
    rig.append(handoff())
    config = ("--config", rig.config)
    assert "canvasd enable" in canvasd(*config, "scan", expect=2).stderr and not rig.out.exists()
    assert scan("--out", tmp_path / "elsewhere", config=config)["written"] == 2
    rig.configure(enabled=True)
    assert scan("--mode", "qualified", config=config)["written"] == len(rig.receipts()) == 1


def test_since_leaves_earlier_runs_as_context(tmp_path):
    path = write(tmp_path / "s.jsonl", handoff(at=time.time() - 2 * 86_400) + run(*HANDOFF))
    scan(path, "--out", tmp_path / "out", "--since", "1d")
    (receipt,) = receipts_in(tmp_path / "out")
    assert receipt["title"] == SMALL_TALK[0] and receipt["previous"]


def test_jobs_change_no_byte(tmp_path):
    for n in range(20):
        records = Claude.handoff()
        for copy in "ab":
            write(tmp_path / f"in/{copy}{n}.jsonl", [record | {"sessionId": copy} for record in records])
    assert [scan(tmp_path / "in", "--out", tmp_path / jobs, "--jobs", jobs)["written"] for jobs in "13"] == [20, 20]
    assert contents(tmp_path / "1") == contents(tmp_path / "3")
    assert len(list((tmp_path / "3").iterdir())) == 20


def test_one_bad_file_is_named_and_the_rest_are_read(tmp_path):
    write(tmp_path / "in/good.jsonl", handoff())
    write(tmp_path / "in/bad.jsonl.zst", b"\x28\xb5\x2f\xfd" + b"\xff" * 40)
    write(tmp_path / "in/other.jsonl", [{"level": "info"}])
    done = canvasd("scan", tmp_path / "in", "--out", tmp_path / "out", expect=1)
    assert "bad.jsonl.zst: its compression is damaged" in done.stderr and "other.jsonl: left out" in done.stderr
    assert len(receipts_in(tmp_path / "out")) == 1


def test_a_shell_glob_may_catch_other_files(tmp_path):
    good, other = write(tmp_path / "s.jsonl", handoff()), write(tmp_path / "log.jsonl", [{"level": "info"}])
    trajectory = write(tmp_path / "s.trajectory.jsonl", [{"type": "session.started"}])
    assert canvasd("explain", good, trajectory).stderr == ""
    done = canvasd("explain", other, good, expect=1)
    assert "log.jsonl: not a transcript" in done.stderr and "2 runs" in done.stdout


def test_bad_paths_are_refused_by_name(tmp_path):
    path = write(tmp_path / "s.jsonl", handoff())
    assert "nowhere: no such file" in canvasd("explain", tmp_path / "nowhere", expect=2).stderr
    assert "cannot write receipts" in canvasd("scan", path, "--out", path / "out", expect=2).stderr


def test_the_progress_bar_is_only_for_a_terminal(tmp_path):
    path = write(tmp_path / "s.jsonl", handoff())
    assert canvasd("scan", path, "--out", tmp_path / "a").stderr == ""
    ours, theirs = pty.openpty()
    subprocess.run(
        [*CANVASD, "scan", path, "--out", tmp_path / "b"], stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True
    )
    assert b"100%" in os.read(ours, 4096)


def test_explain_prints_each_run_and_writes_nothing(tmp_path, home):
    prompt = "use password=hunter2x9 \x1b[2Jplease"
    path = write(tmp_path / "s.jsonl", run(prompt, "ok", sh("pytest", 1), at=1e9) + run(*HANDOFF))
    first, second = map(json.loads, canvasd("explain", "--json", path).stdout.splitlines())

    assert first | {"run_id": None} == {
        "host": "chat",
        "session_id": "s",
        "run_id": None,
        "outcome": "success",
        "cwd": None,
        "ended_at": "2001-09-09T01:46:40.000Z",
        "user_text": "use password=[redacted] please",
        "assistant_text": "ok",
        "tools": [{"name": "bash", "status": "failed"}],
        "messages": 2,
        "decision": "skip",
        "reason": "too_few_messages",
        "matched": None,
        "boundary": None,
    }
    assert second["matched"] in canvasd("explain", path, "--since", "1d").stdout
    assert list(home.iterdir()) == [] and list(tmp_path.iterdir()) == [path]
