"""The threads that need the user, from the last 14 days."""

from collections.abc import Sequence

from msgspec.structs import replace

from canvasd.account.inbox import INBOX_SECONDS, last_stirred
from canvasd.model.account import Thread
from canvasd.model.errors import UserError
from canvasd.model.filter import Filter
from canvasd.query.lookup import Lookup


def needs(lookup: Lookup, wanted: Filter, now: float) -> list[Thread]:
    """With those that are dismissed, or not yet due."""
    since = now - INBOX_SECONDS if wanted.since is None else wanted.since
    found = lookup.threads(replace(wanted, since=since, inbox=True))
    return [thread for thread in found if thread.need and last_stirred(thread) >= since]


def inbox(lookup: Lookup, wanted: Filter, now: float) -> list[Thread]:
    return [thread for thread in needs(lookup, wanted, now) if thread.why]


def window(lookup: Lookup, wanted: Filter) -> tuple[list[Thread], int]:
    """A digest's threads, and how many older ones are in the inbox. What is overdue is so now."""
    inside, older = [], 0
    for thread in lookup.threads(replace(wanted, inbox=wanted.until is None)):
        if thread.why == "overdue" or any(map(wanted.matches_account, thread.tasks)):
            inside.append(thread)
        else:
            older += bool(thread.why)
    return inside, older


def named(threads: Sequence[Thread], name: str) -> Thread:
    """The one whose id starts so: its task's, or its receipt's. Raises UserError."""
    found = [one for one in threads if name and (one.account.key.startswith(name) or one.account.id.startswith(name))]
    if len(found) != 1:
        cause = f"starts the ids of {len(found)} entries; give more of it" if found else "is no entry of the inbox"
        raise UserError(f"{name!r} {cause}. Nothing was changed; `canvasd inbox` lists the ids")
    return found[0]
