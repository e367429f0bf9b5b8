"""What needs the user now. The digest, the page, MCP and alerts all ask here."""

from typing import NamedTuple

from canvasd.model.account import Thread, Why

INBOX_SECONDS = 14 * 86_400


class Need(NamedTuple):
    why: Why
    since: float  # it may lie ahead: then it comes due if nothing more is written
    key: str  # the same until a new run needs the user; for a routine, until a run has worked


def need_of(thread: Thread, stalled_seconds: float) -> Need | None:
    account, record = thread.account, thread.record
    if account.answered:
        return None
    if account.state == "running":
        return Need("stalled", account.ended + stalled_seconds, account.id)
    if account.state in ("waiting", "failing") or (account.state == "cut_short" and account.outcome != "aborted"):
        return Need(account.state, account.ended, record.streak if record and record.streak else account.id)
    return Need("overdue", record.due, f"{account.id}-overdue") if record and record.due else None


def is_due(need: Need, now: float) -> bool:
    return now - INBOX_SECONDS <= need.since and (need.since <= now or need.why not in ("stalled", "overdue"))
