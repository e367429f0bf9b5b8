"""`canvasd search` finds tasks, and `canvasd list` receipts. Both give the newest first."""

import re
from itertools import islice
from typing import Any

import click
from msgspec import to_builtins
from msgspec.structs import replace

from canvasd.cli.options import command, filter_options, json_option
from canvasd.cli.reading import dir_option, note, reading, say, say_json
from canvasd.model.filter import Filter, Hit
from canvasd.query.lookup import Lookup
from canvasd.query.place import spellings
from canvasd.query.search import COMMIT_HASH, Query
from canvasd.receipts.read import EVERYTHING, StoredReceipts
from canvasd.views.digest import entry_document
from canvasd.views.listing import table
from canvasd.views.screen import Screen

LIST_EXAMPLES = """\b
Examples:
  canvasd list --since yesterday
  canvasd list --project . --grep 'migration 0042'
  canvasd list --json | jq -r 'select(.state == "failing") | .id'
"""

_PIPED_ROWS = 30
_PULL_REQUEST = re.compile(r"(?:[#!]|\S+/(?:pulls?|merge_requests)/)?(?P<number>\d{1,12})(?:[/?#]\S*)?")


def _hash(value: str) -> str:
    if not re.fullmatch(COMMIT_HASH, value):
        raise click.BadParameter(f"{value!r} is not a hash of 4 or more hex digits; `git rev-parse` gives one")
    return value


def _pull_request(value: str) -> int:
    if not (found := _PULL_REQUEST.fullmatch(value)):
        raise click.BadParameter(f"{value!r} names no pull request; give its number, such as 212, or its link")
    return int(found["number"])


@command(
    "canvasd search 'migration 0042' --project .",
    "canvasd search --file src/cart.py",
    "canvasd search --commit 9c1e4ab",
)
@click.argument("text", metavar="[TEXT]", nargs=-1, callback=lambda _, __, words: " ".join(words))
@click.option("--file", type=click.Path(readable=False), help="Only work that edited this file or folder.")
@click.option("--commit", metavar="HASH", type=_hash, help="Only work that made this commit.")
@click.option("--pr", metavar="N", type=_pull_request, help="Only work on this pull request or its link.")
@filter_options
@click.option("-n", "--limit", type=click.IntRange(1), metavar="N", help="At most N. Default: one screen.")
@click.option("-a", "--all", "everything", is_flag=True, help="Do not stop at one screen. JSON never does.")
@dir_option
@json_option
@reading
def search(
    lookup: Lookup, screen: Screen, wanted: Filter, limit: int | None, everything: bool, as_json: bool, **sought: Any
) -> None:
    """Find tasks in all of your history, receipt or not, and show what matched. TEXT is literal, in any case."""
    kind = "task" if click.get_current_context().command is search else "receipt"
    file = sought["file"]
    query = Query(sought["text"] or None, spellings(file) if file else (), sought["commit"], sought["pr"])
    find = lookup.search if kind == "task" else lookup.search_receipts
    is_bare_name = file and file not in query.file and not file.startswith(("/", "~", "./", "../"))
    if file and is_bare_name and not any(find(wanted, query)):
        note(f"No {kind} has {screen.path(query.file[0])}; looking for any path that ends in {file}.")
        query = replace(query, file=(file,))
    hits = find(wanted, query)
    screenful = (screen.lines - 2) // (1 if query == Query() else 2) if screen.lines else _PIPED_ROWS
    if as_json:
        for hit in islice(hits, limit):
            if not say_json(_entry(hit) if kind == "task" else to_builtins(hit.account)):
                break
    elif shown := list(islice(hits, limit or (None if everything else screenful))):
        say(table(shown, screen))
        more = "More with --all. " if not limit and next(hits, None) else ""
        if more or screen.lines:
            note(f"{more}Open one: {screen.hint('show', shown[0].show_id[:8])}")
    elif kind == "task":
        note("No task matches. Widen the search; `canvasd status` names the sources.")
    else:
        note(_why_empty(lookup.receipts, screen, filtered=query != Query() or wanted != EVERYTHING))


_GREP = click.Option(["--grep", "text"], metavar="TEXT", help="Only those with this text in a title, label or excerpt.")
list_receipts = click.Command(
    "list",
    help="List receipts, newest first. `search` also finds the work that has none.",
    epilog=LIST_EXAMPLES,
    params=[_GREP, *search.params[1:]],
    callback=search.callback,
)


def _entry(hit: Hit) -> dict[str, Any]:
    entry = entry_document(hit.account, hit.thread, hit.show_id, hit.receipts)
    return entry | {"matched": [match._asdict() for match in hit.matches]}


def _why_empty(receipts: StoredReceipts, screen: Screen, filtered: bool) -> str:
    if receipts.names and filtered:
        return f"No receipt matches. Widen the search, or try `{screen.hint('search')}`, which needs no receipt."
    return (
        f"No receipts in {screen.path(str(receipts.path))}. `canvasd digest` reads recent sessions without them, "
        "`canvasd scan` writes them for past runs, and `canvasd status` checks the daemon."
    )
