"""Gather what a run was seen to do, and read from that and its words whether it is a task boundary."""

from canvasd.model.decision import Boundary, Deeds
from canvasd.prose.boundary import read_boundary
from canvasd.session.run import Run, is_scratch
from canvasd.session.state import Session


def boundary_of(run: Run, session: Session) -> Boundary | None:
    """Call this when a successful run has closed. A subagent's own runs are never boundaries."""
    if session.subagent or run.closing is None or run.silent:
        return None
    return read_boundary(run.user_text, run.closing.text, _deeds(run, session))


def _deeds(run: Run, session: Session) -> Deeds:
    items = session.task.items.values() if session.task else ()
    work = [item for item in items if item.order > run.clock]
    done = [item for item in work if item.state == "done"]
    return Deeds(
        got_report=run.got_report,
        shipped=tuple(item.shipment.kind for item in done if item.shipment),
        calls=run.calls,
        edited_files=sum(item.kind == "edit" and not is_scratch(item.subject) for item in done),
        finished_steps=sum(item.kind == "plan" for item in done),
        failing=any(item.check and item.state == "failed" and not item.aside for item in work),
        uses_tools=session.calls_made > 0,
        waits=run.proposal or run.waiting_for is not None,
    )
