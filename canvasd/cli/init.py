"""`canvasd init`: write a config file, switched off."""

import json
import os
import shlex
from pathlib import Path
from typing import Any

import click

from canvasd import config
from canvasd.cli.options import json_option
from canvasd.config.edit import write_atomically
from canvasd.config.new import importable, render, tilde
from canvasd.hosts import default_state_dir, usual_sources
from canvasd.hosts.openclaw.settings import auto_build_block, installation_of, usual_file
from canvasd.model.errors import UserError

EXAMPLES = """\b
Examples:
  canvasd init
  canvasd init --from ~/.openclaw-work/openclaw.json
"""


@click.command(epilog=EXAMPLES)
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
    if os.path.isdir(path):
        raise UserError(f"{path}: is a folder; name the config file itself")
    if os.path.exists(path) and not force:
        raise UserError(f"{path}: already exists, and was left as it is; edit it, or replace it with --force")

    named_file = named_file and Path(os.path.expanduser(named_file))
    host_file = named_file or usual_file(default_state_dir())
    block: dict[str, Any] = {}
    warnings = []
    try:
        block = auto_build_block(host_file) if host_file else {}
    except UserError as error:
        if named_file:
            raise
        warnings.append(f"nothing was imported: {error}")
    if named_file and not block:
        warnings.append(f"{named_file} has no autoBuild settings, so the defaults apply")
    imported, not_imported = importable(block)
    if "triggerPatterns" in imported:
        warnings.append("triggerPatterns replaces the built-in boundary detector; remove the key to use the detector")

    installation = installation_of(named_file) if named_file else None
    state_dir = installation.path if installation else config.defaults(path).state_dir
    sources = [source for source in usual_sources() if os.path.isdir(source.path)]
    if installation and installation not in sources:
        sources.insert(0, installation)

    backup = _back_up(path) if os.path.exists(path) else None
    write_atomically(path, render(state_dir, sources, imported).encode("utf-8", "surrogateescape"))
    written = config.load(path)
    command = f"canvasd --config {shlex.quote(str(path))}" if config_option else "canvasd"
    report = {
        "config": str(path),
        "backup": backup and str(backup),
        "enabled": written.enabled,
        "state_dir": str(written.state_dir),
        "output_dir": str(written.output_dir),
        "sources": [{"host": source.host, "path": str(source.path)} for source in written.sources],
        "imported_from": str(host_file) if block else None,
        "imported": list(imported),
        "not_imported": not_imported,
        "warnings": [*warnings, *written.warnings],
        "next": f"{command} enable && {command} service install",
    }
    click.echo(json.dumps(report) if as_json else _as_text(report))


def _back_up(path: Path) -> Path:
    backup, copies = path.with_name(f"{path.name}.bak"), 1
    while os.path.lexists(backup):
        copies += 1
        backup = path.with_name(f"{path.name}.bak{copies}")
    try:
        write_atomically(backup, path.read_bytes())
    except OSError as error:
        raise UserError(f"{path}: cannot be copied ({error.strerror}); move it away first") from error
    return backup


def _as_text(report: dict[str, Any]) -> str:
    def short(path: str) -> str:
        return tilde(Path(path))

    rows = [("Receipts", short(report["output_dir"]))]
    rows += [("Source", f"{source['host']} in {short(source['path'])}") for source in report["sources"]]
    if not report["sources"]:
        rows.append(("Sources", "no agent found yet; every known host will be looked for in its usual place"))
    if report["imported"]:
        rows.append(("Imported", f"{', '.join(report['imported'])} from {short(report['imported_from'])}"))
    rows += [
        ("Left out", f"{name if name.isprintable() else ascii(name)}: {why}")
        for name, why in report["not_imported"].items()
    ]
    if report["backup"]:
        rows.append(("Old file", short(report["backup"])))
    rows += [("Note", warning) for warning in report["warnings"]]
    lines = [f"Wrote {short(report['config'])}, switched off.", *(f"  {name:<9} {text}" for name, text in rows)]
    return "\n".join([*lines, "", f"Next: {report['next']}"])
