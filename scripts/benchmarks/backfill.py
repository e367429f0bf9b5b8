"""`canvasd scan` beside the floor and the peer, each a whole process held to one core; then with `--jobs 2`."""

import sys
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from statistics import median

from benchmarks import corpora, floor, peer
from benchmarks.harness import Bench, BenchError, Timed, middle, scan, timed
from benchmarks.report import Row, duration
from benchmarks.sessions import openclaw_file


def rows(bench: Bench) -> Iterator[Row]:
    everyday, kind = corpora.everyday()
    theirs = peer.backfill(bench.home(), everyday) if bench.with_peer else None
    yield from _compare(bench, f"{kind} JSONL", everyday, bench.repeats(11), theirs)
    yield from _compare(bench, "invented SQLite rows", openclaw_file(corpora.database()), bench.repeats(5), None)


def _compare(bench: Bench, kind: str, source: Path, repeats: range, theirs: Timed | None) -> Iterator[Row]:
    floors: list[Timed] = []
    ones: list[Timed] = []
    twos: list[Timed] = []
    outputs = set()
    for _ in repeats:  # in turns, since a shared machine's speed drifts
        floors.append(timed([sys.executable, "-P", floor.__file__, source], bench.home(), one_core=True))
        for jobs, costs in (("1", ones), ("2", twos)):
            home = bench.home()
            cost, summary = scan(home, source, "--jobs", jobs, one_core=jobs == "1")
            if not summary["written"]:
                raise BenchError(f"{source}: scan wrote no receipt, so there is nothing to compare")
            costs.append(cost)
            outputs.add(_fingerprint(home / "out"))
    lowest, one, two, same = middle(floors), middle(ones), middle(twos), len(outputs) == 1
    slowdown, speed_up = _ratios(ones, floors), _ratios(ones, twos)
    what = f"Backfill of {int(lowest.output) / 1e6:.0f} MB of {kind}"
    yield Row(
        f"{what}, one core ({summary['runs']:,} runs, {summary['written']:,} receipts)",
        f"{duration(one.wall)}, {median(slowdown):.1f} times the floor ({_spread(slowdown)})",
        f"floor: {duration(lowest.wall)}" + (f"; peer: {duration(theirs.wall)}" if theirs else ""),
        "≤ 6 times the floor",
        median(slowdown) <= 6,
        {"wall_s": one.wall, "cpu_s": one.cpu, "peak_mb": one.peak_mb, "receipts_sha256": min(outputs)}
        | {"floor_s": lowest.wall, "floor_cpu_s": lowest.cpu, "peer_s": theirs.wall if theirs else None},
    )
    yield Row(
        f"{what}, `--jobs 2`",
        f"{duration(two.wall)}, {median(speed_up):.2f} times as fast ({_spread(speed_up)}); "
        f"{'same' if same else 'DIFFERENT'} receipts",
        target="≥ 1.6 times as fast; the same receipts, byte for byte",
        met=same and median(speed_up) >= 1.6,
        values={"wall_s": two.wall, "cpu_s": two.cpu, "same_receipts": same},
    )


def _ratios(slower: list[Timed], quicker: list[Timed]) -> list[float]:
    """Within each round."""
    return [slow.wall / quick.wall for slow, quick in zip(slower, quicker, strict=True)]


def _spread(ratios: list[float]) -> str:
    return f"{min(ratios):.1f} to {max(ratios):.1f}"


def _fingerprint(folder: Path) -> str:
    """Of every name and every byte."""
    digest = sha256()
    for path in sorted(folder.rglob("*")):
        digest.update(bytes(path.relative_to(folder)) + sha256(path.read_bytes() if path.is_file() else b"").digest())
    return digest.hexdigest()
