"""The trigger table. The first matching row decides. Its first row, `disabled`, is the daemon's."""

from canvasd.model.decision import Boundary, Decision
from canvasd.model.policy import Policy
from canvasd.session.facts import Run
from canvasd.session.state import Session
from canvasd.trigger.complexity import Tally


def decide(run: Run, session: Session, policy: Policy, boundary: Boundary | None, excluded: str | None) -> Decision:
    if run.outcome != "success":
        return Decision(False, "agent_not_successful")
    kind = boundary.kind if boundary else None
    if excluded:
        return Decision(False, "excluded", excluded, kind)
    if run.closing is None or run.housekeeping:
        return Decision(False, "silent_run")
    if session.messages < policy.min_messages:
        return Decision(False, "too_few_messages", None, kind)
    if policy.trigger_mode == "always":
        return Decision(True, "trigger_mode_always", None, kind)
    if (pattern := _pattern(run, policy)) is not None:
        return Decision(True, "qualified_pattern", pattern, kind)
    if boundary and policy.trigger_patterns is None:
        return Decision(True, "task_boundary", boundary.matched, kind)
    if policy.trigger_mode == "qualified":
        return Decision(False, "not_qualified", None, kind)
    tally = Tally(session)
    if decisive := tally.decisive():
        return Decision(True, "decisive_trigger", decisive, kind)
    if tally.is_simple():
        return Decision(False, "simple_or_bounded", None, kind)
    if len(signals := tally.signals()) >= 2:
        return Decision(True, "complexity_signals", ", ".join(signals), kind)
    return Decision(False, "not_qualified", None, kind)


def _pattern(run: Run, policy: Policy) -> str | None:
    patterns = (*(policy.trigger_patterns or ()), *policy.extra_trigger_patterns)
    if not patterns:
        return None
    text = "\n".join([run.user_text, *run.remarks, run.reply.text if run.reply else ""]).casefold()
    return next((pattern for pattern in patterns if pattern and pattern.casefold() in text), None)
