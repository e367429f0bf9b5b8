"""What a view needs to know of the terminal, and the pieces that every text view shares."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import click
from msgspec import Struct

from canvasd.views.text import plain, wrap

UNLIMITED = 100_000

STATE_COLOURS = {"failed": "red", "blocked": "magenta", "pending": "yellow", "running": "blue", "done": "green"}
TASK_MARKS = {
    "waiting": ("?", "magenta"),
    "failing": ("✗", "red"),
    "cut_short": ("!", "red"),
    "stalled": ("!", "yellow"),
    "overdue": ("!", "yellow"),
    "running": ("…", "blue"),
    "open": ("○", "yellow"),
    "done": ("✓", "green"),
}


class Screen(Struct, frozen=True):
    now: float
    columns: int = UNLIMITED  # a pipe gets whole lines
    lines: int | None = None  # that fit above the next prompt; None in a pipe, or with --all
    colour: bool = False
    home: str = ""
    command: str = "canvasd"  # how to run us on the same receipts
    dir_option: str = ""

    def paint(self, text: str, style: str | None) -> str:
        """`style` is bold, dim or a colour."""
        how: dict[str, Any] = {style: True} if style in ("bold", "dim") else {"fg": style}
        return click.style(text, **how) if self.colour and style and text.strip() else text

    def hint(self, *words: str) -> str:
        """A command that the user can paste."""
        return plain(" ".join([self.command, *words, self.dir_option]))

    def path(self, path: str) -> str:
        if self.home and f"{path}/".startswith(f"{self.home}/"):
            path = "~" + path[len(self.home) :]
        return plain(path)

    def when(self, moment: float) -> str:
        """Local time, as briefly as is unambiguous."""
        then, now = datetime.fromtimestamp(moment), datetime.fromtimestamp(self.now)
        days = (now.date() - then.date()).days
        if days == 0:
            return f"today {then:%H:%M}"
        return f"{then:%a %H:%M}" if 0 < days < 7 else f"{then:%Y-%m-%d}"

    def section(self, name: str, style: str | None, items: Iterable[str], most: int = 2, indent: int = 0) -> list[str]:
        """Items in a column beside their name, each on up to `most` lines."""
        lines = []
        for item in items:
            first, *rest = wrap(plain(item), self.columns - indent - (11 if most > 1 else 9), most)
            lines += [first, *(f"  {line}" for line in rest)]
        names = [self.paint(f"{name:<8}", style), *[" " * 8] * len(lines)]
        return [f"{' ' * indent}{head} {line}" for head, line in zip(names, lines, strict=False)]


def utc_time(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M} UTC"


def full_time(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment).astimezone():%Y-%m-%d %H:%M %Z}"
