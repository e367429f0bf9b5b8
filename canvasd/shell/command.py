"""What a whole command line is for."""

from dataclasses import dataclass
from typing import Literal

from canvasd.model.checks import Check
from canvasd.shell import effects
from canvasd.shell.checks import MAX_TEXT, checks_in
from canvasd.shell.steps import Step, join, steps_of
from canvasd.shell.tables import EFFECTS

Role = Literal["read", "check", "commit", "edit", "other"]
# How much of a check's output is shown: its end, its start, its lines about errors, or something else.
View = Literal["end", "start", "errors", "unknown"]

MAX_CHECKS = 12
MAX_WRITES = 50
_INSTALLS = frozenset({"install", "ci", "sync", "i"})


@dataclass(frozen=True, slots=True)
class Wiring:
    """How a check's result reaches the command's exit code and output."""

    exposed: bool  # the command cannot succeed if this check fails
    gates: int  # how many of the following checks run only if this one passes
    followed: bool  # something later, which is no check, can fail too
    after_install: bool  # it runs only if packages were installed first
    view: View
    status_label: str | None  # what is printed before its exit code by an `echo "exit: $?"`


@dataclass(frozen=True, slots=True)
class Command:
    role: Role
    checks: tuple[Check, ...]
    writes: tuple[str, ...]
    risky: bool
    directory: str | None
    stem: str
    text: str
    commits: bool = False  # also true where checks run before the commit
    asks: bool = False  # it ends in grep, diff or the like, whose exit code 1 is no failure
    wiring: tuple[Wiring, ...] = ()  # one for each check


def understand(command: str) -> Command:
    steps = steps_of(command)
    checks: list[Check] = []
    places: list[int] = []
    writes: list[str] = []
    doers: list[tuple[Step, str]] = []
    lookers: list[tuple[Step, str]] = []
    commit: Step | None = None
    risky = False
    stem = ""
    for at, step in enumerate(steps):
        stem = effects.stem_of(step)
        written = effects.files_written(step, stem)
        if effects.only_looks(step, stem):
            if at and places and steps[at - 1].then == "|":
                continue  # `pytest | tee report.txt` saves output; it edits nothing
            (doers if written else lookers).append((step, stem))
        elif stem in EFFECTS.scenery:
            if written:
                doers.append((step, stem))
        else:
            doers.append((step, stem))
            found = checks_in(step)[: MAX_CHECKS - len(checks)]
            if found:
                checks += found
                places += [at] * len(found)
                written = []
            elif stem == "git commit" and "--dry-run" not in step.words:
                commit = step
            risky = risky or any(check.kind == "deploy" for check in found) or effects.is_risky(step, stem)
        writes += written
    if not steps:
        return Command("other", (), (), False, None, "", " ".join(command[:MAX_TEXT].split()))

    role: Role
    if commit:
        role, main, main_stem, text = "commit", commit, "git commit", _subject(commit)
    elif checks:
        role, main = "check", steps[places[0]]
        main_stem, text = effects.stem_of(main), " && ".join(check.text for check in checks)
    else:
        shown = doers or lookers or [(steps[-1], stem)]
        role = "edit" if writes else "other" if doers else "read"
        main, main_stem = next((pair for pair in shown if pair[1] not in ("mkdir", "chmod", "git add")), shown[0])
        text = _label([step for step, _ in shown])
    return Command(
        role,
        tuple(checks),
        tuple(dict.fromkeys(writes))[:MAX_WRITES],
        risky,
        _directory(main),
        main_stem[:MAX_TEXT],
        " ".join(text[:MAX_TEXT].split()),
        commit is not None,
        stem in effects.ASKERS,
        tuple([_wiring(steps, places, index) for index in range(len(places))]),
    )


def _directory(step: Step) -> str | None:
    if step.program == "git" and len(step.words) > 2 and step.words[1] == "-C":
        return join(step.directory, step.words[2]) or None
    return step.directory or None


def _subject(commit: Step) -> str:
    message = commit.body
    words = commit.words[commit.words.index("commit") :]
    for at, word in enumerate(words):
        if word == "--message" or (word[:1] == "-" and word[-1] == "m" and len(word) <= 4):
            message = "".join(words[at + 1 : at + 2])
            break
        if word.startswith(("--message=", "-m")):
            message = word.removeprefix("--message=").removeprefix("-m")
            break
    return message.strip().partition("\n")[0] or _label([commit])


def _label(steps: list[Step]) -> str:
    parts: list[str] = []
    for step in steps[:8]:
        parts += [step.text[:MAX_TEXT], *(f"> {path}" for path in step.outputs if effects.is_project_file(path))]
        parts.append(step.then or ";")
    return " ".join(parts[:-1])


def _wiring(steps: list[Step], places: list[int], index: int) -> Wiring:
    at = places[index]
    step = steps[at]
    chain_end = at
    while chain_end < len(steps) - 1 and steps[chain_end].then in ("&&", "|"):
        chain_end += 1
    pipe_end = at
    while pipe_end < len(steps) - 1 and steps[pipe_end].then == "|":
        pipe_end += 1
    rest = range(pipe_end + 1, len(steps))
    unseen = step.outputs or step.conditional or steps[pipe_end].then == "&"
    return Wiring(
        exposed=not (step.masked or step.conditional) and steps[chain_end].then == "",
        gates=0 if step.masked or step.conditional else sum(place <= chain_end for place in places[index + 1 :]),
        followed=any(later not in places and steps[later].program not in EFFECTS.scenery for later in rest),
        after_install=at > 0 and steps[at - 1].then == "&&" and not _INSTALLS.isdisjoint(steps[at - 1].words[1:3]),
        view="unknown" if unseen else _view(steps[at + 1 : pipe_end + 1]),
        status_label=_status_label(step, steps[pipe_end + 1]) if rest else None,
    )


def _view(pipe: list[Step]) -> View:
    view: View = "end"
    for step in pipe:
        if step.outputs:
            return "unknown"
        if step.program in EFFECTS.searchers:
            pattern = " ".join(step.words).lower()
            if "-v" in step.words or "-q" in step.words or not ("error" in pattern or "fail" in pattern):
                return "unknown"
            view = "errors"
        elif step.program == "head":
            view = "start" if view == "end" else view
        elif step.program not in EFFECTS.pass_through:
            return "unknown"
    return view


def _status_label(check: Step, following: Step) -> str | None:
    if following.program != "echo":
        return None
    label, variable, _ = " ".join(following.words[1:]).partition("${PIPESTATUS[0]}" if check.masked else "$?")
    return label[-60:] if variable else None
