"""`canvasd enable` and `canvasd disable`. They count from this moment, even while the daemon is down."""

import json
from pathlib import Path

import click

from canvasd import config
from canvasd.cli.options import json_option
from canvasd.cli.reading import warn
from canvasd.daemon import switch
from canvasd.daemon.instance import running_pid


@click.command(epilog="\b\nExample:\n  canvasd enable")
@json_option
@click.pass_obj
def enable(config_option: Path | None, as_json: bool) -> None:
    """Write receipts for runs that end from now on. `canvasd scan` covers earlier ones."""
    path = config.config_path(config_option)
    settings = config.load(path)
    changed = switch.enable(settings, warn)
    message = f"{'Enabled' if changed else 'Already enabled'}. Receipts go to {settings.output_dir}"
    if running_pid(path) is None:
        message += "\nThe daemon is not running. Next: canvasd service install"
    _report(path, True, changed, message, as_json)


@click.command(epilog="\b\nExample:\n  canvasd disable")
@json_option
@click.pass_obj
def disable(config_option: Path | None, as_json: bool) -> None:
    """Stop reading transcripts and writing receipts. Existing receipts stay."""
    path = config.config_path(config_option)
    changed = switch.disable(path, warn)
    _report(path, False, changed, f"{'Disabled' if changed else 'Already disabled'}. No receipt is written.", as_json)


def _report(path: Path, enabled: bool, changed: bool, message: str, as_json: bool) -> None:
    click.echo(json.dumps({"config": str(path), "enabled": enabled, "changed": changed}) if as_json else message)
