"""`canvasd demo`: the real daemon on an invented session, in a temporary folder."""

from textwrap import indent

from msgspec import to_builtins

from canvasd.cli.options import command, json_option
from canvasd.cli.reading import say, say_json, terminal
from canvasd.daemon.demo import demo_receipt
from canvasd.receipts.read import Stored
from canvasd.views.receipt import receipt_view


@command("canvasd demo")
@json_option
def demo(as_json: bool) -> None:
    """Run the daemon on a sample session and show its receipt. Your own config and agents are not touched."""
    folder, alert = demo_receipt()
    stored = Stored.open(str(folder))
    if as_json:
        say_json(to_builtins(stored.receipt) | {"path": str(folder), "alert": alert})
        return
    say("The daemon watched a sample session of four runs, and wrote this at its handoff:\n")
    say(receipt_view(stored.receipt, stored.trace(), stored.receipt.id, terminal(folder.parent, unlimited=True)))
    say(f"\nIts storyboard, for a browser: {(folder / 'receipt.html').as_uri()}")
    say(f"\nSince the work needs you, it also sent this alert:\n\n{indent(alert, '  ')}")
    say("To watch your own agents: canvasd init")
