"""Decide how a command went, from its exit code, its wiring and what it printed."""

import re
from dataclasses import dataclass

from canvasd.model.checks import Check
from canvasd.shell.command import Command, Wiring
from canvasd.shell.summaries import excerpt, signs_in
from canvasd.shell.tables import EFFECTS

_EXIT_CODE = re.compile(r"(?i)\bexit(?:ed with)? (?:code|status):? (\d{1,3})\b")
_NEVER_RAN = re.compile(
    r"(?i)\b(?:user|tool use|command|request|approval|permission to|execution|exec|call)\b[^\n]{0,120}?"
    r"\b(?:rejected|denied|declined|interrupted|aborted|cancell?ed|blocked|requires approval|want to proceed)\b"
)
_BAD_FOLDER = re.compile(r"\bcd:(?:\d+:)? [^\n]{0,300}?(?i:no such file|can't cd)")
_INSTALL_FAILED = re.compile(r"ERESOLVE|EUSAGE|E404|ERR_PNPM_(?:FETCH|OUTDATED)|No matching distribution|No solution")
_COMPLAINT = re.compile(r"(?m)^(?:grep|rg|diff|cmp|fatal|error): |command not found|timed out")
_TROUBLE = re.compile(
    r"(?<!\b0 )(?<!\bno )\b(?:errors?|fail(?:ed|ures?|s)?|fatal|cannot|denied|killed|abort\w*)\b(?![./_-]\w)"
)
_COMMIT = re.compile(r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] ")
_LOGGED_COMMIT = re.compile(r"(?m)^([0-9a-f]{7,40}) (?:\([^)\n]{0,200}\) )?(.*)")
_COMPILER_LIKE = frozenset({"build", "lint", "typecheck"})
_CLOSING_LINES = 15  # after exit code 0, only the closing lines can still tell of a failure


@dataclass(frozen=True, slots=True)
class Verdict:
    failed: bool
    checks: tuple[bool | None, ...] = ()  # whether each check passed; None if it never ran, or nothing shows how
    commit: str | None = None


def judge(command: Command, failed: bool, exit_code: int | None, output: str) -> Verdict:
    """`failed` is what the host said. Some hosts give no exit code, and some call any finished command a success."""
    failed = failed or bool(exit_code)
    if not (command.checks or command.commits or (failed and command.asks)):
        return Verdict(failed)
    text = excerpt(output)
    if failed:
        if exit_code is None and (stated := _EXIT_CODE.search(text[:200] + "\n" + text[-200:])):
            exit_code = int(stated[1])
        refused = exit_code is None and _NEVER_RAN.search(text, 0, 200)
        uninstalled = command.wiring and command.wiring[0].after_install and _INSTALL_FAILED.search(text)
        if refused or uninstalled or _BAD_FOLDER.search(text, 0, 600):
            return Verdict(True, (None,) * len(command.checks))
    answered = failed and command.asks and _is_answer(command, exit_code, text)
    results = _results(command, text, failed, answered) if command.checks else ()
    commit = _commit(command, output) if command.commits else None
    return Verdict((failed and not answered) or False in results, results, commit)


def _is_answer(command: Command, exit_code: int | None, text: str) -> bool:
    """Whether a closing grep or diff merely said no. A lone search that finds nothing also prints nothing."""
    if exit_code is None and command.stem in EFFECTS.searchers and "&&" not in command.text and ";" not in command.text:
        return text.strip().lower() in ("", "(no output)", "error")
    return exit_code in (None, 1) and not _COMPLAINT.search(text)


def _commit(command: Command, output: str) -> str | None:
    text = excerpt(output)
    if made := _COMMIT.findall(text):
        return str(made[-1][:7])
    # `git commit -q && git log --oneline`
    return next((str(name[:7]) for name, subject in _LOGGED_COMMIT.findall(text) if subject == command.text), None)


def _results(command: Command, text: str, failed: bool, answered: bool) -> tuple[bool | None, ...]:
    checks, wiring = command.checks, command.wiring
    alone = len(checks) == 1
    if alone and failed and wiring[0].exposed and not wiring[0].followed and not answered:
        return (False,)
    if alone and not failed and wiring[0].exposed and not wiring[0].followed:
        text = "\n".join(text.rsplit("\n", _CLOSING_LINES)[-_CLOSING_LINES:])
    signs = signs_in(text)
    results: list[bool | None] = []
    for index, (check, wired) in enumerate(zip(checks, wiring, strict=True)):
        sure = wired.exposed and not failed
        if wired.status_label is not None and (status := _echoed_status(wired.status_label, text)) is not None:
            results.append(status == 0)
        elif alone:
            results.append(_read(_about(check, wired, signs), sure))
        else:
            results.append(_read(_share(checks, index, signs), sure))
    if not alone:
        _follow_gates(results, wiring)
    if False not in results:
        unknown = [index for index, result in enumerate(results) if result is None]
        suspects = [index for index in unknown if wiring[index].exposed]
        if failed and not answered and suspects:
            # A test run that passes says so. A quiet build may have passed, and the next step failed.
            first = suspects[0]
            if checks[first].kind == "test" or (len(suspects) == 1 and not wiring[first].followed):
                results[first] = False
        elif len(unknown) == 1 and ("failed", "any") in signs:
            results[unknown[0]] = False
        elif unknown and (not failed or answered) and not _TROUBLE.search(text.lower()):
            for index in unknown:
                results[index] = _quiet_result(checks[index], wiring[index], failed)
        _follow_gates(results, wiring)
    return tuple(results)


def _about(check: Check, wired: Wiring, signs: list[tuple[str, str]]) -> list[str]:
    """A lone check owns every sign of failure, since tests need a build and a script may run anything."""
    own = (check.kind, "any")
    if wired.followed:
        signs = [(sign, topic) for sign, topic in signs if sign != "symptom" or topic in (check.kind, "build")]
    about = [sign for sign, topic in signs if sign != "passed" or topic in own or check.includes]
    if wired.followed and "passed" in about:  # what comes after its summary is the next step's trouble
        return [sign for sign, topic in signs if sign != "symptom" and topic == check.kind] or ["passed"]
    return about


def _share(checks: tuple[Check, ...], index: int, signs: list[tuple[str, str]]) -> list[str]:
    """The signs that belong to one check of several. Checks of one kind take that kind's summaries in turn."""
    kind = checks[index].kind
    topics: set[str] = {kind}
    if kind in _COMPILER_LIKE:  # their error lines look alike, so a topic that no check owns is theirs
        topics |= _COMPILER_LIKE - {check.kind for check in checks}
    own = [sign for sign, topic in signs if topic == kind or (topic in topics and sign != "passed")]
    peers = [at for at, check in enumerate(checks) if check.kind == kind]
    if len(peers) == 1:
        return own
    summaries = [sign for sign in own if sign != "symptom"]
    if len(summaries) >= len(peers) and "failed" not in summaries:
        return summaries
    turn = peers.index(index)
    return summaries[turn:] if index == peers[-1] else summaries[turn : turn + 1]


def _read(signs: list[str], sure: bool) -> bool | None:
    """`sure` means that the exit code says it passed."""
    if sure:
        # A script can swallow an exit code too, so a last word of failure still counts.
        return next((sign for sign in reversed(signs) if sign != "symptom"), "passed") == "passed"
    if "failed" in signs:
        return False
    return signs[-1] == "passed" if signs else None


def _quiet_result(check: Check, wired: Wiring, failed: bool) -> bool | None:
    """With the exit code hidden, no sign of trouble is a pass only if trouble would have shown."""
    if wired.exposed and failed:
        return None
    if wired.view == "errors" or (wired.view == "end" and check.kind not in ("test", "deploy")):
        return True
    return True if wired.view == "start" and check.kind in ("lint", "typecheck") else None


def _follow_gates(results: list[bool | None], wiring: tuple[Wiring, ...]) -> None:
    """In `a && b`, b never ran if a failed, and a passed if b ran."""
    for index, wired in enumerate(wiring):
        gated = range(index + 1, index + 1 + wired.gates)
        if results[index] is False:
            for later in gated:
                results[later] = None
        elif any(results[later] is not None for later in gated):
            results[index] = True


def _echoed_status(label: str, text: str) -> int | None:
    for line in reversed(text.splitlines()):
        if line.startswith(label) and (code := re.match(r"\d{1,3}(?=\W*$)", line[len(label) : len(label) + 20])):
            return int(code[0])
    return None
