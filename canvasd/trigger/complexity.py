"""Mode `complex`: was the work since the last receipt involved enough to deserve a map?"""

from canvasd.prose.cues import cue, folded
from canvasd.session.state import Tally


def decisive(tally: Tally) -> str | None:
    steps = [text for text in tally.finished_steps if not cue("routine_step").search(folded(text))]
    triggers = {
        "a compaction": tally.compactions > 0,
        "two or more subagents or background jobs": tally.delegations + tally.background_jobs >= 2,
        "a risky action with two or more checks": tally.risky and tally.checks >= 2,
        "three or more plan items finished": len(steps) >= 3,
        "a check that failed three times": max(tally.check_failures.values(), default=0) >= 3,
    }
    return next((name for name, holds in triggers.items() if holds), None)


def is_simple(tally: Tally) -> bool:
    return tally.calls <= 3 and not tally.failed_calls


def signals(tally: Tally) -> list[str]:
    found = {
        "more than five tool calls": tally.calls > 5,
        "more than one repository": len(tally.places) > 1,
        "a delegation": tally.delegations > 0,
        "three or more prompts": tally.prompts >= 3,
        "a failed check": bool(tally.check_failures),
    }
    return [name for name, holds in found.items() if holds]
