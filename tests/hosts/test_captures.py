"""One contract for every host, on the real hosts' recorded output."""

import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from canvasd.model.filter import Filter
from canvasd.model.policy import Policy, Source
from canvasd.model.record import Locator
from canvasd.pipeline.history import Troubles, explain
from canvasd.pipeline.sources import catalogue
from canvasd.query.evidence import Resolver
from tests.captures import CAPTURES, Capture, load_dump
from tests.rig import Rig, contents, receipts_in
from tests.samples import backfill_into
from tests.support import canvasd, shared

EVERY_RUN = Policy(trigger_mode="always", min_messages=1)
QUOTED_BY_OPENCODE = '"Is \\"Friday\\" still the plan?"'


@pytest.fixture(params=CAPTURES or ["hosts"], ids=lambda name: name.partition("/")[2].replace("/captures", ""))
def capture(request):
    return Capture(request.param)


def explained(path):
    troubles = Troubles()
    with closing(catalogue(paths=[path])) as found:
        runs = list(explain(found.since(None), EVERY_RUN, Filter(), troubles))
        assert (found.problems, troubles) == ([], Troubles())
    return runs


def scan(path, out):
    with closing(catalogue(paths=[path])) as found:
        return backfill_into(out, found, EVERY_RUN)


def as_read(run, vague):
    outcome = "not a success" if run["user_text"] in vague and run["outcome"] != "success" else run["outcome"]
    tools = tuple((tool["name"], tool["status"]) for tool in run["tools"])
    return outcome, run["user_text"], run["assistant_text"], tools


def as_expected(run):
    outcome = "not a success" if run.get("closing_row") is False else run["outcome"]
    status = {"rejected": "failed", "interrupted": "failed"}
    tools = tuple((call["name"], status.get(call["status"], call["status"])) for call in run["tool_calls"])
    typed = json.loads(run["user_text"]) if run["user_text"] == QUOTED_BY_OPENCODE else run["user_text"]
    return outcome, typed, run["final_assistant_text"], tools


def data_of(home):
    return {
        path: path.read_bytes()
        for path in home.rglob("*")
        if path.is_file() and not path.name.endswith(("-wal", "-shm"))
    }


def test_runs_read_as_they_happened(capture, tmp_path):
    expected = [run for run in capture.runs if not run.get("deleted")]
    vague = {run["user_text"] for run in expected if run.get("closing_row") is False}

    runs = explained(capture.lay_out(tmp_path))

    assert Counter(as_read(run, vague) for run in runs) == Counter(map(as_expected, expected))
    assert {run["host"] for run in runs} == {capture.host}
    assert len({run["run_id"] for run in runs}) == len(runs)


REPLAYS = [(name, "time") for name in CAPTURES or ["hosts"]]
REPLAYS += [
    (name, order) for name in CAPTURES if "openclaw" in name for order in ("transcript first", "trajectory first")
]


@pytest.mark.parametrize(("name", "order"), REPLAYS)
def test_replay_in_steps_gives_the_receipts_of_one_pass(name, order, tmp_path):
    capture = Capture(name)
    whole = capture.lay_out(tmp_path / "whole")
    before = data_of(whole)
    scan(whole, tmp_path / "one-pass")
    assert data_of(whole) == before

    home = tmp_path / "replayed"
    rig = Rig(tmp_path / "rig", [(capture.host, home)], triggerMode="always", minMessages=1).enabled_long_ago()
    for step, _ in enumerate(capture.replay(home, order)):
        rig.poll()
        if order == "time" and step % 7 == 3:
            rig.stop()
    rig.settle().stop()

    replayed, one_pass = contents(rig.out), contents(tmp_path / "one-pass")
    if name.endswith("1.19.5/revert"):  # the daemon also saw a run that the host then deleted
        assert len(rig.receipts()) == len(receipts_in(tmp_path / "one-pass")) + 1
    else:
        assert replayed == one_pass
    assert scan(home, rig.out).written == []


def test_every_ref_resolves(capture, tmp_path):
    home = capture.lay_out(tmp_path / "home")
    scan(home, tmp_path / "out")
    with closing(Resolver([Source(capture.host, home)])) as resolver:
        for receipt in receipts_in(tmp_path / "out"):
            for node, locators in receipt["locators"].items():
                found = [resolver.resolve(receipt["host"], Locator(**locator)) for locator in locators]
                assert {evidence.status for evidence in found} == {"intact"}, node
                assert node.startswith(("compaction", "goal", "read", "folded")) or any(e.text for e in found), node


@pytest.mark.parametrize("name", [name for name in CAPTURES if "fix-and-handoff" in name] or ["hosts"])
def test_fix_and_handoff_gives_one_receipt_with_the_fixed_test(name, tmp_path):
    canvasd("scan", Capture(name).lay_out(tmp_path / "home"), "--out", tmp_path / "out")

    *closures, folder = sorted((tmp_path / "out").glob("[0-9]*"))
    assert len(closures) <= name.startswith("next-hosts")  # those scripts also commit the fix
    nodes = json.loads((folder / "trace.json").read_text())["nodes"]
    (check,) = (node for node in nodes if node["kind"] == "check")
    assert check["state"] == "done" and "failed, then passed" in check["detail"]
    assert any(node["state"] == "pending" for node in nodes)
    assert json.loads((folder / "receipt.json").read_text())["findings"] == []


@pytest.mark.parametrize("scenario", ["edit-rewrite", "undo-retry-prune", "compaction", "compaction-fork", "killed"])
def test_hermes_states_in_turn_give_each_run_one_receipt(scenario, tmp_path):
    capture = Capture(f"hosts/hermes/captures/0.19.0/{scenario}")
    home = tmp_path / "hermes"
    home.mkdir()
    rig = Rig(tmp_path, [("hermes", home)], triggerMode="always", minMessages=1).enabled_long_ago()
    for dump in sorted(capture.folder.glob("*.sql")):
        with closing(load_dump(dump, ":memory:")) as source, closing(sqlite3.connect(home / "state.db")) as live:
            source.backup(live)
        rig.settle()

    assert len(rig.receipts()) == sum(run["outcome"] == "success" for run in capture.runs)


def test_an_upgrade_import_makes_no_second_receipt(tmp_path):
    old = Capture("hosts/openclaw/captures/2026.7.35/fix-and-handoff")
    home = old.lay_out(tmp_path / "home")
    rig = Rig(tmp_path, [("openclaw", home)], triggerMode="always", minMessages=1).enabled_long_ago().settle()
    before = contents(rig.out)
    (transcript,) = (path for path in home.rglob("*.jsonl") if "trajectory" not in path.name)
    (home / "agents/main/agent").mkdir()
    schema = shared("hosts/openclaw/captures/2026.9.6/deleted/.openclaw/agents/main/agent/openclaw-agent.sqlite.sql")
    with closing(load_dump(schema, home / "agents/main/agent/openclaw-agent.sqlite")) as db, db:
        columns = "session_id, session_key, created_at, updated_at"
        db.execute(
            f"INSERT INTO session_windows ({columns}) VALUES (?, 'agent:main:fix-and-handoff', 1, 1)", [transcript.stem]
        )
        rows = [(transcript.stem, seq, line) for seq, line in enumerate(transcript.read_text().splitlines())]
        db.executemany(
            "INSERT INTO transcript_events (session_id, seq, event_json, created_at) VALUES (?, ?, ?, 2000)", rows
        )
    shutil.rmtree(transcript.parent)

    assert contents(rig.settle().out) == before
    scan(home, tmp_path / "imported")
    assert contents(tmp_path / "imported") == before
    receipt = rig.receipts()[0]
    with closing(Resolver([Source("openclaw", home)])) as resolver:
        assert resolver.resolve("openclaw", Locator(**next(iter(receipt["locators"].values()))[0])).status == "moved"


def test_public_transcripts_read_without_error(tmp_path):
    done = canvasd("explain", "--json", shared("public"))
    runs = [json.loads(line) for line in done.stdout.split("\n") if line]

    assert done.stderr == ""
    assert {run["host"] for run in runs} == {"openclaw", "claude-code"}
    pi = Counter(run["outcome"] for run in runs if run["host"] == "openclaw")
    assert (pi["success"], pi["failed"]) == (65, 1)  # its replies that end in `stop`, and in `error`
