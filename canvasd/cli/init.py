"""`canvasd init`: write a config file, switched off."""

import json
import shlex
from pathlib import Path
from typing import Any

import click

from canvasd import config
from canvasd.cli.options import command, json_option
from canvasd.config.new import initialise, tilde


@command("canvasd init", "canvasd init --from ~/.openclaw-work/openclaw.json")
@click.option(
    "--from",
    "named_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Import the autoBuild block of this openclaw.json. Default: the one in OpenClaw's state dir, if any.",
)
@click.option("--force", is_flag=True, help="Replace an existing config file, keeping a copy beside it.")
@json_option
@click.pass_obj
def init(config_option: Path | None, named_file: Path | None, force: bool, as_json: bool) -> None:
    """Write a config file, switched off, that names the agents found on this machine."""
    path = config.config_path(config_option)
    program = f"canvasd --config {shlex.quote(str(path))}" if config_option else "canvasd"
    report = {**initialise(path, named_file, force), "next": f"{program} enable && {program} service install"}
    click.echo(json.dumps(report) if as_json else _as_text(report))


def _as_text(report: dict[str, Any]) -> str:
    rows = [("Receipts", tilde(report["output_dir"]))]
    rows += [("Source", f"{source['host']} in {tilde(source['path'])}") for source in report["sources"]]
    if not report["sources"]:
        rows.append(("Sources", "no agent found yet; every known host will be looked for in its usual place"))
    if report["imported"]:
        rows.append(("Imported", f"{', '.join(report['imported'])} from {tilde(report['imported_from'])}"))
    for name, why in report["not_imported"].items():
        rows.append(("Left out", f"{name if name.isprintable() else ascii(name)}: {why}"))
    if report["backup"]:
        rows.append(("Old file", tilde(report["backup"])))
    rows += [("Note", warning) for warning in report["warnings"]]
    lines = [f"Wrote {tilde(report['config'])}, switched off.", *(f"  {name:<9} {text}" for name, text in rows)]
    return "\n".join([*lines, "", f"Next: {report['next']}"])
