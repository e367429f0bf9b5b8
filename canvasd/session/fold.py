"""Apply events to a session, one at a time."""

from collections.abc import Callable
from typing import Any

from canvasd.model import events
from canvasd.model.cut import EXCERPT_BYTES, cut_middle
from canvasd.model.events import Event, Outcome
from canvasd.model.policy import Policy
from canvasd.session import turns
from canvasd.session.calls import Calls
from canvasd.session.deeds import boundary_of
from canvasd.session.run import MAX_TEXTS, Message, Run, Tally, ToolUse
from canvasd.session.scrub import Scrubber
from canvasd.session.state import Session
from canvasd.session.task import Item, Task, node_id
from canvasd.session.work import Work

OPT_OUT = "[no-canvas]"
MAX_PARTS = 16
MAX_REMARK_BYTES = 32 * 1024


class SessionFold:
    """`apply` each event; at an `End`, `close` the run."""

    def __init__(self, session: Session, policy: Policy, *, list_tools: bool = False) -> None:
        self.session = session
        self.scrub = Scrubber(policy.redact_patterns)
        self._policy = policy
        self._list_tools = list_tools
        self._calls = Calls(session, self.scrub)
        searched = policy.trigger_patterns or policy.extra_trigger_patterns
        self._remark_bytes = MAX_REMARK_BYTES if searched else 1024

    def apply(self, event: Event) -> None:
        _HANDLERS[type(event)](self, event)

    def close(self, outcome: Outcome, time: float | None) -> Run | None:
        session, run = self.session, self.session.run
        if run is None:
            return None
        task = self._begin(run)
        self._calls.end_run(run, over=outcome != "running")
        # What a tool delivered is the reply, unless the agent went on to say more than that.
        if run.sent and (run.closing is None or run.silent or len(run.closing.text) <= len(run.sent.text)):
            run.reply, run.silent, run.reply_is_last = run.sent, False, True
        turns.take_ending(session, task, run, outcome)
        if run.prompt or (run.closing and not run.silent):  # heartbeats do not keep a task alive
            session.last_active = time or session.last_active
        if outcome == "success":
            run.boundary = boundary_of(run, session)
        turns.take_boundary(session, task, run)
        session.run = None
        return run

    def note_receipt(self, run_id: str) -> None:
        self.session.previous, self.session.tally = run_id, Tally()

    def _context(self, event: events.Context) -> None:
        session = self.session

        def latest(told: str | None, known: str | None) -> str | None:
            return self.scrub.line(told) if told and told != known else known

        session.id = latest(event.session_id, session.id) or ""
        session.key = latest(event.key, session.key)
        session.cwd = latest(event.cwd, session.cwd)
        session.branch = latest(event.branch, session.branch)
        session.repository = latest(event.repository, session.repository)
        session.remote = latest(event.remote, session.remote)
        session.continues = latest(event.continues, session.continues)
        if event.title and not (session.task and session.task.talk.before):
            session.title = self.scrub.line(event.title)
            if session.task:
                session.task.talk.host_title = session.title
        if event.subagent is not None:
            session.subagent = event.subagent
        if event.inherited is not None:
            session.inherited = event.inherited

    def _prompt(self, event: events.Prompt) -> None:
        text = self._user_text(event.text or "") or None
        tools: list[ToolUse] | None = [] if self._list_tools else None
        self.session.run = Run(text, event.record.locate(), event.record.time, tools=tools)
        self.session.calls.clear()

    def _objective(self, event: events.Objective) -> None:
        session = self.session
        if session.run and session.run.begun:
            self._steer(events.Steer(event.record, event.text))
        elif text := self._user_text(event.text):
            session.objective = Message("user", text, [event.record.locate()])

    def _steer(self, event: events.Steer | events.Ruling) -> None:
        text = cut_middle(self._user_text(event.text), MAX_REMARK_BYTES)
        if text and (acting := self._act()):
            run, task = acting
            answers = None
            if isinstance(event, events.Ruling):
                answers = self.scrub.line(event.question) or run.last_question
            self._calls.ruled()
            run.steers = [*run.steers[-MAX_TEXTS:], text]
            turns.take_request(self.session, task, text, event.record.locate(), answers)
            self._count(Message("user", text, [event.record.locate()]))

    def _user_text(self, text: str) -> str:
        self.session.opted_out |= OPT_OUT in text.lower()
        return "" if text.isspace() else self.scrub.whole(text)

    def _begin(self, run: Run) -> Task:
        """Put the run's prompt on the map, once it is certain that this is a run."""
        session = self.session
        if not run.begun:
            if (objective := session.objective) and not run.prompt:
                run.prompt, run.started, session.objective = objective.text, objective.at[0], None
            run.begun = True
            session.runs += 1
            task = turns.take_prompt(session, run, room=max(self._policy.max_nodes, 32))
            run.clock = task.clock
            if run.prompt:
                task.runs += 1
                session.tally.prompts += 1
                self._count(Message("user", run.prompt, [run.started]))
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

    def _count(self, message: Message) -> None:
        self.session.messages += 1
        if self._policy.trace_mode == "messages":
            recent = self.session.recent
            if recent:
                recent[-1] = Message(recent[-1].role, cut_middle(recent[-1].text, EXCERPT_BYTES), recent[-1].at)
            recent.append(message)
            del recent[: -self._policy.max_nodes]

    def _say(self, event: events.Say) -> None:
        if not (acting := self._act()) or event.text.isspace():
            return
        run, recent = acting[0], self.session.recent
        at = event.record.locate()
        if event.joiner is not None and (start := run.reply):
            whole = self.scrub.continued(start.text, event.joiner + event.text)
            run.reply = Message("assistant", whole, [*start.at[: MAX_PARTS - 1], at])
            if recent and recent[-1].at[0] == start.at[0]:
                recent[-1] = run.reply
        else:
            if run.reply and not run.silent:
                run.remarks = [*run.remarks[-MAX_TEXTS:], cut_middle(run.reply.text, self._remark_bytes)]
            run.reply = Message("assistant", self.scrub.whole(event.text), [at])
            if not event.silent:
                self._count(run.reply)
        run.silent, run.reply_is_last = event.silent, True
        run.proposal |= event.proposal
        if event.sent or event.proposal:
            run.sent = run.reply

    def _call(self, event: events.Call) -> None:
        if acting := self._act():
            run = acting[0]
            run.reply_is_last = False
            if event.action in ("edit", "command", "delegation"):
                run.sent, run.proposal = None, False
            if event.action != "plan":
                run.calls += 1
                self.session.calls_made += 1
            self._calls.open(run, event)
            run.last_question = self.scrub.line(event.subject) if event.action == "question" else ""

    def _result(self, event: events.Result) -> None:
        self._calls.answer(event)

    def _job_ended(self, event: events.JobEnded) -> None:
        self._calls.end_job(event)

    def _report(self, _: events.Report) -> None:
        if self.session.run:
            self.session.run.got_report = True

    def _halt(self, event: events.Halt) -> None:
        if self.session.run:
            self.session.run.cause = self.scrub.line(event.text)

    def _plan(self, event: events.Plan) -> None:
        if acting := self._act():
            Work(acting[1], self.session.tally, self.scrub, None).plan(event)

    def _compaction(self, event: events.Compaction) -> None:
        # One that follows a run's last reply must not change that run's receipt.
        self.session.compactions = [*self.session.compactions[-8:], event.record.locate()]

    def _rewind(self, event: events.Rewind) -> None:
        turns.undo(self.session, event.record_id, event.inclusive)

    def _reset(self, _: events.Reset) -> None:
        old = self.session
        self.session = Session(old.id, old.key, old.cwd, old.branch, old.repository, old.remote, previous=old.previous)
        self.session.subagent, self.session.inherited = old.subagent, old.inherited
        self._calls = Calls(self.session, self.scrub)

    def _withdraw(self, _: events.Withdraw) -> None:
        self.session.run = None


_HANDLERS: dict[type, Callable[[SessionFold, Any], None]] = {
    events.Context: SessionFold._context,
    events.Prompt: SessionFold._prompt,
    events.Objective: SessionFold._objective,
    events.Steer: SessionFold._steer,
    events.Ruling: SessionFold._steer,
    events.Say: SessionFold._say,
    events.Call: SessionFold._call,
    events.Result: SessionFold._result,
    events.JobEnded: SessionFold._job_ended,
    events.Report: SessionFold._report,
    events.Halt: SessionFold._halt,
    events.Plan: SessionFold._plan,
    events.Compaction: SessionFold._compaction,
    events.Rewind: SessionFold._rewind,
    events.Reset: SessionFold._reset,
    events.Withdraw: SessionFold._withdraw,
}
