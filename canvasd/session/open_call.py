"""A tool call on its way to a result, and what was seen of it."""

from dataclasses import dataclass

from canvasd.model.checks import Deed, Shipment
from canvasd.model.cut import EXCERPT_BYTES, cut_middle
from canvasd.model.events import Action, State
from canvasd.model.record import Locator
from canvasd.shell.command import Command


@dataclass(slots=True)
class Observed:
    state: State  # `skipped` if the call never ran, or never returned
    at: Locator | None = None
    output: str = ""  # `Recorder` redacts it before it reads or keeps any
    exit_code: int | None = None
    no_result: str = ""  # why it was skipped
    time: float | None = None
    calls: int | None = None  # that a subagent made


@dataclass(slots=True)
class OpenCall:
    action: Action
    subject: str  # one line
    text: str  # the whole command or task, as far as an excerpt allows
    at: Locator
    paths: tuple[str, ...] = ()
    command: Command | None = None
    ships: Shipment | None = None  # what a connector tries to ship
    deed: Deed | None = None  # what a tool tries to do in the world
    logs: tuple[str, ...] = ()  # the names under which its output can be read later
    in_file: bool = False  # the host writes its output to a file, so its results hold only notices
    asks: str = ""  # the question, or the request for approval
    counted: bool = False  # as unread
    housekeeping: bool = False
    index: int = -1  # in its run's list of tools
    run: int = 0
    job: str | None = None

    def locators(self, seen: Observed) -> list[Locator]:
        return [self.at, seen.at] if seen.at else [self.at]

    def evidence(self, seen: Observed, *, output: bool) -> str:
        lines = [f"$ {self.text}" if self.command else self.text]
        if seen.exit_code is not None:
            lines.append(f"[exit {seen.exit_code}]")
        if output and seen.output:
            lines.append(cut_middle(seen.output, EXCERPT_BYTES))
        elif seen.state == "skipped" and not seen.at:
            lines.append("[this call never returned a result]")
        return "\n".join(lines)
