"""How one step's result reaches the exit code and the output of the whole command."""

from dataclasses import dataclass
from typing import Literal

from canvasd.shell.steps import Step
from canvasd.shell.tables import EFFECTS

# How much of a step's output is shown: its end, its start, its lines about errors, or something else.
View = Literal["end", "start", "errors", "unknown"]

_INSTALLS = frozenset({"install", "ci", "sync", "i"})


@dataclass(frozen=True, slots=True)
class Wiring:
    exposed: bool  # the command cannot succeed if this step fails
    gates: int  # how many of the following peers run only if this one passes
    followed: bool  # something later, which is no peer, can fail too
    after_install: bool  # it runs only if packages were installed first
    view: View
    status_label: str | None  # what is printed before its exit code by an `echo "exit: $?"`


def wire(steps: list[Step], places: list[int]) -> tuple[Wiring, ...]:
    """The wiring of the steps at `places`, which are peers: the command's checks, or its shipments."""
    return tuple(_wiring(steps, places, index) for index in range(len(places)))


def _wiring(steps: list[Step], places: list[int], index: int) -> Wiring:
    at, last = places[index], len(steps) - 1
    step = steps[at]
    chain_end = next((end for end in range(at, last) if steps[end].then not in ("&&", "|")), last)
    pipe_end = next((end for end in range(at, last) if steps[end].then != "|"), last)
    rest = range(pipe_end + 1, len(steps))
    hidden = step.masked or step.conditional
    unseen = step.outputs or step.conditional or steps[pipe_end].then == "&"
    return Wiring(
        exposed=not hidden and steps[chain_end].then == "",
        gates=0 if hidden else sum(place <= chain_end for place in places[index + 1 :]),
        followed=any(later not in places and steps[later].program not in EFFECTS.scenery for later in rest),
        after_install=at > 0 and steps[at - 1].then == "&&" and not _INSTALLS.isdisjoint(steps[at - 1].words[1:3]),
        view="unknown" if unseen else _view(steps[at + 1 : pipe_end + 1]),
        status_label=_status_label(step, steps[pipe_end + 1]) if rest and not step.conditional else None,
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


def _status_label(step: Step, following: Step) -> str | None:
    if following.program != "echo":
        return None
    label, variable, _ = " ".join(following.words[1:]).partition("${PIPESTATUS[0]}" if step.masked else "$?")
    return label[-60:] if variable else None
