"""Whether a task's latest run is a boundary: by what was asked, what was done, and last by what was said."""

from canvasd.account.ending import last_word, stopped_short, waits
from canvasd.account.work import asked_at, is_change, request_at, steps_for
from canvasd.model.checks import ShipmentKind
from canvasd.model.decision import Boundary, BoundaryKind
from canvasd.prose.announced import announced
from canvasd.prose.asking import boundary_asked
from canvasd.session.facts import Run
from canvasd.session.task import Task

SUBSTANTIAL = 12  # calls

_FEW = 4  # calls; of a run that made more, its work tells more than its words
_A_SENTENCE = 60  # characters: a job that was worth a receipt gets a report
_DOUBT = 2.0  # the log-odds that words must reach where work can be seen
_CLOSING: dict[ShipmentKind, str] = {
    "publish": "published a release",
    "deploy": "deployed",
    "merge": "merged a pull request",
    "pr": "opened a pull request",
}


def boundary_of(task: Task, uses_tools: bool) -> Boundary | None:
    run = task.runs[-1]
    if run.outcome != "success" or run.closing is None:
        return None
    if kind := boundary_asked(run.user_text, run.closing.text):
        return Boundary(kind, f"{kind} requested")
    heard = announced(run.user_text, run.closing.text) if run.calls <= _FEW else None
    said = None
    if heard and (heard.outright and heard.log_odds > _DOUBT if uses_tools else heard.log_odds > 0):
        said = Boundary(heard.kind, heard.signs)
    if not (said or uses_tools or run.got_report) or last_word(task) is not run:
        return None
    if said and (said.kind in ("handoff", "checkpoint") or not uses_tools):
        return said
    done = [step for step in task.steps if step.run == run.number and step.state == "done"]
    shipped = {step.shipment.kind for step in done if step.shipment}
    if label := next((label for kind, label in _CLOSING.items() if kind in shipped), None):
        return Boundary("closure", label)
    finished = _finished(task, run, "push" in shipped) or said
    return finished if finished and not (run.jobs or stopped_short(task, run) or waits(task, run)) else None


def _finished(task: Task, run: Run, pushed: bool) -> Boundary | None:
    request, steps = request_at(task, run.number), steps_for(task, run)
    since = max([asked_at(task, run.number).number, *(each.number + 1 for each in task.runs if each.boundary)])
    changed = {step.kind for step in steps if is_change(step)}
    results = {step.key: step.state for step in steps if step.check}
    kind: BoundaryKind = "checkpoint" if "failed" in results.values() else "closure"  # a failure keeps its task open
    if pushed:
        return Boundary(kind, "pushed its work")
    is_coding = any(step.check or step.kind == "commit" for step in task.steps)
    if not is_coding and any(step.deed and is_change(step) and step.run == run.number for step in steps):
        return Boundary(kind, "acted in the world")
    is_told = run.closing is not None and len(run.closing.text) >= _A_SENTENCE
    calls = sum(each.calls for each in task.runs if each.number >= since)
    if calls >= SUBSTANTIAL and is_told and (changed or not request.asks):
        is_review = request.only_looks and not changed
        return Boundary("verifier", "gave a review's verdict") if is_review else Boundary(kind, "did a substantial job")
    return Boundary("subagent", "a subagent's report arrived") if run.got_report else None
