"""`canvasd watch`: the daemon, in the foreground."""

import signal
import sys
from pathlib import Path

import click

from canvasd.config import config_path

EXAMPLES = """\b
Examples:
  canvasd watch
  canvasd --config ./canvasd.toml watch 2>canvasd.log
"""


@click.command(epilog=EXAMPLES)
@click.pass_obj
def watch(config_option: Path | None) -> None:
    """Run the daemon until SIGTERM or Ctrl-C. It follows edits to the config file; SIGHUP reloads it at once."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # nothing needs saving yet
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    from canvasd.daemon.loop import serve  # after the handlers, since it takes a moment

    serve(config_path(config_option))
