"""Read a shell command and its result. Nothing here runs anything."""

from canvasd.shell.command import Command, understand
from canvasd.shell.coverage import covers, left_failing
from canvasd.shell.effects import is_named_in
from canvasd.shell.places import Place
from canvasd.shell.summaries import error_line
from canvasd.shell.verdict import CheckRun, Verdict, judge

__all__ = [
    "CheckRun",
    "Command",
    "Place",
    "Verdict",
    "covers",
    "error_line",
    "is_named_in",
    "judge",
    "left_failing",
    "understand",
]
