"""How one step's result reaches the exit code and the output of the whole command."""

import re
from dataclasses import dataclass
from typing import Literal

from canvasd.shell.steps import Step
from canvasd.shell.tables import EFFECTS

View = Literal["all", "end", "start", "part"]  # how much of a step's output is shown

BLANK_LINES = 3  # that a host may have trimmed from the ends of an output

_INSTALLS = frozenset({"install", "ci", "sync", "i"})
_LINE_COUNT = re.compile(r"(?:-n? ?|--lines[= ]|-Last |-First )(\d{1,6})")
_NO_OUTPUT = re.compile(r"|[>$] .*|\(.{0,30}no output\)|Shell cwd was reset.*|yarn run v.*|Done in .*")


@dataclass(frozen=True, slots=True)
class Seen:
    """What came back from a whole command."""

    text: str
    failed: bool | None  # None if the host has not said, or if its failure is no step's
    whole: bool  # this is all that it printed, and not a look at its log
    labels: tuple[str, ...] = ()  # what it printed with `echo`


@dataclass(frozen=True, slots=True)
class Wiring:
    exposed: bool  # the command cannot succeed if this step fails
    gates: int  # how many of the following peers run only if this one passes
    followed: bool  # something later, which is no peer, can fail too
    after_install: bool  # it runs only if packages were installed first
    before_status: bool  # a plain `git status` follows
    view: View
    lines: int  # how many its `head` or `tail` lets through
    hushed: bool  # it may have failed, or never run, with nothing to show for it
    conditional: bool  # it stands in a branch, or after `||`
    measures: bool  # coverage, too little of which fails it
    code_label: str | None  # what is printed before its exit code by an `echo "exit: $?"`
    if_passed: str  # what is printed by its `&& echo`
    if_failed: str  # and by its `|| echo`

    def exited_well(self, seen: Seen) -> bool | None:
        """By its own exit code. Which step made the whole command fail is for the caller to tell."""
        if self.exposed and seen.failed is False:
            return True
        for line in reversed(seen.text.splitlines()) if self.code_label is not None or seen.labels else ():
            if line and line in (self.if_passed, self.if_failed):
                return line == self.if_passed
            labelled = self.code_label is not None and line.startswith(self.code_label)
            if labelled and (code := re.fullmatch(r"(\d{1,3})\W*", line.removeprefix(self.code_label or ""))):
                return int(code[1]) == 0
        return None

    def owns_failure(self, seen: Seen) -> bool:
        return bool(seen.failed) and self.exposed and not self.followed

    def shown(self, seen: Seen) -> View:
        """A `head` or `tail` that had room to spare has cut nothing."""
        if not seen.whole:
            return "end" if self.view == "all" else self.view
        spare = self.lines - len(seen.text.splitlines()) - BLANK_LINES
        return "all" if spare > 0 or (spare == 0 and self.view == "end") else self.view

    def was_silent(self, seen: Seen) -> bool:
        view = self.shown(seen)
        in_sight = seen.whole and not self.hushed and (view == "all" or (view == "end" and self.lines >= BLANK_LINES))
        said = (line for line in map(str.strip, seen.text.splitlines()) if line not in seen.labels)
        return in_sight and seen.failed is False and all(map(_NO_OUTPUT.fullmatch, said))


def wire(steps: list[Step], peers: list[Step]) -> tuple[Wiring, ...]:
    """The wiring of some of the steps, which are peers: the command's checks, its shipments or its deeds."""
    places = [steps.index(peer) for peer in peers]
    return tuple(_wiring(steps, places, index) for index in range(len(places)))


def echoed_by(step: Step) -> str:
    return " ".join(step.words[1:])[:100].strip() if step.program == "echo" and not step.outputs else ""


def _wiring(steps: list[Step], places: list[int], index: int) -> Wiring:
    at, last = places[index], len(steps) - 1
    step, pipe = steps[at], _pipe(steps, at)
    chain_end = next((end for end in range(at, last) if steps[end].then not in ("&&", "|")), last)
    rest = range(at + len(pipe), len(steps))
    hidden = step.masked or step.conditional
    files = {path for one in pipe for path in one.outputs}
    reader = next((later for later in rest if not files.isdisjoint(steps[later].words)), None)
    view, lines = _view(pipe[1:] if reader is None else pipe[1:] + _pipe(steps, reader))
    said = list(map(echoed_by, steps))
    said = [line if said.count(line) == 1 else "" for line in said]  # one that two steps print tells of neither
    fallback = steps[chain_end].then == "||" and chain_end < last and not hidden and not _can_fail(steps, at, chain_end)
    is_cut = view in ("start", "part") and not step.masked  # with `pipefail`, a `head` or a `grep` can make it fail
    return Wiring(
        exposed=not hidden and steps[chain_end].then == "",
        gates=0 if hidden else sum(place <= chain_end for place in places[index + 1 :]),
        followed=is_cut or any(later not in places and steps[later].program not in EFFECTS.scenery for later in rest),
        after_install=at > 0 and steps[at - 1].then == "&&" and not _INSTALLS.isdisjoint(steps[at - 1].words[1:3]),
        before_status=any(steps[later].words == ["git", "status"] for later in rest),
        view="part" if "select(" in step.text else "end" if files and view == "all" and reader is None else view,
        lines=lines,
        hushed=bool(files) or step.conditional or pipe[-1].then == "&" or "timeout " in step.text,
        conditional=step.conditional,
        measures=any(word in step.text for word in ("--cov", ":cov")),
        code_label=_code_label(step, said[rest[0]]) if rest and not step.conditional else None,
        if_passed="" if hidden else next(filter(None, said[rest.start : chain_end + 1]), ""),
        if_failed=said[chain_end + 1] if fallback else "",
    )


def _pipe(steps: list[Step], at: int) -> list[Step]:
    return steps[at : next((end for end in range(at, len(steps)) if steps[end].then != "|"), at) + 1]


def _can_fail(steps: list[Step], at: int, chain_end: int) -> bool:
    """Whether another step of its chain can."""
    start = next((before + 1 for before in reversed(range(at)) if steps[before].then != "&&"), 0)
    return any(steps[other].program not in EFFECTS.scenery for other in range(start, chain_end + 1) if other != at)


def _view(filters: list[Step]) -> tuple[View, int]:
    match [step for step in filters if step.program not in EFFECTS.pass_through or "select(" in step.text]:
        case []:
            return "all", 0
        case [cut] if cut.program in ("head", "tail") or cut.words[1:2] in (["-First"], ["-Last"]):
            options = " ".join(cut.words[1:])
            count = _LINE_COUNT.match(options)
            lines = int(count[1]) if count else 0 if options.startswith("-") else 10
            return "end" if cut.program == "tail" or "-Last" in options else "start", lines
    return "part", 0


def _code_label(step: Step, echoed: str) -> str | None:
    label, variable, _ = echoed.partition("${PIPESTATUS[0]}" if step.masked else "$?")
    return label if variable else None
