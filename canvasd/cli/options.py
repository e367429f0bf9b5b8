"""Options and help that several commands share."""

import os
import re
import time
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import wraps
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from canvasd.config.paths import config_path
from canvasd.model.filter import Filter

ONE_SUBJECT = "give one of ID, --session and --project, with a value"

_FAR_FUTURE = 1e11
_SECONDS = {"minutes": 60, "mins": 60, "hours": 3600, "hrs": 3600, "days": 86_400, "weeks": 604_800}

json_option = click.option("--json", "as_json", is_flag=True, help="Report as JSON.")
all_option = click.option("-a", "--all", "unlimited", is_flag=True, help="Do not shorten it to one screen.")


def command(*examples: str) -> Callable[[Callable[..., object]], click.Command]:
    """`click.command`, with help that ends in these examples."""
    return click.command(epilog="\n  ".join([f"\b\nExample{'s' * (len(examples) > 1)}:", *examples]))


def config_file() -> Path:
    return config_path(click.get_current_context().obj)


def when(text: str) -> float:
    """The type of an option: a moment in local time, as seconds since the epoch."""
    try:
        return min(max(_moment(text.strip()), 0.0), _FAR_FUTURE)
    except (ValueError, OverflowError, OSError):
        fix = "try yesterday, today, 12h, 3d, 2w, 2026-12-24 or '2026-12-24 18:00'"
        raise click.BadParameter(f"{text!r} is not a time; {fix}") from None


def _moment(text: str) -> float:
    if text.lower() in ("today", "yesterday"):
        day = date.today() - timedelta(days=text.lower() == "yesterday")
        return datetime(day.year, day.month, day.day).timestamp()
    if span := re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)(?: ago)?", text.lower()):
        for unit, seconds in _SECONDS.items():
            if unit.startswith(span[2]):
                return time.time() - float(span[1]) * seconds
    return datetime.fromisoformat(text).timestamp()


def filter_options(run: Callable[..., None]) -> Callable[..., None]:
    """Add --since, --session and --project. The command receives them, and any --until, as `wanted: Filter`."""

    @click.option("--since", type=when, help="Only from this local time on: yesterday, 12h, 3d or a date.")
    @click.option("--session", metavar="ID", help="Only this session; the start of its id is enough.")
    @click.option("--project", metavar="NAME|DIR", help="Only work done in this folder, such as shop-api or `.`.")
    @wraps(run)
    def with_filter(since: float | None, session: str | None, project: str | None, **others: Any) -> None:
        run(wanted=replace(make_filter(session, project), since=since, until=others.pop("until", None)), **others)

    return with_filter


def make_filter(session: str | None = None, project: str | None = None) -> Filter:
    """A project that looks like a path is one."""
    if not project or not re.match(r"[/~]|\.\.?(/|$)", project):
        return Filter(None, session, project)
    folder = os.path.abspath(os.path.expanduser(project))
    return Filter(None, session, folder, (os.path.realpath(folder),))


def subject_options(run: Callable[..., None]) -> Callable[..., None]:
    """Add --session and --project, which name a task in place of an ID. The command receives them as `named`."""

    @click.option("--session", metavar="ID", help="This session's newest task; the start of its id is enough.")
    @click.option("--project", metavar="NAME|DIR", help="This project's newest task, receipt or not.")
    @wraps(run)
    def with_subject(session: str | None, project: str | None, **others: Any) -> None:
        if "" in (session, project) or (session and project):
            raise click.UsageError(ONE_SUBJECT)
        run(named=make_filter(session, project), **others)

    return with_subject
