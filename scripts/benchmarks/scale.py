"""`canvasd scan` on an input, and on ten times as much."""

from collections.abc import Iterator

from benchmarks import corpora
from benchmarks.harness import Bench, scan
from benchmarks.report import Row, duration

MAX_RATIO, MAX_MB = 12, 150


def rows(bench: Bench) -> Iterator[Row]:
    cases = {
        "sessions: 1,000 to 10,000": (corpora.many(1000), corpora.many(10_000), "qualified"),
        "bytes: a session of 20 to 200 MB": (corpora.one(500, 34_000), corpora.one(5000, 34_000), "qualified"),
        "receipts: 300 to 3,000": (corpora.one(300, 200), corpora.one(3000, 200), "always"),
    }
    for name, (less, more, mode) in cases.items():
        (small, _), (large, summary) = (
            scan(bench.home(), source, "--mode", mode, "--min-messages", "1") for source in (less, more)
        )
        ratio = large.wall / small.wall
        yield Row(
            f"Ten times the {name}",
            f"{duration(large.wall)}, {ratio:.1f} times; peak {large.peak_mb:.0f} MB",
            f"a tenth: {duration(small.wall)}; peak {small.peak_mb:.0f} MB",
            f"≤ {MAX_RATIO} times; < {MAX_MB} MB",
            ratio <= MAX_RATIO and large.peak_mb < MAX_MB,
            {"wall_s": large.wall, "cpu_s": large.cpu, "peak_mb": large.peak_mb, "receipts": summary["written"]}
            | {"small_wall_s": small.wall, "small_cpu_s": small.cpu},
        )
