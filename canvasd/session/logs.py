"""Judge a command by output that later calls read: a background job's log, a poll, or a file that it wrote."""

import re
from dataclasses import dataclass, field, replace

from canvasd.model.cut import cut_middle
from canvasd.session.facts import Observed, OpenCall
from canvasd.shell.verdict import CommandResult, judge

MAX_LOGS = 8
MAX_OUTPUT = 12_000

_LINE_NUMBER = re.compile(r"(?m)^ *\d{1,7}(?:\t|→|: ?|\| ?)")


@dataclass(slots=True)
class Log:
    """A command whose output a later call may read, with all that has been seen of it."""

    call: OpenCall
    seen: Observed
    told: list[str] = field(default_factory=list)  # the failures that it has shown, which are news only once

    def is_named(self, files: tuple[str, ...], read: str) -> bool:
        return any(name in files or read.endswith((f"/{name}", f" {name}")) for name in self.call.logs)

    def is_outdated_by(self, logs: tuple[str, ...], keys: set[str]) -> bool:
        """Whether a later command writes to the same file, or runs the same check."""
        checks = self.call.command.checks if self.call.command else ()
        return not set(logs).isdisjoint(self.call.logs) or any(check.key in keys for check in checks)


def with_log(logs: list[Log], call: OpenCall, seen: Observed) -> Observed:
    """Remember a call whose output may be read later, and add what has been read of it so far."""
    if log := next((log for log in logs if log.call.at == call.at), None):
        log.seen = replace(seen, output=_joined(log.seen.output, seen.output))
        return log.seen
    if call.command and call.command.role != "read" and seen.state != "skipped":
        keys = {check.key for check in call.command.checks}
        logs[:] = [log for log in logs if not log.is_outdated_by(call.logs, keys)][1 - MAX_LOGS :]
        if call.logs or seen.state == "running":
            logs.append(Log(call, seen))
    return seen


def read_by(logs: list[Log], call: OpenCall, seen: Observed) -> Log | None:
    reads = call.action == "read" or (call.command is not None and call.command.role == "read")
    if not (reads and seen.output and seen.state in ("done", "unknown", "running")):
        return None
    names = call.command.logs if call.command else ()
    return next((log for log in reversed(logs) if log.is_named(names, call.text)), None)


def judge_by(log: Log, read: Observed) -> CommandResult:
    """What is news about the log's command, now that this has been read of it."""
    assert log.call.command
    output = _joined(log.seen.output, _LINE_NUMBER.sub("", read.output))
    log.seen = replace(log.seen, at=read.at or log.seen.at, output=output)
    failed = {"done": False, "failed": True}.get(log.seen.state)
    verdict = judge(log.call.command, failed, log.seen.exit_code, output, whole=False)
    over = log.seen.state != "running"  # until then, a suite that has passed so far may yet fail
    settled = [run for run in verdict.runs if run.passed is False or (run.passed and over)]
    runs = [run for run in settled if run.check.key not in log.told]
    shipped = [one for one in verdict.shipped if one.text not in log.told]
    log.told += [run.check.key for run in runs if not run.passed]
    log.told += [one.text for one in shipped if one.fate == "failed"]
    return replace(verdict, runs=tuple(runs), shipped=tuple(shipped))


def _joined(earlier: str, later: str) -> str:
    """A poll gives only what is new, and a second look at a file gives it all again."""
    return cut_middle(later if earlier.strip() in later else f"{earlier}\n{later}", MAX_OUTPUT)
