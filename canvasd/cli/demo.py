"""`canvasd demo`: the real daemon on an invented session, in a temporary folder."""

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
    folder = demo_receipt()
    if as_json:
        click.echo(json_line({**orjson.loads((folder / "receipt.json").read_bytes()), "path": str(folder)}))
        return
    click.echo("The daemon watched a sample session of four runs, and wrote this at its handoff:\n")
    print_receipt(folder)
    click.echo("\nTo watch your own agents: canvasd init")
