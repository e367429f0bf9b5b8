"""`canvasd service`: the systemd user service."""

import json

import click

from canvasd import config
from canvasd.cli.options import config_file, json_option
from canvasd.cli.reading import terminal, warn
from canvasd.config.paths import index_path
from canvasd.service import unit


@click.group()
def service() -> None:
    """Install or remove the systemd user service."""


@service.command()
@click.option("--force", is_flag=True, help="Replace a canvasd.service that this command did not write.")
@json_option
def install(force: bool, as_json: bool) -> None:
    """Write canvasd.service for this installation and config, and start it now and at every login."""
    settings = config.load(config_file())
    unit.install(settings.path, replace_foreign=force)
    lingering = unit.is_lingering()
    if as_json:
        report = {"unit": str(unit.unit_path()), "config": str(settings.path), "enabled": settings.enabled}
        click.echo(json.dumps({**report, "lingering": lingering}))
    else:
        on = f"Receipts go to {settings.output_dir}. Check with: {terminal().hint('status')}"
        off = f"Receipts are switched off. Next: {terminal().hint('enable')}"
        click.echo(f"Installed and started {unit.unit_path()}.\n{on if settings.enabled else off}")
    if not lingering:
        warn("lingering is off, so the service runs only while you are logged in; run `loginctl enable-linger`")


@service.command()
@json_option
def uninstall(as_json: bool) -> None:
    """Stop and remove canvasd.service. The config, the receipts, the index and the state stay."""
    removed = unit.uninstall()
    path, index, state = unit.unit_path(), index_path().parent, config.state_home()
    if as_json:
        click.echo(json.dumps({"unit": str(path), "removed": removed, "index": str(index), "state": str(state)}))
        return
    click.echo(f"Stopped and removed {path}." if removed else f"Nothing to remove: there is no {path}.")
    click.echo(
        "The config and the receipts stay. So do these, which hold redacted transcript text:\n"
        f"  the index, which you can delete at any time: {index}\n"
        f"  the state, in a folder that may also hold the receipts: {state}"
    )
