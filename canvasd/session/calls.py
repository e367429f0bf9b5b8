"""Pair each tool call with its result, which may come in a later run or never."""

from canvasd.model import events
from canvasd.model.cut import EXCERPT_BYTES, cut_middle
from canvasd.model.events import Action, State
from canvasd.session.run import Run, ToolUse
from canvasd.session.scrub import Scrubber, headline, one_line
from canvasd.session.state import Session
from canvasd.session.work import Observed, OpenCall, Work
from canvasd.shell import understand

MAX_OPEN_CALLS = 512
MAX_JOBS = 64
MAX_PATHS = 200
MAX_COMMAND = 32 * 1024

_STATES: dict[str, State] = {
    "ok": "done",
    "failed": "failed",
    "refused": "skipped",
    "pending": "skipped",
    "running": "running",
    "unknown": "unknown",
}
_REPORTED = {"unknown": "ok", "refused": "failed", "pending": "running"}  # `explain` knows only ok, failed and running


class Calls:
    def __init__(self, session: Session, scrub: Scrubber) -> None:
        self._session = session
        self._scrub = scrub

    def open(self, run: Run, event: events.Call) -> None:
        session, call = self._session, self._describe(event)
        call.run = session.runs
        if (known := session.calls.get(event.id)) and event.id:  # the host has learnt more about this call
            call.index, call.at = known.index, known.at
        elif run.tools is not None:
            call.index = len(run.tools)
            run.tools.append(ToolUse(self._scrub.line(event.name), "running"))
        session.tally.delegations += event.action == "delegation"
        session.calls[event.id or f"#{event.record.id} {len(session.calls)}"] = call
        if len(session.calls) > MAX_OPEN_CALLS:
            self._settle(session.calls.pop(next(iter(session.calls))), Observed("unknown"), "failed")

    def answer(self, event: events.Result) -> None:
        session = self._session
        call_id = event.call_id or next(iter(session.calls), "")
        call = session.calls.pop(call_id, None)
        if call is None or session.run is None:
            return
        state = _STATES[event.status]
        kept = call.action in ("command", "delegation") or (state == "failed" and call.action != "read")
        at = event.record.locate(event.call_id or None) if kept else None
        if event.job and state != "failed":
            call.job = self._scrub.line(event.job)
            session.jobs[call_id] = call
            if len(session.jobs) > MAX_JOBS:
                del session.jobs[next(iter(session.jobs))]
            if state != "unknown":
                state = "running"
                session.tally.background_jobs += call.action != "delegation"
        elif call.action == "delegation" and state == "done":
            session.run.got_report = session.run.subagent_ended = True
        self._settle(call, Observed(state, at, event.output, event.exit_code), event.status)

    def end_job(self, event: events.JobEnded) -> None:
        session = self._session
        state: State = "unknown" if event.failed is None else "failed" if event.failed else "done"
        seen = Observed(state, event.record.locate(), event.output, event.exit_code)
        if event.job is None:
            self._end_oldest_job("command", seen)
            return
        for call_id, call in session.jobs.items():
            if event.job in (call_id, call.job):
                del session.jobs[call_id]
                if session.run and call.action == "delegation":
                    session.run.subagent_ended = True
                self._settle(call, seen, "failed" if event.failed else "ok")
                return

    def end_run(self, run: Run, *, over: bool) -> None:
        """A call with no result has failed, once its run is over."""
        state: State = "failed" if over else "running"
        for call in self._session.calls.values():
            self._settle(call, Observed(state), state)
        self._session.calls.clear()
        if run.got_report and not run.subagent_ended:  # the host did not say whose report it was
            self._end_oldest_job("delegation", Observed("done"))

    def _describe(self, event: events.Call) -> OpenCall:
        at, scrub = event.record.locate(event.id or None), self._scrub
        if event.action == "command":
            text = scrub.whole(event.subject, MAX_COMMAND)
            command = understand(text)
            if directory := command.directory or (event.directory and scrub.line(event.directory)):
                self._session.tally.visit(directory)
            return OpenCall("command", one_line(command.text or text), cut_middle(text, 1024), at, command=command)
        if event.action == "delegation":
            text = scrub.excerpt(event.subject, EXCERPT_BYTES)
            return OpenCall("delegation", headline(text), text, at)
        if event.action == "edit" and event.paths:
            return OpenCall("edit", "", "", at, tuple(map(scrub.line, event.paths[:MAX_PATHS])))
        subject = "" if event.action == "plan" else scrub.line(f"{event.name} {event.subject}")
        return OpenCall(event.action, subject, subject, at)

    def _end_oldest_job(self, action: Action, seen: Observed) -> None:
        jobs = self._session.jobs
        if (call_id := next((key for key, call in jobs.items() if call.action == action), None)) is not None:
            self._settle(jobs.pop(call_id), seen, "ok")

    def _settle(self, call: OpenCall, seen: Observed, status: str) -> None:
        session, run = self._session, self._session.run
        if run and run.tools and call.run == session.runs and 0 <= call.index < len(run.tools):
            run.tools[call.index].status = _REPORTED.get(status, status)
        if session.task and call.action != "plan":
            Work(session.task, session.tally, self._scrub, session.task_root).record(call, seen)
