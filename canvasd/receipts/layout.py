"""What the folders in `outputDir` are called, and which of them are the newest."""

import re
import time
from collections.abc import Iterable
from pathlib import Path

from canvasd.stores.paths import status_of

SCRATCH_PREFIX = ".canvasd-tmp-"
FOLDER_NAME = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ-[a-z][a-z0-9-]*-(?P<id>[0-9a-f]{12})")


def place_in_time(folder: str, ended: float, now: float) -> float:
    """When the run ended or, lest a date in the future outrank all that come after it, when its receipt was written."""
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
    status = status_of(folder)
    return status.st_mtime if status and status.st_mtime <= now else 0.0


def _second(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H-%M-%S", time.gmtime(moment))
