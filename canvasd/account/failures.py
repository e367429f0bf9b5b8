"""Does this failure stand? One ordered table answers, and gives its reason."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from canvasd.account.work import Item, asked_at, is_change, is_edit, is_errand
from canvasd.model.checks import Check
from canvasd.prose import message
from canvasd.prose.claims import Claim, kinds_named, passes_claimed
from canvasd.prose.cues import cue, folded
from canvasd.prose.prompts import request_in
from canvasd.prose.replies import gave_up
from canvasd.session.facts import Run, Step
from canvasd.session.task import Task
from canvasd.shell import covers, is_named_in, left_failing
from canvasd.shell.places import is_within

# `failing` needs the user. `left_red` is shown, and needs nobody. `mended` and `history` are in neither list.
Weight = Literal["failing", "left_red", "mended", "history"]

_NEAR = 100  # later steps of a kind that are compared with a failure
_IMPLIED = {"pr": ("push",), "merge": ("commit", "push", "pr")}  # what must have worked, for these to


class Ruling(NamedTuple):
    weight: Weight
    reason: str
    failure: Step
    claim: Claim | None = None


@dataclass
class _Red:
    task: Task
    item: Item
    step: Step
    ending: Run

    @cached_property
    def later(self) -> list[Step]:
        return [step for step in self.task.steps if step.order > self.step.order]

    @cached_property
    def rivals(self) -> list[tuple[Step, Check]]:
        """Later runs of any check."""
        return [(step, step.check) for step in self.later if step.check and step.state != "skipped"][-_NEAR:]

    @cached_property
    def edited(self) -> list[Step]:
        """What may have changed the code before it failed."""
        earlier = (step for step in self.task.steps if step.order < self.step.order)
        return [step for step in earlier if is_edit(step) or step.kind == "subagent"]

    @cached_property
    def asked(self) -> str:
        return asked_at(self.task, self.step.run).prompt or ""

    @cached_property
    def replies(self) -> list[str]:
        """That of its own run, and the last."""
        runs = [run for run in self.task.runs if run.number == self.step.run or run is self.ending]
        return [run.closing.text for run in runs if run.closing]

    @cached_property
    def claim(self) -> Claim | None:
        """A claim is about the last check of its kind; and if another of that kind passed, perhaps about that."""
        if not (check := self.step.check) or any(
            check.kind in (other.kind, *other.includes) for _, other in self.rivals
        ):
            return None
        kinds = {step.check.kind for step in self.task.steps if step.check}
        about = {check.kind, *set(check.includes) - kinds} if check.kind != "ci" else {"ci"}
        about |= {"all"} if check.kind not in ("ci", "deploy") or kinds == {"ci"} else set()
        other_passed = any(
            step.check and step.check.kind == check.kind and step.key != self.step.key and step.state == "done"
            for step in self.task.steps
        )
        claims = (claim for reply in self.replies for claim in passes_claimed(reply) if claim.about in about)
        return next((claim for claim in claims if claim.sweeping or not other_passed), None)

    @property
    def passed_before(self) -> bool:
        return any(step.state == "done" for step in self.item.tries)

    @property
    def moved_on(self) -> bool:
        """A later request has led to other edits."""
        return any(step.kind == "edit" and asked_at(self.task, step.run).number > self.step.run for step in self.later)

    def blames_the_work(self, check: Check) -> bool:
        return not {_module(step.key) for step in self.edited}.isdisjoint(map(_module, check.failed_files))

    def since(self, holds: Callable[[Step], object]) -> bool:
        return any(step.state == "done" and holds(step) for step in self.later)


def _passed_since(red: _Red, check: Check) -> bool:
    left: Check | None = check
    for step, other in red.rivals:
        left = left_failing(other, left) if left and step.state == "done" else left
    return left is None


def _failed_again(red: _Red, check: Check) -> bool:
    again = [(step, other) for step, other in red.rivals if step.state == "failed" and other.kind == check.kind]
    same_place = (
        step.error == red.step.error and {*other.failed_files} & {*check.failed_files} for step, other in again
    )
    return any(same_place) or any(covers(other, check) for _, other in again)


def _is_excused(red: _Red, _: Check) -> bool:
    remarks = [text for run in red.task.runs if run.number == red.step.run for text in run.remarks]
    return not red.passed_before and any(
        one.says("excuse") for text in (*red.replies, *remarks) for one in message.whole(text)
    )


def _was_to_be_mended(red: _Red, check: Check) -> bool:
    request = request_in(red.asked)
    named = not {check.kind, "all"}.isdisjoint(kinds_named(folded(request.gist)))
    return named and not request.only_looks and cue("mend").search(folded(request.gist)) is not None


def _is_others_ci(red: _Red, check: Check) -> bool:
    # A run that is named by its number stays as it was when first seen, whatever is pushed since.
    is_fixed = not check.scope and check.text[-1:].isdecimal()
    seen = next(step for step in red.item.tries if step is red.step or (is_fixed and step.subject == red.step.subject))
    pushed = any(step.kind == "shipment" and step.order < seen.order for step in red.task.steps)
    own = {each.number for run in red.task.runs for each in run.pull_requests if each.worked_on}
    own |= {step.shipment.ref or "" for step in red.task.steps if step.shipment and step.shipment.kind == "pr"}
    return check.kind == "ci" and not (pushed and (not own or own.issuperset(check.scope)))


def _was_red_before(red: _Red, check: Check) -> bool:
    has_other_end = request_in(red.asked).only_looks or red.since(is_change)
    return check.kind not in ("ci", "deploy") and not any(step.kind == "edit" for step in red.edited) and has_other_end


def _like_passed(red: _Red, check: Check) -> bool:
    alike = (
        other for step, other in red.rivals if step.state == "done" and check.kind in (other.kind, *other.includes)
    )
    nested = any(is_within(other.folder, check.folder) or is_within(check.folder, other.folder) for other in alike)
    return nested and check.kind != "deploy" and not (red.passed_before or red.blames_the_work(check))


def _blames_others(red: _Red, check: Check) -> bool:
    return check.kind == "lint" and bool(check.failed_files) and not (red.passed_before or red.blames_the_work(check))


_CHECK_RULES: tuple[tuple[Weight, str, Callable[[_Red, Check], object]], ...] = (
    ("left_red", "cannot run here", lambda red, _: red.step.state != "failed"),
    ("mended", "passed in another run", _passed_since),
    ("history", "failed again under another spelling", _failed_again),
    ("left_red", "run again, result not seen", lambda red, check: any(covers(other, check) for _, other in red.rivals)),
    ("left_red", "red with the work stashed away", lambda red, _: red.step.trait == "stashed"),
    (
        "left_red",
        "the code has changed since",
        lambda red, check: check.kind == "ci" and red.since(lambda step: is_change(step) and not step.deed),
    ),
    (
        "left_red",
        "formatted since",
        lambda red, check: check.kind == "lint" and red.since(lambda step: step.trait == "formats"),
    ),
    (
        "left_red",
        "deleted since",
        lambda red, check: red.since(lambda step: step.trait == "removes" and step.key in check.scope),
    ),
    ("left_red", "red before the work, the agent says", _is_excused),
    ("failing", "the reply says that it passes", lambda red, _: red.claim),
    ("left_red", "from an earlier request", lambda red, _: red.moved_on and not red.passed_before),
    ("failing", "the request was to mend it", _was_to_be_mended),
    ("left_red", "not this work's CI", _is_others_ci),
    ("left_red", "red before anything was changed", _was_red_before),
    ("left_red", "a like check passed later", _like_passed),
    ("left_red", "in files that this work left alone", _blames_others),
    ("failing", "red after this work", lambda *_: True),
)


def _worked_since(red: _Red) -> bool:
    tried = red.step
    if tried.shipment:
        kind, later = (
            tried.shipment.kind,
            [step for step in red.later if step.shipment and step.no_result != "not seen"],
        )
        return any(
            step.state != "failed"
            and step.shipment
            and kind in (step.shipment.kind, *_IMPLIED.get(step.shipment.kind, ()))
            for step in later
        )
    if tried.deed:
        return red.since(lambda step: step.deed or is_errand(step))
    ends_conflict = tried.trait == "conflict" and red.since(
        lambda step: step.kind == "commit" or step.stem.startswith("git ")
    )
    return ends_conflict or red.since(lambda step: step.stem == tried.stem and step.kind == tried.kind == "command")


def _was_last(red: _Red) -> bool:
    return not any(step.kind in ("command", "check", "action", "shipment", "subagent") for step in red.later)


def _ended_the_attempt(red: _Red) -> bool:
    """Nothing was tried after it, and the reply gives up, or is a scheduled job's silence."""
    gives_up = gave_up(red.ending.closing.text) if red.ending.closing else red.ending.routine
    return _was_last(red) and bool(gives_up) and not request_in(red.asked).asks


_OTHER_RULES: tuple[tuple[Weight, str, Callable[[_Red], object]], ...] = (
    ("history", "done another way", _worked_since),
    ("history", "tried again", lambda red: any(step.deed and step.subject == red.step.subject for step in red.later)),
    (
        "history",
        "from an earlier request",
        lambda red: (
            red.moved_on
            or (
                red.step.kind != "shipment"
                and red.step.run < asked_at(red.task, red.ending.number).number
                and red.since(is_errand)
            )
        ),
    ),
    ("failing", "it did not go out", lambda red: red.step.shipment or red.step.deed),
    ("failing", "a merge is left half done", lambda red: red.step.trait == "conflict" and _was_last(red)),
    ("failing", "the attempt ended here", lambda red: red.step.run == red.ending.number and _ended_the_attempt(red)),
    (
        "failing",
        "the request named it",
        lambda red: _was_last(red) and is_named_in(red.asked, red.step.stem, red.step.subject),
    ),
    ("history", "a step on the way", lambda _: True),
)


def rulings_of(task: Task, items: list[Item], ending: Run) -> dict[str, Ruling]:
    """For each item whose last result is a failure, by its id."""
    rulings = {}
    for item in (item for item in items if item.step.state != "done" and item.step.kind != "read"):
        results = [step for step in item.tries if step.state in ("done", "failed")]
        for step in (results or [step for step in item.tries if step.no_result == "cannot run here"])[-1:]:
            if step.state != "done":
                rulings[item.id] = _ruling(_Red(task, item, step, ending))
    return rulings


def _ruling(red: _Red) -> Ruling:
    if check := red.step.check:
        weight, reason = next((weight, reason) for weight, reason, holds in _CHECK_RULES if holds(red, check))
    else:
        weight, reason = next((weight, reason) for weight, reason, holds in _OTHER_RULES if holds(red))
    return Ruling(weight, reason, red.step, red.claim if weight == "failing" else None)


def _module(path: str) -> str:
    """The same for a file and its tests."""
    return path.rpartition("/")[2].partition(".")[0].removeprefix("test_").removesuffix("_test").removesuffix("_spec")
