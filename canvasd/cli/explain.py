"""`canvasd explain`: every run and its decision."""

from contextlib import closing
from pathlib import Path

import click

from canvasd.cli.options import filter_options, json_option
from canvasd.cli.reading import say, say_json, terminal
from canvasd.cli.transcripts import chosen_policy, chosen_sessions, optional_config, report_troubles, transcript_options
from canvasd.model.filter import Filter
from canvasd.model.policy import TriggerMode
from canvasd.pipeline import explain as pipeline
from canvasd.pipeline.history import Troubles
from canvasd.views.decisions import decision_lines

EXAMPLES = """\b
Examples:
  canvasd explain --since today
  canvasd explain session.jsonl --mode complex --json
"""


@click.command(epilog=EXAMPLES)
@transcript_options
@filter_options
@json_option
@click.pass_obj
def explain(
    config_option: Path | None,
    paths: tuple[Path, ...],
    mode: TriggerMode | None,
    min_messages: int | None,
    wanted: Filter,
    as_json: bool,
) -> None:
    """Show every run, and why it gets a receipt or not. Writes nothing, and needs no config.

    PATH is a transcript, a database or a folder of them. With none, the configured sources are read.
    """
    settings = optional_config(config_option)
    with closing(chosen_sessions(settings, paths)) as found:
        troubles = Troubles(list(found.problems))
        runs = pipeline.explain(
            found.since(wanted.since), chosen_policy(settings, mode, min_messages), wanted, troubles
        )
        if as_json:
            for run in runs:
                say_json(run)
        else:
            for line in decision_lines(runs, terminal()):
                say(line)
    report_troubles(found, troubles)
