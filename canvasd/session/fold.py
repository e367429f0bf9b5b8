"""Apply events to a session, one at a time."""

from collections.abc import Callable
from typing import Any

from canvasd import prose
from canvasd.model import events
from canvasd.model.cut import EXCERPT_BYTES, cut_middle
from canvasd.model.decision import Decision
from canvasd.model.events import Event, Outcome, State
from canvasd.model.policy import Policy
from canvasd.model.record import Locator
from canvasd.session.run import MAX_TEXTS, Message, Run, Tally, ToolUse
from canvasd.session.scrub import MAX_MESSAGE, Scrubber, headline, one_line
from canvasd.session.state import Session
from canvasd.session.task import Item, Kind, Task, node_id
from canvasd.session.work import Observed, OpenCall, Work
from canvasd.shell import understand

OPT_OUT = "[no-canvas]"
QUIET_SECONDS = 3 * 24 * 3600
MAX_OPEN_CALLS = 512
MAX_JOBS = 64
MAX_PATHS = 200
MAX_COMMAND = 32 * 1024
MAX_REMARK_BYTES = 32 * 1024

_STATES: dict[str, State] = {"ok": "done", "failed": "failed", "running": "running", "unknown": "unknown"}
_NOTES = {"failed": " (the run failed)", "aborted": " (stopped)", "incomplete": " (not finished)"}


class SessionFold:
    """`apply` each event; at an `End`, `close` the run, decide, `reconsider`, and `conclude`.

    `continues_task` says whether a prompt only asks to wrap up the work so far, and so is no new goal.
    """

    def __init__(
        self, session: Session, policy: Policy, continues_task: Callable[[str], bool], *, list_tools: bool = False
    ) -> None:
        self.session = session
        self._policy = policy
        self._continues_task = continues_task
        self._list_tools = list_tools
        self._scrub = Scrubber(policy.redact_patterns)

    def apply(self, event: Event) -> None:
        _HANDLERS[type(event)](self, event)

    def close(self, outcome: Outcome, time: float | None) -> Run | None:
        session, run = self.session, self.session.run
        if run is None:
            return None
        task = self._begin(run)
        for call in list(session.calls.values()):
            state: State = "running" if outcome == "running" else "failed"
            self._settle(call, Observed(state), state)
        session.calls.clear()
        if run.got_report and not run.subagent_ended:
            self._end_oldest_job("delegation", Observed("done"))
        closing = run.closing if outcome == "success" and not run.silent else None
        if closing:
            reply = self._message_item("reply", closing.text, closing.at)
            task.put(reply.id, reply)
        elif outcome in _NOTES and run.prompt and (request := task.items.get(task.request)):
            request.state, request.note = "skipped", _NOTES[outcome]
        if closing or run.prompt:  # heartbeats do not keep a task alive
            session.last_active = time or session.last_active
        session.run = None
        return run

    def reconsider(self, decision: Decision) -> None:
        """A handoff that does no work of its own is about the task before it, however it was asked for."""
        session, task, former = self.session, self.session.task, self.session.former_task
        session.former_task = None
        if task and former and decision.boundary in ("handoff", "checkpoint") and task.is_slight():
            former.absorb(task)
            session.task = former

    def conclude(self, run_id: str, decision: Decision) -> None:
        session = self.session
        if decision.write:
            session.previous, session.tally = run_id, Tally()
        if session.task and decision.boundary == "closure":
            session.task.closed = True

    def _context(self, event: events.Context) -> None:
        session = self.session
        line = self._scrub.line
        session.id = line(event.session_id) if event.session_id else session.id
        session.key = line(event.key) if event.key else session.key
        session.cwd = line(event.cwd) if event.cwd else session.cwd
        session.branch = line(event.branch) if event.branch else session.branch
        if event.subagent is not None:
            session.subagent = event.subagent
        if event.inherited is not None:
            session.inherited = event.inherited

    def _prompt(self, event: events.Prompt) -> None:
        text = self._scrub.whole(event.text) if event.text and not event.text.isspace() else None
        opts_out = bool(event.text and OPT_OUT in event.text.lower())
        tools: list[ToolUse] | None = [] if self._list_tools else None
        self.session.run = Run(text, event.record.locate(), event.record.time, tools=tools)
        self.session.opted_out |= opts_out
        self.session.calls.clear()

    def _begin(self, run: Run) -> Task:
        """Put the run's prompt on the map, once it is certain that this is a run."""
        session = self.session
        if not run.begun:
            run.begun = True
            session.runs += 1
            if session.task is None or (run.prompt and self._starts_task(session.task, run.prompt, run.time)):
                self._new_task(run)
            elif run.prompt:
                self._request(session.task, run.prompt, run.started)
            assert session.task
            if run.prompt:
                session.task.runs += 1
                session.tally.prompts += 1
                self._count_message(Message("user", run.prompt, run.started))
            if session.task_root:
                session.tally.visit(session.task_root)
        assert session.task
        return session.task

    def _act(self) -> tuple[Run, Task] | None:
        """The agent goes on with the open run, so a compaction that came before belongs to it."""
        session, run = self.session, self.session.run
        if run is None:
            return None
        task = self._begin(run)
        while session.compactions:
            at = session.compactions.pop(0)
            text = "The host replaced earlier context with a summary."
            item = Item(node_id("compaction", at.record_id), "compaction", "context compacted", "done", text, [at])
            task.put(item.id, item)
            session.tally.compactions += 1
        return run, task

    def _starts_task(self, task: Task, prompt: str, time: float | None) -> bool:
        last = self.session.last_active
        quiet = time is not None and last is not None and time - last >= QUIET_SECONDS
        task.closed |= quiet
        over = task.closed or (task.placeholder and not task.has_work)
        return over and prose.is_substantive(prompt) and not self._continues_task(prompt)

    def _new_task(self, run: Run) -> None:
        session = self.session
        goal = self._message_item("goal", run.prompt or "(started by the host)", run.started)
        placeholder = not (run.prompt and prose.is_substantive(run.prompt))
        session.former_task = session.task if session.task and session.task.closed else None
        session.task = Task(goal, max(self._policy.max_nodes, 32), request=goal.id, placeholder=placeholder)
        session.task.constrain(prose.constraints(run.prompt or ""))
        session.task_root = session.cwd
        session.jobs.clear()

    def _request(self, task: Task, text: str, at: Locator) -> None:
        item = self._message_item("request", text, at)
        task.request = item.id
        task.put(item.id, item)
        task.constrain(prose.constraints(text))

    def _message_item(self, kind: Kind, text: str, at: Locator) -> Item:
        return Item(node_id(kind, at.record_id), kind, headline(text), "done", cut_middle(text, EXCERPT_BYTES), [at])

    def _count_message(self, message: Message) -> None:
        self.session.messages += 1
        if self._policy.trace_mode == "messages":
            recent = self.session.recent
            if recent:
                recent[-1] = Message(recent[-1].role, cut_middle(recent[-1].text, EXCERPT_BYTES), recent[-1].at)
            recent.append(message)
            del recent[: -self._policy.max_nodes]

    def _steer(self, event: events.Steer) -> None:
        self.session.opted_out |= OPT_OUT in event.text.lower()
        if acting := self._act():
            run, task = acting
            text, at = self._scrub.excerpt(event.text, MAX_REMARK_BYTES), event.record.locate()
            run.steers = [*run.steers[-MAX_TEXTS:], text]
            self._request(task, text, at)
            self._count_message(Message("user", text, at))

    def _say(self, event: events.Say) -> None:
        if not (acting := self._act()) or event.text.isspace():
            return
        run, text = acting[0], self._scrub.whole(event.text)
        if event.joiner is not None and run.reply:
            run.reply.text = (run.reply.text + event.joiner + text)[-MAX_MESSAGE:]
            if self.session.recent and self.session.recent[-1].at == run.reply.at:
                self.session.recent[-1] = run.reply
        else:
            if run.reply and not run.silent:
                run.remarks.append(cut_middle(run.reply.text, MAX_REMARK_BYTES))
                del run.remarks[:-MAX_TEXTS]
            run.reply = Message("assistant", text, event.record.locate())
            if not event.silent:
                self._count_message(run.reply)
        run.silent, run.reply_is_last = event.silent, True

    def _call(self, event: events.Call) -> None:
        if not (acting := self._act()):
            return
        session, run = self.session, acting[0]
        run.reply_is_last = False
        call = self._open_call(event)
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

    def _open_call(self, event: events.Call) -> OpenCall:
        at, scrub = event.record.locate(event.id or None), self._scrub
        if event.action == "command":
            text = scrub.whole(event.subject, MAX_COMMAND)
            command = understand(text)
            if directory := command.directory or (event.directory and scrub.line(event.directory)):
                self.session.tally.visit(directory)
            return OpenCall("command", one_line(command.text or text), cut_middle(text, 1024), at, command=command)
        if event.action == "delegation":
            text = scrub.excerpt(event.subject, EXCERPT_BYTES)
            return OpenCall("delegation", headline(text), text, at)
        if event.action == "edit" and event.paths:
            return OpenCall("edit", "", "", at, tuple(scrub.line(path) for path in event.paths[:MAX_PATHS]))
        subject = "" if event.action == "plan" else scrub.line(f"{event.name} {event.subject}")
        return OpenCall(event.action, subject, subject, at)

    def _result(self, event: events.Result) -> None:
        session = self.session
        call_id = event.call_id or next(iter(session.calls), "")
        call = session.calls.pop(call_id, None)
        if call is None or session.run is None:
            return
        state = _STATES[event.status]
        kept = call.action in ("command", "delegation") or (state == "failed" and call.action != "read")
        at = event.record.locate(event.call_id or None) if kept else None
        if event.job and state != "failed":
            call.job = event.job
            session.jobs[call_id] = call
            if len(session.jobs) > MAX_JOBS:
                del session.jobs[next(iter(session.jobs))]
            if state != "unknown":
                state = "running"
                session.tally.background_jobs += call.action != "delegation"
        elif call.action == "delegation" and state == "done":
            session.run.got_report = session.run.subagent_ended = True
        self._settle(call, Observed(state, at, event.output, event.exit_code), event.status)

    def _job_ended(self, event: events.JobEnded) -> None:
        session = self.session
        state: State = "unknown" if event.failed is None else "failed" if event.failed else "done"
        seen = Observed(state, event.record.locate(), event.output, event.exit_code)
        if event.job is None:
            self._end_oldest_job("command", seen)
        for call_id, call in session.jobs.items():
            if event.job in (call_id, call.job):
                del session.jobs[call_id]
                if session.run and call.action == "delegation":
                    session.run.subagent_ended = True
                self._settle(call, seen, "failed" if event.failed else "ok", late=True)
                return

    def _end_oldest_job(self, action: events.Action, seen: Observed) -> None:
        jobs = self.session.jobs
        if (call_id := next((key for key, call in jobs.items() if call.action == action), None)) is not None:
            self._settle(jobs.pop(call_id), seen, "ok", late=True)

    def _settle(self, call: OpenCall, seen: Observed, status: str, *, late: bool = False) -> None:
        session, run = self.session, self.session.run
        if run and run.tools and call.run == session.runs and 0 <= call.index < len(run.tools):
            use = run.tools[call.index]
            if not late or use.status == "running" or call.action == "command":
                use.status = "ok" if status == "unknown" else status
        if session.task:
            Work(session.task, session.tally, self._scrub, session.task_root).record(call, seen)

    def _report(self, _: events.Report) -> None:
        if self.session.run:
            self.session.run.got_report = True

    def _plan(self, event: events.Plan) -> None:
        if acting := self._act():
            Work(acting[1], self.session.tally, self._scrub, None).plan(event)

    def _compaction(self, event: events.Compaction) -> None:
        # One that follows a run's last reply must not change that run's receipt.
        self.session.compactions = [*self.session.compactions[-8:], event.record.locate()]

    def _rewind(self, event: events.Rewind) -> None:
        """Undone messages stay on the map, marked: what their tools did is not undone."""
        task = self.session.task
        spine = [item for item in task.items.values() if item.kind in ("request", "reply")] if task else []
        ids = [item.locators[0].record_id for item in spine]
        if event.record_id in ids:
            for item in spine[ids.index(event.record_id) + (not event.inclusive) :]:
                item.state, item.note = "skipped", " (undone)"

    def _reset(self, _: events.Reset) -> None:
        old = self.session
        self.session = Session(old.id, old.key, old.cwd, old.branch, old.subagent, old.inherited, previous=old.previous)

    def _withdraw(self, _: events.Withdraw) -> None:
        self.session.run = None


_HANDLERS: dict[type, Callable[[SessionFold, Any], None]] = {
    events.Context: SessionFold._context,
    events.Prompt: SessionFold._prompt,
    events.Steer: SessionFold._steer,
    events.Say: SessionFold._say,
    events.Call: SessionFold._call,
    events.Result: SessionFold._result,
    events.JobEnded: SessionFold._job_ended,
    events.Report: SessionFold._report,
    events.Plan: SessionFold._plan,
    events.Compaction: SessionFold._compaction,
    events.Rewind: SessionFold._rewind,
    events.Reset: SessionFold._reset,
    events.Withdraw: SessionFold._withdraw,
}
