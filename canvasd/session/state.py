"""All that is remembered of one session. It is bounded and redacted, and the daemon saves it as it stands."""

from dataclasses import dataclass, field

from canvasd.model.record import Locator
from canvasd.session.open_call import OpenCall
from canvasd.session.run import Message, Run, Tally
from canvasd.session.task import Task


@dataclass(slots=True)
class Session:
    id: str = ""
    key: str | None = None
    cwd: str | None = None
    branch: str | None = None
    repository: str | None = None
    remote: str | None = None
    title: str | None = None  # the host's, until a second task begins
    continues: str | None = None
    subagent: bool = False
    inherited: bool = False
    opted_out: bool = False
    messages: int = 0  # eligible ones, since the last reset
    recent: list[Message] = field(default_factory=list)  # only for `traceMode = "messages"`
    task: Task | None = None
    former_task: Task | None = None  # only during the first run of a task
    task_root: str | None = None  # the folder in which the task began; `cwd` follows the agent's `cd`
    run: Run | None = None
    calls: dict[str, OpenCall] = field(default_factory=dict)
    jobs: dict[str, OpenCall] = field(default_factory=dict)
    objective: Message | None = None  # the user's goal, until a run takes it up
    runs: int = 0
    calls_made: int = 0
    compactions: list[Locator] = field(default_factory=list)  # waiting for the run that they belong to
    last_active: float | None = None
    tally: Tally = field(default_factory=Tally)
    previous: str | None = None  # the last run that the policy would write
