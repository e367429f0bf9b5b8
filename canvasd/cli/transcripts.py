"""What `scan` and `explain` share: which transcripts to read, and under what policy."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import get_args

import click

from canvasd import config
from canvasd.model.policy import Policy, TriggerMode
from canvasd.pipeline.history import Troubles
from canvasd.pipeline.sources import Catalogue, active_sources, catalogue
from canvasd.views.text import counted, plain

MAX_NOTES = 10


def transcript_options(command: Callable[..., None]) -> Callable[..., None]:
    modes = click.Choice(get_args(TriggerMode), case_sensitive=False)
    options = (
        click.option("--min-messages", type=click.IntRange(1, 64), metavar="N", help="In place of minMessages."),
        click.option("--mode", type=modes, help="In place of triggerMode."),
        click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]..."),
    )
    for option in options:
        command = option(command)
    return command


def optional_config(option: Path | None) -> config.Config:
    """A config that the user named must exist. The usual one need not."""
    path = config.config_path(option)
    return config.load(path) if option or os.path.lexists(path) else config.defaults(path)


def chosen_policy(settings: config.Config, mode: TriggerMode | None, min_messages: int | None) -> Policy:
    policy = settings.policy
    return replace(policy, trigger_mode=mode or policy.trigger_mode, min_messages=min_messages or policy.min_messages)


def chosen_sessions(settings: config.Config, paths: tuple[Path, ...]) -> Catalogue:
    return catalogue(paths=paths) if paths else catalogue(active_sources(settings))


def report_troubles(found: Catalogue, troubles: Troubles) -> None:
    """On stderr. Exits 1 if a whole session could not be read."""
    skipped = [f"{path}: left out, since it is not a transcript of a known host" for path in found.unrecognised]
    for notes in (troubles.problems, found.warnings, troubles.warnings, skipped):
        for note in notes[:MAX_NOTES]:
            click.echo(f"canvasd: {plain(note)}", err=True)
        if len(notes) > MAX_NOTES:
            click.echo(f"canvasd: and {counted(len(notes) - MAX_NOTES, 'more file')} like these", err=True)
    if not found.found and not troubles.problems:
        click.echo("canvasd: found no transcript; give a PATH, or list [[sources]] in the config", err=True)
    if troubles.problems:
        raise SystemExit(1)
