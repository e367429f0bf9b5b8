"""What was observed of a session's messages, calls and runs. Nothing here is an opinion."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal

from canvasd.model.checks import Check, Deed, PullRequest, Routine, Shipment
from canvasd.model.cut import EXCERPT_BYTES, cut_middle
from canvasd.model.decision import BoundaryKind
from canvasd.model.events import Action, Outcome, State
from canvasd.model.record import Locator
from canvasd.shell.command import Command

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


@dataclass(slots=True)
class Observed:
    state: State  # `skipped` if the call never ran, or never returned
    at: Locator | None = None
    output: str = ""  # `Recorder` redacts it before it reads or keeps any
    exit_code: int | None = None
    no_result: str = ""  # why it was skipped
    time: float | None = None
    calls: int | None = None  # that a subagent made


@dataclass(slots=True)
class OpenCall:
    action: Action
    subject: str  # one line
    text: str  # the whole command or task, as far as an excerpt allows
    at: Locator
    paths: tuple[str, ...] = ()
    command: Command | None = None
    ships: Shipment | None = None  # what a connector tries to ship
    deed: Deed | None = None  # what a tool tries to do in the world
    logs: tuple[str, ...] = ()  # the names under which its output can be read later
    in_file: bool = False  # the host writes its output to a file, so its results hold only notices
    asks: str = ""  # the question, or the request for approval
    counted: bool = False  # as unread
    housekeeping: bool = False
    index: int = -1  # in its run's list of tools
    run: int = 0
    job: str | None = None

    def locators(self, seen: Observed) -> list[Locator]:
        return [self.at, seen.at] if seen.at else [self.at]

    def evidence(self, seen: Observed, *, output: bool) -> str:
        lines = [f"$ {self.text}" if self.command else self.text]
        if seen.exit_code is not None:
            lines.append(f"[exit {seen.exit_code}]")
        if output and seen.output:
            lines.append(cut_middle(seen.output, EXCERPT_BYTES))
        elif seen.state == "skipped" and not seen.at:
            lines.append("[this call never returned a result]")
        return "\n".join(lines)
