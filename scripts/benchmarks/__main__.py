"""Measure canvasd beside agentsview and the floor. Exits 1 if a target is missed, 2 if a measurement fails."""

import argparse
import compileall
import json
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from benchmarks import peer, report
from benchmarks.harness import CACHE, ROOT, Bench, BenchError
from benchmarks.report import Row

FAMILIES = (
    "latency",
    "idle",
    "backfill",
    "start",
    "append",
    "reconfigure",
    "build",
    "scale",
    "history",
    "reading",
    "alert",
)
WITH_PEER = {"latency", "idle", "backfill"}


def main() -> int:
    options = _options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # process 1 of a namespace would ignore it
    families = options.families or FAMILIES
    CACHE.mkdir(parents=True, exist_ok=True)
    with_peer = not options.no_peer and bool(WITH_PEER.intersection(families)) and peer.prepare()
    compileall.compile_dir(ROOT / "canvasd", quiet=2)
    machine, failed = report.machine(), []
    rows: list[Row] = []
    for family in families:
        started = time.monotonic()
        # Not in /tmp, which may be in memory: a receipt's syncs are part of its cost.
        with tempfile.TemporaryDirectory(prefix="run-", dir=CACHE) as scratch:
            try:
                rows += import_module(f"benchmarks.{family}").rows(Bench(Path(scratch), options.quick, with_peer))
            except (BenchError, OSError, subprocess.SubprocessError) as error:
                failed.append(family)
                rows.append(Row(family, "could not be measured", met=False))
                print(f"{family}: {error}", file=sys.stderr)
        print(f"{family}: {time.monotonic() - started:.0f} s", file=sys.stderr)
    if options.json:
        print(json.dumps({"machine": machine, "quick": options.quick, "rows": [asdict(row) for row in rows]}, indent=2))
    else:
        print(report.table(rows), f"Machine: {machine}.", sep="\n\n")
        if with_peer:
            print(f"The peer is agentsview {peer.VERSION}. It also builds a search index, so the jobs differ.")
        if options.quick:
            print("A quick run: too few samples to quote.")
    return 2 if failed else int(any(row.met is False for row in rows))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"any of {', '.join(FAMILIES)}; default: all")
    parser.add_argument("--json", action="store_true", help="print the rows, with their raw values, as JSON")
    parser.add_argument("--quick", action="store_true", help="take fewer samples of the same inputs")
    parser.add_argument("--no-peer", action="store_true", help="leave agentsview out")
    options = parser.parse_args()
    if unknown := [family for family in options.families if family not in FAMILIES]:
        parser.error(f"there is no family {unknown[0]!r}; choose from {', '.join(FAMILIES)}")
    return options


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
