"""Tool calls and their results as items of the task. States come from what was observed, never from what was said."""

import posixpath
import re
from dataclasses import dataclass, replace

from canvasd.model.checks import Shipment
from canvasd.model.cut import EXCERPT_BYTES
from canvasd.model.events import Plan, State
from canvasd.session import logs
from canvasd.session.checking import record_check, record_stash, record_tidying
from canvasd.session.open_call import Observed, OpenCall
from canvasd.session.run import Tally
from canvasd.session.scrub import Scrubber, one_line
from canvasd.session.shipping import record_branch, record_shipment, settle_merges
from canvasd.session.task import Item, Kind, Task, node_id
from canvasd.shell import Command, CommandResult, error_line, judge, shipping
from canvasd.shell.places import is_within
from canvasd.shell.tables import EFFECTS
from canvasd.shell.verdict import CheckRun, shows_branch

MAX_SANDBOXES = 8
MAX_PLAN_STEPS = 200

_JSON_ERROR = re.compile(r'"(?:error|message)": ?"((?:[^"\\]|\\.)+)"')
_ROUTINE_STEP = re.compile(
    r"(?i)(?:make |apply |write |give )?(?:the |a )?(?:edit|fix|change)s?(?: it| the (?:files?|code|bug))?\W*$"
    r"|(?:re-?)?run (?:the |all )?(?:unit )?tests?\W*$"
    r"|(?:test|verify|report|summari[sz]e)(?: it| back| the \w+| results?)?\W*$"
    r"|(?:修改|编辑|編輯|(?:运行|執行|跑)?(?:测试|測試)|回報|汇报|报告|報告)\W*$"
)


@dataclass(slots=True)
class Work:
    task: Task
    tally: Tally
    scrub: Scrubber
    cwd: str | None

    def record(self, call: OpenCall, seen: Observed) -> None:
        self.task.has_work = True
        if log := logs.read_by(self.task, call, seen):
            self._outcomes(log.call, logs.judge_by(log, self._redacted(seen)), log.seen)
        if call.command:
            self.task.unread_calls += call.command.unread and seen.state not in ("running", "skipped")
            self._command(call, call.command, seen)
            return
        if call.action == "read":
            self._read(call, seen.state)
            return
        self._count(seen.state)
        if seen.state == "failed" or call.action == "delegation" or call.ships:
            seen = self._redacted(seen)
        if call.action == "edit" and call.paths:
            for path in call.paths:
                self._edit(call, path, seen)
        elif call.action == "delegation":
            self._delegation(call, seen)
        elif call.ships and (seen.state in ("done", "failed") or shipping.shown_in(seen.output, call.ships.kind)):
            self._connector(call, call.ships, seen)
        else:
            self._attempt(call, call.subject, call.subject.partition(" ")[0], seen)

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

    def _read(self, call: OpenCall, state: State) -> None:
        self.task.fold("reads").add(call.subject, "failed" if state == "failed" else "done", [call.at])

    def _redacted(self, seen: Observed) -> Observed:
        return replace(seen, output=self.scrub.whole(seen.output, logs.MAX_OUTPUT))

    def _command(self, call: OpenCall, command: Command, seen: Observed) -> None:
        looks = command.role == "read" and seen.state != "running" and _command_key(call) not in self.task.items
        telling = command.role != "read" or seen.state == "failed" or shows_branch(command) or "gh pr" in command.stems
        seen = logs.with_log(self.task, call, self._redacted(seen) if telling else replace(seen, output=""))
        verdict = _judge(call, command, seen)
        if self._is_in_sandbox(command):
            verdict = CommandResult(verdict.failed)
        if seen.state == "failed" or verdict.failed:
            seen = replace(seen, state="failed" if verdict.failed else "done")
        if seen.state != "skipped":
            record_branch(self.task, command, verdict)
            settle_merges(self.task, call, command, seen)
        if looks:
            self._read(call, seen.state)
            return
        self._count(seen.state)
        self.tally.risky |= command.risky and seen.state != "skipped"
        if seen.state == "done" or (command.checks and seen.state != "skipped"):
            for path in command.writes:
                self._edit(call, command.place.absolute(path), Observed("done"))
        if seen.state == "done" or verdict.shipped:
            self._done_another_way(command.stems if seen.state == "done" else ("git commit",))
        if seen.state == "done":
            record_tidying(self.task, command)
        self._outcomes(call, verdict, seen)
        if seen.state != "skipped":
            record_stash(self.task, command)
        explained = any(run.passed is False for run in (*verdict.runs, *verdict.scripted))
        explained |= any(one.fate == "failed" for one in verdict.shipped)
        if seen.state == "failed" and (verdict.conflict or not explained):
            part = command.conflicting if verdict.conflict else command.last
            item = self._attempt(call, part.text, part.stem, seen)
            item.conflict, item.aside = verdict.conflict, self._is_in_sandbox(command)
        elif any(one.fate != "pending" for one in verdict.shipped) and seen.state != "running":
            self.task.items.pop(_command_key(call), None)  # its shipments stand for it
        elif not command.checks and (seen.state != "done" or command.role != "edit" or call.job):
            self._attempt(call, call.subject, command.stem, seen)

    def _is_in_sandbox(self, command: Command) -> bool:
        sandboxes = self.task.sandboxes
        if command.sandbox and command.sandbox not in sandboxes:
            sandboxes[:] = [*sandboxes[1 - MAX_SANDBOXES :], command.sandbox]
        folder = command.place.absolute(command.directory or "")
        prepares = command.sandbox is not None and command.role not in ("check", "commit") and not command.attempts
        return prepares or any(is_within(folder, sandbox) for sandbox in sandboxes)

    def _outcomes(self, call: OpenCall, verdict: CommandResult, seen: Observed) -> None:
        for run in (*verdict.runs, *verdict.scripted):
            record_check(self.task, self.tally, call, run, seen)
        for shipped in verdict.shipped:
            record_shipment(self.task, call, shipped, seen)

    def _delegation(self, call: OpenCall, seen: Observed) -> None:
        subject, evidence = one_line(call.subject or "subagent"), call.evidence(seen, output=seen.state == "failed")
        item = Item(_first_record_id("subagent", call), "subagent", subject, seen.state, evidence, call.locators(seen))
        item.note, item.error = seen.note, _error(seen)
        self.task.put(item.id, item)
        for shipped in shipping.reported_in(seen.output) if seen.state == "done" else ():
            record_shipment(self.task, call, shipped, seen)

    def _connector(self, call: OpenCall, plan: Shipment, seen: Observed) -> None:
        shipped = shipping.connector_fate(plan, call.subject, seen.output, seen.state == "failed")
        self.task.items.pop(_command_key(call), None)
        record_shipment(self.task, call, shipped, seen)

    def _attempt(self, call: OpenCall, subject: str, stem: str, seen: Observed) -> Item:
        key = _command_key(call)
        item = self.task.items.get(key) or Item(_first_record_id("command", call), "command", "", "unknown", "", [])
        if item.state == "failed" and seen.state == "skipped":
            return item  # a refusal to try again mends nothing
        if seen.state == "done" and not call.command:
            self._done_another_way((stem,))
        elif seen.state == "failed":
            self._tried_again(item, stem)
        item.subject, item.stem, item.state, item.error = subject or "command", stem, seen.state, _error(seen)
        item.excerpt, item.locators = call.evidence(seen, output=seen.state == "failed"), call.locators(seen)
        item.attempts += seen.state in ("done", "failed")
        item.failures += seen.state == "failed"
        item.note = seen.note or item.attempts_note().replace("passed", "worked")
        return self.task.put(key, item)

    def _failed_commands(self) -> list[Item]:
        return [item for item in self.task.items.values() if item.state == "failed" and item.kind == "command"]

    def _tried_again(self, item: Item, stem: str) -> None:
        """Of several failed spellings of one command, the last stands for all."""
        for earlier in self._failed_commands():
            if earlier.stem == stem and earlier is not item and stem not in EFFECTS.probes:
                earlier.state, earlier.note = "skipped", " (failed, then tried another way)"
                item.failures += earlier.failures

    def _done_another_way(self, stems: tuple[str, ...]) -> None:
        resolves = not EFFECTS.conflict_enders.union(EFFECTS.conflict_makers).isdisjoint(stems)
        for item in self._failed_commands():
            if item.stem in stems or (item.conflict and resolves):
                item.state, item.error = "skipped", ""
                item.note = " (conflicted, then resolved)" if item.conflict else " (failed, then done another way)"

    def _edit(self, call: OpenCall, path: str, seen: Observed) -> None:
        path = self._relative(path)
        key = f"edit {path}"
        item = self.task.items.get(key)
        if item and item.state == "done" and seen.state != "done":
            return  # the earlier change stands, and this attempt changed nothing
        item = item or Item(_first_record_id("edit", call, path), "edit", path, "unknown", "", [])
        item.state, item.locators, item.error = seen.state, [call.at], _error(seen)
        if seen.state == "done" and not item.attempts:
            self.task.touch([path])
        item.attempts += seen.state == "done"
        item.note = f", {item.attempts} edits" if item.attempts > 1 else ""
        item.excerpt = f"Edited {path}{item.note}"
        if seen.state in ("failed", "skipped"):
            item.note = seen.note
            item.excerpt = f"Could not edit {path}\n{self.scrub.excerpt(seen.output, EXCERPT_BYTES)}"
            item.locators = call.locators(seen)
        self.task.put(key, item)

    def _relative(self, path: str) -> str:
        path = posixpath.normpath(path)
        if self.cwd and path.startswith(self.cwd.rstrip("/") + "/"):
            return path[len(self.cwd.rstrip("/")) + 1 :]
        self.tally.visit(posixpath.dirname(path))
        return path


def _judge(call: OpenCall, command: Command, seen: Observed) -> CommandResult:
    if seen.state == "skipped":
        return CommandResult(False, tuple(CheckRun(check, None, "did not run") for check in command.checks))
    failed = {"done": False, "failed": True}.get(seen.state)
    verdict = judge(command, failed, seen.exit_code, seen.output, whole=not call.in_file)
    if seen.state == "running":  # only what has left the machine is certain so far
        runs = tuple(CheckRun(check, None, "pending") for check in command.checks)
        return CommandResult(False, runs, shipped=tuple(one for one in verdict.shipped if one.fate == "done"))
    return verdict


def _error(seen: Observed) -> str:
    if seen.state != "failed":
        return ""
    stated = _JSON_ERROR.search(seen.output, 0, 2000) if seen.output.startswith("{") else None
    return one_line(stated[1] if stated else error_line(seen.output))


def _command_key(call: OpenCall) -> str:
    return f"command {node_id('', call.text)}"


def _first_record_id(kind: Kind, call: OpenCall, detail: str = "") -> str:
    return node_id(kind, f"{call.at.record_id} {call.at.call_id} {detail}")
