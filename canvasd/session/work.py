"""Tool calls and their results as items of the task. States come from what was observed, never from what was said."""

import posixpath
import re
from dataclasses import dataclass

from canvasd.model.checks import Check
from canvasd.model.cut import EXCERPT_BYTES
from canvasd.model.events import Action, Plan, State
from canvasd.model.record import Locator
from canvasd.session.run import Tally
from canvasd.session.scrub import Scrubber, one_line
from canvasd.session.task import Item, Kind, Task, node_id
from canvasd.shell import Command, covers, judge

MAX_PLAN_STEPS = 200

_REFUSED = " (refused)"
_ROUTINE_STEP = re.compile(
    r"(?i)(?:make |apply |write |give )?(?:the |a )?(?:edit|fix|change)s?(?: it| the (?:files?|code|bug))?\W*$"
    r"|(?:re-?)?run (?:the |all )?(?:unit )?tests?\W*$"
    r"|(?:test|verify|report|summari[sz]e)(?: it| back| the \w+| results?)?\W*$"
    r"|(?:修改|编辑|編輯|(?:运行|執行|跑)?(?:测试|測試)|回報|汇报|报告|報告)\W*$"
)


@dataclass(slots=True)
class OpenCall:
    """A call that has no final result yet."""

    action: Action
    subject: str  # one line
    text: str  # the whole command or task, as far as an excerpt allows
    at: Locator
    paths: tuple[str, ...] = ()
    command: Command | None = None
    index: int = -1  # in its run's list of tools
    run: int = 0
    job: str | None = None


@dataclass(slots=True)
class Observed:
    state: State  # `skipped` if the call was refused
    at: Locator | None = None
    output: str = ""  # not yet redacted
    exit_code: int | None = None


@dataclass(slots=True)
class Work:
    task: Task
    tally: Tally
    scrub: Scrubber
    cwd: str | None

    def record(self, call: OpenCall, seen: Observed) -> None:
        if call.command:
            self._command(call, call.command, seen)
        elif call.action == "read":
            self._read(call, seen.state)
        elif call.action == "edit" and call.paths:
            self._count(seen.state)
            for path in call.paths:
                self._edit(call, path, seen)
        elif call.action == "delegation":
            self._count(seen.state)
            self._single(call, "subagent", call.subject or "subagent", seen)
        else:
            self._count(seen.state)
            self._attempt(call, call.subject, call.subject, seen)

    def plan(self, plan: Plan) -> None:
        task, at = self.task, plan.record.locate()
        listed = set()
        for step in plan.steps[:MAX_PLAN_STEPS]:
            text = self.scrub.line(step.text) if step.text else ""
            key = f"plan {text if step.key is None else self.scrub.line(step.key)}"
            listed.add(key)
            item = task.items.get(key)
            if item is None and text:
                item = task.put(key, Item(node_id("plan", text), "plan", text, "pending", text, [at]))
            if item and step.state and step.state != item.state:
                self.tally.finished_steps += step.state == "done" and not _ROUTINE_STEP.match(item.subject)
                item.state, item.locators = step.state, [at]
                task.put(key, item)
        if plan.whole:
            for key in [key for key, item in task.items.items() if item.kind == "plan" and key not in listed]:
                if task.items[key].state != "done":
                    del task.items[key]

    def _count(self, state: State) -> None:
        if state != "running":
            self.tally.calls += 1
            self.tally.failed_calls += state in ("failed", "skipped")
        self.task.has_work = True

    def _read(self, call: OpenCall, state: State) -> None:
        self.task.fold("reads").add(call.subject, "failed" if state == "failed" else "done", [call.at])
        self.task.has_work = True

    def _command(self, call: OpenCall, command: Command, seen: Observed) -> None:
        results: tuple[bool | None, ...] = (None,) * len(command.checks)
        commit = None
        if seen.state in ("done", "failed"):
            verdict = judge(command, seen.state == "failed", seen.exit_code, seen.output)
            results, commit = verdict.checks, verdict.commit
            seen.state = "failed" if verdict.failed else "done"
        if command.role == "read" and seen.state != "running" and not call.job:
            self._read(call, seen.state)
            return
        self._count(seen.state)
        self.tally.risky |= command.risky and seen.state != "skipped"
        if seen.state == "done" or (command.checks and seen.state != "skipped"):
            for path in command.writes:
                self._edit(call, path, Observed("done"))
        for check, passed in zip(command.checks, results, strict=True):
            self._check(call, check, passed, seen)
        if commit or (command.role == "commit" and seen.state == "done"):
            self._retried("git commit")
            self._single(call, "commit", f"commit {commit or ''} {call.subject}", Observed("done", seen.at))
        unexplained = seen.state == "failed" and False not in results and None not in results
        if unexplained or (seen.state != "done" and not command.checks) or command.role in ("other", "read"):
            self._attempt(call, "git commit" if command.role == "commit" else command.stem, call.text, seen)

    def _check(self, call: OpenCall, check: Check, passed: bool | None, seen: Observed) -> None:
        task, key = self.task, f"check {check.key}"
        item = task.items.get(key)
        never_ran = passed is None and seen.state in ("failed", "skipped")
        if item and never_ran and item.state != "running":
            return
        item = item or Item(node_id("check", check.key), "check", one_line(check.text), "unknown", "", [], check=check)
        if item.state == "failed":
            item.last_failure = item.excerpt
        failure_at = item.locators[-1:] if item.state == "failed" else []
        item.excerpt, item.locators = self._evidence(call, seen, output=True), _locators(call, seen)
        if passed is None:
            item.state = "skipped" if never_ran else "running" if seen.state == "running" else "unknown"
            item.note = {"skipped": " (did not run)", "unknown": " (result not seen)"}.get(item.state, "")
        else:
            item.attempts += 1
            item.failures += not passed
            item.state = "done" if passed else "failed"
            item.note = _attempts_note(item)
            self.tally.checks += 1
            if passed:
                item.locators += failure_at
                self._fixed_by(check, item)
            elif len(self.tally.check_failures) < 256 or check.key in self.tally.check_failures:
                self.tally.check_failures[check.key] = self.tally.check_failures.get(check.key, 0) + 1
        task.put(key, item)
        if not never_ran:
            task.last_check = task.clock

    def _fixed_by(self, check: Check, passing: Item) -> None:
        for item in self.task.items.values():
            if item.state == "failed" and item.check and covers(check, item.check):
                item.state, item.note = "done", " (failed, then passed in a wider run)"
                item.excerpt, item.last_failure = passing.excerpt, item.excerpt
                item.locators = [*passing.locators[:2], *item.locators[-1:]]

    def _attempt(self, call: OpenCall, stem: str, stands_for: str, seen: Observed) -> None:
        key = f"command {node_id('', stands_for)}"
        item = self.task.items.get(key) or Item(_first_record_id("command", call), "command", "", "unknown", "", [])
        if seen.state == "done":
            self._retried(stem)
        item.subject, item.stem, item.state = call.subject or "command", stem, seen.state
        item.excerpt = self._evidence(call, seen, output=seen.state == "failed")
        item.locators = _locators(call, seen)
        item.attempts += seen.state not in ("running", "skipped")
        item.failures += seen.state == "failed"
        item.note = _REFUSED if seen.state == "skipped" else _attempts_note(item).replace("passed", "worked")
        self.task.put(key, item)

    def _retried(self, stem: str) -> None:
        if self.tally.failed_calls or self.task.runs > 1:
            for item in self.task.items.values():
                if item.state == "failed" and item.kind == "command" and item.stem == stem:
                    item.state, item.note = "skipped", " (failed, then done another way)"

    def _edit(self, call: OpenCall, path: str, seen: Observed) -> None:
        path = self._relative(path)
        key = f"edit {path}"
        item = self.task.items.get(key)
        if item and item.state == "done" and seen.state != "done":
            return  # the earlier change stands, and this attempt changed nothing
        item = item or Item(_first_record_id("edit", call, path), "edit", path, "unknown", "", [])
        item.state, item.locators = seen.state, [call.at]
        item.attempts += seen.state == "done"
        item.note = f", {item.attempts} edits" if item.attempts > 1 else ""
        item.excerpt = f"Edited {path}{item.note}"
        if seen.state in ("failed", "skipped"):
            item.note = _REFUSED * (seen.state == "skipped")
            item.excerpt = f"Could not edit {path}\n{self.scrub.excerpt(seen.output, EXCERPT_BYTES)}"
            item.locators = _locators(call, seen)
        self.task.put(key, item)

    def _single(self, call: OpenCall, kind: Kind, subject: str, seen: Observed) -> None:
        evidence = self._evidence(call, seen, output=seen.state == "failed")
        item = Item(_first_record_id(kind, call), kind, one_line(subject), seen.state, evidence, _locators(call, seen))
        self.task.put(item.id, item)

    def _evidence(self, call: OpenCall, seen: Observed, *, output: bool) -> str:
        lines = [f"$ {call.text}" if call.command else call.text]
        if seen.exit_code is not None:
            lines.append(f"[exit {seen.exit_code}]")
        if output and seen.output:
            lines.append(self.scrub.excerpt(seen.output, EXCERPT_BYTES))
        elif seen.state == "failed" and not seen.at:
            lines.append("[the run ended before this call returned]")
        return "\n".join(lines)

    def _relative(self, path: str) -> str:
        path = posixpath.normpath(path)
        if self.cwd and path.startswith(self.cwd.rstrip("/") + "/"):
            return path[len(self.cwd.rstrip("/")) + 1 :]
        self.tally.visit(posixpath.dirname(path))
        return path


def _attempts_note(item: Item) -> str:
    if item.state == "done" and item.failures:
        return " (failed, then passed)" if item.failures == 1 else f" (failed {item.failures} times, then passed)"
    return f", {item.attempts} attempts" if item.state == "failed" and item.attempts > 1 else ""


def _first_record_id(kind: Kind, call: OpenCall, detail: str = "") -> str:
    return node_id(kind, f"{call.at.record_id} {call.at.call_id} {detail}")


def _locators(call: OpenCall, seen: Observed) -> list[Locator]:
    return [call.at, seen.at] if seen.at else [call.at]
