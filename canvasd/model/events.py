"""What happened in a session, in words that belong to no host. The text in events is not yet redacted."""

from typing import Literal

from msgspec import Struct

from canvasd.model.checks import Deed, Routine
from canvasd.model.record import Record

Outcome = Literal["success", "failed", "aborted", "incomplete", "running"]
# `question` asks the user to answer or approve. `unread` may hold any work, in a form that the reader cannot follow.
# `plan` only organises the work: a list of steps, a goal, a word to another agent.
Action = Literal["read", "edit", "command", "plan", "delegation", "question", "other", "unread"]
# `refused` never ran: it was denied, cancelled or skipped. `pending` has not run yet, and waits for approval.
# A question that is `refused` is still unanswered; a plan that the user rejected has `failed`.
CallStatus = Literal["ok", "failed", "refused", "pending", "running", "unknown"]
State = Literal["pending", "running", "done", "blocked", "failed", "skipped", "unknown"]


class Event(Struct):
    pass


class Context(Event):
    """Facts about the session. None leaves a fact as it was."""

    session_id: str | None = None
    key: str | None = None
    cwd: str | None = None
    branch: str | None = None
    subagent: bool | None = None
    parent: str | None = None  # the id of the session that started this subagent
    inherited: bool | None = None  # runs that end while this holds belong to the session that this one came from
    title: str | None = None  # the host's own name for the session
    continues: str | None = None  # the id of the session that this one resumes or forks
    repository: str | None = None  # the repository's main folder, where `cwd` is one of its worktrees
    remote: str | None = None  # the repository's URL


class Prompt(Event):
    """A run begins. `text` is None when the host or another agent started it. What the user pasted is fenced."""

    record: Record
    text: str | None
    routine: Routine | None = None  # the scheduled job whose run this is
    housekeeping: bool = False  # the host's own, such as a heartbeat: it is no task, and changes none


class Steer(Event):
    """The user spoke during the run."""

    record: Record
    text: str


class Ruling(Event):
    """The user spoke through a tool: an answer to the agent's question, or the reason for refusing a call."""

    record: Record
    text: str
    question: str = ""


class Objective(Event):
    """The user set a goal, which the host pursues in runs that have no prompt. It may come in a run or before one."""

    record: Record
    text: str


class Say(Event):
    record: Record
    text: str
    joiner: str | None = None  # when set, this continues the previous message
    silent: bool = False  # the host's way of saying nothing
    sent: bool = False  # delivered to the user by a tool, so it is the reply unless more work or a fuller one follows
    proposal: bool = False  # a plan that waits for the user's approval


class Call(Event):
    record: Record
    id: str
    name: str  # the host's word, only ever shown
    action: Action
    subject: str = ""  # the command, the subagent's task, the question, or what was read
    paths: tuple[str, ...] = ()  # the files that an edit changes
    directory: str | None = None
    deed: Deed | None = None  # what one of the host's own tools does in the world, if the call succeeds


class Result(Event):
    record: Record
    call_id: str
    status: CallStatus
    output: str = ""
    exit_code: int | None = None
    job: str | None = None  # the work goes on in the background, under this name
    log: str | None = None  # the file to which that job writes
    calls: int | None = None  # how many a subagent made, where the host says


class JobEnded(Event):
    record: Record
    job: str | None  # a Result's `job`, or the id of its call; None if the host does not say which
    failed: bool | None
    output: str = ""
    exit_code: int | None = None
    calls: int | None = None  # how many a subagent made, where the host says


class Report(Event):
    """The host says that a subagent's report reached this run."""

    record: Record


class PlanStep(Struct):
    key: str | None  # None where a step is known by its text
    text: str | None  # None leaves it as it was
    state: State | None


class Plan(Event):
    record: Record
    steps: list[PlanStep]
    whole: bool  # steps that are not listed were dropped


class Compaction(Event):
    record: Record


class Rewind(Event):
    """The user undid everything after this record, or from it on."""

    record_id: str
    inclusive: bool


class Reset(Event):
    """The conversation starts afresh."""


class Withdraw(Event):
    """The open run was none after all, such as a slash command that no model answered."""


class Halt(Event):
    """The host's words for why the open run failed, such as a provider's error."""

    record: Record
    text: str


class End(Event):
    outcome: Outcome
    anchor: str  # identifies the run, and survives copying
    time: float | None
    position: int
    false_ends: tuple[str, ...] = ()  # anchors at which this run had looked finished
    marker_due: bool = False  # the host is expected to confirm this ending
    copied_since: float | None = None  # `time` is a copy's; the run itself ended some time after this
