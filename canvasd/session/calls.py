"""Pair each tool call with its result, which may come in a later run or never."""

from canvasd.model import events
from canvasd.model.checks import Deed
from canvasd.model.cut import EXCERPT_BYTES, cut_middle
from canvasd.model.events import Action, State
from canvasd.redact.scrub import Scrubber, one_line
from canvasd.session.facts import Observed, OpenCall, Run, ToolUse
from canvasd.session.recorder import Recorder
from canvasd.session.state import Session
from canvasd.shell.command import Command, understand
from canvasd.shell.deeds import deed_of_tool
from canvasd.shell.places import Place, is_absolute
from canvasd.shell.shipping import connector_plan

MAX_OPEN_CALLS = 512
MAX_JOBS = 64
MAX_PATHS = 200
MAX_COMMAND = 32 * 1024

_STATES: dict[str, State] = {"ok": "done", "failed": "failed", "running": "running", "unknown": "unknown"}
_NO_RESULT = {"refused": "refused", "pending": "awaits approval"}
_REPORTED = {"unknown": "ok", "refused": "failed", "pending": "running"}  # `explain` knows only ok, failed and running


class Calls:
    def __init__(self, session: Session, scrub: Scrubber) -> None:
        self._session = session
        self._scrub = scrub

    def open(self, run: Run, event: events.Call) -> None:
        session, call = self._session, self._describe(run, event)
        call.run, call.housekeeping = session.runs, run.housekeeping
        if event.action == "question":
            run.pending = call.asks = self._scrub.line(event.subject or event.name)
        elif event.action in ("edit", "command") and run.pending and not self._is_open(run.pending):
            run.pending = None  # the work goes on without an answer
        if (known := session.calls.get(event.id)) and event.id:  # the host has learnt more about this call
            call.index, call.at = known.index, known.at
        elif run.tools is not None:
            call.index = len(run.tools)
            run.tools.append(ToolUse(self._scrub.line(event.name), "running"))
        session.calls[event.id or f"#{event.record.id} {len(session.calls)}"] = call
        if len(session.calls) > MAX_OPEN_CALLS:
            self._settle(session.calls.pop(next(iter(session.calls))), Observed("unknown"), "failed")

    def answer(self, event: events.Result) -> None:
        session = self._session
        call_id = event.call_id or next(iter(session.calls), "")
        call = session.calls.pop(call_id, None) or self._take_job(call_id)
        if call is None or session.run is None:
            return
        state = _STATES.get(event.status, "skipped")
        kept = call.action in ("command", "delegation") or call.ships or (state == "failed" and call.action != "read")
        at = event.record.locate(event.call_id or None) if kept else None
        if event.status == "pending" or (event.job and state not in ("failed", "skipped")):
            self._keep_job(call_id, call, event)
        if event.status == "pending":
            session.run.pending = call.asks = call.asks or one_line(f"Approve: {call.text or ' '.join(call.paths)}")
        elif call.action == "question":
            if event.status in ("ok", "failed"):  # a refused question is still unanswered
                self._answered(call)
        else:
            self._answered(call)
            if event.job and state in ("done", "running"):
                state = "running"
            elif call.action == "delegation" and state == "done":
                session.run.got_report = True
        no_result = _NO_RESULT.get(event.status, "")
        seen = Observed(state, at, event.output, event.exit_code, no_result, event.record.time, event.calls)
        self._settle(call, seen, event.status)

    def end_job(self, event: events.JobEnded) -> None:
        state: State = "unknown" if event.failed is None else "failed" if event.failed else "done"
        seen = Observed(state, event.record.locate(), event.output, event.exit_code, "", event.record.time, event.calls)
        if event.job is None:
            self._end_oldest_job("command", seen)
        elif call := self._take_job(event.job):
            self._answered(call)
            self._settle(call, seen, "failed" if event.failed else "ok")

    def end_run(self, run: Run, *, over: bool) -> None:
        """Once its run is over, nothing will tell how a call with no result went."""
        seen = Observed("skipped", no_result="no result") if over else Observed("running")
        jobs = self._session.jobs.values()
        for call in self._session.calls.values():
            self._settle(call, seen, "failed" if over else "running")
        self._session.calls.clear()
        ended = any(step.kind == "subagent" and step.state != "running" for step in run.steps)
        if run.got_report and not ended:  # the host did not say whose report it was
            self._end_oldest_job("delegation", Observed("done"))
        run.jobs = sum(call.action == "delegation" or bool(call.command and call.command.checks) for call in jobs)

    def _is_open(self, question: str) -> bool:
        return any(call.asks == question for call in (*self._session.calls.values(), *self._session.jobs.values()))

    def _answered(self, call: OpenCall) -> None:
        run = self._session.run
        if run and run.pending in (call.asks, one_line(f"Approve: {call.text}")):
            run.pending = None

    def _keep_job(self, call_id: str, call: OpenCall, event: events.Result) -> None:
        jobs = self._session.jobs
        call.job = self._scrub.line(event.job or call_id)
        if event.log:
            call.logs += (self._scrub.line(event.log).rpartition("/")[2],)
            call.in_file = "/" in event.log
        jobs[call_id] = call
        if len(jobs) > MAX_JOBS:
            del jobs[next(iter(jobs))]

    def _take_job(self, name: str) -> OpenCall | None:
        jobs = self._session.jobs
        return jobs.pop(next((call_id for call_id, call in jobs.items() if name in (call_id, call.job)), "\0"), None)

    def _describe(self, run: Run, event: events.Call) -> OpenCall:
        at, scrub = event.record.locate(event.id or None), self._scrub
        if event.action == "command":
            text = scrub.whole(event.subject, MAX_COMMAND)
            command = self._understand(run, text, scrub.line(event.directory or ""))
            label = one_line(command.text or text)
            logs = command.logs if command.checks else ()
            return OpenCall("command", label, cut_middle(text, 1024), at, command=command, logs=logs)
        if event.action == "delegation":
            text = scrub.excerpt(event.subject, EXCERPT_BYTES)
            return OpenCall("delegation", one_line(text.strip().partition("\n")[0]), text, at)
        if event.action == "edit" and event.paths:
            return OpenCall("edit", "", "", at, tuple(map(scrub.line, event.paths[:MAX_PATHS])))
        subject = "" if event.action == "plan" else scrub.line(f"{event.name} {event.subject}")
        call = OpenCall(event.action, subject, subject, at)
        if event.deed:
            call.deed = Deed(event.deed.kind, scrub.line(event.deed.label))
        elif event.action in ("other", "edit"):
            call.ships = connector_plan(event.name, subject)
            call.deed = None if call.ships else deed_of_tool(scrub.line(event.name), scrub.line(event.subject))
        return call

    def _understand(self, run: Run, text: str, directory: str) -> Command:
        session, root = self._session, self._session.task_root or ""
        place = Place(Place(session.cwd or "", root).absolute(directory), root.rstrip("/"))
        command = understand(text, place)
        if command.directory or directory:
            run.visit(folder := place.absolute(command.directory or ""))
            if not root and command.checks and is_absolute(folder):  # the host names no folder
                session.task_root = folder
                return understand(text, Place(place.cwd, folder))
        return command

    def _end_oldest_job(self, action: Action, seen: Observed) -> None:
        jobs = self._session.jobs
        if (call_id := next((key for key, call in jobs.items() if call.action == action), None)) is not None:
            self._settle(jobs.pop(call_id), seen, "ok")

    def _settle(self, call: OpenCall, seen: Observed, status: str) -> None:
        session, run = self._session, self._session.run
        if run and run.tools and call.run == session.runs and 0 <= call.index < len(run.tools):
            run.tools[call.index].status = _REPORTED.get(status, status)
        if run and (call.action == "unread" or (call.command and call.command.unread)):
            run.unread_calls += seen.state != "skipped" and not call.counted
            call.counted = True
        if call.action not in ("plan", "question", "unread") and not call.housekeeping:
            Recorder(session, self._scrub).call(call, seen)
