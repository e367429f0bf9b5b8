"""Whatever happens to the transcripts, the receipts or the index, answers are the same with it as without."""

import os
import random
import shutil
import time
from contextlib import closing

import pytest

from canvasd import config
from canvasd.index.file import Index
from canvasd.model.filter import Filter
from canvasd.pipeline.workers import Workers
from canvasd.query import tasks
from canvasd.query.lookup import Lookup
from canvasd.query.search import Query
from tests.rig import Rig
from tests.support import shared
from tests.toy_model import MACHINES, play

QUERIES = [Query("交 NUMBER 2"), Query("r 1"), Query("3."), Query("nowhere")]


@pytest.fixture(autouse=True)
def every_session_is_long(monkeypatch):
    monkeypatch.setattr(tasks, "LONG_BYTES", 0)


def answers(rig, index_path, queries=()):
    with closing(Lookup(config.for_reading(rig.config), time.time(), Index(index_path), Workers())) as lookup:
        threads = lookup.threads(Filter())
        maps = [(lookup.draft(task), lookup.receipts_of(task)) for thread in threads for task in thread.tasks]
        return (
            threads,
            maps,
            lookup.problems,
            [list(find(Filter(), query)) for query in queries for find in (lookup.search, lookup.search_receipts)],
        )


def spoil(path, chance):
    data = bytearray(path.read_bytes())
    at = chance.randrange(len(data) + 1)
    path.write_bytes(chance.choice([data[:at], data[:at] + chance.randbytes(64) + data[at + 64 :]]))


@pytest.mark.parametrize("seed", range(4 * len(MACHINES)))
def test_under_random_histories(seed, tmp_path):
    chance, index = random.Random(seed), tmp_path / "index.sqlite"

    def compare(world):
        if world.switch != "broken":
            assert answers(world.rig, index, QUERIES) == answers(world.rig, None, QUERIES)
            if chance.random() < 0.1 and index.exists():
                spoil(index, chance)
            if world.found and chance.random() < 0.1:
                shutil.copytree(world.rig.out / min(world.found), copy := world.rig.out / f"1999{min(world.found)[4:]}")
                assert answers(world.rig, index, QUERIES) == answers(world.rig, None, QUERIES)
                shutil.rmtree(copy)

    play(seed, after_each_step=compare)


@pytest.mark.parametrize("project", ["jdx+hk", "entireio+skills"])
def test_while_real_sessions_grow(project, tmp_path):
    chance, index = random.Random(0), tmp_path / "index.sqlite"
    for source in sorted(shared(f"real/{project}").glob("*.jsonl")):
        data, root = source.read_bytes(), tmp_path / source.stem
        is_codex = b'"session_meta"' in data[:200]
        rig = Rig(root, [("codex" if is_codex else "claude-code", root)])
        path = root / (f"sessions/rollout-{source.name}" if is_codex else f"projects/p/{source.name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        for size in [*sorted(chance.sample(range(len(data)), 4)), len(data)]:
            with path.open("ab") as file:
                file.write(data[file.tell() : size])
            os.utime(path, (size, size))
            known = answers(rig, index)
            assert known == answers(rig, None), f"{source.name} at byte {size}"
        assert known[0]
