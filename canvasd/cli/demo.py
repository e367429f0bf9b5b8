"""`canvasd demo`: the real daemon on an invented session, in a temporary folder."""

from textwrap import indent

import click
import orjson

from canvasd.cli.options import json_option
from canvasd.cli.show import print_receipt
from canvasd.daemon.demo import demo_receipt
from canvasd.views.text import json_line


@click.command(epilog="\b\nExample:\n  canvasd demo")
@json_option
def demo(as_json: bool) -> None:
    """Run the daemon on a sample session and show its receipt. Your own config and agents are not touched."""
    folder, alert = demo_receipt()
    if as_json:
        click.echo(
            json_line({**orjson.loads((folder / "receipt.json").read_bytes()), "path": str(folder), "alert": alert})
        )
        return
    click.echo("The daemon watched a sample session of four runs, and wrote this at its handoff:\n")
    print_receipt(folder)
    click.echo(f"\nIts storyboard, for a browser: {(folder / 'receipt.html').as_uri()}")
    click.echo(f"\nSince the work needs you, it also sent this alert:\n\n{indent(alert, '  ')}")
    click.echo("To watch your own agents: canvasd init")
