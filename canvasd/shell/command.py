"""What a whole command line is for."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from canvasd.model.checks import Check, Deed, PullRequest
from canvasd.model.project import TEMPORARY
from canvasd.shell import effects, forge
from canvasd.shell.arguments import is_dry_run
from canvasd.shell.checks import MAX_TEXT, RUNNERS, checks_in, formats
from canvasd.shell.deeds import deed_in
from canvasd.shell.places import Place, join
from canvasd.shell.shipping import Attempt, attempt_in
from canvasd.shell.steps import Step, steps_of
from canvasd.shell.tables import CHECKS, EFFECTS
from canvasd.shell.wiring import Wiring, echoed_by, wire

Role = Literal["read", "check", "commit", "edit", "other"]
Stash = Literal["on", "off"]

MAX_CHECKS = 12
MAX_NAMES = 50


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

    @property
    def has_outcome(self) -> bool:
        """Whether its output can tell anything when it has not failed."""
        return bool(self.checks or self.attempts or self.deeds or self.script or self.conflicting.text)


@lru_cache(maxsize=128)  # agents repeat themselves, above all when they run checks
def understand(command: str, place: Place | None = None) -> Command:
    place, (steps, whole) = place or Place(), steps_of(command)
    if not steps:
        text = " ".join(command[:MAX_TEXT].split())
        return Command("other", text, "", Part(text), unread=not whole)
    lookers = [step for step in steps if effects.only_looks(step)]
    actors = [step for step in steps if step not in lookers and step.stem not in EFFECTS.scenery]
    checks = _checks(steps, actors, place)
    checkers = [step for step, _ in checks]
    others = [step for step in actors if step not in checkers]
    attempts = dict([(step, attempt) for step in actors if (attempt := attempt_in(step))][:MAX_CHECKS])
    tried = dict([(step, deed) for step in others if step not in attempts and (deed := deed_in(step))][:MAX_CHECKS])
    # `pytest | tee report.txt` saves output; it edits nothing.
    from_check_on = steps[steps.index(checkers[0]) :] if checks else []
    savers = [step for before, step in pairwise(from_check_on) if before.then == "|" and step in lookers]
    written = {step: effects.files_written(step) for step in steps if step not in checkers and step not in savers}
    doers = [step for step in steps if step in actors or written.get(step)]
    shown = doers or [step for step in lookers if step not in savers] or steps[-1:]  # they tell what it is for
    scripts = list(filter(_is_script, others))
    merges = [step for step in actors if step.stem in EFFECTS.conflict_makers]

    role: Role = "edit" if any(written.values()) else "other" if doers or not whole else "read"
    main, text = _main(shown), _text(steps, shown)
    if commits := [step for step, attempt in attempts.items() if attempt.plan.kind == "commit"]:
        role, main, subject = "commit", commits[-1], attempts[commits[-1]].plan.label
        text = f"git commit: {subject}" if subject else text
    elif checks:
        role, main, text = "check", checkers[0], " && ".join(check.text for _, check in checks)
    return Command(
        role=role,
        text=" ".join(text[:MAX_TEXT].split()),
        stem="git commit" if commits else main.stem[:MAX_TEXT],
        last=_last(steps, shown),
        conflicting=Part(_text(steps, merges), _main(merges).stem) if merges else Part(),
        stems=tuple(dict.fromkeys(step.stem[:MAX_TEXT] for step in steps))[:MAX_NAMES],
        place=place,
        directory=_directory(main),
        checks=tuple(check for _, check in checks),
        wiring=wire(steps, checkers),
        attempts=tuple(attempts.values()),
        attempt_wiring=wire(steps, list(attempts)),
        deeds=tuple(tried.values()),
        deed_wiring=wire(steps, list(tried)),
        writes=tuple(dict.fromkeys(path for paths in written.values() for path in paths))[:MAX_NAMES],
        logs=_logs(checkers + savers) if doers else _names([word for step in shown for word in step.words[1:]]),
        risky=bool(tried) or any(check.kind == "deploy" for _, check in checks) or any(map(effects.is_risky, actors)),
        asks=steps[-1].stem in effects.ASKERS,
        script=wire(steps, scripts[-1:])[0] if scripts else None,
        formats=any(map(formats, others)),
        sandbox=_sandbox(steps, place),
        stash=next(filter(None, map(_stash, reversed(steps))), None),
        new_branch=next(filter(None, map(forge.new_branch, reversed(actors))), None),
        pull_requests=tuple(filter(None, map(forge.pull_request_in, steps)))[:MAX_NAMES],
        labels=tuple(filter(None, map(echoed_by, steps)))[:MAX_NAMES],
        exits_by_ci=any(check.kind == "ci" and forge.exits_by_ci(step) for step, check in checks),
        unread=not whole,
    )


def _checks(steps: list[Step], actors: list[Step], place: Place) -> list[tuple[Step, Check]]:
    found: list[tuple[Step, Check]] = []
    stashed = False  # a check of the code as it was before says nothing of the work
    for step in steps:
        if stash := _stash(step):
            stashed = stash == "on"
        elif look := forge.ci_check(step):
            found = [*(one for one in found if one[1].kind != "ci"), (step, look)]  # the last look stands for all
        elif step in actors and not stashed:
            found += [(step, check) for check in checks_in(step, place)]
    return found[:MAX_CHECKS]


def _stash(step: Step) -> Stash | None:
    if step.words[:2] != ["git", "stash"] or not {"list", "show", "drop", "clear"}.isdisjoint(step.words):
        return None
    return "on" if {"pop", "apply"}.isdisjoint(step.words) else "off"


def _sandbox(steps: list[Step], place: Place) -> str | None:
    """A clone or a worktree holds real work, wherever it is."""
    stems = {step.stem for step in steps}
    if not stems & {"git init", "mktemp", "mkdir"} or stems & {"git clone", "gh repo", "git worktree"}:
        return None
    for folder in (place.absolute(directory) for directory in map(_directory, steps) if directory):
        if ("$" in folder and ("mktemp" in stems or "mktemp" in folder)) or place.folder(folder).startswith(TEMPORARY):
            return folder
    return None


def _is_script(step: Step) -> bool:
    runs_files = step.program in CHECKS.interpreters and not step.body and "-c" not in step.words
    is_file = step.words[0].endswith(CHECKS.script_suffixes) or step.words[0].startswith(("./", "scripts/", "bin/"))
    return (runs_files or step.program in RUNNERS or is_file) and not is_dry_run(step.words)


def _main(some: list[Step]) -> Step:
    return next((step for step in some if step.stem not in EFFECTS.chores), some[0])


def _last(steps: list[Step], shown: list[Step]) -> Part:
    start = max((at + 1 for at, step in enumerate(steps[:-1]) if step.then in (";", "&")), default=0)
    last = [step for step in steps[start:] if step in shown] or steps[start:]
    return Part(_text(steps, last), _main(last[::-1]).stem[:MAX_TEXT])


def _text(steps: list[Step], some: list[Step]) -> str:
    words: list[str] = []
    # Without its `true`, `a || true && b` would mislead.
    fallbacks = [steps[steps.index(step) + 1] for step in some[:-1] if step.then == "||"]
    for step in [step for step in steps if step in some or step in fallbacks][:8]:
        words += [step.text[:MAX_TEXT], *(f"> {path}" for path in step.outputs if effects.is_project_file(path))]
        words.append(step.then or ";")
    return " ".join(" ".join(words[:-1])[:MAX_TEXT].split()).replace(" ; ", "; ")


def _directory(step: Step) -> str | None:
    if step.program == "git" and len(step.words) > 2 and step.words[1] == "-C":
        return join(step.directory, step.words[2]) or None
    return step.directory or None


def _logs(writers: list[Step]) -> tuple[str, ...]:
    paths = [path for step in writers for path in step.outputs if path != "/dev/null"]
    return _names(paths + [word for step in writers if step.program == "tee" for word in step.words[1:]])


def _names(paths: list[str]) -> tuple[str, ...]:
    return tuple(path.rpartition("/")[2][:MAX_TEXT] for path in paths[:MAX_NAMES] if not path.startswith("-"))
