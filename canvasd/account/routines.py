"""A scheduled job, as its runs last stood."""

from itertools import pairwise, takewhile
from statistics import median

from msgspec.structs import replace

from canvasd.model.account import Account, RoutineRecord, Thread

FEWEST_RUNS = 5  # before its gaps tell when it is overdue


def routine_thread(thread_id: str, runs: list[Account]) -> Thread:
    """`runs` are newest first. One that has only begun hides no failure before it."""
    over = [run for run in runs if run.state != "running"]
    streak = list(takewhile(has_failed, over))
    lead = streak[0] if streak else runs[0]
    worked = [run.ended_at for run in over if run.state in ("done", "open")]
    record = RoutineRecord(len(over), len(worked), len(streak), last_worked=max(worked, default=None))
    record.failing_since = streak[-1].ended_at if streak else None
    if len(runs) >= FEWEST_RUNS:
        gaps = [later.started - earlier.started for later, earlier in pairwise(runs)]
        record.usual_gap, record.due = median(gaps), runs[0].ended + 2 * max(gaps)
    return Thread(thread_id, lead, [run if run is lead else replace(run, answered=True) for run in runs], record)


def has_failed(run: Account) -> bool:
    return run.state == "failing" or (run.state == "cut_short" and run.outcome != "aborted")
