"""What needs the user now. The digest, the page, MCP and alerts all ask here."""

from collections.abc import Container

from msgspec.structs import replace

from canvasd.account.routines import has_failed
from canvasd.model.account import Need, Thread, seconds

INBOX_SECONDS = 14 * 86_400

_RETIRED_SECONDS, _RETIRED_RUNS = 7 * 86_400, 14  # a job that has missed both has probably been removed
_PRECEDENCE = ("waiting", "stalled", "failing", "cut_short", "overdue", "running", "open", "done")


def with_needs(threads: list[Thread], now: float, stalled_seconds: int, dismissed: Container[str]) -> list[Thread]:
    """Those that need the user first, and then the newest."""

    def judged(thread: Thread) -> Thread:
        if need := _need_of(thread, now, stalled_seconds):
            need.dismissed = need.key in dismissed
            is_due = need.since <= now or need.why == thread.account.state  # a host's clock may be ahead of ours
            return replace(thread, need=need, why=need.why if is_due and not need.dismissed else None)
        return thread

    return sorted(
        map(judged, threads),
        key=lambda each: (not each.why, _PRECEDENCE.index(each.why or each.account.state), -each.account.ended),
    )


def last_stirred(thread: Thread) -> float:
    """When its need arose, or was last renewed."""
    return max(thread.account.ended, thread.need.since if thread.need else 0)


def _need_of(thread: Thread, now: float, stalled_seconds: int) -> Need | None:
    account, record = thread.account, thread.record
    # A run that is not over can go on, and stop again, under the same id.
    key = f"{account.id} {account.ended_at}" if account.outcome in ("running", "incomplete") else account.id
    if account.answered:
        return None
    if account.state == "running":
        return Need("stalled", account.ended + stalled_seconds, key)
    if account.state in ("waiting", "failing", "cut_short") and (account.state == "waiting" or has_failed(account)):
        return Need(account.state, seconds((record and record.failing_since) or account.ended_at), key)
    if record and record.due and now - account.ended < max(_RETIRED_SECONDS, _RETIRED_RUNS * (record.usual_gap or 0)):
        return Need("overdue", record.due, f"{key} overdue")
    return None
