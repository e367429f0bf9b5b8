"""What was said and done. All of its text is redacted."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal

from canvasd.model.checks import Check, Deed, PullRequest, Routine, Shipment
from canvasd.model.decision import BoundaryKind
from canvasd.model.events import Outcome, State
from canvasd.model.record import Locator

Kind = Literal["read", "command", "edit", "check", "commit", "shipment", "action", "subagent", "plan", "compaction"]
# `stashed`: the work was stashed away meanwhile. `conflict`: it left a merge or a rebase half done.
Trait = Literal["amends", "stashed", "conflict", "formats", "made no call"]


def node_id(kind: str, stands_for: str) -> str:
    return f"{kind}_{sha256(stands_for.encode('utf-8', 'replace')).hexdigest()[:8]}"


@dataclass(slots=True)
class Message:
    role: str
    text: str
    at: list[Locator]  # a host may spread one message over several records
    answers: str | None = None  # the question that a tool put to the user; empty for the reason of a refusal


@dataclass(slots=True)
class Step:
    """One observation. A later one of the same call, such as a job's end, is one more."""

    kind: Kind
    key: str  # what it stands for: the same for every run of a check and every edit of a file
    subject: str
    state: State
    excerpt: str
    locators: list[Locator]  # the call, and then its result
    error: str = ""  # the line of output that says why it failed
    no_result: str = ""  # why it neither worked nor failed
    check: Check | None = None
    shipment: Shipment | None = None  # what it shipped, or tried to
    deed: Deed | None = None
    stem: str = ""  # a command's program and subcommand, or a tool's name
    trait: Trait | None = None
    run: int = 0
    order: int = 0  # within its task
    time: float | None = None

    @property
    def call(self) -> str:
        return f"{self.locators[0].record_id} {self.locators[0].call_id}"


@dataclass(slots=True)
class ToolUse:
    name: str
    status: str


@dataclass(slots=True)
class Run:
    number: int
    prompt: str | None
    started: Locator
    time: float | None
    routine: Routine | None = None
    housekeeping: bool = False
    begun: bool = False  # until the agent acts, the host may yet withdraw the run
    steers: list[Message] = field(default_factory=list)  # what the user said during it
    remarks: list[str] = field(default_factory=list)  # the agent's earlier messages
    reply: Message | None = None
    reply_is_last: bool = False  # no call came after it
    silent: bool = False  # the agent chose to say nothing
    sent: Message | None = None  # what a tool delivered to the user, if no work has followed it
    proposal: bool = False  # the reply is a plan that awaits approval
    pending: str | None = None  # a question or approval that a tool has put to the user, while it is unanswered
    last_question: str = ""  # what its latest call asked the user, if it did
    steps: list[Step] = field(default_factory=list)  # until they move to its task
    recorded: int = 0  # steps, in all
    calls: int = 0
    reads: int = 0  # of those calls
    unread_calls: int = 0
    jobs: int = 0  # subagents and checks that were still at work when it ended
    risky: bool = False  # it deployed, restarted, migrated, destroyed or wrote outside
    folders: list[str] = field(default_factory=list)  # the last few in which it worked
    got_report: bool = False  # from a subagent
    branch: str | None = None  # as its git commands showed
    pull_requests: list[PullRequest] = field(default_factory=list)
    outcome: Outcome = "running"
    cause: str = ""  # the host's words for why it failed
    undone: bool = False  # by the user, later
    boundary: BoundaryKind | None = None  # the one judgement that is carried along; `pipeline` sets it, once
    tools: list[ToolUse] | None = None  # kept only for `explain`

    def visit(self, folder: str) -> None:
        self.folders = list(dict.fromkeys([*self.folders, folder]))[-8:]

    @property
    def closing(self) -> Message | None:
        return self.reply if self.reply_is_last and not self.silent else None

    @property
    def user_text(self) -> str:
        return "\n\n".join(filter(None, [self.prompt, *(steer.text for steer in self.steers)]))
