"""Tool calls and their results as steps. States come from what was observed, never from what was said."""

import posixpath
import re
from dataclasses import dataclass, replace

from canvasd.model.checks import Deed, Shipment
from canvasd.model.cut import EXCERPT_BYTES, cut_middle
from canvasd.model.events import Plan, State
from canvasd.model.project import TRUNKS
from canvasd.redact.scrub import Scrubber, one_line
from canvasd.session import logs
from canvasd.session.facts import Kind, Observed, OpenCall, Step, node_id
from canvasd.session.state import Session
from canvasd.shell import shipping
from canvasd.shell.command import Command
from canvasd.shell.places import is_within
from canvasd.shell.shipping import Shipped
from canvasd.shell.summaries import error_line
from canvasd.shell.verdict import CheckRun, CommandResult, judge, shows_branch

MAX_SANDBOXES = 8
MAX_PLAN_STEPS = 200
MAX_PULL_REQUESTS = 20

_JSON_ERROR = re.compile(r'"(?:error|message)": ?"((?:[^"\\]|\\.)+)"')
_NO_RESULT: dict[str | None, State] = {"did not run": "skipped", "cannot run here": "skipped", "pending": "pending"}
_FATES: dict[str, State] = {"done": "done", "failed": "failed", "idle": "skipped", "pending": "unknown"}


@dataclass(slots=True)
class Recorder:
    session: Session
    scrub: Scrubber

    def call(self, call: OpenCall, seen: Observed) -> None:
        if log := logs.read_by(self.session.logs, call, seen):
            self._outcomes(log.call, logs.judge_by(log, self._redacted(seen)), log.seen)
        if call.command:
            self._command(call, call.command, seen)
        elif call.action == "read":
            self._read(call, seen)
        else:
            needed = seen.state == "failed" or call.action == "delegation" or call.ships
            self._tool(call, self._redacted(seen) if needed else replace(seen, output=""))

    def plan(self, plan: Plan) -> None:
        session, at = self.session, plan.record.locate()
        states: dict[str, tuple[str, State | None]] = {}
        for step in plan.steps[:MAX_PLAN_STEPS]:
            text = self.scrub.line(step.text or "")
            states[text if step.key is None else self.scrub.line(step.key)] = text, step.state
        for key, known in session.plan.items() if plan.whole else ():
            states.setdefault(key, ("", "done" if known.state == "done" else "skipped"))
        for key, (text, state) in states.items():
            old = session.plan.get(key)
            if (text := old.subject if old else text) and (old is None or state not in (None, old.state)):
                session.plan[key] = Step("plan", text, text, state or "pending", text, [at])
                session.record(session.plan[key])
        session.plan = dict(list(session.plan.items())[-MAX_PLAN_STEPS:])

    def _tool(self, call: OpenCall, seen: Observed) -> None:
        if call.action == "edit" and call.paths:
            for path in call.paths:
                self._edit(call, path, seen)
        elif call.action == "delegation":
            key, idle = f"{call.at.record_id} {call.at.call_id}", seen.calls == 0 and seen.state == "done"
            step = self._add("subagent", key, call.subject or "subagent", call, seen, with_output=idle)
            step.trait = "made no call" if idle else None
            for shipped in shipping.reported_in(seen.output) if seen.state == "done" and not idle else ():
                self._shipment(call, shipped, seen)
        elif call.ships and (seen.state in ("done", "failed") or shipping.shown_in(seen.output, call.ships.kind)):
            shipped = shipping.connector_fate(call.ships, call.subject, seen.output, seen.state == "failed")
            self._shipment(call, shipped, seen)
        elif call.deed:
            self._deed(call, call.deed, seen)
        else:
            self._add("command", node_id("", call.text), call.subject, call, seen).stem = call.subject.partition(" ")[0]

    def _command(self, call: OpenCall, command: Command, seen: Observed) -> None:
        session = self.session
        telling = command.has_outcome or seen.state == "failed" or shows_branch(command) or "gh pr" in command.stems
        seen = logs.with_log(session.logs, call, self._redacted(seen) if telling else replace(seen, output=""))
        result = _judge(call, command, seen)
        if self._is_in_sandbox(command):
            result = CommandResult(False)
        if seen.state == "failed" or result.failed:
            seen = replace(seen, state="failed" if result.failed else "done")
        if seen.state != "skipped":
            self._forge(call, command, result, seen)
        if command.role == "read" and seen.state != "running" and not call.job:
            self._read(call, seen)
            return
        for path in command.writes if seen.state == "done" or (command.checks and seen.state != "skipped") else ():
            self._edit(call, command.place.absolute(path), Observed("done", time=seen.time))
        self._outcomes(call, result, seen)
        if command.stash and seen.state != "skipped":
            session.stashed = command.stash == "on"
        fates = [run.passed is False or run.no_result == "cannot run here" for run in (*result.runs, *result.scripted)]
        fates += [one.fate == "failed" for one in result.shipped if one.fate != "pending"]
        fates += [True] * len(result.failed_deeds) + [False] * len(result.deeds)
        if seen.state == "failed" and (result.conflict or not any(fates)):
            part = command.conflicting if result.conflict else command.last
            step = self._add("command", node_id("", call.text), part.text, call, seen)
            step.stem, step.trait = part.stem, "conflict" if result.conflict else None
        elif command.formats or not (command.checks or (not call.job and (fates or command.role == "edit"))):
            step = self._add("command", node_id("", call.text), call.subject, call, replace(seen, output=""))
            step.stem, step.trait = command.stem, "formats" if command.formats else None

    def _forge(self, call: OpenCall, command: Command, result: CommandResult, seen: Observed) -> None:
        """The branch and the pull requests that it shows. A look can show that a merge which was tried has happened."""
        if run := self.session.run:
            run.risky |= command.risky
            # Going back to the trunk once the work is merged does not change where it was done.
            if result.branch and not (run.branch and result.branch in TRUNKS):
                run.branch = one_line(result.branch)
            run.pull_requests = list(dict.fromkeys([*run.pull_requests, *command.pull_requests]))[-MAX_PULL_REQUESTS:]
        if "gh pr" in command.stems and not command.attempts and shipping.shown_in(seen.output, "merge"):
            looked_at = {each.number for each in command.pull_requests}
            steps = [*(self.session.task.steps if self.session.task else ()), *(run.steps if run else ())]
            for tried in {step.shipment for step in steps if step.shipment and step.state != "done"}:
                if tried.kind == "merge" and (tried.ref in looked_at or not (tried.ref and looked_at)):
                    self._shipment(call, Shipped(tried), replace(seen, state="done"))

    def _is_in_sandbox(self, command: Command) -> bool:
        sandboxes = self.session.sandboxes
        if command.sandbox and command.sandbox not in sandboxes:
            sandboxes[:] = [*sandboxes[1 - MAX_SANDBOXES :], command.sandbox]
        folder = command.place.absolute(command.directory or "")
        prepares = command.sandbox is not None and command.role not in ("check", "commit") and not command.attempts
        return prepares or any(is_within(folder, sandbox) for sandbox in sandboxes)

    def _outcomes(self, call: OpenCall, result: CommandResult, seen: Observed) -> None:
        for run in (*result.runs, *result.scripted):
            self._check(call, run, seen)
        for shipped in result.shipped:
            self._shipment(call, shipped, seen)
        for deed in result.deeds:
            self._deed(call, deed, replace(seen, state="done"))
        for deed in result.failed_deeds:
            self._deed(call, deed, replace(seen, state="failed"))

    def _check(self, call: OpenCall, run: CheckRun, seen: Observed) -> None:
        check = run.check
        unseen = "running" if seen.state == "running" else _NO_RESULT.get(run.no_result, "unknown")
        state: State = unseen if run.passed is None else "done" if run.passed else "failed"
        step = self._add("check", check.key, check.text, call, replace(seen, state=state), with_output=True)
        step.check, step.error, step.trait = check, one_line(run.error), "stashed" if self.session.stashed else None
        step.no_result = "" if state == "running" else seen.no_result or run.no_result or ""
        if check.kind == "deploy" and "status" not in check.tool and run.passed:
            url = next((shown.url for shown in shipping.shown_in(seen.output, "deploy")), None)
            step.shipment = Shipment("deploy", step.subject, url)

    def _shipment(self, call: OpenCall, shipped: Shipped, seen: Observed) -> None:
        shipment, worked = replace(shipped.shipment, label=one_line(shipped.shipment.label)), shipped.fate == "done"
        kind: Kind = "commit" if shipment.kind == "commit" else "shipment"
        name = (shipment.ref or f"{call.at.record_id} {shipment.label}") if worked else "tried"
        key = f"{shipment.kind} {name[:7] if shipment.ref and worked else name}"
        subject = f"{'open' if shipment.kind == 'pr' else shipment.kind} {shipment.label}"
        seen = replace(seen, state=_FATES[shipped.fate])
        step = self._add(kind, key, subject if worked else shipped.text, call, seen)
        step.shipment, step.trait = shipment, "amends" if shipped.amends else None
        step.no_result = {"idle": "nothing to do", "pending": "not seen"}.get(shipped.fate, "")

    def _deed(self, call: OpenCall, deed: Deed, seen: Observed) -> None:
        self._add("action", f"{call.at.record_id} {call.at.call_id} {deed.label}", deed.label, call, seen).deed = deed

    def _edit(self, call: OpenCall, path: str, seen: Observed) -> None:
        path, root = posixpath.normpath(path), (self.session.task_root or "").rstrip("/")
        if root and path.startswith(f"{root}/"):
            path = path[len(root) + 1 :]
        elif self.session.run:
            self.session.run.visit(posixpath.dirname(path))
        step = self._add("edit", path, path, call, seen)
        if seen.state in ("failed", "skipped"):
            step.excerpt = f"Could not edit {path}\n{cut_middle(seen.output, EXCERPT_BYTES)}"
        else:
            step.excerpt, step.locators = f"Edited {path}", [call.at]

    def _read(self, call: OpenCall, seen: Observed) -> None:
        state: State = seen.state if seen.state in ("failed", "running") else "done"
        self._add("read", call.subject, call.subject, call, Observed(state))
        if self.session.run:
            self.session.run.reads += 1

    def _add(
        self, kind: Kind, key: str, subject: str, call: OpenCall, seen: Observed, with_output: bool = False
    ) -> Step:
        evidence = call.evidence(seen, output=with_output or seen.state == "failed")
        step = Step(kind, key, one_line(subject), seen.state, evidence, call.locators(seen), _error(seen))
        step.no_result, step.time = seen.no_result, seen.time
        self.session.record(step)
        return step

    def _redacted(self, seen: Observed) -> Observed:
        return replace(seen, output=self.scrub.whole(seen.output, logs.MAX_OUTPUT))


def _judge(call: OpenCall, command: Command, seen: Observed) -> CommandResult:
    if seen.state == "skipped":
        return CommandResult(False, tuple(CheckRun(check, None, "did not run") for check in command.checks))
    failed = {"done": False, "failed": True}.get(seen.state)
    result = judge(command, failed, seen.exit_code, seen.output, whole=not call.in_file)
    if seen.state == "running":  # only what has left the machine is certain so far
        runs = tuple(CheckRun(check, None, "pending") for check in command.checks)
        return CommandResult(False, runs, shipped=tuple(one for one in result.shipped if one.fate == "done"))
    return result


def _error(seen: Observed) -> str:
    if seen.state != "failed":
        return ""
    stated = _JSON_ERROR.search(seen.output, 0, 2000) if seen.output.startswith("{") else None
    return one_line(stated[1] if stated else error_line(seen.output))
