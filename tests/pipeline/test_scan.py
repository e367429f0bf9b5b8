"""`scan` and `explain`, from a shell."""

import json
import os
import shlex
import shutil
import time

import pytest
from click.testing import CliRunner

from canvasd.cli.reading import FELT_BYTES
from canvasd.cli.scan import scan as scan_command
from canvasd.pipeline import backfill, publisher
from canvasd.session.fold import SessionFold
from tests.rig import EVERY_RUN, HANDOFF, SMALL_TALK, Rig, contents, handoff, numbered, receipts_in, run, sh
from tests.samples import Claude, write
from tests.support import canvasd
from tests.terminal import on_terminal


def scan(*args, config=(), **options):
    return json.loads(canvasd(*config, "scan", "--json", *args, **options).stdout)


def test_a_repeat_writes_nothing_and_a_deleted_receipt_comes_back(tmp_path):
    path, out = write(tmp_path / "s.jsonl", handoff(timed=False)), tmp_path / "out"
    assert scan(path, "--out", out)["written"] == 1
    os.utime(path, (1e9, 1e9))  # with no timestamps, the folder would now get another name
    assert scan(path, "--out", out)["written"] == 0
    shutil.rmtree(next(out.glob("[0-9]*")))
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
    assert len(list((tmp_path / "3").glob("[0-9]*"))) == 20


@pytest.mark.parametrize("jobs", "12")
def test_a_run_that_two_files_hold_counts_once(tmp_path, jobs):
    records = Claude.handoff()
    for copy in "ab":
        unfinished = [record | {"sessionId": copy} for record in records[:1]]
        os.utime(write(tmp_path / f"in/{copy}.jsonl", unfinished), (1e9, 1e9))
    for _ in ("read", "from the index"):
        told = scan(tmp_path / "in", "--out", tmp_path / "out", "--jobs", jobs)
        assert (told["runs"], told["skipped"]) == (1, {"agent_not_successful": 1})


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
    path = write(tmp_path / "s.jsonl", run("Show the log", "Here.", sh("cat log", 0, "x" * FELT_BYTES)) + handoff())
    assert canvasd("scan", path, "--out", tmp_path / "a").stderr == ""
    assert "100%" in on_terminal("scan", path, "--out", tmp_path / "b")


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


@pytest.mark.parametrize("limit", [{"keepCount": 3}, {"keepDays": 3}], ids=str)
def test_it_writes_nothing_that_retention_would_delete(tmp_path, monkeypatch, limit):
    def scan_here(*arguments):
        return json.loads(CliRunner().invoke(scan_command, ["--json", *arguments], obj=rig.config).stdout)

    monkeypatch.setattr(backfill, "PUBLISH_EVERY", 2)
    rig = Rig(tmp_path, **EVERY_RUN, **limit)
    for days in (7, 0, 5, 2, 8, 1, 4, 6):
        rig.append(numbered(days, at=time.time() - (days + 0.5) * 86_400), f"{days}.jsonl")

    first = scan_here()
    assert (first["written"], first["skipped"], rig.numbers()) == (3, {"beyond_retention": 5}, [0, 1, 2])
    assert scan_here()["written"] == 0 and not rig.scratch()
    assert scan_here("--out", str(tmp_path / "elsewhere"))["written"] == 8


def test_its_hint_can_be_pasted_into_a_shell(tmp_path):
    path, out = write(tmp_path / "s.jsonl", handoff()), tmp_path / "Ann's receipts"
    hint = canvasd("scan", path, "--out", out).stdout.splitlines()[-1]
    assert shlex.split(hint) == ["Next:", "canvasd", "list", "--dir", str(out)]


@pytest.mark.parametrize(("owner", "name"), [(SessionFold, "close"), (publisher, "draft_of"), (publisher, "stage")])
def test_a_bug_of_ours_names_the_session_and_stops_no_other(tmp_path, monkeypatch, owner, name):
    def fails_once(*_):
        monkeypatch.setattr(owner, name, real)
        raise KeyError("words from the transcript")

    real, rig = getattr(owner, name), Rig(tmp_path, **EVERY_RUN)
    rig.append(numbered(1), "a.jsonl")
    rig.append(numbered(2), "b.jsonl")
    monkeypatch.setattr(owner, name, fails_once)
    done = CliRunner().invoke(scan_command, [], obj=rig.config, catch_exceptions=False)

    assert done.exit_code == 1 and rig.numbers() == [2]
    assert "a.jsonl" in done.stderr and "bug in canvasd" in done.stderr and "words" not in done.output
