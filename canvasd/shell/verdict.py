"""Decide what came of a command: whether it failed, how its checks went and what it shipped."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from canvasd.model.checks import Check, Deed
from canvasd.shell import deeds, forge, shipping
from canvasd.shell.command import Command, understand
from canvasd.shell.places import Place
from canvasd.shell.results import GOOD_SIGNS, is_in_trouble, results_of
from canvasd.shell.shipping import Shipped
from canvasd.shell.summaries import Sign, blamed_in, closing_signs, echoed_commands, error_line, excerpt, signs_in
from canvasd.shell.tables import EFFECTS, SUMMARIES, shows
from canvasd.shell.wiring import Seen, View, Wiring

# "cannot run here": the tool, script or module is not installed. "did not run": anything else kept it from starting.
NoResult = Literal["not seen", "did not run", "no tests ran", "pending", "timed out", "cannot run here"]

_EXIT_CODE = re.compile(r"(?i)\bexit(?:ed with)? (?:code|status):? (\d{1,3})\b")
_REFUSAL = re.compile(
    r"(?i)\b(?:user|tool use|command|request|approval|permission to|execution|exec|call)\b[^\n]{0,120}?"
    r"\b(?:rejected|denied|declined|interrupted|aborted|cancell?ed|blocked|requires approval|want to proceed)\b"
)
_BAD_FOLDER = re.compile(r"\bcd:(?:\d+:)? [^\n]{0,300}?(?i:no such file|can't cd)")
_INSTALL_FAILED = re.compile(r"ERESOLVE|EUSAGE|E404|ERR_PNPM_(?:FETCH|OUTDATED)|No matching distribution|No solution")
_COMPLAINT = re.compile(r"(?m)^(?:grep|rg|diff|cmp|fatal|error|bash|zsh(?::\d+)?): |command not found|timed out")
_ALL_SKIPPED = re.compile(r"(?m)^Ran (\d+) tests? in .*\s+OK \(skipped=\1\)")
_BARE_PASS = re.compile(r"(?m)^(?:OK(?: \(skipped=\d+\))?|PASS|\W{0,4}(?:fail 0|TEST SUCCEEDED \*\*))$")
_UNSTARTED: dict[str, NoResult] = {"missing": "cannot run here", "miscalled": "did not run"}
_QUIET = re.compile(r"(?i)|.{0,30}(?:no output|\bexit\w*\b.{0,20}\d)\W*")
_CONFLICT = re.compile(r"(?m)^CONFLICT \(|^Automatic merge failed")
_SHOW_BRANCH = {"git status", "git checkout", "git switch", "git worktree", "git branch", "git rev-parse"}
_CI_PENDING, _TIMED_OUT, _INTERRUPTED = 8, 124, 130  # exit codes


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
    timed_out = failed is not False and (exit_code == _TIMED_OUT or shows(text, SUMMARIES.timeouts))
    if failed and not timed_out and _never_started(command, exit_code, text):
        return CommandResult(True, tuple(CheckRun(check, None, "did not run") for check in command.checks))
    answered = bool(failed) and command.asks and not timed_out and _is_answer(command, exit_code, text)
    seen = Seen(text, None if answered or timed_out else failed, whole and not timed_out, command.labels)
    runs = _runs(command, seen, exit_code)
    if timed_out:
        runs = tuple(CheckRun(run.check, None, "timed out") if _may_be_cut_off(run, runs) else run for run in runs)
    scripted = _scripted(command, command.script, seen) if command.script and not (runs or command.attempts) else ()
    check_failed = any(run.passed is False for run in (*runs, *scripted))
    check_failed |= sum(run.no_result == "not seen" for run in runs) > 1 and is_in_trouble(seen)  # one of them did
    if failed and not check_failed and any(run.no_result in ("pending", "no tests ran") for run in runs):
        failed = None  # their exit code says just that
    if seen.failed and (check_failed or not failed):
        seen = replace(seen, failed=None)
    shipped = shipping.fates(command.attempts, command.attempt_wiring, command.stems, seen)
    if command.script and not command.attempts and not scripted:
        shipped = shipping.shown_by_script(text)
    conflict = not EFFECTS.conflict_makers.isdisjoint(command.stems) and bool(_CONFLICT.search(text))
    went_wrong = check_failed or conflict or any(one.fate == "failed" for one in shipped)
    done, undone = deeds.outcomes(command.deeds, command.deed_wiring, seen) if command.deeds else ((), ())
    undone = () if check_failed else undone  # the errors are that check's
    went_wrong |= bool(undone) or (bool(failed) and not answered)
    branch = _branch(command, text, failed)
    return CommandResult(went_wrong, runs, scripted, tuple(shipped), conflict, branch, done, undone)


def _branch(command: Command, text: str, failed: bool | None) -> str | None:
    branch = forge.branch_shown(text) if shows_branch(command) else None
    if command.text in ("git branch --show-current", "git rev-parse --abbrev-ref HEAD") and not failed:
        branch = next((name for name in text.split()[:1] if name != "HEAD"), None)
    return branch or (command.new_branch if failed is False else None)


def shows_branch(command: Command) -> bool:
    return not _SHOW_BRANCH.isdisjoint(command.stems)


def _may_be_cut_off(run: CheckRun, runs: tuple[CheckRun, ...]) -> bool:
    """A suite that had passed so far may not have been at its end."""
    return run.no_result == "not seen" or (run is runs[-1] and run.passed is True)


def _never_started(command: Command, exit_code: int | None, text: str) -> bool:
    refused = exit_code is None and _REFUSAL.search(text, 0, 200)
    uninstalled = command.wiring and command.wiring[0].after_install and _INSTALL_FAILED.search(text)
    return bool(refused or uninstalled or exit_code == _INTERRUPTED or _BAD_FOLDER.search(text, 0, 600))


def _is_answer(command: Command, exit_code: int | None, text: str) -> bool:
    """Whether a closing grep or diff merely said no. A lone search that finds nothing also prints nothing."""
    if exit_code is None and command.stem in EFFECTS.searchers and "&&" not in command.text and ";" not in command.text:
        return text.strip().lower() in ("", "(no output)", "error")
    return exit_code in (None, 1) and not _COMPLAINT.search(text)


def _runs(command: Command, seen: Seen, exit_code: int | None = None) -> tuple[CheckRun, ...]:
    if not command.checks:
        return ()
    inside = _echoed(command, seen.text).checks if any(check.suite is not None for check in command.checks) else ()
    runs = []
    results = results_of(command.checks, command.wiring, seen)
    stopped = range(0)  # the checks that a failure before them kept from running
    for index, (check, wired, passed) in enumerate(zip(command.checks, command.wiring, results, strict=True)):
        if check.suite is not None:
            own = [one for one in inside if len(command.checks) == 1 or one.kind in (check.kind, *check.includes)]
            check = replace(check, ran=tuple(one for one in own if one.key != check.key))
        if passed is None and (index in stopped or (wired.conditional and _is_quiet(seen))):
            runs.append(CheckRun(check, None, "did not run"))
            continue
        if passed is False:
            stopped = range(index + 1, index + 1 + wired.gates)
        if check.kind == "ci":
            runs.append(_ci_run(check, wired, seen, exit_code, by_exit=command.exits_by_ci))
        else:
            runs.append(_run(check, passed, wired, seen))
    return tuple(runs)


def _run(check: Check, passed: bool | None, wired: Wiring, seen: Seen) -> CheckRun:
    if passed and check.kind == "deploy" and not wired.followed and shipping.is_queued(seen.text, "deploy"):
        return CheckRun(check, None, "pending")
    if passed and seen.text.count("\n") > 2 and (check.kind != "test" or _ends_well(seen.text)):
        return CheckRun(check, True)
    signs = signs_in(seen.text)
    if check.kind == "test" and _ran_no_tests(passed, wired.shown(seen), seen.text, signs):
        return CheckRun(check, None, "no tests ran")
    summed_up = any(sign in ("failed", *GOOD_SIGNS) and topic == check.kind for sign, topic in signs)
    for sign, reason in _UNSTARTED.items():
        if (sign, "any") in signs and not summed_up and (not passed or seen.text.count("\n") <= 2):
            return CheckRun(check, None, reason, error_line(seen.text))
    if passed is not False:
        return CheckRun(check, passed, None if passed else "not seen")
    files, tests = blamed_in(seen.text)
    check = replace(check, failed_files=files, failed_tests=tests)
    return CheckRun(check, False, error=error_line(seen.text, check.kind))


def _ends_well(text: str) -> bool:
    """Then the rest of it need not be read."""
    signs = closing_signs(text)
    return any(sign in GOOD_SIGNS and topic == "test" for sign, topic in signs) and not _BARE_PASS.search(text)


def _ran_no_tests(passed: bool | None, view: View, text: str, signs: list[Sign]) -> bool:
    skipped = _ALL_SKIPPED.search(text)
    hollow = ("hollow", "test") in signs and passed is not False and view == "all"
    if not (skipped or hollow or ("empty", "test") in signs):
        return False
    bare = len(_BARE_PASS.findall(text))  # a run of no tests can still close with one
    told = any(sign in ("failed", "symptom") and topic != "any" for sign, topic in signs)
    return not told and sum(sign in GOOD_SIGNS and topic == "test" for sign, topic in signs) <= bare


def _is_quiet(seen: Seen) -> bool:
    return all(line in seen.labels or _QUIET.fullmatch(line) for line in seen.text.splitlines())


def _ci_run(check: Check, wired: Wiring, seen: Seen, exit_code: int | None, *, by_exit: bool) -> CheckRun:
    state, exited_well = forge.ci_state(seen.text), wired.exited_well(seen) if by_exit else None
    if by_exit and wired.owns_failure(seen):
        exited_well = False
    if exited_well is False and state is None and wired.hushed:  # with its output shown, it would have said so
        state = "pending" if exit_code == _CI_PENDING else "failed" if _is_quiet(seen) else None
    merged = shipping.shown_in(seen.text, "merge")  # then its CI is history
    if state == "failed" and not exited_well and not merged:
        return CheckRun(check, False, error=forge.ci_error(seen.text))
    whole = wired.shown(seen) == "all" and exited_well is not False
    if state == "green" or (state == "passed" and whole) or (exited_well and state in (None, "passed", "pending")):
        return CheckRun(check, True)
    return CheckRun(check, None, "pending" if state == "pending" else "not seen")


def _echoed(command: Command, text: str) -> Command:
    """What a script says that it ran, as one command."""
    lines = echoed_commands(text, bare=any(stem.partition(" ")[0] in ("make", "just") for stem in command.stems))
    place = command.place
    folder = command.checks[0].folder if command.checks else place.folder(command.directory or "")
    return understand(" && ".join(lines), Place(folder, place.root))


def _scripted(command: Command, wired: Wiring, seen: Seen) -> tuple[CheckRun, ...]:
    inner = _echoed(command, seen.text)
    if not wired.exposed or wired.followed:
        seen = replace(seen, failed=None, whole=False)
    return tuple(run for run in _runs(inner, seen) if run.passed is not None and run.check.suite is None)
