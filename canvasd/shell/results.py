"""Decide how each check of a command went. Only its own exit code, its summary or its silence makes it a pass."""

import re
from itertools import groupby

from canvasd.model.checks import Check
from canvasd.shell.summaries import Sign, closing_signs, signs_in
from canvasd.shell.tables import ARGUMENTS, CHECKS
from canvasd.shell.wiring import Seen, View, Wiring

_COMPILER_LIKE = frozenset({"build", "lint", "typecheck"})
_PLAIN_ERRORS = (("symptom", "any"), ("symptom", "deploy"))
# How much of the output must be shown before a good sign speaks for the whole run.
GOOD_SIGNS: dict[str, tuple[View, ...]] = {
    "conclusive": ("all", "end", "start", "part"),
    "passed": ("all", "end"),
    "partial": ("all",),
}


def results_of(checks: tuple[Check, ...], wiring: tuple[Wiring, ...], seen: Seen) -> list[bool | None]:
    """Whether each passed; None if nothing shows."""
    if len(checks) == 1 and wiring[0].owns_failure(seen):
        return [False]
    results = [_result(checks, index, wired, seen) for index, wired in enumerate(wiring)]
    _follow_gates(results, wiring)
    unknown = [index for index, result in enumerate(results) if result is None]
    if False not in results and unknown:
        suspects = [index for index in unknown if wiring[index].exposed and seen.failed]
        # A test run that passes says so. A quiet build may have passed, and the next step failed.
        said_nothing = suspects and checks[suspects[0]].kind == "test" and wiring[suspects[0]].view in ("all", "end")
        if said_nothing or (len(suspects) == 1 and not wiring[suspects[0]].followed):
            results[suspects[0]] = False
        elif len(unknown) == 1 and is_in_trouble(seen):
            results[unknown[0]] = False
        _follow_gates(results, wiring)
    return results


def is_in_trouble(seen: Seen) -> bool:
    return any(sign == "failed" for sign, _ in signs_in(seen.text))


def _result(checks: tuple[Check, ...], index: int, wired: Wiring, seen: Seen) -> bool | None:
    check, exited_well = checks[index], wired.exited_well(seen)
    if exited_well is False or (check.tool == "gofmt" and re.search(r"(?m)^\S+\.go$", seen.text)):
        return False  # `gofmt -l` lists what is untidy, and exits 0
    if exited_well:  # a script can swallow an exit code, so a last word of failure still counts
        last = index == len(checks) - 1 and wired.exposed and not wired.followed
        closing = closing_signs(seen.text) if last else []
        told = [sign for sign, topic in closing if sign == "failed" or (sign in GOOD_SIGNS and topic != "any")]
        return told[-1:] != ["failed"] or (len(checks) > 1 and not all(one.kind == check.kind for one in checks))
    gated = checks[index + 1 : index + 1 + wired.gates]
    if any(_has_begun(later, seen.text) for later in gated if later.tool != check.tool):
        return True
    if check.kind in _COMPILER_LIKE and not check.tool.endswith(".sh") and wired.was_silent(seen):
        return True
    signs = _telling(check, wired.shown(seen), signs_in(seen.text))
    about = _about(check, wired, signs) if len(checks) == 1 else _share(checks, index, signs)
    if "failed" in about or about[-1:] == ["symptom"]:
        return False
    return True if about[-1:] == ["passed"] and not _may_lack_coverage(wired, seen) else None


def _has_begun(check: Check, text: str) -> bool:
    """npm and pnpm name each script that they start."""
    name = check.tool.removeprefix("npm run ")
    return name != check.tool and bool(re.search(rf"(?m)^> (?:\S+@\S* )?{re.escape(name)}(?: /.*)?$", text))


def _telling(check: Check, view: View, signs: list[Sign]) -> list[Sign]:
    """The signs that mean something in this much of its output, as `passed`, `failed`, `symptom` or `begun`."""
    kept: list[Sign] = []
    narrowed = any(text.partition(" ")[0] in ARGUMENTS.naming_flags for text in check.filters)
    narrowed |= check.scope not in ((), (check.folder,))
    for sign, topic in signs:
        if sign == "conclusive" and check.suite is not None:
            sign = "passed"  # a script may go on to something else
        if view in GOOD_SIGNS.get(sign, ()) or (sign == "hollow" and view == "end" and not narrowed):
            kept.append(("passed", topic))
        elif sign in ("failed", "symptom", "begun"):
            # Passing tests print errors of any kind. Only the summary would tell, and that is out of view.
            doubtful = check.kind == "test" and view in ("start", "part") and topic != "test"
            kept += [(sign, topic)] * (not doubtful or (sign, topic) == ("failed", "any"))
    return kept


def _about(check: Check, wired: Wiring, signs: list[Sign]) -> list[str]:
    """A lone check owns every sign of failure, since tests need a build and a script may run anything."""
    own = (check.kind, "any")
    if ("passed", check.kind) in signs and not check.includes:  # passing tests print errors too, of any kind
        summary = len(signs) - signs[::-1].index(("passed", check.kind))
        before = [sign for sign in signs[:summary] if sign[1] in own]
        signs = before + [sign for sign in signs[summary:] if sign not in _PLAIN_ERRORS or check.kind != "test"]
    if wired.followed:
        signs = [(sign, topic) for sign, topic in signs if sign != "symptom" or topic in (check.kind, "build")]
    if wired.followed and ("passed", check.kind) in signs:  # what comes after its summary is the next step's trouble
        return [sign for sign, topic in signs if sign != "symptom" and topic == check.kind]
    return [sign for sign, topic in signs if sign != "passed" or topic in own or check.includes]


def _share(checks: tuple[Check, ...], index: int, signs: list[Sign]) -> list[str]:
    """The signs that belong to one check of several. Checks of one kind take that kind's summaries in turn."""
    kind = checks[index].kind
    topics: set[str] = {kind}
    if kind in _COMPILER_LIKE:  # their error lines look alike, so a topic that no check owns is theirs
        topics |= _COMPILER_LIKE - {check.kind for check in checks}
    own = [sign for sign, topic in signs if topic == kind or (topic in topics and sign != "passed")]
    peers = [at for at, check in enumerate(checks) if check.kind == kind]
    if len(peers) == 1:
        return own
    if set(own) <= {"passed", "begun"}:
        return own if own.count("passed") >= len(peers) else []
    turns = [sign for sign, _ in groupby(sign for sign in own if sign in ("passed", "failed"))]
    if len(turns) == len(peers):
        return [turns[peers.index(index)]]
    is_first = index == peers[0] and checks[index].tool not in CHECKS.silent  # had it passed, it would have said so
    return turns if turns == ["failed"] and is_first else []


def _may_lack_coverage(wired: Wiring, seen: Seen) -> bool:
    """Too little coverage is told beside its table, above a summary that still says "passed"."""
    view = wired.shown(seen)
    return wired.measures and view != "all" and not (view == "end" and re.search(r"(?m)^(?:TOTAL|-+\|)", seen.text))


def _follow_gates(results: list[bool | None], wiring: tuple[Wiring, ...]) -> None:
    """In `a && b`, b never ran if a failed, and a passed if b ran."""
    for index, wired in enumerate(wiring):
        gated = range(index + 1, index + 1 + wired.gates)
        if results[index] is False:
            for later in gated:
                results[later] = None
        elif any(results[later] is not None for later in gated):
            results[index] = True
