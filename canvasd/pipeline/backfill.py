"""Receipts for past runs. Workers stage them side by side; one process publishes them, in order."""

import shutil
import time
from collections import Counter
from contextlib import closing

from msgspec import Struct, field

from canvasd.config import Config
from canvasd.config.paths import state_home
from canvasd.index.file import Index
from canvasd.model.policy import Policy, Retention
from canvasd.pipeline.cache import CachedReading, ReadingCache
from canvasd.pipeline.history import Troubles, past_runs
from canvasd.pipeline.privacy import Privacy
from canvasd.pipeline.publisher import BEYOND_RETENTION, PastRun, Prepared, Publisher
from canvasd.pipeline.sources import Catalogue, FoundSession
from canvasd.pipeline.workers import Workers
from canvasd.receipts.output import OutputFolder, Staged
from canvasd.receipts.prune import beyond, earliest_kept, our_receipts

PUBLISH_EVERY = 500  # receipts that share one sync

ALREADY_THERE = "already_there"
UNFINISHED = "agent_not_successful"  # a copy elsewhere may hold the rest of such a run


class Backfill(Struct):
    sessions: int = 0
    runs: int = 0
    written: list[str] = []
    skipped: Counter[str] = field(default_factory=Counter)
    troubles: Troubles = field(default_factory=Troubles)


class _SessionRuns(CachedReading):
    runs: list[PastRun]


class _Job(Struct):
    policy: Policy
    since: float | None
    publisher: Publisher
    cache: ReadingCache[_SessionRuns]
    privacy: Privacy
    met: set[str] = set()

    def read(self, found: FoundSession) -> tuple[list[Prepared], _SessionRuns]:
        prepared, runs, troubles = [], [], Troubles()
        for ended in past_runs(found.stream, self.policy, troubles, self.privacy):
            runs.append(PastRun.of(ended))
            if ended.id not in self.met and ended.ended_at >= (self.since or 0):
                if ended.end.outcome == "success":
                    self.met.add(ended.id)
                prepared.append(self.publisher.prepare(ended))
        problems = list(dict.fromkeys([*(run.problem for run in prepared if run.problem), *troubles.problems]))
        version = self.cache.versions[found]
        return prepared, _SessionRuns(runs, version=version, warnings=troubles.warnings, problems=problems)

    def lost(self, found: FoundSession, problem: str) -> tuple[list[Prepared], _SessionRuns]:
        return [], _SessionRuns([], version=self.cache.versions[found], problems=[problem])

    def replay(self, known: _SessionRuns) -> list[Prepared] | None:
        """None if some run is due a receipt, for which the session must be read."""
        prepared_runs = [self.publisher.passed_over(run) for run in known.runs if run.ended_at >= (self.since or 0)]
        return None if None in prepared_runs else list(filter(None, prepared_runs))


def backfill(
    catalogue: Catalogue, output: OutputFolder, settings: Config, since: float | None, workers: Workers, index: Index
) -> Backfill:
    """Publishes nothing that retention would delete at once.

    Raises OSError if the output folder cannot be written. What was published by then stays.
    """
    policy, retention, sessions = settings.policy, settings.retention, catalogue.since(since)
    result = Backfill(len(sessions), troubles=Troubles(list(catalogue.problems)))
    if not sessions:
        return result
    output.sweep()
    cache = ReadingCache(index, "runs", policy, _SessionRuns)
    cache.look_up(catalogue, sessions)
    seen: dict[str, str | None] = {}  # why each run was skipped, if it was
    staged: list[Staged] = []

    ends = {kept.folder: kept.receipt.ended for kept in our_receipts(output.path)} if retention.keep_count else {}

    def publish(*, at_end: bool) -> None:
        if retention.keep_count:
            result.skipped.update([BEYOND_RETENTION] * _keep_newest(staged, ends, retention))
            if not at_end:  # a session yet to be read may outrank these
                return
        written = output.publish(staged) if staged else []
        result.written += written
        result.skipped.update([ALREADY_THERE] * (len(staged) - len(written)))
        staged.clear()

    with closing(Publisher(output, policy, earliest=earliest_kept(retention, time.time()))) as publisher:
        publisher.open()  # before the fork, so that the workers share it
        job = _Job(policy, since, publisher, cache, Privacy(policy, notes=state_home()))
        replayed = {found: job.replay(known) for found, known in cache.current.items()}
        unread = [found for found in sessions if replayed.get(found) is None]
        with closing(workers.each(job.read, unread, job.lost)) as results:
            for found in sessions:
                if (prepared_runs := replayed.get(found)) is None:
                    prepared_runs, reading = next(results)
                    cache.remember(found, reading, {})
                result.troubles.problems += cache.current[found].problems
                result.troubles.warnings += cache.current[found].warnings
                for run in prepared_runs:
                    if run.id in seen and seen[run.id] != UNFINISHED:
                        continue
                    if run.staged:
                        staged.append(run.staged)
                        seen[run.id] = None
                    else:
                        seen[run.id] = ALREADY_THERE if run.has_receipt else run.reason
                if len(staged) >= PUBLISH_EVERY + (retention.keep_count or 0):
                    publish(at_end=False)
        publish(at_end=True)
    cache.save()
    result.runs = len(seen)
    result.skipped.update(filter(None, seen.values()))
    return result


def _keep_newest(staged: list[Staged], published: dict[str, float], retention: Retention) -> int:
    """Throw away the staged receipts that retention has no room for, and count them."""
    surplus = set(beyond(retention, published | {one.folder: one.ended for one in staged}, time.time())) - {*published}
    for folder in surplus:
        shutil.rmtree(folder)
    staged[:] = [one for one in staged if one.folder not in surplus]
    return len(surplus)
