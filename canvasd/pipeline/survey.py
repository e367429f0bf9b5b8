"""How each recent session stands, straight from its transcript. The worst nights end without a receipt."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from canvasd.model.events import Outcome
from canvasd.model.policy import Policy
from canvasd.model.source import Source
from canvasd.pipeline.compose import compose
from canvasd.pipeline.follower import Ended
from canvasd.pipeline.history import Troubles, past_runs
from canvasd.pipeline.sources import FoundSession, catalogue
from canvasd.trigger.table import exclusion

Map = tuple[dict[str, Any], dict[str, Any], dict[str, str]]  # receipt.json, trace.json, excerpts by node id


@dataclass(slots=True)
class SessionSummary:
    host: str
    session_id: str
    cwd: str | None
    branch: str | None
    ended_at: float
    outcome: Outcome  # of its last run; `running` also covers one that died without a trace
    last_prompt: str | None
    resume: str | None
    latest: Map  # the task as it stands, whether or not the last run gets a receipt
    ended_at_boundary: bool
    subagent: bool
    boundaries: list[Map] = field(default_factory=list)  # the runs that the policy would write


@dataclass(slots=True)
class Survey:
    sessions: list[SessionSummary]
    problems: list[str]


def survey(sources: Iterable[Source], policy: Policy, since: float) -> Survey:
    """Excluded sessions are left out, and so are heartbeats and other silent runs."""
    with closing(catalogue(sources)) as found:
        troubles = Troubles(list(found.problems))
        seen: set[str] = set()
        summaries = [_summary(session, policy, since, seen, troubles) for session in found.since(since)]
    # A fork or rewind may continue a session in a second file.
    merged: dict[tuple[str, str], SessionSummary] = {}
    for summary in sorted(filter(None, summaries), key=lambda summary: summary.ended_at):
        if earlier := merged.get((summary.host, summary.session_id)):
            summary.boundaries[:0] = earlier.boundaries
        merged[summary.host, summary.session_id] = summary
    return Survey(list(merged.values()), troubles.problems + troubles.warnings)


def _summary(
    found: FoundSession, policy: Policy, since: float, seen: set[str], troubles: Troubles
) -> SessionSummary | None:
    summary = prompt = None
    boundaries: list[Map] = []
    at_boundary = False
    for ended in past_runs(found.stream, policy, troubles):
        prompt = ended.run.prompt or prompt
        if exclusion(ended.session, policy):
            summary = None
            continue
        if ended.decision.reason == "silent_run":
            continue
        task = ended.session.task
        idle = ended.end.outcome == "success" and task is not None and not task.worked_in_last_run()
        at_boundary = ended.decision.write or (at_boundary and idle)  # "thanks" does not reopen a handoff
        if ended.ended_at < since or ended.id in seen:
            continue
        seen.add(ended.id)
        latest = summary.latest if summary and at_boundary and not ended.decision.write else _map(ended, policy)
        if ended.decision.write:
            boundaries.append(latest)
        receipt, session = latest[0], ended.session
        summary = SessionSummary(
            *(receipt["host"], session.id, receipt["cwd"], session.branch, ended.ended_at, ended.end.outcome),
            *(prompt, receipt["resume"], latest, at_boundary, session.subagent, boundaries),
        )
    return summary


def _map(ended: Ended, policy: Policy) -> Map:
    draft = compose(ended, policy)
    return draft.receipt, draft.trace, draft.excerpts
