"""`canvasd enable` and `canvasd disable`. They count from this moment, even while the daemon is down."""

import json

import click

from canvasd import config
from canvasd.cli.options import command, config_file, json_option
from canvasd.cli.reading import warn
from canvasd.daemon import switch
from canvasd.daemon.instance import running_pid


@command("canvasd enable")
@json_option
def enable(as_json: bool) -> None:
    """Write receipts for runs that end from now on. `canvasd scan` covers earlier ones."""
    settings = config.load(config_file())
    changed = switch.enable(settings, warn)
    message = f"{'Enabled' if changed else 'Already enabled'}. Receipts go to {settings.output_dir}"
    if running_pid(settings.path) is None:
        message += "\nThe daemon is not running. Next: canvasd service install"
    click.echo(_as_json(True, changed) if as_json else message)


@command("canvasd disable")
@json_option
def disable(as_json: bool) -> None:
    """Stop reading transcripts and writing receipts. Existing receipts stay."""
    changed = switch.disable(config_file(), warn)
    message = f"{'Disabled' if changed else 'Already disabled'}. No receipt is written."
    click.echo(_as_json(False, changed) if as_json else message)


def _as_json(enabled: bool, changed: bool) -> str:
    return json.dumps({"config": str(config_file()), "enabled": enabled, "changed": changed})
