"""`canvasd status`, and a bare `canvasd`."""

from pathlib import Path

import click
from msgspec import to_builtins

from canvasd.cli.options import json_option
from canvasd.cli.reading import say, say_json, terminal
from canvasd.config import config_path
from canvasd.service.status import current_status
from canvasd.views.status import overview_view, status_view

EXAMPLES = """\b
Examples:
  canvasd status
  canvasd status --json | jq .problems
"""


@click.command(epilog=EXAMPLES)
@json_option
@click.pass_obj
def status(config_option: Path | None, as_json: bool) -> None:
    """Check the switch, the daemon and each source.

    Exits 1 if canvasd cannot do its job, and says why. For tasks that need you, see `canvasd digest`.
    """
    found = current_status(config_path(config_option))
    if as_json:
        say_json({"ok": not found.problems, **to_builtins(found)})
    else:
        say(status_view(found, terminal()))
    if found.problems:
        raise SystemExit(1)


def overview(config_option: Path | None) -> None:
    say(overview_view(current_status(config_path(config_option)), terminal()))
