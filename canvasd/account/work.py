"""A task's steps, gathered by what they stand for, and what was asked at the time."""

from dataclasses import dataclass, replace
from functools import cached_property

from canvasd.model.checks import Shipment
from canvasd.model.project import is_scratch
from canvasd.prose.prompts import Request, request_in
from canvasd.session.facts import Kind, Run, Step, node_id
from canvasd.session.task import Task
from canvasd.shell.tables import EFFECTS

CHANGES: tuple[Kind, ...] = ("edit", "commit", "shipment", "action")


@dataclass
class Item:
    """One check, file, command or the like, with the last word on each call that tried it."""

    id: str
    tries: list[Step]

    @cached_property
    def step(self) -> Step:
        """The last that ran. An edit that failed leaves the file as the one before did."""
        last = self.tries[-1]
        passed_over = {"edit": ("skipped", "failed"), "plan": ()}.get(last.kind, ("skipped",))
        return next((step for step in reversed(self.tries) if step.state not in passed_over), last)

    @property
    def failures(self) -> list[Step]:
        return [step for step in self.tries if step.state == "failed"]


def items_of(task: Task) -> list[Item]:
    """In the order in which they were last touched."""
    calls = {(step.kind, step.key, step.call): step for step in task.steps}
    tries: dict[tuple[str, str], list[Step]] = {}
    for step in sorted(calls.values(), key=lambda step: step.order):
        tries.setdefault((step.kind, step.key), []).append(step)
    items = [Item(node_id(*name), steps) for name, steps in tries.items()]
    firsts: dict[int, str] = {}  # the edits of one request are one node, known by the first
    for step in filter(is_edit, task.steps):
        firsts.setdefault(asked_at(task, step.run).number, step.call)
    for item in (item for item in items if is_edit(item.step)):
        item.id = node_id("edit", firsts[asked_at(task, item.step.run).number])
    return sorted(items, key=lambda item: item.tries[-1].order)


def is_change(step: Step) -> bool:
    return step.kind in CHANGES and step.state == "done" and not (step.kind == "edit" and is_scratch(step.key))


def is_edit(step: Step) -> bool:
    return step.kind == "edit" and is_change(step)


def is_errand(step: Step) -> bool:
    """A command or a tool that may have done anything."""
    return step.kind == "command" and step.stem not in EFFECTS.chores and step.stem not in EFFECTS.probes


def asked_at(task: Task, number: int) -> Run:
    """The run whose prompt a later run without one still serves."""
    return next((run for run in reversed(task.runs) if run.prompt and run.number <= number), task.runs[0])


def request_at(task: Task, number: int) -> Request:
    return request_in(asked_at(task, number).prompt or "")


def steps_for(task: Task, run: Run) -> list[Step]:
    """All that was done about the same prompt, up to this run."""
    since = asked_at(task, run.number).number
    return [step for step in task.steps if since <= step.run <= run.number]


def shipped_by(items: list[Item]) -> list[Shipment]:
    """An amended commit gives way to its amendment, and a merge is known by the pull request that was opened."""
    found: list[Shipment] = []
    for item in items:
        worked = [(step.trait, step.shipment) for step in item.tries if step.state == "done" and step.shipment]
        for trait, one in worked[-1:]:
            if trait == "amends" and (commits := [each for each in found if each.kind == "commit"]):
                found.remove(commits[-1])
            opened = [each for each in found if each.kind == "pr" and one.ref in (None, each.ref)]
            found.append(replace(opened[-1], kind="merge") if one.kind == "merge" and opened else one)
    return found
