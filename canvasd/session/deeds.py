"""Gather what a run was seen to do, and read from that and its words whether it is a task boundary."""

from canvasd.model.decision import Boundary, Deeds
from canvasd.prose.boundary import read_boundary
from canvasd.session.run import Run
from canvasd.session.state import Session


def boundary_of(run: Run, session: Session) -> Boundary | None:
    """Call this when a successful run has closed. A subagent's own runs are never boundaries."""
    if session.subagent or run.closing is None or run.silent:
        return None
    return read_boundary(run.user_text, run.closing.text, Deeds(got_report=run.got_report))
