"""Read a shell command and its result. Nothing here runs anything."""

from canvasd.shell.command import Command, understand
from canvasd.shell.coverage import covers, left_failing
from canvasd.shell.deeds import deed_of_tool
from canvasd.shell.effects import is_named_in
from canvasd.shell.places import Place
from canvasd.shell.shipping import Shipped, connector_fate, connector_plan, reported_in, shown_in
from canvasd.shell.summaries import error_line
from canvasd.shell.verdict import CheckRun, CommandResult, NoResult, judge

__all__ = [
    "CheckRun",
    "Command",
    "CommandResult",
    "NoResult",
    "Place",
    "Shipped",
    "connector_fate",
    "connector_plan",
    "covers",
    "deed_of_tool",
    "error_line",
    "is_named_in",
    "judge",
    "left_failing",
    "reported_in",
    "shown_in",
    "understand",
]
