"""The current task: what was asked and done, in bounded space. All of its text is redacted."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Literal

from canvasd.model.checks import Check, Shipment
from canvasd.model.cut import cut_middle
from canvasd.model.events import State
from canvasd.model.record import Locator
from canvasd.session.open_call import Log
from canvasd.session.talk import Talk
from canvasd.shell import covers, is_named_in
from canvasd.shell.tables import EFFECTS

Kind = Literal[
    "goal", "request", "reply", "plan", "command", "check", "edit", "commit", "shipment", "subagent", "compaction",
    "read", "open",
]  # fmt: skip
Group = Literal[
    "reads", "commands", "messages", "compactions", "finished steps", "edits", "passed checks", "subagents",
    "commits", "jobs", "failed calls", "open steps", "open items", "failing checks",
]  # fmt: skip

CHANGES: tuple[Kind, ...] = ("edit", "commit", "shipment")
RECENT_RUNS = 10  # a command that failed longer ago, unlike a check, is history and no longer a failure to report
MAX_TRACKED = 2000  # failing checks, edited files and open steps, which must be recognised when they come up again
MAX_SHIPPED = 100
MAX_PULL_REQUESTS = 20
MAX_FOLD_LINES = 30
MAX_FOLD_LOCATORS = 3

# Among the first words of a tool's name or a command: `message send`, `mcp__slack__post_message`, `gog gmail send`.
_OUTWARD = re.compile(
    r"(?i)(?:[a-z][\w-]* ){0,2}(?:[\w-]*[_-])?"
    r"(?:(?:action=)?(?:send|reply|post)|forward|upload|schedule|"
    r"(?:cron|calendar) (?:action=)?(?:add|create)|create_(?:event|issue|task|page))"
    r"(?![a-z])"
)
_TRIM_EVERY = 64
_TRACKED: tuple[Group, ...] = ("failing checks", "edits", "open steps", "jobs")
_GROUPS: dict[Kind, Group] = {
    "read": "reads",
    "command": "commands",
    "request": "messages",
    "reply": "messages",
    "goal": "messages",
    "compaction": "compactions",
    "plan": "finished steps",
    "edit": "edits",
    "check": "passed checks",
    "subagent": "subagents",
    "commit": "commits",
    "shipment": "commits",
    "open": "open items",
}


def node_id(kind: str, stands_for: str) -> str:
    return f"{kind}_{sha256(stands_for.encode('utf-8', 'replace')).hexdigest()[:8]}"


@dataclass(slots=True)
class Item:
    id: str
    kind: Kind
    subject: str
    state: State
    excerpt: str
    locators: list[Locator]
    note: str = ""  # told after the subject, and never cut off
    attempts: int = 0
    failures: int = 0
    last_failure: str = ""
    check: Check | None = None
    error: str = ""  # the line of its output that says why it failed
    shipment: Shipment | None = None  # what it shipped, or tried to
    stem: str = ""
    aside: bool = False  # it failed, but says nothing against the work: another pull request's CI, say
    conflict: bool = False  # it left a merge or a rebase half done
    order: int = 0  # when it was last touched
    run: int = 0
    request: str = ""  # the id of the request under which that happened

    @property
    def is_outward(self) -> bool:
        """A message, a booking or a reminder."""
        return self.kind == "command" and _OUTWARD.match(self.subject) is not None

    def attempts_note(self) -> str:
        if self.state == "done" and self.failures:
            return " (failed, then passed)" if self.failures == 1 else f" (failed {self.failures} times, then passed)"
        return f", {self.attempts} attempts" if self.state == "failed" and self.attempts > 1 else ""


def _replaces(other: Item, failed: Item) -> bool:
    """Another program then did it to the same thing, as `uv add x` does after `pip install x`."""
    words = failed.subject.split()
    is_deed = other.kind == "command" and other.state == "done" and other.stem not in EFFECTS.probes
    return is_deed and other.order > failed.order and len(words) > 2 and words[-1] in other.subject.split()[2:]


def _repeats(later: Item, earlier: Item) -> bool:
    """Whether two failures are one, seen under two spellings."""
    if not (later.check and earlier.check and later.check.kind == earlier.check.kind):
        return False
    same_place = later.error == earlier.error and bool(set(later.check.failed_files) & set(earlier.check.failed_files))
    return same_place or covers(later.check, earlier.check)


@dataclass(slots=True)
class Fold:
    """Items of which only a count and a sample are left."""

    count: int = 0
    failed: int = 0
    lines: list[str] = field(default_factory=list)
    locators: list[Locator] = field(default_factory=list)

    def add(self, subject: str, state: State, locators: list[Locator]) -> None:
        self.count += 1
        self.failed += state == "failed"
        self.lines.append(subject if state == "done" else f"[{state}] {subject}")
        self.locators += locators[-1:]
        del self.lines[:-MAX_FOLD_LINES], self.locators[:-MAX_FOLD_LOCATORS]

    def extend(self, later: "Fold") -> None:
        self.count, self.failed = self.count + later.count, self.failed + later.failed
        self.lines = (self.lines + later.lines)[-MAX_FOLD_LINES:]
        self.locators = (self.locators + later.locators)[-MAX_FOLD_LOCATORS:]


@dataclass(slots=True)
class Task:
    goal: Item
    room: int  # how many items of each group stay whole
    items: dict[str, Item] = field(default_factory=dict)  # in the order last touched, by what each stands for
    folds: dict[Group, Fold] = field(default_factory=dict)
    talk: Talk = field(default_factory=Talk)
    shipped: list[Shipment] = field(default_factory=list)  # oldest first; folding the items loses none
    branch: str | None = None  # as its git commands showed
    pull_requests: list[int] = field(default_factory=list)  # that it opened, checked out, merged or worked on
    files: list[str] = field(default_factory=list)  # that it edited; folding the items loses none
    logs: list[Log] = field(default_factory=list)
    sandboxes: list[str] = field(default_factory=list)  # temporary repositories, in which nothing counts
    stashed: int | None = None  # the clock at which it stashed its changes
    root: str | None = None  # where its first check ran, if the host names no folder
    unread_calls: int = 0
    request: str = ""
    runs: int = 0
    clock: int = 0
    last_check: int = 0
    has_work: bool = False
    placeholder: bool = False  # the goal is small talk, and gives way to the first real request
    closed: bool = False

    def put(self, key: str, item: Item) -> Item:
        """Add an item, or move it to the present."""
        self.clock += 1
        item.order, item.run, item.request = self.clock, self.runs, self.request
        self.items.pop(key, None)
        self.items[key] = item
        if self.clock % _TRIM_EVERY == 0:
            self._trim()
        return item

    def standing_failures(self) -> list[Item]:
        """What still fails and matters, oldest first. Any other failed item is history."""
        deeds = [
            item for item in self.items.values() if item.kind in ("command", "check", "edit", "commit", "shipment")
        ]
        failed = [item for item in deeds if item.state == "failed" and not item.aside and self._stands(item, deeds)]
        return [
            item
            for at, item in enumerate(failed)
            if not any(_repeats(later, item) for later in failed[at + 1 : at + 20])
        ]

    def _stands(self, item: Item, deeds: list[Item]) -> bool:
        last_deed = deeds[-1]
        if item.check:  # CI moves on by itself, so a look at it goes stale unless the task pushed what it ran
            return (
                item.check.kind != "ci" or item.run >= last_deed.run or any(one.kind == "push" for one in self.shipped)
            )
        if item.kind == "edit" or self.runs - item.run >= RECENT_RUNS:
            return False
        if item.kind == "shipment":
            return True
        if item.run < last_deed.run:  # the user has seen it, and the work has gone on
            return False
        if self.runs > item.run and item.kind == "commit":  # the user has seen it, and did not ask for another try
            return False
        if item.kind == "commit" or (item is last_deed and item.failures > 1) or self._is_unsent(item, deeds):
            return True
        return is_named_in(self.asked(), item.stem, item.subject) and not any(_replaces(deed, item) for deed in deeds)

    def _is_unsent(self, item: Item, deeds: list[Item]) -> bool:
        """It failed, and no other way was tried. Notes may have been taken since."""
        tried_since = any(other.kind != "edit" and other.order > item.order for other in deeds)
        return item.run == self.runs and not tried_since and item.is_outward

    def asked(self) -> str:
        """The goal and the latest request."""
        return f"{self.goal.excerpt}\n{self.items.get(self.request, self.goal).excerpt}"

    def ship(self, shipment: Shipment) -> None:
        self.shipped.append(shipment)
        if len(self.shipped) > MAX_SHIPPED:  # a hundred commits must not push out the one pull request
            commonest = Counter(one.kind for one in self.shipped).most_common(1)[0][0]
            self.shipped.remove(next(one for one in self.shipped if one.kind == commonest))

    def work_on(self, pull_requests: list[int]) -> None:
        self.pull_requests = list(dict.fromkeys(self.pull_requests + pull_requests))[-MAX_PULL_REQUESTS:]

    def touch(self, paths: list[str]) -> None:
        self.files = list(dict.fromkeys(self.files + paths))[-MAX_TRACKED:]

    def is_slight(self) -> bool:
        kinds = [item.kind for item in self.items.values()]
        return "check" not in kinds and kinds.count("edit") <= 2

    def absorb(self, later: "Task") -> None:
        """Take in a task of one run, as one more request."""
        self.runs += 1
        self.request = node_id("request", later.goal.locators[0].record_id)
        self.put(self.request, replace(later.goal, id=self.request, kind="request"))
        for key, item in later.items.items():
            self.put(key, replace(item, id=self.items[key].id) if key in self.items else item)
        for group, fold in later.folds.items():
            self.fold(group).extend(fold)
        for shipment in later.shipped:
            self.ship(shipment)
        self.work_on(later.pull_requests)
        self.touch(later.files)
        self.branch = later.branch or self.branch
        self.unread_calls += later.unread_calls

    def fold(self, group: Group) -> Fold:
        return self.folds.get(group) or self.folds.setdefault(group, Fold())

    def group_of(self, item: Item) -> Group:
        if item.kind == "plan" and item.state in ("pending", "running"):
            return "open steps"
        if item.state == "running" and item.kind != "goal":
            return "jobs"
        if item.state == "failed" and item.kind == "check":
            return "failing checks"
        if item.state == "failed" and self.runs - item.run < RECENT_RUNS:
            return "failed calls"
        if item.state != "done" and item.kind in ("check", "edit", "commit", "shipment"):
            return "commands"
        return _GROUPS[item.kind]

    def _trim(self) -> None:
        groups: dict[Group, list[str]] = {}
        for key, item in self.items.items():
            groups.setdefault(self.group_of(item), []).append(key)
        for group, keys in groups.items():
            for key in keys[: -(MAX_TRACKED if group in _TRACKED else self.room)]:
                item = self.items.pop(key)
                # Nothing could later fix a failed call that is only a count, so it goes down as history.
                self.fold("commands" if group == "failed calls" else group).add(item.subject, item.state, item.locators)
            for key in keys[-MAX_TRACKED : -self.room] if group in _TRACKED else ():
                item = self.items[key]
                item.excerpt, item.last_failure = cut_middle(item.excerpt, 256), ""
