"""Receipts for past runs. Workers stage them side by side; one process publishes them, in order."""

import os
import shutil
import signal
import time
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from canvasd.config import Config
from canvasd.config.paths import resolve
from canvasd.model.errors import UserError
from canvasd.model.policy import Policy, Retention
from canvasd.pipeline.history import Troubles, past_runs
from canvasd.pipeline.publisher import BEYOND_RETENTION, Publisher, Verdict
from canvasd.pipeline.sources import Catalogue, FoundSession
from canvasd.receipts.output import OutputFolder, Staged
from canvasd.receipts.prune import beyond, earliest_kept, our_receipts

PUBLISH_EVERY = 500  # receipts that share one sync
SESSIONS_PER_TURN = 16

ALREADY_THERE = "already_there"


@dataclass(slots=True)
class Backfill:
    sessions: int = 0
    runs: int = 0
    written: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    troubles: Troubles = field(default_factory=Troubles)


@dataclass(slots=True)
class _Job:
    sessions: list[FoundSession]
    policy: Policy
    since: float | None
    publisher: Publisher
    met: set[str] = field(default_factory=set)

    def __call__(self, index: int) -> tuple[list[Verdict], Troubles]:
        verdicts, troubles = [], Troubles()
        for ended in past_runs(self.sessions[index].stream, self.policy, troubles):
            if ended.id in self.met or (self.since is not None and ended.ended_at < self.since):
                continue
            if ended.end.outcome != "running":
                self.met.add(ended.id)
            verdicts.append(verdict := self.publisher.prepare(ended))
            if verdict.problem and verdict.problem not in troubles.problems:
                troubles.problems.append(verdict.problem)
        return verdicts, troubles


def scan_folder(settings: Config, out: Path | None) -> Path:
    """Raises UserError for the config's own folder while the switch is off."""
    if out is None and not settings.enabled:
        fix = "run `canvasd enable`" if settings.path.exists() else "run `canvasd init` and `canvasd enable`"
        raise UserError(f"{settings.path}: canvasd is not enabled, so nothing was written; {fix}, or give --out DIR")
    return resolve(str(out), Path.cwd()) if out else settings.output_dir


def backfill(
    catalogue: Catalogue,
    output: OutputFolder,
    policy: Policy,
    *,
    since: float | None = None,
    retention: Retention | None = None,
    jobs: int = 1,
    on_session: Callable[[FoundSession], None] | None = None,
) -> Backfill:
    """Publishes nothing that `retention` would delete at once.

    Raises OSError if the output folder cannot be written. What was published by then stays.
    """
    retention = retention or Retention()
    sessions = catalogue.since(since)
    result = Backfill(len(sessions), troubles=Troubles(list(catalogue.problems)))
    if not sessions:
        return result
    output.sweep()
    catalogue.close()  # a connection must not cross a fork; each process opens its own
    seen: set[str] = set()
    staged: list[Staged] = []

    ends = {kept.folder: kept.receipt.ended for kept in our_receipts(output.path)} if retention.keep_count else {}

    def publish(*, at_end: bool) -> None:
        if retention.keep_count:
            result.skipped.update([BEYOND_RETENTION] * _keep_newest(staged, ends, retention))
            if not at_end:  # a session yet to be read may outrank these
                return
        written = publisher.publish(staged)
        result.written += written
        result.skipped.update([ALREADY_THERE] * (len(staged) - len(written)))
        staged.clear()

    with closing(Publisher(output, policy, earliest=earliest_kept(retention, time.time()))) as publisher:
        publisher.open()  # before the fork, so that the workers share it
        job = _Job(sessions, policy, since, publisher)
        with closing(_results(job, min(jobs, len(sessions)))) as results:
            for found, (verdicts, troubles) in zip(sessions, results, strict=True):
                result.troubles.problems += troubles.problems
                result.troubles.warnings += troubles.warnings
                for run in verdicts:
                    if run.id not in seen:
                        result.runs += 1
                        if run.staged:
                            staged.append(run.staged)
                        else:
                            result.skipped[ALREADY_THERE if run.has_receipt else run.reason] += 1
                    if run.reason != "agent_not_successful":  # a copy elsewhere may hold the rest of that run
                        seen.add(run.id)
                if len(staged) >= PUBLISH_EVERY + (retention.keep_count or 0):
                    publish(at_end=False)
                if on_session:
                    on_session(found)
        publish(at_end=True)
    return result


def _keep_newest(staged: list[Staged], published: dict[str, float], retention: Retention) -> int:
    """Throw away the staged receipts that retention has no room for, and count them."""
    surplus = set(beyond(retention, published | {one.folder: one.ended for one in staged}, time.time())) - {*published}
    for folder in surplus:
        shutil.rmtree(folder)
    staged[:] = [one for one in staged if one.folder not in surplus]
    return len(surplus)


_forked_job: _Job | None = None


def _results(job: _Job, workers: int) -> Generator[tuple[list[Verdict], Troubles], None, None]:
    indexes = range(len(job.sessions))
    if workers <= 1:
        yield from map(job, indexes)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("fork"), initializer=_adopt, initargs=(job, os.getpid()))
    try:
        yield from pool.map(_work, indexes, chunksize=max(1, min(SESSIONS_PER_TURN, len(indexes) // (8 * workers))))
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(job: _Job, parent: int) -> None:
    global _forked_job
    _forked_job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it, and stops us
    # A worker that outlived a killed parent would wait for ever, holding the scratch folder's lock.
    signal.signal(signal.SIGALRM, lambda *_: os.getppid() == parent or os._exit(1))
    signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)


def _work(index: int) -> tuple[list[Verdict], Troubles]:
    assert _forked_job
    return _forked_job(index)
