"""Every run and its decision, as `explain --json` prints them."""

from collections.abc import Iterable, Iterator
from typing import Any

from canvasd.model.account import timestamp
from canvasd.model.filter import Filter
from canvasd.model.policy import Policy
from canvasd.pipeline.follower import Ended
from canvasd.pipeline.history import Troubles, past_runs
from canvasd.pipeline.privacy import Privacy
from canvasd.pipeline.sources import FoundSession


def explain(
    sessions: Iterable[FoundSession], policy: Policy, wanted: Filter, troubles: Troubles
) -> Iterator[dict[str, Any]]:
    seen, privacy = set[str](), Privacy(policy)
    for found in sessions:
        for ended in past_runs(found.stream, policy, troubles, privacy, list_tools=True):
            if ended.id not in seen and wanted.matches(ended.ended_at, ended.session.id, ended.session.cwd):
                seen.add(ended.id)
                yield explanation(ended)


def explanation(ended: Ended) -> dict[str, Any]:
    run, decision = ended.run, ended.decision
    return {
        "host": ended.stream.host.name,
        "session_id": ended.session.id,
        "run_id": ended.id,
        "outcome": ended.end.outcome,
        "ended_at": timestamp(ended.ended_at),
        "cwd": ended.session.cwd,
        "user_text": run.prompt,
        "assistant_text": run.reply.text
        if run.reply and run.reply_is_last and ended.end.outcome == "success"
        else None,
        "tools": [{"name": tool.name, "status": tool.status} for tool in run.tools or ()],
        "messages": ended.session.messages,
        "decision": "write" if decision.write else "skip",
        "reason": decision.reason,
        "matched": decision.matched,
        "boundary": decision.boundary,
    }
