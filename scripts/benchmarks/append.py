"""The daemon's CPU time for one more run in a session that it already follows, from the write to the receipt."""

import os
import shutil
import time
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from benchmarks import corpora
from benchmarks.harness import PATIENCE, Bench, Daemon, watching
from benchmarks.inotify import MOVED_IN, Events, await_receipt
from benchmarks.report import Row, duration
from benchmarks.sessions import ClaudeSession

READ_BYTES = 240_000  # so that four runs are about 1 MB
AFTERMATH = 0.03  # seconds after a receipt that still count, for the daemon's notes on it


class Cost(NamedTuple):
    cpu: float
    read: float


def rows(bench: Bench) -> Iterator[Row]:
    small, large = _costs(bench, runs=4), _costs(bench, runs=4000)
    for case, little, big in zip(("already followed", "after a restart"), small, large, strict=True):
        yield Row(
            f"An append to a 1 GB session, {case}",
            f"{duration(big.cpu)} of CPU, {big.cpu / little.cpu:.2f} times; {big.read / 1000:,.0f} kB read",
            f"1 MB session: {duration(little.cpu)}; {little.read / 1000:,.0f} kB read",
            "≤ 2 times the cost on 1 MB",
            big.cpu <= 2 * little.cpu,
            {"cpu_s": big.cpu, "read_bytes": big.read, "small_cpu_s": little.cpu, "small_read_bytes": little.read},
        )


def _costs(bench: Bench, runs: int) -> list[Cost]:
    home = bench.home()
    source = home / "host"
    session = ClaudeSession(source / "projects/-srv-shop-0", "live")
    history = corpora.transcripts(corpora.one(runs, READ_BYTES))[0]
    session.id = history.stem
    shutil.copy2(history, session.path)
    os.sync()
    with watching(home, "claude-code", source) as daemon, Events([home / "out"], MOVED_IN) as arrivals:
        _append(session, daemon, arrivals)  # this one makes it read the history
        following = [_append(session, daemon, arrivals) for _ in bench.repeats(30, quick=10)]
    restarted = []
    for _ in bench.repeats(5):
        with watching(home, "claude-code", source) as daemon, Events([home / "out"], MOVED_IN) as arrivals:
            # Counted from READY, since reading the session again at the start would be a cost too.
            restarted.append(_append(session, daemon, arrivals))
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in (following, restarted)]


def _append(session: ClaudeSession, daemon: Daemon, arrivals: Events) -> Cost:
    session.run(handoff=True)
    cpu, read = daemon.cpu(), daemon.bytes_read()
    session.flush()
    await_receipt(arrivals, daemon, PATIENCE)
    time.sleep(AFTERMATH)
    return Cost(daemon.cpu() - cpu, daemon.bytes_read() - read)
