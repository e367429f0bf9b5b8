"""Format 1 of the receipt, the config and the state, frozen. Every later release must open these files as they are."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from canvasd import config
from canvasd.daemon.state import state_path
from tests.rig import HANDOFF, Rig, run
from tests.support import canvasd

FROZEN = Path(__file__).with_name("format1")


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path)
    for source in (path for path in FROZEN.rglob("*") if path.is_file()):
        target = tmp_path / source.relative_to(FROZEN)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(source.read_text().replace("@ROOT@", str(tmp_path)))
    state_path(rig.config).parent.mkdir(parents=True)
    with closing(sqlite3.connect(state_path(rig.config))) as state, state:
        state.executescript((tmp_path / "state.sql").read_text())
        state.execute("UPDATE sessions SET snapshot = CAST(snapshot AS BLOB)")
    yield rig
    rig.stop()


def test_the_config_loads_whole(rig):
    settings = config.load(rig.config)
    assert (settings.enabled, settings.output_dir, settings.retention.keep_count) == (True, rig.out, 1000)
    assert (settings.policy.extra_trigger_patterns, settings.policy.redact_patterns) == (("ship it",), (r"ACME-\d+",))


def test_the_receipt_lists_shows_briefs_and_verifies(rig):
    def output(*args):
        return canvasd("--config", rig.config, *args).stdout

    (receipt,) = rig.receipts()
    assert json.loads(output("list", "--json")) == receipt
    assert "./deploy.sh staging" in output("show", "last")
    assert "assert 2000 == 1800" in output("show", "last", receipt["findings"][0]["node_id"])
    assert "Run the dedupe before migration 0042" in output("brief", "last")
    assert "intact" in output("verify")


def test_runs_keep_their_ids(rig):
    assert json.loads(canvasd("--config", rig.config, "scan", "--json").stdout)["already_there"] == 1


def test_the_state_still_knows_since_when_and_what_it_published(rig):
    (receipt,) = rig.receipts()
    shutil.rmtree(rig.out)
    rig.append(run(*HANDOFF, at=1.791e9), "shop-api.jsonl")  # ended while the daemon was down

    (caught_up,) = rig.poll().receipts()
    assert (caught_up["previous"], caught_up["title"]) == (receipt["id"], receipt["title"])
