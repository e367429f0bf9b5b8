"""`canvasd watch`: the daemon, in the foreground."""

import gc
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
    # Where rich is installed, structlog would load its 6 MB to print tracebacks that we never log.
    sys.modules.setdefault("rich", None)  # type: ignore[arg-type]

    from canvasd.daemon import log
    from canvasd.daemon.instance import sole_instance
    from canvasd.daemon.loop import Daemon
    from canvasd.daemon.notify import Notifier

    log.configure()
    path = config_path(config_option)
    with sole_instance(path):
        daemon = Daemon(path)
        signal.signal(signal.SIGTERM, lambda *_: daemon.stop())
        signal.signal(signal.SIGINT, lambda *_: daemon.stop())
        signal.signal(signal.SIGHUP, lambda *_: daemon.reload())
        gc.freeze()
        daemon.run(Notifier())
