"""`canvasd watch`: the daemon, in the foreground."""

import signal
import sys

from canvasd.cli.options import command, config_file


@command("canvasd watch", "canvasd --config ./canvasd.toml watch 2>canvasd.log")
def watch() -> None:
    """Run the daemon until SIGTERM or Ctrl-C. It follows edits to the config file; SIGHUP reloads it at once."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # nothing needs saving yet
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    from canvasd.daemon.loop import serve  # after the handlers, since it takes a moment

    serve(config_file())
