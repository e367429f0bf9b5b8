"""Does this failure stand? One ordered table answers, and gives its reason."""

from collections.abc import Iterator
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
from canvasd.shell.coverage import covers, left_failing
from canvasd.shell.effects import is_named_in
from canvasd.shell.places import is_within

# `failing` needs the user. `left_red` is shown, and needs nobody. `mended` and `history` are in neither list.
Weight = Literal["failing", "left_red", "mended", "history"]
_Rows = Iterator[tuple[Weight, str, object]]

_NEAR = 100  # later checks that are compared with a failure
_IMPLIED = {"pr": ("push",), "merge": ("commit", "push", "pr")}  # what must have worked, for these to


class Ruling(NamedTuple):
    weight: Weight
    reason: str
    failure: Step
    claim: Claim | None


def rulings_of(task: Task, items: list[Item], ending: Run) -> dict[str, Ruling]:
    """For each item whose last result is a failure, by its id."""
    rulings = {}
    for item in (item for item in items if item.step.state != "done" and item.step.kind != "read"):
        results = [step for step in item.tries if step.state in ("done", "failed")]
        for step in (results or [step for step in item.tries if step.no_result == "cannot run here"])[-1:]:
            if step.state != "done":
                red = _Red(task, step, ending)
                weight, reason, why = next(row for row in red.table() if row[2])
                rulings[item.id] = Ruling(weight, reason, step, why if isinstance(why, Claim) else None)
    return rulings


class _Red:
    def __init__(self, task: Task, step: Step, ending: Run) -> None:
        self.task, self.step, self.ending = task, step, ending
        self.earlier = [each for each in task.steps if each.order < step.order]
        self.later = [each for each in task.steps if each.order > step.order]
        self.done_since = [each for each in self.later if each.state == "done"]
        self.asked = asked_at(task, step.run).prompt or ""
        self.request = request_in(self.asked)
        self.runs = [run for run in task.runs if run.number == step.run or run is ending]

    def table(self) -> _Rows:
        """The first row that holds decides."""
        return self._check_rows(self.step.check) if self.step.check else self._other_rows(self.step)

    def _check_rows(self, check: Check) -> _Rows:
        rivals = [(each.state, each.check) for each in self.later if each.check and each.state != "skipped"][-_NEAR:]
        again = {state for state, other in rivals if covers(other, check)}
        edited = {_module(each.key) for each in self.earlier if is_edit(each)}
        passed_before = any(each.key == self.step.key and each.state == "done" for each in self.earlier)
        is_own = passed_before or not edited.isdisjoint(map(_module, check.failed_files))
        changed_since = any(is_change(each) and not each.deed for each in self.done_since)
        is_ci, is_lint, is_local = check.kind == "ci", check.kind == "lint", check.kind not in ("ci", "deploy")
        alike = [(state, other.folder) for state, other in rivals if check.kind in (other.kind, *other.includes)]
        near = {state for state, at in alike if is_within(at, check.folder) or is_within(check.folder, at)}

        yield "left_red", "cannot run here", self.step.state != "failed"
        yield "mended", "passed in another run", _is_cleared(check, [one for state, one in rivals if state == "done"])
        yield "history", "failed again under another spelling", "failed" in again or self._same_error_again()
        yield "left_red", "run again, result not seen", again
        yield "left_red", "red with the work stashed away", self.step.trait == "stashed"
        yield "left_red", "the code has changed since", is_ci and changed_since
        yield "left_red", "formatted since", is_lint and any(each.trait == "formats" for each in self.done_since)
        yield "left_red", "red before the work, the agent says", not passed_before and self._is_excused()
        yield "failing", "the reply says that it passes", not alike and self._claim(check)
        yield "left_red", "from an earlier request", not passed_before and self._moved_on()
        yield "failing", "the request was to mend it", self._was_to_be_mended(check)
        yield "left_red", "not this work's CI", is_ci and not self._is_own_ci(check)
        has_another_end = self.request.only_looks or changed_since
        yield "left_red", "red before anything was changed", is_local and not edited and has_another_end
        yield "left_red", "a like check passed later", is_local and "done" in near and not is_own
        yield "left_red", "in files that this work left alone", is_lint and check.failed_files and not is_own
        yield "failing", "red after this work", True

    def _other_rows(self, step: Step) -> _Rows:
        ending, went_on = self.ending, any(each.deed or is_errand(each) for each in self.done_since)
        was_last = not any(each.kind not in ("read", "edit", "plan", "compaction") for each in self.later)
        is_current = step.run >= asked_at(self.task, ending.number).number
        gives_up = ending.closing and gave_up(ending.closing.text) and not self.request.asks
        # A check or a shipment in the same call has its own ruling.
        told = any(is_change(each) or (each.kind != "command" and each.call == step.call) for each in self.task.steps)
        is_fruitless = is_errand(step) and not (told or self.request.only_looks)
        replaced = self._shipped_since() or any(each.stem == step.stem != "" for each in self.done_since)
        retried = step.deed and (went_on or any(each.deed == step.deed for each in self.later))
        is_past = self._moved_on() or (not is_current and went_on and step.kind != "shipment")
        is_silent_job = ending.routine and not ending.closing

        yield "history", "done another way", replaced
        yield "history", "tried another way", retried
        yield "history", "from an earlier request", is_past
        yield "failing", "it did not go out", step.shipment or step.deed
        yield "failing", "a merge is left half done", step.trait == "conflict" and was_last
        yield "failing", "the job failed in silence", is_silent_job and (was_last or is_errand(step))
        yield "failing", "the attempt ended here", was_last and is_current and (gives_up or is_fruitless)
        yield "failing", "the request named it", was_last and is_named_in(self.asked, step.stem, step.subject)
        yield "history", "a step on the way", True

    def _same_error_again(self) -> bool:
        return bool(self.step.error) and any(each.check and each.error == self.step.error for each in self.later)

    def _is_excused(self) -> bool:
        texts = [text for run in self.runs for text in (*run.remarks, run.closing.text if run.closing else "")]
        return any(sentence.says("excuse") for text in texts for sentence in message.whole(text))

    def _claim(self, check: Check) -> Claim | None:
        """If another check of its kind passed, a claim that is not sweeping may be about that."""
        others = [(each.check.kind, each.state) for each in self.task.steps if each.check and each.key != check.key]
        about = {check.kind} | set(check.includes).difference(dict(others)) if check.kind != "ci" else {"ci"}
        about |= {"all"} if check.kind != "deploy" and not (check.kind == "ci" and others) else set()
        claims = [
            one for run in self.runs if run.closing for one in passes_claimed(run.closing.text) if one.about in about
        ]
        is_alone = (check.kind, "done") not in others
        return next((one for one in claims if is_alone or cue("sweeping").search(one.quote)), None)

    def _moved_on(self) -> bool:
        return any(is_edit(each) and asked_at(self.task, each.run).number > self.step.run for each in self.later)

    def _was_to_be_mended(self, check: Check) -> bool:
        gist = folded(self.request.gist)
        is_named = not kinds_named(gist).isdisjoint({check.kind, "all"})
        return is_named and bool(cue("mend").search(gist)) and not self.request.only_looks

    def _is_own_ci(self, check: Check) -> bool:
        """It ran on what this work pushed. A run that the user pointed at is older than that."""
        own = {each.number for run in self.task.runs for each in run.pull_requests if each.worked_on}
        own |= {each.shipment.ref or "" for each in self.earlier if each.shipment and each.shipment.kind == "pr"}
        pointed_at = any(f"/runs/{check.text.split()[-1]}" in run.user_text for run in self.task.runs)
        pushed = any(each.kind == "shipment" for each in self.earlier)
        return pushed and not pointed_at and (not own or own.issuperset(check.scope))

    def _shipped_since(self) -> bool:
        """Finding nothing left to do counts too."""
        kinds = {each.shipment.kind for each in self.later if each.shipment and each.state in ("done", "skipped")}
        tried = self.step.shipment
        return tried is not None and any(tried.kind in (kind, *_IMPLIED.get(kind, ())) for kind in kinds)


def _is_cleared(check: Check, passes: list[Check]) -> bool:
    left: Check | None = check
    for other in passes:
        left = left and left_failing(other, left)
    return left is None


def _module(path: str) -> str:
    """The same for a file and its tests."""
    return path.rpartition("/")[2].partition(".")[0].removeprefix("test_").removesuffix("_test").removesuffix("_spec")
