"""A progress bar on stderr, for a reading that is long enough to be felt."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from canvasd.views.text import counted

FELT_BYTES = 4_000_000


@contextmanager
def progress_bar(sessions: int, size: int) -> Iterator[Callable[[int], None]]:
    if size < FELT_BYTES or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(f"Reading {counted(sessions, 'session')}", total=size)
        yield lambda done: progress.advance(task, done)
