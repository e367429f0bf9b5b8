"""Checking receipts against the transcripts, and deleting old ones."""

import json
import shutil
import time

import pytest

from canvasd.model.policy import Retention
from canvasd.receipts.prune import prune
from tests.morning import HANDOFF, Session, json_lines, orm_upgrade, scanned
from tests.support import canvasd


def test_each_ref_is_intact_moved_changed_or_gone(home):
    session = orm_upgrade(home)
    scanned(home)

    def statuses(expect):
        [verdict] = json_lines("verify", "last", expect=expect)
        assert verdict["ok"] is (expect == 0)
        return {ref["status"] for ref in verdict["refs"]}

    assert statuses(expect=0) == {"intact"}
    session.path.write_text("\n" + session.path.read_text())
    assert statuses(expect=0) == {"moved"}
    session.path.write_text(session.path.read_text().replace("duplicate key", "all went well"))
    assert statuses(expect=1) == {"moved", "changed"}
    assert "changed  check_" in canvasd("verify", expect=1).stdout
    session.path.unlink()
    assert statuses(expect=1) == {"gone"}


@pytest.mark.parametrize("name", ["receipt.json", "trace.json", "canvas.json", "canvas.mmd", "refs/check_*"])
@pytest.mark.parametrize("emptied", [True, False])
def test_a_damaged_receipt_fails(home, name, emptied):
    orm_upgrade(home)
    folder = next(scanned(home).glob("[0-9]*"))
    file = next(folder.glob(name))
    file.write_text("") if emptied else file.unlink()
    report = canvasd("verify", folder.name[-12:], expect=1).stdout
    assert "damaged" in report and file.name in report and folder.name in report


@pytest.fixture
def aged(home):
    """Receipts that are 40, 20, 10 and 0 days old."""
    for days in (40, 20, 10, 0):
        session = Session(home, f"p{days}", hours_ago=days * 24 + 1).user("Add a flag.").reply("Added.")
        session.user(HANDOFF).reply("## Handoff\nThe flag is in.")
    return sorted(scanned(home).glob("[0-9]*"))


@pytest.mark.parametrize(
    ("retention", "removed"),
    [(Retention(), 0), (Retention(15), 2), (Retention(None, 1), 3), (Retention(30, 2), 2), (Retention(5, 3), 3)],
)
def test_either_limit_removes(aged, retention, removed):
    output = aged[0].parent
    assert len(prune(output, retention, time.time(), dry_run=True)[0]) == removed
    assert sorted(output.glob("[0-9]*")) == aged
    assert [stored.folder for stored in prune(output, retention, time.time())[0]] == list(map(str, aged[:removed]))
    assert sorted(output.glob("[0-9]*")) == aged[removed:]


def test_only_our_own_folders_go_and_no_link_is_followed(aged, home):
    linked, foreign, ours, newest = aged
    linked.rename(home / "elsewhere")
    linked.symlink_to(home / "elsewhere")
    (foreign / "receipt.json").write_text(json.dumps({"shop": "a till receipt"}))
    kept_copy = shutil.copytree(ours, ours.with_name(f"{ours.name} (keep)"))
    (ours / "refs/link").symlink_to(home / "elsewhere")
    (notes := ours.with_name("notes.txt")).write_text("mine")

    assert json_lines("prune", "--keep-count", "1") == [{"dry_run": False, "removed": [str(ours)], "failed": []}]
    assert set(ours.parent.iterdir()) - {ours.parent / "index.html"} == {linked, foreign, kept_copy, notes, newest}
    assert (home / "elsewhere/receipt.json").exists()


def test_the_command_takes_its_limits_from_the_config(aged, home):
    assert "set keepDays or keepCount" in canvasd("prune").stdout
    scanned(home, settings="keepDays = 15")
    assert "Would delete 2 receipts" in canvasd("prune", "--dry-run").stdout
    assert "Deleted 2 receipts" in canvasd("prune").stdout
    assert sorted(aged[0].parent.glob("[0-9]*")) == aged[2:]
