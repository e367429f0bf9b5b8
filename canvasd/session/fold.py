"""Apply events to a session, one at a time."""

from canvasd.model import events
from canvasd.model.checks import Routine
from canvasd.model.cut import EXCERPT_BYTES, cut_middle
from canvasd.model.events import Event, Outcome
from canvasd.model.policy import Policy
from canvasd.redact.scrub import Scrubber
from canvasd.session.calls import Calls
from canvasd.session.facts import Message, Run, Step, ToolUse
from canvasd.session.recorder import Recorder
from canvasd.session.state import Session
from canvasd.shell.places import is_within

MAX_PATH = 4096
MAX_PARTS = 16
MAX_TEXTS = 200
MAX_REMARK_BYTES = 32 * 1024
_OUTLIVES_A_RESET = "id key cwd first_cwd branch repository remote parent subagent inherited previous"


class SessionFold:
    """`apply` each event; at an `End`, `close` the run. Which task it then joins is for the caller to say."""

    def __init__(self, session: Session, policy: Policy, *, list_tools: bool = False) -> None:
        self.session = session
        self.scrub = Scrubber(policy.redact_patterns)
        self._policy = policy
        self._list_tools = list_tools
        self._calls = Calls(session, self.scrub)
        searched = policy.trigger_patterns or policy.extra_trigger_patterns
        self._remark_bytes = MAX_REMARK_BYTES if searched else 1024

    def apply(self, event: Event) -> None:
        session, run = self.session, self.session.run
        match event:
            case events.Call():
                self._call(event)
            case events.Result():
                self._calls.answer(event)
            case events.Say():
                self._say(event)
            case events.Context():
                self._context(event)
            case events.Prompt():
                self._prompt(event)
            case events.Objective() if not (run and run.begun):
                text = self._user_text(event.text)
                session.objective = Message("user", text, [event.record.locate()]) if text else session.objective
            case events.Steer() | events.Ruling() | events.Objective():
                self._steer(event)
            case events.JobEnded():
                self._calls.end_job(event)
            case events.Report() if run:
                run.got_report = True
            case events.Halt() if run:
                run.cause = self.scrub.line(event.text)
            case events.Plan() if run and self._act() and not run.housekeeping:
                Recorder(session, self.scrub).plan(event)
            case events.Compaction():  # one that follows a run's last reply must not change that run's receipt
                session.compactions = [*session.compactions[-8:], event.record.locate()]
            case events.Rewind():
                self._rewind(event)
            case events.Reset():
                self._reset()
            case events.Withdraw():
                session.run = None

    def close(self, outcome: Outcome) -> Run | None:
        session, run = self.session, self.session.run
        if run is None:
            return None
        self._begin(run)
        self._calls.end_run(run, over=outcome != "running")
        # What a tool delivered is the reply, unless the agent went on to say more than that.
        if run.sent and (run.closing is None or len(run.closing.text) <= len(run.sent.text)):
            run.reply, run.silent, run.reply_is_last = run.sent, False, True
        run.outcome, session.run = outcome, None
        return run

    def _context(self, event: events.Context) -> None:
        session = self.session

        def latest(told: str | None, known: str | None) -> str | None:
            return self.scrub.line(told) if told and told != known else known

        session.id = latest(event.session_id, session.id) or ""
        session.key = latest(event.key, session.key)
        session.cwd = latest(event.cwd, session.cwd)
        session.first_cwd = session.first_cwd or (event.cwd and self.scrub.excerpt(event.cwd, MAX_PATH))
        session.branch = latest(event.branch, session.branch)
        session.repository = latest(event.repository, session.repository)
        session.remote = latest(event.remote, session.remote)
        session.continues = latest(event.continues, session.continues)
        session.parent = latest(event.parent, session.parent)
        if event.title and not (session.task and session.task.before):  # the host names a session for its first task
            session.title = self.scrub.line(event.title)
            if session.task:
                session.task.host_title = session.title
        if event.subagent is not None:
            session.subagent = event.subagent
        if event.inherited is not None:
            session.inherited = event.inherited

    def _prompt(self, event: events.Prompt) -> None:
        text = self._user_text(event.text or "") or None
        tools: list[ToolUse] | None = [] if self._list_tools else None
        routine = event.routine and Routine(self.scrub.line(event.routine.id), self.scrub.line(event.routine.name))
        at, number = event.record.locate(), self.session.runs + 1
        self.session.run = Run(number, text, at, event.record.time, routine, event.housekeeping, tools=tools)
        self.session.calls.clear()

    def _steer(self, event: events.Steer | events.Ruling | events.Objective) -> None:
        text = cut_middle(self._user_text(event.text), MAX_REMARK_BYTES)
        if text and (run := self._act()):
            said = Message("user", text, [event.record.locate()])
            if isinstance(event, events.Ruling):
                said.answers = self.scrub.line(event.question) or run.last_question
            run.pending, run.housekeeping = None, False
            run.steers = [*run.steers[-MAX_PARTS:], said]
            self._count(said)

    def _user_text(self, text: str) -> str:
        return "" if text.isspace() else self.scrub.whole(text)

    def _begin(self, run: Run) -> None:
        """Count the run's prompt, once it is certain that this is a run."""
        session = self.session
        if run.begun:
            return
        if (objective := session.objective) and not run.prompt:
            run.prompt, run.started, session.objective = objective.text, objective.at[0], None
        run.begun, session.runs = True, run.number
        if session.cwd and not (session.task_root and is_within(session.cwd, session.task_root.rstrip("/"))):
            session.task_root = session.cwd
        run.visit(session.task_root or "")
        if run.prompt and not run.housekeeping:
            self._count(Message("user", run.prompt, [run.started]))

    def _act(self) -> Run | None:
        """The agent goes on with the open run, so a compaction that came before belongs to it."""
        session, run = self.session, self.session.run
        if run:
            self._begin(run)
            for at in session.compactions:
                text = "The host replaced earlier context with a summary."
                session.record(Step("compaction", at.record_id, "context compacted", "done", text, [at]))
            session.compactions = []
        return run

    def _count(self, message: Message) -> None:
        self.session.messages += 1
        if self._policy.trace_mode == "messages":
            recent = self.session.recent
            if recent:
                recent[-1] = Message(recent[-1].role, cut_middle(recent[-1].text, EXCERPT_BYTES), recent[-1].at)
            recent.append(message)
            del recent[: -self._policy.max_nodes]

    def _say(self, event: events.Say) -> None:
        if not (run := self._act()) or event.text.isspace() or (event.silent and run.closing):
            return  # the host's filler replaces no reply
        recent, at = self.session.recent, event.record.locate()
        if event.joiner is not None and (start := run.reply):
            whole = self.scrub.continued(start.text, event.joiner + event.text)
            run.reply = Message("assistant", whole, [*start.at[: MAX_PARTS - 1], at])
            if recent and recent[-1].at[0] == start.at[0]:
                recent[-1] = run.reply
        else:
            if run.reply and not run.silent:
                run.remarks = [*run.remarks[-MAX_TEXTS:], cut_middle(run.reply.text, self._remark_bytes)]
            run.reply = Message("assistant", self.scrub.whole(event.text), [at])
            if not (event.silent or run.housekeeping):
                self._count(run.reply)
        run.silent, run.reply_is_last = event.silent, True
        run.proposal |= event.proposal
        if event.sent or event.proposal:
            run.sent = run.reply

    def _call(self, event: events.Call) -> None:
        if run := self._act():
            run.reply_is_last = False
            if event.action in ("edit", "command", "delegation"):
                run.sent, run.proposal = None, False
            run.calls += event.action != "plan"
            self.session.uses_tools = True
            self._calls.open(run, event)
            run.last_question = self.scrub.line(event.subject) if event.action == "question" else ""

    def _rewind(self, event: events.Rewind) -> None:
        """What their tools did is not undone."""
        undoing = False
        for run in self.session.task.runs if self.session.task else ():
            is_prompt = run.started.record_id == event.record_id
            is_reply = run.reply is not None and run.reply.at[0].record_id == event.record_id
            run.undone |= undoing or (event.inclusive and is_prompt)
            undoing |= is_prompt or is_reply

    def _reset(self) -> None:
        self.session = Session(**{name: getattr(self.session, name) for name in _OUTLIVES_A_RESET.split()})
        self._calls = Calls(self.session, self.scrub)
