"""`canvasd explain`: every run and its decision. `scan` chooses its transcripts and its policy in the same way."""

from collections.abc import Callable
from contextlib import closing
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click
from msgspec.structs import replace

from canvasd.cli.options import command, filter_options, json_option
from canvasd.cli.reading import load_config, say, say_json, terminal, warn
from canvasd.config import Config
from canvasd.model.filter import Filter
from canvasd.model.policy import TriggerMode
from canvasd.pipeline import history
from canvasd.pipeline.history import Troubles
from canvasd.pipeline.sources import Catalogue, active_sources, catalogue
from canvasd.views.decisions import decision_lines

MAX_NOTES = 10

_MODES = click.Choice(get_args(TriggerMode), case_sensitive=False)


def reading_transcripts(run: Callable[..., Troubles]) -> Callable[..., None]:
    """Hand the command the config, as the flags change it, and the sessions. Exit 1 if one could not be read."""

    @click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
    @click.option("--mode", type=_MODES, help="In place of triggerMode.")
    @click.option("--min-messages", type=click.IntRange(1, 64), metavar="N", help="In place of minMessages.")
    @wraps(run)
    def opened(paths: tuple[Path, ...], mode: TriggerMode | None, min_messages: int | None, **options: Any) -> None:
        settings = load_config()
        flags = {name: value for name, value in (("trigger_mode", mode), ("min_messages", min_messages)) if value}
        with closing(catalogue(paths=paths) if paths else catalogue(active_sources(settings))) as found:
            troubles = run(replace(settings, policy=replace(settings.policy, **flags)), found, **options)
        skipped = [f"{path}: left out, since it is not a transcript of a known host" for path in found.unrecognised]
        for notes in (troubles.problems, found.warnings, troubles.warnings, skipped):
            warn(*notes, most=MAX_NOTES)
        if troubles.problems:
            raise SystemExit(1)
        if not found.found:
            warn("found no transcript; give a PATH, or list [[sources]] in the config")

    return opened


@command("canvasd explain --since today", "canvasd explain session.jsonl --mode complex --json")
@filter_options
@json_option
@reading_transcripts
def explain(settings: Config, found: Catalogue, wanted: Filter, as_json: bool) -> Troubles:
    """Show every run, and why it gets a receipt or not. Writes nothing, and needs no config.

    PATH is a transcript, a database or a folder of them. With none, the configured sources are read.
    """
    troubles = Troubles(list(found.problems))
    runs = history.explain(found.since(wanted.since), settings.policy, wanted, troubles)
    if as_json:
        for run in runs:
            say_json(run)
    else:
        for line in decision_lines(runs, terminal()):
            say(line)
    return troubles
