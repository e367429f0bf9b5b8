"""Which receipts are the newest. One that is dated in the future must not outrank all that come after it."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def place_in_time(folder: str, ended: float, now: float) -> float:
    """When the run ended or, if that is still to come, when its receipt was written. Failing both, long ago."""
    return ended if ended <= now else _written(folder, now)


def newest_first(output_dir: Path, names: Iterable[str]) -> list[str]:
    """The same order, to the second, from the folders' names."""
    now = time.time()
    this_second = _second(now)

    def rank(name: str) -> tuple[str, bool, str]:
        second = name[: len(this_second)]
        if second <= this_second:
            return second, True, name
        return _second(_written(f"{output_dir}/{name}", now)), False, name

    return sorted(names, key=rank, reverse=True)


def _written(folder: str, now: float) -> float:
    with suppress(OSError):
        if (written := os.stat(folder).st_mtime) <= now:
            return written
    return 0.0


def _second(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H-%M-%S", time.gmtime(moment))
