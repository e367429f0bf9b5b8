"""`canvasd enable` and `canvasd disable`. They count from this moment, even while the daemon is down."""

import json
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import click

from canvasd import config
from canvasd.cli.options import json_option
from canvasd.config.edit import set_enabled
from canvasd.daemon.instance import running_pid
from canvasd.daemon.state import State, open_state, state_path
from canvasd.daemon.switch import switch_off, switch_on
from canvasd.model.errors import UserError


@click.command(epilog="\b\nExample:\n  canvasd enable")
@json_option
@click.pass_obj
def enable(config_option: Path | None, as_json: bool) -> None:
    """Write receipts for runs that end from now on. `canvasd scan` covers earlier ones."""
    path = config.config_path(config_option)
    settings = config.load(path)
    if not settings.enabled:
        _record(path, switch_off)  # it may have been switched off by hand while the daemon was down
    now = time.time()
    changed = set_enabled(path, True)
    _record(path, lambda state: switch_on(state, settings, now))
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
    changed = set_enabled(path, False)
    if os.path.exists(state_path(path)):
        _record(path, switch_off)
    _report(path, False, changed, f"{'Disabled' if changed else 'Already disabled'}. No receipt is written.", as_json)


def _record(path: Path, change: Callable[[State], object]) -> None:
    """The config file is the switch, so trouble with the state is only worth a warning."""
    try:
        state, aside = open_state(state_path(path))
        with closing(state):
            change(state)
        if aside:
            click.echo(f"canvasd: the daemon's state was damaged, and is now at {aside}", err=True)
    except (OSError, sqlite3.Error, UserError) as error:
        click.echo(f"canvasd: {state_path(path)}: {error}; the switch counts from when the daemon sees it", err=True)


def _report(path: Path, enabled: bool, changed: bool, message: str, as_json: bool) -> None:
    click.echo(json.dumps({"config": str(path), "enabled": enabled, "changed": changed}) if as_json else message)
