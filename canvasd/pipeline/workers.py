"""One job for each of many sessions, on several cores where that is worth their start."""

import os
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, TypeVar

from canvasd.pipeline.sources import FoundSession, describe_session

BYTES_PER_WORKER = 2_000_000
SESSIONS_PER_TURN = 16
_KILLS = "the process that read it died, so it is left out; if memory was not short, please report it"

T = TypeVar("T")
Job = Callable[[FoundSession], T]
Lost = Callable[[FoundSession, str], T]  # for a session that kills its worker, makes the result from the problem

_forked_job: Callable[[int], Any] | None = None


class Workers(NamedTuple):
    jobs: int | None = 1  # None for as many as there are cores, and work for them
    progress: Callable[[Sequence[FoundSession]], Iterator[object]] = iter  # steps to the one that is in hand

    def each(self, job: Job[T], sessions: Sequence[FoundSession], lost: Lost[T]) -> Generator[T, None, None]:
        """The results, in order. The job must use no database connection that is already open."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        worth = sum(found.weight for found in sessions) // BYTES_PER_WORKER
        count = min(self.jobs or min(cores, worth), len(sessions))
        in_workers = count > 1 and sys.platform != "darwin"  # there, system libraries can crash after a fork
        with closing(_in_workers(job, sessions, count, lost) if in_workers else (job(one) for one in sessions)) as done:
            next(shown := self.progress(sessions), None)
            for result in done:
                next(shown, None)
                yield result


def _in_workers(job: Job[T], sessions: Sequence[FoundSession], count: int, lost: Lost[T]) -> Generator[T, None, None]:
    """A broken pool does not say which job broke it, so the next one is then tried alone."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    done, alone = 0, False
    while done < len(sessions):
        turn = range(done, done + 1 if alone else len(sessions))
        adopted = (lambda at: job(sessions[at]), os.getpid())
        pool = ProcessPoolExecutor(min(count, len(turn)), get_context("fork"), _adopt, adopted)
        try:
            for result in pool.map(_work, turn, chunksize=max(1, min(SESSIONS_PER_TURN, len(turn) // (8 * count)))):
                done += 1
                yield result
            alone = False
        except BrokenExecutor:
            if alone:
                yield lost(sessions[done], f"{describe_session(sessions[done].stream)}: {_KILLS}")
            done, alone = done + alone, not alone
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
