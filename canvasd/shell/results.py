"""Decide how each check of a command went, from the exit code, its wiring and what was printed."""

import re

from canvasd.model.checks import Check
from canvasd.shell.summaries import has_trouble, signs_in
from canvasd.shell.wiring import Wiring

_COMPILER_LIKE = frozenset({"build", "lint", "typecheck"})
_PLAIN_ERRORS = (("symptom", "any"), ("symptom", "deploy"))
_CLOSING_LINES = 15  # after exit code 0, only the closing lines can still tell of a failure


def results_of(
    checks: tuple[Check, ...], wiring: tuple[Wiring, ...], text: str, failed: bool, answered: bool
) -> list[bool | None]:
    """Whether each passed; None if nothing shows. `answered` means that the failure is a closing grep's "no"."""
    alone = len(checks) == 1
    if alone and wiring[0].exposed and not wiring[0].followed:
        if failed and not answered:
            return [False]
        text = "\n".join(text.rsplit("\n", _CLOSING_LINES)[-_CLOSING_LINES:])
    signs = [(sign, topic) for sign, topic in signs_in(text) if sign in ("failed", "passed", "symptom")]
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
        elif unknown and (not failed or answered) and not has_trouble(text):
            for index in unknown:
                results[index] = _quiet_result(checks[index], wiring[index], failed)
        _follow_gates(results, wiring)
    return results


def _about(check: Check, wired: Wiring, signs: list[tuple[str, str]]) -> list[str]:
    """A lone check owns every sign of failure, since tests need a build and a script may run anything."""
    own = (check.kind, "any")
    if ("passed", check.kind) in signs and not check.includes:  # passing tests print errors too, of any kind
        summary = len(signs) - signs[::-1].index(("passed", check.kind))
        before = [sign for sign in signs[:summary] if sign[1] in own]
        signs = before + [sign for sign in signs[summary:] if sign not in _PLAIN_ERRORS]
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
