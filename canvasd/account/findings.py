"""Where the transcript contradicts the reply, or holds nothing that could back it. Findings only inform."""

import re
from collections.abc import Iterator

from canvasd.account.failures import Ruling
from canvasd.account.work import Item, asked_at, is_edit, is_errand, request_at, steps_for
from canvasd.model.account import Finding
from canvasd.model.cut import cut_line
from canvasd.prose.claims import Claim, deeds_claimed, passes_claimed
from canvasd.session.facts import Run, Step, node_id
from canvasd.session.task import Task

# No check would have told anything about these.
_PROSE_FILES = (".md", ".markdown", ".rst", ".adoc", ".log", ".gitignore", "license")
_RESULTS_ELSEWHERE = re.compile(r"\b(?:gh|glab|tmux)\b|\.(?:log|out|output)\b")
_COULD_DO = {"saved": ("edit", "action"), "changed": ("edit",), "shipped": ("commit", "shipment", "check")}


def findings_of(
    task: Task, items: list[Item], rulings: dict[str, Ruling], run: Run, subagent: bool
) -> Iterator[Finding]:
    for name, claim in ((name, ruling.claim) for name, ruling in rulings.items() if ruling.claim):
        yield Finding("unsupported_claim", name, claim.quote)
    if run.closing and not any(each.unread_calls for each in task.runs):
        reply, name = run.closing.text, node_id("reply", run.closing.at[0].record_id)
        unchecked = (claim.quote for claim in passes_claimed(reply) if not _may_be_checked(task, run, claim, subagent))
        yield from (Finding("unchecked_claim", name, quote) for quote in dict.fromkeys(unchecked))
        claims = [claim for claim in deeds_claimed(reply) if subagent or claim.about != "changed"]
        if unbacked := next((one for one in claims if not _may_be_done(task, run, one)), None):
            yield Finding("unbacked_action", name, unbacked.quote)
    for item in items:
        if item.step.trait == "made no call":
            report = item.step.excerpt.removeprefix(item.step.subject)
            yield from [Finding("unbacked_action", item.id, one.quote) for one in deeds_claimed(report)][:1]
    checked = max((step.order for step in task.steps if step.check and step.state != "skipped"), default=0)
    if edits := [item for item in items if item.step.order > checked and _needs_check(item.step)]:
        yield Finding("unverified_edit", edits[-1].id, cut_line(", ".join(item.step.subject for item in edits), 200))


def _may_be_checked(task: Task, run: Run, claim: Claim, subagent: bool) -> bool:
    """Talk alone is not judged, and wherever a check may have run unseen, the doubt goes to the reply."""
    steps = task.steps
    if claim.about == "deploy" or not (subagent or any(step.check or step.kind == "edit" for step in steps)):
        return True
    alike = [step for step in steps if step.check and _backs(step, claim.about)]
    if alike:
        return any(step.state not in ("skipped", "running") and step.no_result != "no tests ran" for step in alike)
    told = asked_at(task, run.number).prompt or ""
    may_hide_one = (
        is_errand(step) or step.kind == "subagent" or _RESULTS_ELSEWHERE.search(step.subject) for step in steps
    )
    has_hooks = claim.about != "ci" and any(step.shipment for step in steps)
    return any(may_hide_one) or has_hooks or any(said.about == claim.about for said in passes_claimed(told))


def _backs(step: Step, about: str) -> bool:
    """A build checks types, tests need a build, and a project's own script may run more than its name says."""
    assert step.check
    kinds = {step.check.kind, *step.check.includes, *(inner.kind for inner in step.check.ran)}
    return about in kinds or about == "all" or (about in ("build", "typecheck") and kinds != {"lint"})


def _may_be_done(task: Task, run: Run, claim: Claim) -> bool:
    request = request_at(task, run.number)
    if request.only_looks or (not request.stands_alone and task.before):
        return True  # it may speak of others, or of earlier work
    recalls = not request.stands_alone or run.boundary in ("handoff", "checkpoint") or claim.about in _COULD_DO
    steps = [step for step in (task.steps if recalls else steps_for(task, run)) if step.state != "skipped"]
    alike = [step for step in steps if step.kind in _COULD_DO.get(claim.about, ("action", "shipment"))]
    if alike and claim.about != "saved":
        return any(step.state != "failed" for step in alike)
    return any(step.state != "failed" for step in steps if step in alike or is_errand(step) or step.kind == "subagent")


def _needs_check(step: Step) -> bool:
    return is_edit(step) and not step.key.lower().endswith(_PROSE_FILES)
