"""`canvasd prune`: delete old receipts."""

import sys
import time
from contextlib import closing
from pathlib import Path

import click

from canvasd.cli.options import json_option
from canvasd.cli.reading import dir_option, load_config, note, receipts_dir, say, say_json, terminal
from canvasd.config.paths import index_path
from canvasd.index.file import Index
from canvasd.index.receipts import forget_deleted_receipts
from canvasd.model.errors import UserError
from canvasd.model.policy import Retention
from canvasd.receipts.prune import prune as prune_folder
from canvasd.views.text import counted, fit, plain

EXAMPLES = """\b
Examples:
  canvasd prune --dry-run
  canvasd prune --keep-days 90
  canvasd prune --dir ./receipts --keep-count 100
"""

_NAMED = 10


@click.command(epilog=EXAMPLES)
@click.option("--keep-days", type=click.IntRange(1, 1_000_000), metavar="N", help="Keep those of the last N days.")
@click.option("--keep-count", type=click.IntRange(1), metavar="N", help="Keep the newest N.")
@click.option("--dry-run", is_flag=True, help="Name what would go, and delete nothing.")
@dir_option
@json_option
@click.pass_obj
def prune(
    config_option: Path | None,
    keep_days: int | None,
    keep_count: int | None,
    dry_run: bool,
    directory: Path | None,
    as_json: bool,
) -> None:
    """Delete the receipts beyond keepDays or keepCount. Either option replaces both of the config's limits.

    Only folders that canvasd wrote are deleted. Transcripts are never touched, so `canvasd scan` can bring them back.
    """
    folder, screen = receipts_dir(config_option, directory), terminal(config_option, directory)
    retention = Retention(keep_days, keep_count) if keep_days or keep_count else load_config(config_option).retention
    try:
        removed, failed = prune_folder(folder, retention, time.time(), dry_run)
    except OSError as error:
        raise UserError(f"{folder}: cannot be listed ({error.strerror}); check outputDir or --dir") from error
    with closing(Index(index_path(), create=False)) as index:
        forget_deleted_receipts(index)
    for path, cause in failed.items():
        note(f"canvasd: {path}: cannot be deleted ({cause.strerror}); check its permissions")

    if as_json:
        say_json({"dry_run": dry_run, "removed": [stored.folder for stored in removed], "failed": list(failed)})
    elif retention == Retention():
        say("Nothing to prune: set keepDays or keepCount in the config, or pass --keep-days or --keep-count.")
    elif not removed and not failed:
        say("Nothing to prune: every receipt is within the limits.")
    else:
        named = removed if dry_run else removed[-_NAMED:]
        for receipt in (stored.receipt for stored in named):
            say(fit(f"{receipt.id}  {screen.when(receipt.ended):<11}  {plain(receipt.title)}", screen.columns))
        verb = "Would delete" if dry_run else "Deleted"
        say(f"{verb} {counted(len(removed), 'receipt')} from {screen.path(str(folder))}.")
    if failed:
        sys.exit(1)
