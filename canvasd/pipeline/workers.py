"""One job for each of many sessions, on several cores where that is worth their start."""

import os
import signal
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:  # a search makes `Workers` too, and must not wait for the hosts to be imported
    from canvasd.pipeline.sources import FoundSession

BYTES_PER_WORKER = 2_000_000
SESSIONS_PER_TURN = 16

T = TypeVar("T")
Advance = Callable[[int], None]

_forked_job: Callable[[int], Any] | None = None


@contextmanager
def _unshown(sessions: int, size: int) -> Iterator[Advance]:
    yield lambda _: None


@dataclass(frozen=True, slots=True)
class Workers:
    count: int | None = 1  # None for as many as there are cores, and work for them
    progress: Callable[[int, int], AbstractContextManager[Advance]] = _unshown  # of so many sessions and bytes

    def each(self, job: Callable[["FoundSession"], T], sessions: Sequence["FoundSession"]) -> Generator[T, None, None]:
        """The results, in order. The job must use no database connection that is already open."""
        size = sum(found.weight for found in sessions)
        count = min(self.count or min(_cores(), size // BYTES_PER_WORKER), len(sessions))
        with (
            _results(lambda at: job(sessions[at]), len(sessions), count) as results,
            self.progress(len(sessions), size) as advance,  # after the fork, since it may start a thread
        ):
            for found, result in zip(sessions, results, strict=True):
                advance(found.weight)
                yield result


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _results(job: Callable[[int], T], total: int, workers: int) -> Iterator[Iterator[T]]:
    if workers <= 1:
        yield map(job, range(total))
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("fork"), initializer=_adopt, initargs=(job, os.getpid()))
    try:
        yield pool.map(_work, range(total), chunksize=max(1, min(SESSIONS_PER_TURN, total // (8 * workers))))
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(job: Callable[[int], Any], parent: int) -> None:
    global _forked_job
    _forked_job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it, and stops us
    # A worker that outlived a killed parent would wait for ever, holding the scratch folder's lock.
    signal.signal(signal.SIGALRM, lambda *_: os.getppid() == parent or os._exit(1))
    signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)


def _work(at: int) -> Any:
    assert _forked_job
    return _forked_job(at)
