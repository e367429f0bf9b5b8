"""`canvasd list`: receipts, newest first."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import click

from canvasd.cli.options import filter_options, json_option
from canvasd.cli.reading import dir_option, name_damaged, note, receipts_dir, say, say_json, terminal, terminal_lines
from canvasd.model.filter import Filter
from canvasd.receipts.read import EVERYTHING, StoredReceipts
from canvasd.receipts.search import search
from canvasd.views.listing import Row, table
from canvasd.views.screen import Screen

EXAMPLES = """\b
Examples:
  canvasd list --since yesterday
  canvasd list --project . --grep 'migration 0042'
  canvasd list --json | jq -r 'select(.counts.failing > 0) | .id'
"""

_PIPED_ROWS = 30


@click.command("list", epilog=EXAMPLES)
@click.option("--grep", metavar="TEXT", help="Only those with this text, in any case, in a title, label or excerpt.")
@filter_options
@click.option("-n", "--limit", type=click.IntRange(1), metavar="N", help="At most N. Default: one screen; all as JSON.")
@click.option("-a", "--all", "unlimited", is_flag=True, help="Do not stop at one screen.")
@dir_option
@json_option
@click.pass_obj
def list_receipts(
    config_option: Path | None,
    grep: str | None,
    wanted: Filter,
    limit: int | None,
    unlimited: bool,
    directory: Path | None,
    as_json: bool,
) -> None:
    """List receipts, newest first."""
    library, screen = StoredReceipts(receipts_dir(config_option, directory)), terminal(config_option, directory)
    rows = _rows(library, wanted, grep)
    if as_json:
        for receipt, _ in islice(rows, limit):
            if not say_json(receipt.document):
                break
    else:
        most = limit or (None if unlimited else _screenful(2 if grep else 1))
        if shown := list(islice(rows, most)):
            say(table(shown, screen))
            more = "More with --all. " if not limit and next(rows, None) else ""
            if more or terminal_lines():
                note(f"{more}Open one: {screen.hint('show', shown[0][0].id[:8])}")
        else:
            note(_why_empty(library, screen, filtered=bool(grep) or wanted != EVERYTHING))
    name_damaged(library, screen)


def _rows(library: StoredReceipts, wanted: Filter, grep: str | None) -> Iterator[Row]:
    if grep:
        yield from search(library, grep, wanted, workers=min(os.cpu_count() or 1, 8))
    else:
        yield from ((receipt, None) for receipt in library.receipts(wanted) if library.whole(receipt))


def _screenful(lines_each: int) -> int:
    lines = terminal_lines()
    return (lines - 2) // lines_each if lines else _PIPED_ROWS


def _why_empty(library: StoredReceipts, screen: Screen, filtered: bool) -> str:
    if library.names and filtered:
        return f"No receipt matches. Widen the search, or run `{screen.hint('list')}` for the newest."
    return (
        f"No receipts in {screen.path(str(library.path))}. `canvasd digest` reads recent sessions without them, "
        "`canvasd scan` writes them for past runs, and `canvasd status` checks the daemon."
    )
