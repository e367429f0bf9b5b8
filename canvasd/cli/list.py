"""`canvasd list`: receipts, newest first."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import click
from msgspec import to_builtins

from canvasd.cli.options import filter_options, json_option
from canvasd.cli.reading import dir_option, note, reading, say, say_json, terminal_lines
from canvasd.model.filter import Filter
from canvasd.query.place import spellings
from canvasd.receipts.read import EVERYTHING, StoredReceipts
from canvasd.receipts.search import COMMIT_HASH, Query
from canvasd.views.listing import table
from canvasd.views.screen import Screen

EXAMPLES = """\b
Examples:
  canvasd list --since yesterday
  canvasd list --project . --grep 'migration 0042'
  canvasd list --file src/cart.py
  canvasd list --commit 9c1e4ab
  canvasd list --json | jq -r 'select(.state == "failing") | .id'
"""

_PIPED_ROWS = 30
_PULL_REQUEST = re.compile(r"(?:[#!]|\S+/(?:pulls?|merge_requests)/)?(?P<number>\d{1,12})(?:[/?#]\S*)?")


def _hash(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(COMMIT_HASH, value):
        raise click.BadParameter(f"{value!r} is not a hash of 4 or more hex digits; `git rev-parse` gives one")
    return value


def _pull_request(_: click.Context, __: click.Parameter, value: str | None) -> int | None:
    found = _PULL_REQUEST.fullmatch(value or "")
    if value is not None and not found:
        raise click.BadParameter(f"{value!r} names no pull request; give its number, such as 212, or its link")
    return int(found["number"]) if found else None


@click.command("list", epilog=EXAMPLES)
@click.option("--grep", metavar="TEXT", help="Only those with this text, in any case, in a title, label or excerpt.")
@click.option("--file", type=click.Path(readable=False), help="Only work that edited this file, or one in this folder.")
@click.option("--commit", metavar="HASH", callback=_hash, help="Only work that made this commit.")
@click.option("--pr", metavar="N", callback=_pull_request, help="Only work on this pull request: its number or link.")
@filter_options
@click.option("-n", "--limit", type=click.IntRange(1), metavar="N", help="At most N. Default: one screen; all as JSON.")
@click.option("-a", "--all", "unlimited", is_flag=True, help="Do not stop at one screen.")
@dir_option
@json_option
@click.pass_obj
def list_receipts(
    config_option: Path | None,
    grep: str | None,
    file: str | None,
    commit: str | None,
    pr: int | None,
    wanted: Filter,
    limit: int | None,
    unlimited: bool,
    directory: Path | None,
    as_json: bool,
) -> None:
    """List receipts, newest first."""
    query = Query(grep or None, spellings(file) if file else (), commit, pr)
    with reading(config_option, directory) as (lookup, screen):
        is_bare_name = file and file not in query.file and not file.startswith(("/", "~", "./", "../"))
        if file and is_bare_name and not any(lookup.search(wanted, query)):
            note(f"No receipt has {screen.path(query.file[0])}; looking for any path that ends in {file}.")
            query = replace(query, file=(file,))
        hits = lookup.search(wanted, query)
        if as_json:
            for hit in islice(hits, limit):
                if not say_json(to_builtins(hit.receipt)):
                    break
        elif shown := list(islice(hits, limit or (None if unlimited else _screenful(2 if grep else 1)))):
            say(table(shown, screen))
            more = "More with --all. " if not limit and next(hits, None) else ""
            if more or terminal_lines():
                note(f"{more}Open one: {screen.hint('show', shown[0].receipt.id[:8])}")
        else:
            note(_why_empty(lookup.receipts, screen, filtered=query != Query() or wanted != EVERYTHING))


def _screenful(lines_each: int) -> int:
    lines = terminal_lines()
    return (lines - 2) // lines_each if lines else _PIPED_ROWS


def _why_empty(receipts: StoredReceipts, screen: Screen, filtered: bool) -> str:
    if receipts.names and filtered:
        return f"No receipt matches. Widen the search, or run `{screen.hint('list')}` for the newest."
    return (
        f"No receipts in {screen.path(str(receipts.path))}. `canvasd digest` reads recent sessions without them, "
        "`canvasd scan` writes them for past runs, and `canvasd status` checks the daemon."
    )
