"""Decide what came of a command: whether it failed, how its checks went and what it shipped."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from canvasd.model.checks import Check, Deed
from canvasd.shell import forge, shipping
from canvasd.shell.command import Command, understand
from canvasd.shell.places import Place
from canvasd.shell.results import results_of
from canvasd.shell.shipping import Shipped
from canvasd.shell.summaries import blamed_in, echoed_commands, error_line, excerpt, signs_in
from canvasd.shell.tables import EFFECTS
from canvasd.shell.wiring import Wiring

# "cannot run here": the tool, script or module is not installed. "did not run": anything else kept it from starting.
NoResult = Literal["not seen", "did not run", "no tests ran", "pending", "timed out", "cannot run here"]

_EXIT_CODE = re.compile(r"(?i)\bexit(?:ed with)? (?:code|status):? (\d{1,3})\b")
_REFUSAL = re.compile(
    r"(?i)\b(?:user|tool use|command|request|approval|permission to|execution|exec|call)\b[^\n]{0,120}?"
    r"\b(?:rejected|denied|declined|interrupted|aborted|cancell?ed|blocked|requires approval|want to proceed)\b"
)
_BAD_FOLDER = re.compile(r"\bcd:(?:\d+:)? [^\n]{0,300}?(?i:no such file|can't cd)")
_INSTALL_FAILED = re.compile(r"ERESOLVE|EUSAGE|E404|ERR_PNPM_(?:FETCH|OUTDATED)|No matching distribution|No solution")
_COMPLAINT = re.compile(r"(?m)^(?:grep|rg|diff|cmp|fatal|error): |command not found|timed out")
_TIMED_OUT = re.compile(r"(?im)^\W{0,4}command timed out after")
_CONFLICT = re.compile(r"(?m)^CONFLICT \(|^Automatic merge failed")
_SHOW_BRANCH = {"git status", "git checkout", "git switch", "git worktree", "git branch", "git rev-parse"}
_INTERRUPTED = 130


@dataclass(frozen=True, slots=True)
class CheckRun:
    check: Check  # with what it was seen to run, and what failed
    passed: bool | None
    no_result: NoResult | None = None  # why `passed` is None
    error: str = ""  # the line that says why it failed, or cannot run here


@dataclass(frozen=True, slots=True)
class CommandResult:
    failed: bool
    runs: tuple[CheckRun, ...] = ()  # one for each of the command's checks
    scripted: tuple[CheckRun, ...] = ()  # the checks that a script which is itself none showed
    shipped: tuple[Shipped, ...] = ()
    conflict: bool = False
    branch: str | None = None
    deeds: tuple[Deed, ...] = ()  # seen to succeed
    failed_deeds: tuple[Deed, ...] = ()

    @property
    def checks(self) -> tuple[bool | None, ...]:
        return tuple(run.passed for run in self.runs)


def judge(
    command: Command, failed: bool | None, exit_code: int | None, output: str, *, whole: bool = True
) -> CommandResult:
    """`failed` is what the host said, or None if it has not. Unless the output is `whole`, silence shows nothing.

    Some hosts give no exit code, and some call any finished command a success.
    """
    failed = True if exit_code else failed
    text = excerpt(output)
    if failed and exit_code is None and (stated := _EXIT_CODE.search(f"{text[:200]}\n{text[-200:]}")):
        exit_code = int(stated[1])
    if failed and _never_started(command, exit_code, text):
        return CommandResult(True, tuple(CheckRun(check, None, "did not run") for check in command.checks))
    answered = bool(failed) and command.asks and _is_answer(command, exit_code, text)
    seen = _Seen(text, failed, answered, whole and failed is not None)
    runs = _runs(command, seen)
    scripted = _scripted(command, command.script, seen) if command.script and not (runs or command.attempts) else ()
    check_failed = any(run.passed is False for run in (*runs, *scripted))
    if failed and not check_failed and any(run.no_result in ("pending", "no tests ran") for run in runs):
        failed = None  # their exit code says just that
    unexplained = None if check_failed or answered else failed
    shipped = shipping.fates(command.attempts, command.attempt_wiring, text, unexplained)
    if command.script and not command.attempts and not scripted:
        shipped = shipping.shown_by_script(text)
    conflict = not EFFECTS.conflict_makers.isdisjoint(command.stems) and bool(_CONFLICT.search(text))
    went_wrong = check_failed or conflict or any(one.fate == "failed" for one in shipped)
    branch = forge.branch_shown(text) if shows_branch(command) else None
    if command.text in ("git branch --show-current", "git rev-parse --abbrev-ref HEAD") and not failed:
        branch = next((name for name in text.split()[:1] if name != "HEAD"), None)
    branch = branch or (command.new_branch if failed is False else None)
    return CommandResult(
        went_wrong or (bool(failed) and not answered), runs, scripted, tuple(shipped), conflict, branch
    )


def shows_branch(command: Command) -> bool:
    return not _SHOW_BRANCH.isdisjoint(command.stems)


@dataclass(frozen=True, slots=True)
class _Seen:
    text: str
    failed: bool | None
    answered: bool  # the failure is only a closing grep's or diff's "no"
    whole: bool

    def results(self, checks: tuple[Check, ...], wiring: tuple[Wiring, ...]) -> list[bool | None]:
        if not self.whole:
            wiring = tuple(
                replace(one, view="unknown", exposed=one.exposed and self.failed is not None) for one in wiring
            )
        return results_of(checks, wiring, self.text, bool(self.failed), self.answered)


def _never_started(command: Command, exit_code: int | None, text: str) -> bool:
    refused = exit_code is None and _REFUSAL.search(text, 0, 200)
    uninstalled = command.wiring and command.wiring[0].after_install and _INSTALL_FAILED.search(text)
    return bool(refused or uninstalled or exit_code == _INTERRUPTED or _BAD_FOLDER.search(text, 0, 600))


def _is_answer(command: Command, exit_code: int | None, text: str) -> bool:
    """Whether a closing grep or diff merely said no. A lone search that finds nothing also prints nothing."""
    if exit_code is None and command.stem in EFFECTS.searchers and "&&" not in command.text and ";" not in command.text:
        return text.strip().lower() in ("", "(no output)", "error")
    return exit_code in (None, 1) and not _COMPLAINT.search(text)


def _runs(command: Command, seen: _Seen) -> tuple[CheckRun, ...]:
    if not command.checks:
        return ()
    signs = signs_in(seen.text)
    inside = _echoed(command, seen.text).checks if any(check.suite is not None for check in command.checks) else ()
    runs = []
    results = seen.results(command.checks, command.wiring)
    stopped = range(0)  # the checks that a failure before them kept from running
    for index, (check, wired, passed) in enumerate(zip(command.checks, command.wiring, results, strict=True)):
        if check.suite is not None:
            own = [one for one in inside if len(command.checks) == 1 or one.kind in (check.kind, *check.includes)]
            check = replace(check, ran=tuple(one for one in own if one.key != check.key))
        if passed is None and index in stopped:
            runs.append(CheckRun(check, None, "did not run"))
            continue
        if passed is False:
            stopped = range(index + 1, index + 1 + wired.gates)
        runs.append(_ci_run(check, seen) if check.kind == "ci" else _run(check, passed, wired, seen, signs))
    return tuple(runs)


def _run(check: Check, passed: bool | None, wired: Wiring, seen: _Seen, signs: list[tuple[str, str]]) -> CheckRun:
    summed_up = any(sign in ("failed", "passed") and topic == check.kind for sign, topic in signs)
    if check.kind == "test" and ("empty", "test") in signs and not _ran_tests(seen.text, signs):
        return CheckRun(check, None, "no tests ran")
    if ("unstarted", "any") in signs and not summed_up and (passed is False or seen.text.count("\n") <= 2):
        return CheckRun(check, None, "cannot run here", error_line(seen.text))
    if passed is False and _TIMED_OUT.search(seen.text) and all(sign == "passed" for sign, _ in signs):
        return CheckRun(check, None, "timed out")
    if passed is None:
        return CheckRun(check, None, "not seen")
    if passed:
        return CheckRun(check, True)
    files, tests = blamed_in(seen.text)
    return CheckRun(
        replace(check, failed_files=files, failed_tests=tests), False, error=error_line(seen.text, check.kind)
    )


def _ran_tests(text: str, signs: list[tuple[str, str]]) -> bool:
    """A run of no tests can still close with a bare `OK` or `PASS`."""
    bare = len(re.findall(r"(?m)^(?:OK|PASS|\W{0,4}fail 0)$", text))
    told = [sign for sign, topic in signs if sign in ("failed", "symptom") and topic != "any"]
    return bool(told) or signs.count(("passed", "test")) > bare


def _ci_run(check: Check, seen: _Seen) -> CheckRun:
    state = forge.ci_state(seen.text)
    if state == "failed" and not shipping.shown_in(seen.text, "merge"):  # once merged, its CI is history
        return CheckRun(check, False, error=forge.ci_error(seen.text))
    if state in ("green", "passed"):
        return CheckRun(check, True)
    return CheckRun(check, None, "pending" if state == "pending" else "not seen")


def _echoed(command: Command, text: str) -> Command:
    """What a script says that it ran, as one command."""
    lines = echoed_commands(text, bare=any(stem.partition(" ")[0] in ("make", "just") for stem in command.stems))
    place = command.place
    folder = command.checks[0].folder if command.checks else place.folder(command.directory or "")
    return understand(" && ".join(lines), Place(folder, place.root))


def _scripted(command: Command, wired: Wiring, seen: _Seen) -> tuple[CheckRun, ...]:
    inner = _echoed(command, seen.text)
    if not wired.exposed or wired.followed:
        seen = replace(seen, failed=None, whole=False)
    return tuple(run for run in _runs(inner, seen) if run.passed is not None and run.check.suite is None)
