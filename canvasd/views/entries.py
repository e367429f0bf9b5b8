"""The digest's content: one entry for each task, by project, with what needs the reader first."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from canvasd.receipts.values import Counts, Receipt, TaskMap
from canvasd.views.summary import project_name
from canvasd.views.text import plain

# How a session's last run ended, when it ended with no receipt.
_ENDINGS = {
    "failed": "run failed",
    "aborted": "interrupted",
    "incomplete": "stopped mid-run",
    "running": "still running",
    "success": "no handoff",
}
_QUIET_SECONDS = 3600  # a killed agent writes no ending, so a run this quiet has probably stopped


@dataclass(frozen=True, slots=True)
class Mapped:
    receipt: Receipt
    task: TaskMap
    excerpts: Mapping[str, str]
    published: bool


@dataclass(frozen=True, slots=True)
class LooseEnd:
    """A session whose last run gets no receipt."""

    mapped: Mapped
    outcome: str
    last_prompt: str


@dataclass(slots=True, eq=False)
class Entry:
    mapped: Mapped  # the task as it last stood
    outcome: str
    ending: str
    at_boundary: bool
    last_prompt: str = ""
    earlier: list[Mapped] = field(default_factory=list)  # newest first

    @property
    def receipt(self) -> Receipt:
        return self.mapped.receipt

    @property
    def died(self) -> bool:
        return self.outcome in ("failed", "aborted", "incomplete")

    @property
    def asked(self) -> str:
        """The last prompt, unless the title has told it."""
        prompt, title = plain(self.last_prompt), plain(self.receipt.title)
        told = prompt == title or (not self.died and title.endswith("…") and prompt.startswith(title[:-1]))
        return "" if told else prompt

    @property
    def urgency(self) -> int:
        """0 for what failed, 1 for what waits, 2 for the rest."""
        counts = self.receipt.counts
        if self.died or counts.failing:
            return 0
        return 1 if counts.open or counts.blocked else 2

    @property
    def receipts(self) -> list[Mapped]:
        return [self.mapped, *self.earlier] if self.at_boundary else self.earlier


@dataclass(frozen=True, slots=True)
class Project:
    name: str
    cwd: str
    entries: list[Entry]


def projects(boundaries: Iterable[Mapped], loose_ends: Iterable[LooseEnd], now: float) -> list[Project]:
    """A later map of a task replaces an earlier one, so what was fixed in the night is not reported as failing."""
    tasks: dict[tuple[str, str, str], Entry] = {}

    def add(entry: Entry) -> None:
        key = (entry.receipt.host, entry.receipt.session_id, entry.mapped.task.task_id)
        if before := tasks.get(key):
            entry.earlier = before.receipts
        tasks[key] = entry

    unique = {mapped.receipt.id: mapped for mapped in boundaries}
    superseded = {mapped.receipt.supersedes for mapped in unique.values()}
    for mapped in sorted(unique.values(), key=lambda mapped: mapped.receipt.ended_at):
        if mapped.receipt.id not in superseded:
            add(Entry(mapped, "success", mapped.receipt.boundary or "receipt", at_boundary=True))
    for end in loose_ends:
        quiet = now - end.mapped.receipt.ended_at > _QUIET_SECONDS
        outcome = "incomplete" if end.outcome == "running" and quiet else end.outcome
        add(Entry(end.mapped, outcome, _ENDINGS.get(outcome, outcome), False, end.last_prompt))

    found: dict[str, Project] = {}
    for entry in sorted(tasks.values(), key=_precedence):
        cwd, host = entry.receipt.cwd, entry.receipt.host
        found.setdefault(cwd or host, Project(project_name(cwd, host), cwd, [])).entries.append(entry)
    return list(found.values())


def ranked(found: Sequence[Project]) -> list[Entry]:
    return sorted((entry for project in found for entry in project.entries), key=_precedence)


def _precedence(entry: Entry) -> tuple[int, bool, float]:
    """Among the calm, a session that merely stopped comes before one that was wound up."""
    later = entry.at_boundary if entry.urgency == 2 else not entry.receipt.counts.failing
    return entry.urgency, later, -entry.receipt.ended_at


def total(entries: Sequence[Entry]) -> Counts:
    return Counts(*map(sum, zip(*(entry.receipt.counts for entry in entries), strict=True)))
