"""What a task amounts to at some moment. Only `canvasd.account` decides these; every view lays them out."""

import re
import shlex
from datetime import UTC, datetime
from hashlib import sha256
from typing import Literal

from msgspec import Struct, field

from canvasd.model.checks import Check, Routine, Shipment, ShipmentKind
from canvasd.model.events import Outcome
from canvasd.model.policy import Why
from canvasd.model.project import Project, project_at

TaskState = Literal["running", "cut_short", "waiting", "failing", "open", "done"]

_LATEST_TIME = 2.5e11  # soon after this, a date no longer has a four-digit year in every time zone


class _OfAKind(Struct, kw_only=True):
    kind: str = ""  # of its node; of an action, what kind of deed it is


class Point(_OfAKind):
    """One thing in an account, and the node of the map that has its evidence."""

    node_id: str
    label: str


class Failure(Point):
    error: str = ""  # the line of output that says why
    check: Check | None = None
    shipping: ShipmentKind | None = None  # what it failed to ship
    reason: str = ""  # why it needs the user, or why it needs nobody


class Finding(Struct):
    """Where the evidence does not back the story."""

    code: str = ""  # `unsupported_claim`, `unchecked_claim`, `unbacked_action` or `unverified_edit`
    node_id: str = ""
    detail: str = ""


class Links(Struct):
    """The evidence on which a task joins a thread."""

    pull_requests: list[str] = []
    continues: str | None = None  # the session that it resumes or forks
    parent: str | None = None  # the session that started this subagent
    quotes: list[str] = []  # the ids of the runs whose briefs its prompts quote


class Account(Struct, kw_only=True):
    id: str  # of the task's last run
    host: str
    session_id: str = ""
    task_id: str = ""
    started_at: str | None = None
    ended_at: str
    cwd: str | None = None
    repository: str | None = None  # its main folder, where that is known and is not `cwd`
    remote: str | None = None
    branch: str | None = None
    resume: str | None = None  # the command that reopens the session
    resume_in: str | None = None  # the folder to run it in, where that matters
    machine: str | None = None  # where the session ran, if its source is a copy
    subagent: bool = False
    outcome: Outcome = "success"  # of its last run
    boundary: str | None = None  # the kind of boundary at which it stands, if any
    late_notice: bool = False  # a run that nobody prompted came afterwards, and added nothing
    state: TaskState = "done"
    title: str = ""
    answered: bool = False  # the user has written again since, or a later run of its routine has ended
    named: bool = True  # the title names the work
    result: str = ""
    asks: str | None = None  # the question or offer that closes the reply
    last_prompt: str | None = None
    routine: Routine | None = None
    failing: list[Failure] = []
    left_red: list[Failure] = []  # checks that last failed, and need nobody
    actions: list[Point] = []
    shipped: list[Shipment] = []
    unpushed: int = 0  # commits since the last push
    decisions: list[str] = []
    open: list[Point] = []
    blocked: list[Point] = []
    running: list[Point] = []
    done: list[Point] = []
    findings: list[Finding] = []
    called_verified: bool = False  # the reply says that a check passes
    setbacks: list[str] = []  # what failed or was refused on the way, and no longer stands
    unread_calls: int = 0  # calls that may hold work which canvasd could not follow
    passed: list[Check] = []  # the checks whose last run passed
    passed_at: list[str] = []  # when each of those did, where the host tells
    files: list[str] = []  # edited; relative to `cwd` where they lie in it
    links: Links = field(default_factory=Links)

    def __post_init__(self) -> None:
        if not (self.id and self.host and 0 <= min(self.started, self.ended) <= self.ended < _LATEST_TIME):
            raise ValueError("an id, a host and a valid ended_at are needed")

    @property
    def key(self) -> str:
        """Names the task among those of all sessions."""
        return sha256(f"{self.host} {self.session_id} {self.task_id}".encode(errors="replace")).hexdigest()[:12]

    @property
    def started(self) -> float:
        return seconds(self.started_at or self.ended_at)

    @property
    def ended(self) -> float:
        return seconds(self.ended_at)

    @property
    def project(self) -> Project:
        return project_at(self.repository or self.cwd, self.host)

    @property
    def how_to_resume(self) -> str | None:
        if (command := self.resume) and self.resume_in and self.resume_in.isprintable():
            quoted = re.sub(" (?= )", " ''", shlex.quote(self.resume_in))  # views fold a run of spaces into one
            command = f"cd {quoted} && {command}"
        return ": ".join(filter(None, (self.machine and f"on {self.machine}", command))) or None

    @property
    def needs_you(self) -> bool:
        return self.state in ("cut_short", "waiting", "failing") and not self.answered

    def counted(self) -> dict[str, int]:
        return {"failing": len(self.failing), "open": len(self.open), "blocked": len(self.blocked)}

    @property
    def warnings(self) -> list[Finding]:
        """The findings worth a reader's time. An unchecked edit is routine, unless then shipped or vouched for."""
        left_the_machine = any(shipment.kind != "commit" for shipment in self.shipped)
        matters = (left_the_machine or self.called_verified) and bool(self.passed)
        return [finding for finding in self.findings if finding.code != "unverified_edit" or matters]


class RoutineRecord(Struct):
    """How a scheduled job has fared."""

    runs: int
    worked: int
    failed_in_a_row: int  # up to now
    failing_since: str | None = None  # the end of the first of those
    last_worked: str | None = None
    usual_gap: float | None = None  # seconds between runs
    due: float | None = None  # after this moment it is overdue


class Need(Struct):
    """Why a thread needs the user, or will if nothing more is written."""

    why: Why
    since: float
    key: str  # the same until a new run needs the user
    dismissed: bool = False


class Thread(Struct):
    """One piece of work, across sessions and hosts."""

    id: str
    account: Account  # as the work last stood
    tasks: list[Account]  # newest first, each without the failures that a later one made good
    record: RoutineRecord | None = None
    need: Need | None = None
    why: Why | None = None  # if its need has come due, and was not dismissed


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()
