"""A progress bar on stderr, for a reading that is long enough to be felt."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from canvasd.views.text import counted

FELT_BYTES = 4_000_000


@contextmanager
def progress_bar(sessions: int, size: int) -> Iterator[Callable[[int], None]]:
    if size < FELT_BYTES or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Refreshing by itself would take a thread, and the workers are forked meanwhile.
    with Progress(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as progress:
        calls = count()
        task = progress.add_task(f"Reading {counted(sessions, 'session')}", total=size)
        yield lambda done: progress.update(task, advance=done, refresh=next(calls) % (sessions // 100 + 1) == 0)
