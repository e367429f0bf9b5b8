"""`canvasd explain`: every run and its decision."""

import click

from canvasd.cli.options import filter_options, json_option
from canvasd.cli.reading import say, say_json, terminal
from canvasd.cli.transcripts import reading_transcripts
from canvasd.config import Config
from canvasd.model.filter import Filter
from canvasd.pipeline import explain as pipeline
from canvasd.pipeline.history import Troubles
from canvasd.pipeline.sources import Catalogue
from canvasd.views.decisions import decision_lines

EXAMPLES = """\b
Examples:
  canvasd explain --since today
  canvasd explain session.jsonl --mode complex --json
"""


@click.command(epilog=EXAMPLES)
@filter_options
@json_option
@reading_transcripts
def explain(settings: Config, found: Catalogue, wanted: Filter, as_json: bool) -> Troubles:
    """Show every run, and why it gets a receipt or not. Writes nothing, and needs no config.

    PATH is a transcript, a database or a folder of them. With none, the configured sources are read.
    """
    troubles = Troubles(list(found.problems))
    runs = pipeline.explain(found.since(wanted.since), settings.policy, wanted, troubles)
    if as_json:
        for run in runs:
            say_json(run)
    else:
        for line in decision_lines(runs, terminal()):
            say(line)
    return troubles
