"""Apply events to a session, one at a time."""

from collections.abc import Callable
from typing import Any

from canvasd import prose
from canvasd.model import events
from canvasd.model.cut import CLOSING_BYTES, EXCERPT_BYTES, cut_middle
from canvasd.model.decision import BoundaryKind
from canvasd.model.events import Event, Outcome
from canvasd.model.policy import Policy
from canvasd.model.record import Locator
from canvasd.prose.boundary import is_about_the_work
from canvasd.session.calls import Calls
from canvasd.session.deeds import boundary_of
from canvasd.session.run import MAX_TEXTS, Message, Run, Tally, ToolUse
from canvasd.session.scrub import MAX_MESSAGE, Scrubber, headline
from canvasd.session.state import Session
from canvasd.session.talk import Ending
from canvasd.session.task import Item, Kind, Task, node_id
from canvasd.session.work import Work

OPT_OUT = "[no-canvas]"
QUIET_SECONDS = 3 * 24 * 3600
MAX_PARTS = 16
MAX_REMARK_BYTES = 32 * 1024

_NOTES = {"failed": " (the run failed)", "aborted": " (stopped)", "incomplete": " (not finished)"}


class SessionFold:
    """`apply` each event; at an `End`, `close` the run. Call `flush` before `session` is saved or copied."""

    def __init__(self, session: Session, policy: Policy, *, list_tools: bool = False) -> None:
        self.session = session
        self._policy = policy
        self._list_tools = list_tools
        self._scrub = Scrubber(policy.redact_patterns)
        self._calls = Calls(session, self._scrub)
        self._unread: list[events.Say] = []  # the parts of the agent's latest message
        self._last_context: events.Context | None = None
        patterns = policy.trigger_patterns or policy.extra_trigger_patterns
        self._every_message_matters = bool(patterns) or policy.trace_mode == "messages"

    def apply(self, event: Event) -> None:
        if handler := _HANDLERS.get(type(event)):
            handler(self, event)

    def flush(self) -> None:
        """Read the agent's latest message. Most are asides that a later one replaces, so this waits until needed."""
        run, unread, self._unread = self.session.run, self._unread, []
        for event in unread if run else ():
            assert run
            text, at = self._scrub.whole(event.text), event.record.locate()
            if run.reply is None:
                run.reply = Message("assistant", text, [at])
                if not event.silent:
                    self._remember(run.reply)
                continue
            recent = self.session.recent
            listed = bool(recent) and recent[-1].at[0] == run.reply.at[0]
            run.reply = Message(
                "assistant",
                f"{run.reply.text}{event.joiner}{text}"[-MAX_MESSAGE:],
                [*run.reply.at[: MAX_PARTS - 1], at],
            )
            if listed:
                recent[-1] = run.reply

    def close(self, outcome: Outcome, time: float | None) -> Run | None:
        session, run = self.session, self.session.run
        if run is None:
            return None
        task = self._begin(run)
        self.flush()
        self._calls.end_run(run, over=outcome != "running")
        closing = run.closing if outcome == "success" and not run.silent else None
        if closing or (outcome != "success" and (run.prompt or run.reply or task.worked_in_last_run())):
            task.talk.ending = Ending(outcome, waiting_for=run.waiting_for)
        if closing:
            reply = self._message_item("reply", closing.text, closing.at)
            task.put(reply.id, reply)
            task.talk.ending.reply, task.talk.ending.reply_id = cut_middle(closing.text + "\n", CLOSING_BYTES), reply.id
        elif outcome in _NOTES and run.prompt and (request := task.items.get(task.request)):
            request.state, request.note = "skipped", _NOTES[outcome]
        if closing or run.prompt:  # heartbeats do not keep a task alive
            session.last_active = time or session.last_active
        if outcome == "success":
            run.boundary = boundary_of(run, session)
        self._mark_boundary(task, run.boundary.kind if run.boundary else None)
        session.run = None
        return run

    def note_receipt(self, run_id: str) -> None:
        self.session.previous, self.session.tally = run_id, Tally()

    def _mark_boundary(self, task: Task, kind: BoundaryKind | None) -> None:
        """A handoff that does no work of its own is about the task before it, however it was asked for."""
        former, self.session.former_task = self.session.former_task, None
        task.closed |= kind == "closure"
        if former and kind in ("handoff", "checkpoint") and task.is_slight():
            former.absorb(task)
            former.talk.ending = task.talk.ending
            former.talk.rule([rule.text for rule in task.talk.rules], former.request)
            self.session.task = former

    def _context(self, event: events.Context) -> None:
        if event == self._last_context:  # some hosts repeat it with every message
            return
        session, line, self._last_context = self.session, self._scrub.line, event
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
        self._unread = []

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
                self._count_prompt(run.prompt, run.started)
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
        return over and prose.is_substantive(prompt) and not is_about_the_work(prompt)

    def _new_task(self, run: Run) -> None:
        session = self.session
        goal = self._message_item("goal", run.prompt or "(started by the host)", [run.started])
        placeholder = not (run.prompt and prose.is_substantive(run.prompt))
        session.former_task = session.task if session.task and session.task.closed else None
        session.task = Task(goal, max(self._policy.max_nodes, 32), request=goal.id, placeholder=placeholder)
        session.task.talk.started = run.time
        session.task.talk.rule(prose.constraints(run.prompt or ""), goal.id)
        session.task_root = session.cwd
        session.jobs.clear()

    def _request(self, task: Task, text: str, at: Locator) -> None:
        item = self._message_item("request", text, [at])
        task.request = item.id
        task.put(item.id, item)
        task.talk.rule(prose.constraints(text), item.id)

    def _message_item(self, kind: Kind, text: str, at: list[Locator]) -> Item:
        return Item(node_id(kind, at[0].record_id), kind, headline(text), "done", cut_middle(text, EXCERPT_BYTES), at)

    def _count_prompt(self, text: str, at: Locator) -> None:
        self.session.messages += 1
        self._remember(Message("user", text, [at]))

    def _remember(self, message: Message) -> None:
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
            self._count_prompt(text, at)

    def _say(self, event: events.Say) -> None:
        if not (acting := self._act()) or event.text.isspace():
            return
        run = acting[0]
        if event.joiner is None or not (run.reply or self._unread):
            if self._every_message_matters and run.reply and not run.silent:
                run.remarks.append(cut_middle(run.reply.text, MAX_REMARK_BYTES))
                del run.remarks[:-MAX_TEXTS]
            run.reply, self._unread = None, []
            self.session.messages += not event.silent
        self._unread.append(event)
        run.silent, run.reply_is_last = event.silent, True
        if self._every_message_matters or len(self._unread) > MAX_PARTS:
            self.flush()

    def _call(self, event: events.Call) -> None:
        if acting := self._act():
            acting[0].reply_is_last = False
            self._calls.open(acting[0], event)

    def _result(self, event: events.Result) -> None:
        self._calls.answer(event)

    def _job_ended(self, event: events.JobEnded) -> None:
        self._calls.end_job(event)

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
        self._calls = Calls(self.session, self._scrub)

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
