"""`index.html`, as the daemon, `scan` and `prune` keep it."""

import json
import os
import re
import shutil

import pytest

from canvasd.model.policy import Policy
from canvasd.pipeline import contents
from canvasd.receipts import read
from canvasd.receipts.output import OutputFolder
from tests.morning import finished, night, scanned
from tests.rig import EVERY_RUN, Rig, numbered, run
from tests.support import ROOT, canvasd


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path, **EVERY_RUN).poll()
    yield rig
    rig.stop()


def links(out):
    return re.findall('class="brief" href="([^"]*)"', (out / "index.html").read_text())


def pages(out):
    return sorted((f"{folder.name}/receipt.html" for folder in out.glob("[0-9]*")), reverse=True)


def write(rig, *numbers):
    for number in numbers:
        rig.append(numbered(number), f"s{number}.jsonl")
    rig.poll().tick(after=4)


def test_the_daemon_follows_new_and_deleted_receipts_and_else_leaves_the_list_alone(rig):
    assert not rig.out.exists()
    write(rig, 1, 2)
    index = rig.out / "index.html"
    assert sorted(links(rig.out), reverse=True) == pages(rig.out) and len(pages(rig.out)) == 2
    assert index.stat().st_mode & 0o777 == 0o600 and not rig.scratch()

    written = index.stat()
    rig.tick(after=4).stop()
    rig.poll(after=4)
    assert index.stat().st_mtime_ns == written.st_mtime_ns

    for left in (1, 0):
        shutil.rmtree(next(rig.out.glob("[0-9]*")))
        rig.tick(after=4)
        assert links(rig.out) == pages(rig.out) and len(pages(rig.out)) == left


def test_nothing_is_written_while_the_switch_is_off(rig):
    write(rig, 1)
    rig.flip(False)
    (rig.out / "index.html").unlink()
    rig.poll(after=4).tick(after=4)
    assert not (rig.out / "index.html").exists()
    rig.flip(True)
    assert links(rig.poll(after=4).out) == pages(rig.out)


def test_what_turns_private_later_leaves_the_list(rig):
    write(rig, 1, 2, 3)
    rig.configure(exclude=["s1"], redactPatterns=["job 3"])
    text = (rig.poll(after=4).out / "index.html").read_text()
    assert re.findall(r"job \d", text) == ["job 2"] and len(links(rig.out)) == 2

    rig.append(run("[no-canvas] from now on", "Understood."), "s2.jsonl")
    rig.poll().tick(after=4)
    assert len(links(rig.out)) == 1 and "job 2" not in (rig.out / "index.html").read_text()
    assert len(pages(rig.out)) == 3


def test_a_mark_that_only_an_earlier_release_saw_counts_too(rig):
    write(rig, 1, 2)
    rig.stop()
    for file in (rig.out / "index.html", *rig.out.glob("*/receipt.html")):
        file.unlink()
    rig.append(run("[no-canvas] from now on", "Understood."), "s2.jsonl")

    contents.Contents(OutputFolder(rig.out), Policy()).update()

    assert re.findall(r"job \d", (rig.out / "index.html").read_text()) == ["job 1"]


def test_scan_and_prune_keep_it(home):
    night(home)
    out = scanned(home)
    assert links(out) == pages(out) and len(pages(out)) == 3

    finished(home).user("[no-canvas]").reply("Understood.")
    canvasd("scan")
    assert links(out) == [page for page in pages(out) if "docs-site" not in (out / page).read_text()] != pages(out)

    canvasd("prune", "--keep-count", "2", "--dry-run")
    assert len(links(out)) == 2
    canvasd("disable")
    canvasd("prune", "--keep-count", "2")
    assert links(out) == pages(out)[1:]
    (out / "index.html").unlink()
    canvasd("prune", "--keep-count", "1")
    assert not (out / "index.html").exists()


@pytest.mark.parametrize("theirs", ["file", "empty", "link", "folder"])
def test_someone_elses_index_is_left_alone(rig, tmp_path, theirs):
    rig.out.mkdir(parents=True)
    index = rig.out / "index.html"
    make = {"file": lambda: index.write_text("<h1>Mine</h1>"), "empty": index.touch, "folder": index.mkdir}
    make.get(theirs, lambda: index.symlink_to(tmp_path / "nowhere"))()
    before = index.lstat()

    write(rig, 1)

    assert rig.numbers() == [1] and index.lstat()[:7] == before[:7] and index.lstat().st_mtime_ns == before.st_mtime_ns


def test_a_list_that_cannot_be_written_costs_no_receipt_and_is_tried_again(rig, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(OutputFolder, "replace", full)
        write(rig, 1, 2)
    assert rig.numbers() == [1, 2] and not (rig.out / "index.html").exists()
    assert len(links(rig.tick(after=60).out)) == 2


def test_a_receipt_does_not_wait_for_the_list(rig, monkeypatch):
    write(rig, 1, 2, 3, 4)
    monkeypatch.setattr("canvasd.daemon.ledger.LIST_SLICE", 0)
    (rig.out / "index.html").unlink()
    rig.now += 4
    rig.daemon.step()

    rig.daemon.step({str(rig.append(numbered(5), "s1.jsonl"))})

    assert rig.numbers() == [1, 2, 3, 4, 5] and not (rig.out / "index.html").exists()
    assert len(links(rig.tick().tick(after=4).out)) == 5


def test_only_the_newest_are_read_and_superseded_and_damaged_ones_are_passed_over(rig, monkeypatch):
    write(rig, 1)
    receipt = rig.receipts()[0]
    shutil.rmtree(rig.out)
    for day in range(1, 29):
        (folder := rig.out / f"2026-02-{day:02}T12-00-00Z-chat-{day:012}").mkdir(parents=True)
        told = {"id": f"{day:012}", "started_at": None, "ended_at": f"2026-02-{day:02}T12:00:00Z"}
        told |= {"supersedes": f"{27:012}"} if day == 28 else {}
        (folder / "receipt.json").write_text("{" if day == 26 else json.dumps(receipt | told))
    opened, read_text = [], read.read_text
    monkeypatch.setattr(read, "read_text", lambda path: opened.append(path) or read_text(path))
    monkeypatch.setattr(contents, "MOST", 3)

    contents.Contents(OutputFolder(rig.out), Policy()).update()

    days = re.findall(r"<h2>(\S+)", (rig.out / "index.html").read_text())
    assert [link[8:10] for link in links(rig.out)] == ["28", "25", "24"] and len(opened) == 5
    assert days == sorted(set(days), reverse=True) and len(days) == 3


def test_receipts_of_earlier_releases_lead_to_what_they_have(tmp_path):
    views = set()
    for number, stored in enumerate((ROOT / "tests/compatibility").glob("**/symbolic-canvas-auto")):
        out = shutil.copytree(stored, tmp_path / str(number))
        contents.Contents(OutputFolder(out), Policy()).update()
        assert all((out / link).exists() for link in links(out))
        views.update(map(os.path.basename, links(out)))
    assert views == {"summary.txt", ""}
