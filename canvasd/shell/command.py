"""What a whole command line is for."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from canvasd.model.checks import Check, Deed, PullRequest
from canvasd.shell import deeds, effects, forge
from canvasd.shell.arguments import is_dry_run
from canvasd.shell.checks import MAX_TEXT, checks_in, formats
from canvasd.shell.places import Place, join
from canvasd.shell.shipping import Attempt, attempt_in
from canvasd.shell.steps import Step, steps_of
from canvasd.shell.tables import CHECKS, EFFECTS
from canvasd.shell.wiring import Wiring, echoed_by, wire

Role = Literal["read", "check", "commit", "edit", "other"]
Stash = Literal["on", "off"]

MAX_CHECKS = 12
MAX_NAMES = 50

_TEMPORARY = ("/tmp/", "/var/tmp/", "/var/folders/", "/private/")


@dataclass(frozen=True, slots=True)
class Part:
    """Some steps of a command."""

    text: str = ""  # as typed, without what only sets the scene
    stem: str = ""  # the main one's program and subcommand


@dataclass(frozen=True, slots=True)
class Command:
    role: Role
    text: str
    stem: str
    last: Part  # the steps whose failure the exit code can report: `b` in `a; b`
    conflicting: Part = Part()  # its merge or rebase, whose conflict shows wherever it stands
    stems: tuple[str, ...] = ()  # of all its steps
    place: Place = Place()  # noqa: RUF009 - it is frozen
    directory: str | None = None  # where its `cd` led
    checks: tuple[Check, ...] = ()
    wiring: tuple[Wiring, ...] = ()  # one for each check
    attempts: tuple[Attempt, ...] = ()
    attempt_wiring: tuple[Wiring, ...] = ()
    deeds: tuple[Deed, ...] = ()  # that it tries
    deed_wiring: tuple[Wiring, ...] = ()
    writes: tuple[str, ...] = ()
    logs: tuple[str, ...] = ()  # names of the files into which its checks write, or which it only reads
    risky: bool = False
    asks: bool = False  # it ends in grep, diff or the like, whose exit code 1 is no failure
    script: Wiring | None = None  # it runs a script that is no check, whose output may show what that did
    formats: bool = False  # it runs a formatter
    sandbox: str | None = None  # the temporary folder that it makes, to try something out in
    stash: Stash | None = None  # how it leaves the stash
    new_branch: str | None = None
    pull_requests: tuple[PullRequest, ...] = ()
    labels: tuple[str, ...] = ()  # the lines that it prints with `echo`
    exits_by_ci: bool = False  # the exit code of its look at CI tells how that went
    unread: bool = False  # some of it was not parsed, and may hold any work


@lru_cache(maxsize=128)  # agents repeat themselves, above all when they run checks
def understand(command: str, place: Place | None = None) -> Command:
    place, (steps, whole) = place or Place(), steps_of(command)
    if not steps:
        text = " ".join(command[:MAX_TEXT].split())
        return Command("other", text, "", Part(text), unread=not whole)
    stems = [effects.stem_of(step) for step in steps]
    lookers = [at for at, step in enumerate(steps) if effects.only_looks(step, stems[at])]
    actors = [at for at in range(len(steps)) if at not in lookers and stems[at] not in EFFECTS.scenery]
    if whole and lookers and not actors and all(map(_has_no_more_to_tell, steps)):  # as half of all commands do
        return _described("read", steps, stems, lookers, place)
    checks = _checks(steps, actors, place)
    checking = [at for at, _ in checks]
    attempts = [(at, attempt) for at in actors if (attempt := attempt_in(steps[at]))][:MAX_CHECKS]
    plain = [at for at in actors if at not in checking and at not in dict(attempts)]
    tried = [(at, deed) for at in plain if (deed := deeds.deed_in(steps[at]))][:MAX_CHECKS]
    # `pytest | tee report.txt` saves output; it edits nothing.
    savers = [at for at in lookers if checks and at > checking[0] and steps[at - 1].then == "|"]
    others = [at for at in range(len(steps)) if at not in checking and at not in savers]
    written = {at: effects.files_written(steps[at], stems[at]) for at in others}
    doers = sorted({*actors, *(at for at, paths in written.items() if paths)})
    shown = doers or [at for at in lookers if at not in savers] or [len(steps) - 1]
    scripts = [at for at in actors if at not in checking and _is_script(steps[at])]

    role: Role = "edit" if any(written.values()) else "other" if doers or not whole else "read"
    typed = _described(role, steps, stems, shown, place)
    text, stem, directory = typed.text, typed.stem, typed.directory
    if commits := [(at, attempt.plan.label) for at, attempt in attempts if attempt.plan.kind == "commit"]:
        role, stem, (main, subject) = "commit", "git commit", commits[-1]
        text, directory = f"git commit: {subject}" if subject else text, _directory(steps[main])
    elif checks:
        role, stem, directory = "check", stems[checking[0]], _directory(steps[checking[0]])
        text = " && ".join(check.text for _, check in checks)
    merges = [at for at in actors if stems[at] in EFFECTS.conflict_makers]
    deploys = any(check.kind == "deploy" for _, check in checks)
    return replace(
        typed,
        role=role,
        text=" ".join(text[:MAX_TEXT].split()),
        stem=stem,
        directory=directory,
        conflicting=_part(steps, stems, merges) if merges else Part(),
        checks=tuple(check for _, check in checks),
        wiring=wire(steps, checking),
        attempts=tuple(attempt for _, attempt in attempts),
        attempt_wiring=wire(steps, [at for at, _ in attempts]),
        deeds=tuple(deed for _, deed in tried),
        deed_wiring=wire(steps, [at for at, _ in tried]),
        writes=tuple(dict.fromkeys(path for paths in written.values() for path in paths))[:MAX_NAMES],
        logs=_logs(steps, checking, savers) if doers else typed.logs,
        risky=deploys or bool(tried) or any(effects.is_risky(steps[at], stems[at]) for at in actors),
        script=wire(steps, scripts[-1:])[0] if scripts else None,
        formats=any(formats(steps[at]) for at in actors if at not in checking),
        sandbox=_sandbox(steps, stems, place),
        stash=next(filter(None, map(_stash, reversed(steps))), None),
        new_branch=next(filter(None, map(forge.new_branch, reversed(steps))), None),
        pull_requests=tuple(filter(None, map(forge.pull_request_in, steps)))[:MAX_NAMES],
        labels=tuple(filter(None, map(echoed_by, steps)))[:MAX_NAMES],
        exits_by_ci=any(check.kind == "ci" and forge.exits_by_ci(steps[at]) for at, check in checks),
        unread=not whole,
    )


def _has_no_more_to_tell(looker: Step) -> bool:
    """It looks at no CI and no pull request, and saves no output."""
    return looker.program not in ("gh", "glab", "tee") and set(looker.outputs) <= {"/dev/null"}


def _described(role: Role, steps: list[Step], stems: list[str], shown: list[int], place: Place) -> Command:
    """All that there is to a command that only reads. `shown` are the steps that tell what it is for."""
    part = _part(steps, stems, shown)
    chain = max((at + 1 for at, step in enumerate(steps[:-1]) if step.then in (";", "&")), default=0)
    last = [at for at in shown if at >= chain] or list(range(chain, len(steps)))
    last_text = part.text if last == shown else _part(steps, stems, last).text
    return Command(
        role=role,
        text=part.text,
        stem=part.stem,
        last=Part(last_text, stems[_main(stems, last[::-1])][:MAX_TEXT]),
        stems=tuple(dict.fromkeys(stem[:MAX_TEXT] for stem in stems))[:MAX_NAMES],
        place=place,
        directory=_directory(steps[_main(stems, shown)]),
        logs=_names([word for at in shown for word in steps[at].words[1:]]),
        asks=stems[-1] in effects.ASKERS,
    )


def _checks(steps: list[Step], actors: list[int], place: Place) -> list[tuple[int, Check]]:
    found: list[tuple[int, Check]] = []
    stashed = False  # a check of the code as it was before says nothing of the work
    for at, step in enumerate(steps):
        if stash := _stash(step):
            stashed = stash == "on"
        elif look := forge.ci_check(step):
            found = [*(one for one in found if one[1].kind != "ci"), (at, look)]  # the last look stands for all
        elif at in actors and not stashed:
            found += [(at, check) for check in checks_in(step, place)]
    return found[:MAX_CHECKS]


def _stash(step: Step) -> Stash | None:
    if step.words[:2] != ["git", "stash"] or not {"list", "show", "drop", "clear"}.isdisjoint(step.words):
        return None
    return "on" if {"pop", "apply"}.isdisjoint(step.words) else "off"


def _sandbox(steps: list[Step], stems: list[str], place: Place) -> str | None:
    """A clone or a worktree holds real work, wherever it is."""
    if {"git init", "mktemp", "mkdir"}.isdisjoint(stems) or not {"git clone", "gh repo", "git worktree"}.isdisjoint(
        stems
    ):
        return None
    for folder in (place.absolute(directory) for directory in map(_directory, steps) if directory):
        if ("$" in folder and ("mktemp" in stems or "mktemp" in folder)) or place.folder(folder).startswith(_TEMPORARY):
            return folder
    return None


def _is_script(step: Step) -> bool:
    runs_files = step.program in CHECKS.interpreters and not step.body and "-c" not in step.words
    runs_targets = step.program in CHECKS.package_managers or step.program in CHECKS.task_runners
    is_file = step.words[0].endswith(CHECKS.script_suffixes) or step.words[0].startswith(("./", "scripts/", "bin/"))
    return (runs_files or runs_targets or is_file) and not is_dry_run(step.words)


def _main(stems: list[str], places: list[int]) -> int:
    return next((at for at in places if stems[at] not in EFFECTS.chores), places[0])


def _part(steps: list[Step], stems: list[str], places: list[int]) -> Part:
    words: list[str] = []
    fallbacks = [at + 1 for at in places[:-1] if steps[at].then == "||"]  # without `true`, `a || true && b` misleads
    for step in (steps[at] for at in sorted({*places, *fallbacks})[:8]):
        words += [step.text[:MAX_TEXT], *(f"> {path}" for path in step.outputs if effects.is_project_file(path))]
        words.append(step.then or ";")
    text = " ".join(words[:-1])[:MAX_TEXT]
    return Part(" ".join(text.split()).replace(" ; ", "; "), stems[_main(stems, places)][:MAX_TEXT])


def _directory(step: Step) -> str | None:
    if step.program == "git" and len(step.words) > 2 and step.words[1] == "-C":
        return join(step.directory, step.words[2]) or None
    return step.directory or None


def _logs(steps: list[Step], checking: list[int], savers: list[int]) -> tuple[str, ...]:
    paths = [path for at in checking + savers for path in steps[at].outputs if path != "/dev/null"]
    return _names(paths + [word for at in savers if steps[at].program == "tee" for word in steps[at].words[1:]])


def _names(paths: list[str]) -> tuple[str, ...]:
    return tuple(path.rpartition("/")[2][:MAX_TEXT] for path in paths[:MAX_NAMES] if not path.startswith("-"))
