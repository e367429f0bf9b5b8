"""Rows, their table, and the machine on which they were measured."""

import os
import platform
import re
import sqlite3
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.harness import CACHE


@dataclass(frozen=True, slots=True)
class Row:
    measure: str
    canvasd: str
    beside: str = ""
    target: str = ""
    met: bool | None = None  # None where there is no target, or no peer to judge it by
    values: dict[str, object] = field(default_factory=dict)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{int(seconds < 0.1)}f} ms"


def within(measure: str, seconds: float, most: float, beside: str = "") -> Row:
    return Row(measure, duration(seconds), beside, f"≤ {duration(most)}", seconds <= most, {"seconds": seconds})


def table(rows: list[Row]) -> str:
    verdicts = {True: "yes", False: "**no**", None: ""}
    lines = [("Measure", "canvasd", "Peer or floor", "Target", "Met"), ("---",) * 5]
    lines += [(row.measure, row.canvasd, row.beside, row.target, verdicts[row.met]) for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    file_system = subprocess.check_output(["df", "--output=fstype", CACHE], text=True).split()[-1]
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, {memory / 2**30:.0f} GiB, "
        f"{file_system}, Linux {platform.release()}, Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}; load {os.getloadavg()[0]:.1f} at the start"
    )
