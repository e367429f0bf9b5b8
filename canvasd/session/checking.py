"""Keep one item for each check, and clear the failures that later work makes good."""

import re
from dataclasses import replace

from canvasd.model.checks import Check, Shipment
from canvasd.model.events import State
from canvasd.prose.subject import asks_for_change
from canvasd.prose.upshot import calls_a_failure_older
from canvasd.session.open_call import Observed, OpenCall
from canvasd.session.run import Tally
from canvasd.session.scrub import one_line
from canvasd.session.task import Item, Task, node_id
from canvasd.shell import CheckRun, Command, left_failing
from canvasd.shell.checks import checks_format
from canvasd.shell.places import is_within
from canvasd.shell.shipping import shown_in

MAX_COUNTED = 256
STALE_RUNS = 3  # requests after which a failure in code that has changed gives way to a like check's pass

_WITHOUT_RESULT: dict[str | None, State] = {
    "did not run": "skipped",
    "cannot run here": "skipped",
    "pending": "pending",
}
_ABOUT_CI = re.compile(r"(?i)\b(?:ci|pr|checks?|workflows?|pipelines?|actions|builds?|tests?|green|fail\w*)\b")
_ABOUT = {
    "lint": re.compile(r"(?i)lint|clippy|format|\bci\b"),
    "test": re.compile(r"(?i)\b(?:tests?|specs?|suite|green|CI)\b|[测測][试試]", re.ASCII),
    "typecheck": re.compile(r"(?i)\b(?:type\w*|tsc|mypy|pyright)\b|[类類]型", re.ASCII),
}


def record_check(task: Task, tally: Tally, call: OpenCall, run: CheckRun, seen: Observed) -> None:
    check, key = run.check, f"check {run.check.key}"
    item = task.items.get(key) or Item(node_id("check", check.key), "check", one_line(check.text), "running", "", [])
    if item.check and not check.ran:  # a script runs what it ran before, though `tail` may hide that
        check = replace(check, ran=item.check.ran)
    if run.passed is None and not _news_without_result(item, run):
        return
    same_call = item.locators[:1] == [call.at] and item.state in ("done", "failed")
    if same_call:  # its log has been read, so this takes the place of the earlier judgement
        item.attempts, item.failures = item.attempts - 1, item.failures - (item.state == "failed")
    failure_at = item.locators[-1:] if item.state == "failed" and not same_call else []
    item.last_failure = item.excerpt if failure_at else item.last_failure
    item.subject = one_line(check.text) if check.kind == "ci" or run.passed is False else item.subject
    item.check, item.excerpt, item.locators = check, call.evidence(seen, output=True), call.locators(seen)
    item.error = one_line(run.error) if run.passed is False else ""
    if run.passed is None:
        running = seen.state == "running"
        item.state = "running" if running else _WITHOUT_RESULT.get(run.no_result, "unknown")
        item.note = "" if running else seen.note or f" ({run.no_result})".replace("(not seen", "(result not seen")
    else:
        item.state = "done" if run.passed else "failed"
        item.attempts, item.failures = item.attempts + 1, item.failures + (not run.passed)
        item.note, item.aside = item.attempts_note(), not run.passed and _is_aside(task, check)
        if not same_call:
            _count(tally, run)
        if run.passed:
            item.locators += failure_at
            _passed(task, check, item)
        if check.kind == "deploy" and "status" not in check.tool:
            _deployed(task, item, seen.output, again=same_call)
    task.put(key, item)
    if item.state != "skipped":
        task.last_check = task.clock


def record_tidying(task: Task, command: Command) -> None:
    """Formatting mends a formatter's check, and a test that is deleted fails no more."""
    removed = {command.place.folder(path) for path in command.writes} if "rm" in command.stems else set()
    for item, check in failing_checks(task) if command.formats or removed else ():
        if command.formats and checks_format(check):
            item.state, item.note, item.error = "unknown", " (failed, then formatted)", ""
        elif check.tool in removed or (check.scope and removed.issuperset(check.scope)):
            item.state, item.note, item.error = "skipped", " (failed, then deleted)", ""


def record_stash(task: Task, command: Command) -> None:
    """What fails only while the work is stashed away shows that a test tests it."""
    if command.stash == "on":
        task.stashed = task.clock
    elif command.stash == "off" and task.stashed is not None:
        for item, _ in failing_checks(task):
            item.aside |= item.order > task.stashed and item.failures == 1
        task.stashed = None


def record_excuses(task: Task, since: int, said: list[str]) -> None:
    """The agent's word that a failure was there before counts only where the evidence agrees."""
    for item, check in failing_checks(task):
        if item.order > since and item.attempts == item.failures and _is_in_others_files(task, check):
            item.aside |= any(map(calls_a_failure_older, said))


def failing_checks(task: Task) -> list[tuple[Item, Check]]:
    return [(item, item.check) for item in task.items.values() if item.state == "failed" and item.check]


def make_good(item: Item, how: str, evidence: Item) -> None:
    item.state, item.note, item.error = "done", f" (failed, then {how})", ""
    item.excerpt, item.last_failure = evidence.excerpt, item.excerpt
    item.locators = [*evidence.locators[:2], *item.locators[-1:]]


def _news_without_result(item: Item, run: CheckRun) -> bool:
    """A run with no result clears a failure only if CI runs again. One that never began changes nothing."""
    if item.state == "failed":
        return run.no_result == "pending"
    if run.check.kind == "ci" and run.no_result == "not seen":
        return bool(item.locators) and item.state == "running"
    return run.no_result not in ("did not run", "cannot run here") or item.state == "running"


def _count(tally: Tally, run: CheckRun) -> None:
    tally.checks += 1
    failures = tally.check_failures
    if not run.passed and (len(failures) < MAX_COUNTED or run.check.key in failures):
        failures[run.check.key] = failures.get(run.check.key, 0) + 1


def _passed(task: Task, check: Check, passing: Item) -> None:
    edited = max((item.order for item in task.items.values() if item.kind == "edit"), default=0)
    pushed = max((item.order for item in task.items.values() if _is_push(item)), default=0)
    for item, failed in failing_checks(task):
        if (left := left_failing(check, failed)) is None:
            make_good(item, "passed in another run", passing)
        elif check.kind == "ci" and failed.kind not in ("ci", "deploy") and pushed > item.order:
            make_good(item, "passed in CI", passing)
        elif failed.kind == "ci" and check.kind != "ci" and edited > item.order:
            item.state, item.note = "unknown", " (failed, then mended locally)"
        else:
            item.check = left
            item.aside |= edited > item.order and task.runs - item.run >= STALE_RUNS and _is_beside(check, failed)
    for item in task.items.values():
        if item.kind == "command" and item.state == "failed" and edited > item.order:
            item.aside = True  # the code has changed since, and passes
        elif item.state == "pending" and item.check and left_failing(check, item.check) is None:
            item.state, item.note = "done", ""


def _deployed(task: Task, item: Item, output: str, *, again: bool) -> None:
    if again and item.shipment in task.shipped:  # its log has overruled the notice, or says more
        task.shipped.remove(item.shipment)
    item.shipment = None
    if item.state == "done":
        url = next((shown.url for shown in shown_in(output, "deploy")), None)
        item.shipment = Shipment("deploy", item.subject, url, branch=task.branch)
        task.ship(item.shipment)


def _is_beside(passed: Check, failed: Check) -> bool:
    nested = is_within(passed.folder, failed.folder) or is_within(failed.folder, passed.folder)
    return nested and failed.kind != "deploy" and failed.kind in (passed.kind, *passed.includes)


def _is_push(item: Item) -> bool:
    return item.state == "done" and item.shipment is not None and item.shipment.kind == "push"


def _is_aside(task: Task, check: Check) -> bool:
    if check.kind == "ci":
        return _is_others_ci(task, check)
    return check.kind == "lint" and _is_in_others_files(task, check)


def _is_others_ci(task: Task, check: Check) -> bool:
    asked, pushed = task.asked(), any(one.kind in ("push", "pr") for one in task.shipped)
    if check.scope:  # a pull request's
        number = check.scope[0]
        return not (
            number in map(str, task.pull_requests) or (pushed and number.isdecimal() and not task.pull_requests)
        )
    if (run := check.text.rpartition(" ")[2]).isdecimal() and run in asked:
        # A past run that the user pointed at is the task's subject. It is a failure only while a fix is owed.
        requests = (task.goal, task.items.get(task.request, task.goal))
        return bool(task.shipped) or not any(asks_for_change(request.subject) for request in requests)
    return not (pushed or task.files or task.pull_requests or _ABOUT_CI.search(asked))


def _is_in_others_files(task: Task, check: Check) -> bool:
    """Whether it finds fault only with files that the task has left alone, and the user did not ask about it."""
    asked, about = task.asked(), _ABOUT.get(check.kind)
    if not (about and check.failed_files and task.files) or about.search(asked):
        return False
    edited = {_module(path) for path in task.files}
    return all(_module(path) not in edited and path not in asked for path in check.failed_files)


def _module(path: str) -> str:
    """The same for a file and its tests."""
    return path.rpartition("/")[2].partition(".")[0].removeprefix("test_").removesuffix("_test").removesuffix("_spec")
