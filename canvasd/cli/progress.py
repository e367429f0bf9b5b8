"""A progress bar on stderr, for a reading that is long enough to be felt."""

import sys
from collections.abc import Iterator, Sequence

from canvasd.pipeline.sources import FoundSession
from canvasd.views.text import counted

FELT_BYTES = 4_000_000


def progress_bar(sessions: Sequence[FoundSession]) -> Iterator[FoundSession]:
    if (size := sum(found.weight for found in sessions)) < FELT_BYTES or not sys.stderr.isatty():
        yield from sessions
        return
    from rich.console import Console
    from rich.progress import Progress

    # Refreshing by itself would take a thread, and the workers are forked meanwhile.
    with Progress(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(f"Reading {counted(len(sessions), 'session')}", total=size)
        for done, found in enumerate(sessions):
            yield found
            progress.update(task, advance=found.weight, refresh=done % (len(sessions) // 100 + 1) == 0)
