"""`canvasd prune`: delete old receipts."""

import sys
from contextlib import suppress

import click

from canvasd.cli.options import command, json_option
from canvasd.cli.reading import dir_option, load_config, reading, say, say_json, warn
from canvasd.daemon import forgetting
from canvasd.model.policy import Retention
from canvasd.pipeline.contents import NAME, Contents
from canvasd.query.lookup import Lookup
from canvasd.receipts.output import OutputFolder
from canvasd.receipts.prune import prune as prune_folder
from canvasd.receipts.redacted import redacted
from canvasd.views.screen import Screen
from canvasd.views.text import counted, fit, plain

_NAMED = 10


@command("canvasd prune --dry-run", "canvasd prune --keep-days 90", "canvasd prune --dir ./receipts --keep-count 100")
@click.option("--keep-days", type=click.IntRange(1, 1_000_000), metavar="N", help="Keep those of the last N days.")
@click.option("--keep-count", type=click.IntRange(1), metavar="N", help="Keep the newest N.")
@click.option("--private", is_flag=True, help="Delete only those that exclude or [no-canvas] now hides, of any age.")
@click.option("--dry-run", is_flag=True, help="Name what would go, and delete nothing.")
@dir_option
@json_option
@reading
def prune(lookup: Lookup, screen: Screen, private: bool, dry_run: bool, as_json: bool, **limits: int | None) -> None:
    """Delete the receipts beyond keepDays or keepCount. Either option replaces both of the config's limits.

    Only folders that canvasd wrote are deleted. Transcripts are never touched, so `canvasd scan` can bring them back.
    """
    if private and any(limits.values()):
        raise click.UsageError("--private takes no limit; run it apart from --keep-days and --keep-count")
    retention = Retention(**limits) if any(limits.values()) else load_config().retention
    receipts, folder = lookup.receipts, lookup.receipts.path
    hidden = receipts.folders(private=True) if private or not as_json else []
    removed, failed = prune_folder(folder, retention, screen.now, dry_run, hidden if private else None)
    if removed and not dry_run and (folder / NAME).exists():  # even while disabled, or it would keep their titles
        with suppress(OSError):
            Contents(OutputFolder(folder), lookup.settings.policy).update()
    forgetting.deleted_receipts()
    warn(*(f"{path}: cannot be deleted ({cause.strerror}); check its permissions" for path, cause in failed.items()))

    if as_json:
        say_json({"dry_run": dry_run, "removed": [stored.folder for stored in removed], "failed": list(failed)})
    elif private and not removed and not failed:
        say("Nothing to prune: no receipt is private.")
    elif retention == Retention() and not private:
        say("Nothing to prune: set keepDays or keepCount in the config, or pass --keep-days or --keep-count.")
    elif not removed and not failed:
        say("Nothing to prune: every receipt is within the limits.")
    else:
        named = removed if dry_run else removed[-_NAMED:]
        for stored in named:
            title = "(private)" if stored.folder in hidden else redacted(stored.receipt.title, receipts.patterns)
            say(fit(f"{stored.receipt.id}  {screen.when(stored.receipt.ended):<11}  {plain(title)}", screen.columns))
        verb = "Would delete" if dry_run else "Deleted"
        say(f"{verb} {counted(len(removed), 'receipt')} from {screen.path(str(folder))}.")
    if failed:
        sys.exit(1)
