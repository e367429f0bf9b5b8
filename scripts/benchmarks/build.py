"""`canvasd build`, as a whole process."""

import sys
from collections.abc import Iterator

import orjson

from benchmarks.harness import CANVASD, Bench, BenchError, middle, timed
from benchmarks.report import Row, duration

STATES = ("done", "running", "failed", "pending", "blocked")


def rows(bench: Bench) -> Iterator[Row]:
    home, repeats = bench.home(), bench.repeats(21, quick=3)
    lowest = middle(timed([sys.executable, "-c", "import orjson"], home) for _ in repeats)
    for size, most in ((10_000, 0.45), (8, 0.2)):
        (home / "trace.json").write_bytes(_trace(size))
        cost = middle(timed([*CANVASD, "build", "--from-file", "trace.json", "--json"], home) for _ in repeats)
        canvas = orjson.loads(cost.output)
        if not len(canvas["nodes"]) == len(canvas["edges"]) == size:
            raise BenchError(f"build did not keep all {size} nodes and edges")
        yield Row(
            f"`build`, {size:,} nodes and edges",
            f"{duration(cost.wall)} (CPU: {duration(cost.cpu)})",
            f"floor, Python with orjson: {duration(lowest.wall)}",
            f"≤ {duration(most)}",
            cost.wall <= most,
            {"wall_s": cost.wall, "cpu_s": cost.cpu, "floor_s": lowest.wall},
        )


def _trace(size: int) -> bytes:
    nodes = [
        {"id": f"n{n}", "label": f"Run pytest tests/test_{n}.py", "state": STATES[n % 5], "refs": [f"refs/n{n}.txt"]}
        for n in range(size)
    ]
    edges = [{"from": f"n{n}", "to": f"n{(n + 1) % size}", "label": "then"} for n in range(size)]
    return orjson.dumps({"task_id": "bench", "nodes": nodes, "edges": edges})
