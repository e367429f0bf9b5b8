"""`canvasd digest`: what happened lately, and what needs the user."""

import os
import shlex
from pathlib import Path

import click
from msgspec.structs import replace

from canvasd.cli.options import all_option, command, filter_options, json_option, when
from canvasd.cli.reading import FEW_NOTES, dir_option, note, reading, say, say_json, write
from canvasd.config.edit import write_atomically
from canvasd.model.filter import Filter
from canvasd.query.inbox import window
from canvasd.query.lookup import Lookup
from canvasd.views.digest import digest_view, entry_document, headline, older_note
from canvasd.views.report import report
from canvasd.views.screen import Screen, full_time


@command(
    "canvasd digest",
    "canvasd digest --since yesterday --project shop-api",
    "canvasd digest --since 14d --until 7d --markdown",
    "canvasd digest --since 3d --html digest.html",
)
@filter_options
@click.option("--until", type=when, help="Only tasks that last stirred before this time.")
@click.option("--markdown", "as_markdown", is_flag=True, help="A short report by project, to paste.")
@click.option(
    "--html",
    type=click.Path(path_type=Path, dir_okay=False, allow_dash=True),
    metavar="FILE",
    help="Write one offline page, with each task's map; - for stdout.",
)
@all_option
@dir_option
@json_option
@reading
def digest(lookup: Lookup, screen: Screen, wanted: Filter, as_markdown: bool, html: Path | None, as_json: bool) -> None:
    """Show the last 24 hours of work: what needs you, and then what came of the rest.

    It reads the transcripts, so it needs no daemon or config, and includes sessions that died without a receipt.
    With --dir, it reads only the receipts in that folder.
    """
    if as_json + as_markdown + (str(html) == "-") > 1:
        raise click.UsageError("--json, --markdown and `--html -` each write to stdout; give one, or --html a file")
    until = screen.now if wanted.until is None else wanted.until
    since = max(until - 86_400, 0) if wanted.since is None else wanted.since
    if wanted.until is not None and until <= since:
        raise click.UsageError("--until must be later than --since, as in --since 14d --until 7d")
    wanted = replace(wanted, since=since)
    threads, older = window(lookup, wanted)
    if html:
        from canvasd.views.page import page  # slow to import

        problems = [*lookup.problems, *map(str, lookup.receipts.damaged)]
        data = page(threads, lookup.draft, lookup.id_of, since, screen, problems, older).encode()
        if str(html) == "-":
            write(data)
        else:
            write_atomically(Path(os.path.expanduser(html)), data)
            note(f"Wrote {shlex.quote(str(html))}: {headline(threads)}")
    if as_json:
        for thread in threads:
            for task in [thread.account] if thread.record else filter(wanted.matches_account, thread.tasks):
                say_json(entry_document(task, thread, lookup.id_of(task), lookup.receipts_of(task)))
    elif not threads:
        further = screen.hint("digest", "--since", "7d" if screen.now - since < 6 * 86_400 else "52w")
        note(f"No session matches since {full_time(since)}. Try `{further}`; `canvasd status` names the sources.")
    elif as_markdown:
        say(report(threads, since, until))
    elif not html:
        for_notes = 2 * min(len(lookup.problems), FEW_NOTES)  # they follow, and must not push the top away
        say(digest_view(threads, lookup.id_of, since, screen, screen.lines and screen.lines - for_notes - bool(older)))
    if older and not (as_json or as_markdown or html):
        say(older_note(older, screen))
