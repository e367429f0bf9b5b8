"""One run, and what has happened since the last receipt. All of their text is redacted."""

from dataclasses import dataclass, field

from canvasd.model.decision import Boundary
from canvasd.model.record import Locator

MAX_TEXTS = 200
MAX_PLACES = 8


@dataclass(slots=True)
class Message:
    role: str
    text: str
    at: list[Locator]  # a host may spread one message over several records


@dataclass(slots=True)
class ToolUse:
    name: str
    status: str


@dataclass(slots=True)
class Run:
    prompt: str | None
    started: Locator
    time: float | None
    clock: int = 0  # the task's, once the prompt is on it: the run's own items come after
    calls: int = 0
    begun: bool = False  # until the agent acts, the host may yet withdraw the run
    steers: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # the agent's earlier messages
    reply: Message | None = None
    silent: bool = False
    reply_is_last: bool = False  # no call came after it
    sent: Message | None = None  # what a tool delivered to the user, if no work has followed it
    proposal: bool = False  # the reply is a plan that awaits approval
    last_question: str = ""  # what its latest call asked the user, if it did
    cause: str = ""  # the host's words for why it failed
    got_report: bool = False
    subagent_ended: bool = False
    waiting_for: str | None = None  # a question or approval that a tool has put to the user, while it is unanswered
    boundary: Boundary | None = None  # known once it has ended
    tools: list[ToolUse] | None = None  # kept only for `explain`

    @property
    def closing(self) -> Message | None:
        return self.reply if self.reply_is_last else None

    @property
    def user_text(self) -> str:
        return "\n\n".join([self.prompt, *self.steers] if self.prompt else self.steers)


@dataclass(slots=True)
class Tally:
    """What mode `complex` counts."""

    prompts: int = 0
    calls: int = 0  # other than reads
    failed_calls: int = 0
    checks: int = 0
    check_failures: dict[str, int] = field(default_factory=dict)
    compactions: int = 0
    delegations: int = 0
    background_jobs: int = 0
    risky: bool = False
    finished_steps: int = 0  # beyond plain edit, test and report
    places: list[str] = field(default_factory=list)  # folders worked in, none inside another

    def visit(self, folder: str) -> None:
        if not folder.startswith(("/", "~")) or folder.rstrip("/") in ("", "~"):
            return
        folder = folder.rstrip("/") + "/"
        if folder.startswith(tuple(self.places)) or is_scratch(folder):
            return
        self.places = [*(place for place in self.places if not place.startswith(folder)), folder][-MAX_PLACES:]


def is_scratch(path: str) -> bool:
    """Temporary files and agents' own notes, which are no part of the project."""
    if path.startswith(("/tmp/", "/var/tmp/", "/var/folders/", "/private/", "/dev/")):
        return True
    parts = path.split("/", 4)
    return len(parts) == 5 and parts[1] in ("home", "Users") and parts[3].startswith(".") and "/plans/" in path
