"""A config, a state and receipts as each release's daemon left them. Every later release must carry on from them.

Each followed the sessions in `released/both`, first with excerpts as evidence and then with pointers:

    shop-api, s1      have a receipt each
    deleted           had one, which the user removed
    earlier, untimed  were there before the switch, each with a handoff
    open              was in the middle of a handoff when the daemon stopped
    skipped           has only runs that did not qualify

`released/232481f/scanned` holds receipts with fuller accounts, of sessions in `interface/`.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from canvasd import config
from tests.rig import HANDOFF, Rig, assistant, contents, receipts_in, run
from tests.support import canvasd

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(params=["384cef3", "232481f"])
def rig(request, tmp_path, home):
    rig = Rig(tmp_path)
    for folder in (RELEASED / "both", RELEASED / request.param):
        for source in (path for path in folder.rglob("*") if path.is_file()):
            target = tmp_path / source.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(source.read_text().replace("@ROOT@", str(tmp_path)))
    state = home / f".local/state/canvasd/{sha256(bytes(rig.config.resolve())).hexdigest()[:16]}.sqlite"
    state.parent.mkdir(parents=True)
    with closing(sqlite3.connect(state)) as database, database:
        database.executescript((tmp_path / "state.sql").read_text())
        database.execute("UPDATE sessions SET snapshot = CAST(snapshot AS BLOB)")
    yield rig
    rig.stop()


def output(rig, *arguments, **options):
    return canvasd("--config", rig.config, *arguments, **options).stdout


def sessions_with_receipts(rig):
    return sorted(receipt["session_id"] for receipt in rig.receipts())


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_the_config_loads_whole(rig):
    settings = config.load(rig.config)
    assert (settings.enabled, settings.output_dir, settings.retention.keep_count) == (True, rig.out, 1000)
    assert (settings.policy.extra_trigger_patterns, settings.policy.redact_patterns) == (("ship it",), (r"ACME-\d+",))
    assert [source.host for source in settings.sources] == ["chat", "claude-code"]


def test_receipts_list_with_every_field_and_verify(rig):
    listed = [json.loads(line) for line in output(rig, "list", "--json").splitlines()]
    assert len(listed) == 2 and holds(listed, rig.receipts()[::-1])
    assert "intact" in output(rig, "verify")


def test_a_stored_account_is_read_as_it_was_written():
    folder = RELEASED / "232481f/scanned"
    stored = receipts_in(folder)
    listed = [json.loads(line) for line in canvasd("list", "--dir", folder, "--json").stdout.splitlines()]
    assert len(stored) == 2 and holds(listed, stored[::-1])
    for receipt in stored:
        shown = json.loads(canvasd("show", receipt["id"], "--dir", folder, "--json").stdout)
        assert holds(shown, receipt | json.loads(Path(shown["folder"], "trace.json").read_text()))
        for view in (["show"], ["show", "--markdown"], ["brief"]):
            assert receipt["branch"] in canvasd(*view, receipt["id"], "--dir", folder).stdout.replace("\\", "")
    for search in (["--commit", "4be7a10"], ["--pr", "31"], ["--file", "tax/rates.py"], ["--grep", "reduced rate"]):
        assert json.loads(canvasd("list", *search, "--dir", folder, "--json").stdout)["branch"] == "fix/vat"


def test_a_receipt_with_excerpts_opens_without_its_transcript(rig):
    receipt, _ = rig.receipts()
    shutil.rmtree(rig.sessions)
    assert "./deploy.sh staging" in output(rig, "show", receipt["id"])
    assert "assert 2000 == 1800" in output(rig, "show", receipt["id"], receipt["findings"][0]["node_id"])
    assert "Run the dedupe before migration 0042" in output(rig, "brief", receipt["id"])


def test_a_receipt_with_pointers_opens_onto_its_transcript(rig):
    closing_node = json.loads((max(rig.out.glob("[0-9]*")) / "trace.json").read_text())["meta"]["closing"]
    assert "rounding fix" in output(rig, "show", "last", closing_node)
    assert "open the PR" in output(rig, "brief", "last")


def test_status_reads_the_state(rig):
    status = json.loads(output(rig, "status", "--json", expect=1))
    assert (status["enabled_since"], status["receipts"]) == ("2026-09-21T14:13:20.000Z", 2)
    assert status["skips"] == {"too_few_messages": 5, "not_qualified": 3}


def test_the_daemon_repeats_and_brings_back_nothing_even_if_all_runs_now_qualify(rig):
    before = contents(rig.out)
    rig.replace_config(rig.config.read_text().replace('"qualified"', '"always"').replace("ges = 4", "ges = 1"))
    assert contents(rig.settle().out) == before


def test_the_daemon_loses_no_run_that_ended_while_it_was_down(rig):
    earlier, _ = rig.receipts()
    rig.append([assistant(HANDOFF[1])], "open.jsonl")
    rig.append(run(*HANDOFF, timed=False), "untimed.jsonl")
    rig.append(run(*HANDOFF, at=1.79e9 + 3600), "shop-api.jsonl")

    assert sessions_with_receipts(rig.settle()) == ["open", "s1", "shop-api", "shop-api", "untimed"]
    assert earlier["id"] in [receipt["previous"] for receipt in rig.receipts()]


def test_the_state_is_found_through_a_link_and_after_an_editor_replaces_the_link(rig):
    link = rig.config.with_name("link.toml")
    link.symlink_to(rig.config)
    rig.config = link
    rig.poll().stop()
    rig.replace_config(link.read_text())
    rig.append([assistant(HANDOFF[1])], "open.jsonl")

    assert sessions_with_receipts(rig.settle()) == ["open", "s1", "shop-api"]


def test_scan_knows_the_receipts_and_alone_brings_back_the_rest(rig):
    assert json.loads(output(rig, "scan", "--json"))["already_there"] == 2
    assert sessions_with_receipts(rig) == ["deleted", "earlier", "s1", "shop-api", "untimed"]
