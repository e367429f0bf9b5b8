"""A first `canvasd scan`, as a whole process: on one core beside the floor, and on all of them beside the peer."""

import sys
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from statistics import median

from benchmarks import corpora, floor, peer
from benchmarks.harness import Bench, BenchError, Timed, middle, scan, timed
from benchmarks.report import Row, duration
from benchmarks.sessions import openclaw_file

MAX_TIMES_THE_FLOOR, MIN_TIMES_THE_PEER = 18, 2


def rows(bench: Bench) -> Iterator[Row]:
    everyday, kind = corpora.everyday()
    yield from _compare(bench, f"short {kind} sessions", everyday, judged=True)
    if working := corpora.working():
        yield from _compare(bench, "real working sessions", working, judged=True)
    yield from _compare(bench, "invented SQLite rows", openclaw_file(corpora.database()), judged=False)


def _compare(bench: Bench, kind: str, source: Path, *, judged: bool) -> Iterator[Row]:
    theirs = peer.backfill(bench.home(), source) if bench.with_peer and judged else None
    floors, ones, alls, outputs = list[Timed](), list[Timed](), list[Timed](), set[str]()
    for _ in bench.repeats(5 if judged else 1):  # in turns, since a shared machine's speed drifts
        floors.append(timed([sys.executable, "-P", floor.__file__, source], bench.home(), one_core=True))
        for costs in (ones, alls):
            home = bench.home()
            cost, summary = scan(home, source, one_core=costs is ones)
            if not summary["written"]:
                raise BenchError(f"{source}: scan wrote no receipt, so there is nothing to compare")
            costs.append(cost)
            outputs.add(_fingerprint(home / "out"))
    if len(outputs) > 1:
        raise BenchError(f"{source}: two scans wrote different receipts")
    lowest, one, every = middle(floors), middle(ones), middle(alls)
    slowdown = [ours.wall / least.wall for ours, least in zip(ones, floors, strict=True)]
    what = f"Backfill of {int(lowest.output) / 1e6:.0f} MB of {kind}"
    yield Row(
        f"{what}, one core ({summary['runs']:,} runs, {summary['written']:,} receipts)",
        f"{duration(one.wall)}, {median(slowdown):.1f} times the floor ({min(slowdown):.1f} to {max(slowdown):.1f})",
        f"floor: {duration(lowest.wall)}",
        f"≤ {MAX_TIMES_THE_FLOOR} times the floor" * judged,
        median(slowdown) <= MAX_TIMES_THE_FLOOR if judged else None,
        {"wall_s": one.wall, "cpu_s": one.cpu, "peak_mb": one.peak_mb, "floor_s": lowest.wall},
    )
    yield Row(
        f"{what}, all cores",
        duration(every.wall) + (f", {theirs.wall / every.wall:.1f} times as fast as the peer" if theirs else ""),
        f"peer: {duration(theirs.wall)}" if theirs else "",
        f"≥ {MIN_TIMES_THE_PEER} times as fast" * judged,
        theirs.wall / every.wall >= MIN_TIMES_THE_PEER if theirs else None,
        {"wall_s": every.wall, "cpu_s": every.cpu, "peer_s": theirs.wall if theirs else None},
    )


def _fingerprint(folder: Path) -> str:
    """Of every name and every byte."""
    digest = sha256()
    for path in sorted(folder.rglob("*")):
        digest.update(bytes(path.relative_to(folder)) + sha256(path.read_bytes() if path.is_file() else b"").digest())
    return digest.hexdigest()
