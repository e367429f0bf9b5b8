"""Read a shell command and its result. Nothing here runs anything."""

from canvasd.shell.command import Command, understand
from canvasd.shell.coverage import covers
from canvasd.shell.verdict import Verdict, judge

__all__ = ["Command", "Verdict", "covers", "judge", "understand"]
