"""All that is remembered of one session. It is bounded and redacted, and the daemon saves it as it stands."""

from dataclasses import dataclass, field

from canvasd.model.record import Locator
from canvasd.session.facts import Message, OpenCall, Run, Step
from canvasd.session.logs import Log
from canvasd.session.task import TRIM_EVERY, Task, trimmed


@dataclass(slots=True)
class Session:
    id: str = ""
    key: str | None = None
    cwd: str | None = None
    branch: str | None = None
    repository: str | None = None
    remote: str | None = None
    first_cwd: str | None = None  # hosts file a session under this folder
    title: str | None = None  # the host's
    continues: str | None = None
    parent: str | None = None
    subagent: bool = False
    inherited: bool = False
    messages: int = 0  # eligible ones, since the last reset
    recent: list[Message] = field(default_factory=list)  # only for `traceMode = "messages"`
    task: Task | None = None
    task_root: str | None = None  # the folder in which the work began; `cwd` follows the agent's `cd`
    run: Run | None = None
    calls: dict[str, OpenCall] = field(default_factory=dict)
    jobs: dict[str, OpenCall] = field(default_factory=dict)
    logs: list[Log] = field(default_factory=list)
    plan: dict[str, Step] = field(default_factory=dict)  # as it stands, by the host's keys
    sandboxes: list[str] = field(default_factory=list)  # temporary repositories, in which nothing counts
    stashed: bool = False
    objective: Message | None = None  # the user's goal, until a run takes it up
    runs: int = 0
    uses_tools: bool = False
    compactions: list[Locator] = field(default_factory=list)  # waiting for the run that they belong to
    last_active: float | None = None
    previous: str | None = None  # the last run that the policy would write
    receipted: int = 0  # its number

    def record(self, step: Step) -> None:
        """A job that ends between runs, or during housekeeping, is news of the task."""
        step.run = self.runs
        if (run := self.run) and not run.housekeeping:
            run.steps.append(step)
            run.recorded += 1
            run.steps = run.steps if run.recorded % TRIM_EVERY else trimmed(run.steps)
        elif self.task:
            step.run = self.task.runs[-1].number
            self.task.add_step(step)

    def begin_task(self, task: Task) -> None:
        """What the earlier task left running or planned is none of this one's business."""
        self.task, self.title = task, self.title if self.task is None else None
        self.jobs = {name: call for name, call in self.jobs.items() if call.run == self.runs}
        self.plan = {key: step for key, step in self.plan.items() if step.run == self.runs}
