"""Read whole sessions, once: for `explain`, `scan` and `digest`."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from canvasd.hosts.base import Stream
from canvasd.model.account import timestamp
from canvasd.model.errors import StoreError
from canvasd.model.filter import Filter
from canvasd.model.policy import Policy
from canvasd.model.record import Health
from canvasd.pipeline.follower import Ended, Follower, bug_report
from canvasd.pipeline.privacy import MAX_FAULTS, Privacy
from canvasd.pipeline.sources import FoundSession, describe_error, describe_session
from canvasd.redact import describe_timeout


class Troubles(Struct):
    problems: list[str] = []  # a whole session could not be read, or tripped our own code
    warnings: list[str] = []  # some records could not


def past_runs(
    stream: Stream, policy: Policy, troubles: Troubles, privacy: Privacy | None = None, *, list_tools: bool = False
) -> Iterator[Ended]:
    """A last run that looks finished is taken as ended."""
    return read_on(Follower(stream, policy, privacy or Privacy(policy), list_tools=list_tools), troubles, to_end=True)


def read_on(follower: Follower, troubles: Troubles, *, to_end: bool) -> Iterator[Ended]:
    stream = follower.stream
    try:
        yield from follower.runs(to_end=to_end)
    except FileNotFoundError:
        return
    except (OSError, StoreError) as error:
        troubles.problems.append(describe_error(stream.path, error))
    if 0 < len(follower.faults) < MAX_FAULTS:
        troubles.problems.append(describe_bug(stream, follower.faults))
    if to_end:
        if follower.privacy:
            follower.privacy.note(follower.privacy_facts)
        warnings = [health_warning(follower.reader.health), *map(describe_timeout, follower.fold.scrub.timed_out)]
        troubles.warnings += [f"{describe_session(stream)}: {warning}" for warning in warnings if warning]


def explain(
    sessions: Iterable[FoundSession], policy: Policy, wanted: Filter, troubles: Troubles
) -> Iterator[dict[str, Any]]:
    """Every run and its decision, as `explain --json` prints them."""
    seen, privacy = set[str](), Privacy(policy)
    for found in sessions:
        for ended in past_runs(found.stream, policy, troubles, privacy, list_tools=True):
            if ended.id not in seen and wanted.matches(ended.ended_at, ended.session.id, ended.session.cwd):
                seen.add(ended.id)
                yield _explanation(ended)


def _explanation(ended: Ended) -> dict[str, Any]:
    run, decision = ended.run, ended.decision
    reply = run.reply if run.reply_is_last and ended.end.outcome == "success" else None
    return {
        "host": ended.stream.host.name,
        "session_id": ended.session.id,
        "run_id": ended.id,
        "outcome": ended.end.outcome,
        "ended_at": timestamp(ended.ended_at),
        "cwd": ended.session.cwd,
        "user_text": run.prompt,
        "assistant_text": reply.text if reply else None,
        "tools": [{"name": tool.name, "status": tool.status} for tool in run.tools or ()],
        "messages": ended.session.messages,
        "decision": "write" if decision.write else "skip",
        "reason": decision.reason,
        "matched": decision.matched,
        "boundary": decision.boundary,
    }


def describe_bug(stream: Stream, faults: list[str]) -> str:
    return f"{describe_session(stream)}: {bug_report(faults)}"


def health_warning(health: Health) -> str | None:
    if health.drifted:
        fix = "the host's format may have changed, so try a newer canvasd"
        return f"its last {health.since_message} records hold no message that canvasd can read; {fix}"
    skipped = f"{health.unreadable} skipped (malformed, or over a size limit)"
    mended = f"{health.repaired} mended (not UTF-8, padded, run together, or with an unreadable date)"
    notes = [note for note, count in ((skipped, health.unreadable), (mended, health.repaired)) if count]
    return f"damaged records: {', '.join(notes)}; the rest was read" if notes else None
