"""`canvasd digest`: what happened lately, and what needs the user."""

import os
import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from canvasd.cli.options import filter_options, json_option
from canvasd.cli.reading import (
    dir_option,
    load_config,
    name_damaged,
    note,
    receipts_dir,
    say,
    say_json,
    terminal,
    terminal_lines,
    write,
)
from canvasd.config.edit import write_atomically
from canvasd.model.filter import Filter
from canvasd.pipeline.sources import active_sources
from canvasd.pipeline.survey import survey
from canvasd.receipts.read import StoredReceipts, id_of, read_excerpt
from canvasd.receipts.values import map_of, receipt_of
from canvasd.views.digest import digest_view, entry_document, headline
from canvasd.views.entries import LooseEnd, Mapped, projects
from canvasd.views.screen import full_time

EXAMPLES = """\b
Examples:
  canvasd digest
  canvasd digest --since yesterday --project shop-api
  canvasd digest --since 3d --html digest.html
"""


@click.command(epilog=EXAMPLES)
@filter_options
@click.option(
    "--html",
    type=click.Path(path_type=Path, dir_okay=False, allow_dash=True),
    metavar="FILE",
    help="Write one offline page, with each task's map; - for stdout.",
)
@click.option("-a", "--all", "unlimited", is_flag=True, help="Do not shorten it to one screen.")
@dir_option
@json_option
@click.pass_obj
def digest(
    config_option: Path | None,
    wanted: Filter,
    html: Path | None,
    unlimited: bool,
    directory: Path | None,
    as_json: bool,
) -> None:
    """Show the last 24 hours by project, with what fails and what is open first.

    It reads the transcripts, so it needs no daemon or config, and includes sessions that died without a receipt.
    With --dir, it reads only the receipts in that folder.
    """
    if as_json and str(html) == "-":
        raise click.UsageError("--json and `--html -` both write to stdout; give --html a file")
    since = time.time() - 86_400 if wanted.since is None else wanted.since
    wanted = replace(wanted, since=since)
    library, screen = StoredReceipts(receipts_dir(config_option, directory)), terminal(config_option, directory)
    boundaries, loose_ends, problems = ([], [], []) if directory else _from_transcripts(config_option, library, wanted)
    # A receipt outlives its transcript, and may have come from another machine.
    found = projects([*boundaries, *_from_library(library, wanted, excerpts=bool(html))], loose_ends, screen.now)

    if html:
        from canvasd.views.page import page

        text = page(found, since, screen, [*problems, *map(str, library.damaged)])
        if str(html) == "-":
            write(text.encode())
        else:
            write_atomically(Path(os.path.expanduser(html)), text.encode())
            note(f"Wrote {shlex.quote(str(html))}: {headline(found)}")
    if as_json:
        for project in found:
            for entry in project.entries:
                say_json(entry_document(project, entry))
    elif not found:
        further = screen.hint("digest", "--since", "7d" if screen.now - since < 6 * 86_400 else "52w")
        note(f"No session matches since {full_time(since)}. Try `{further}`; `canvasd status` names the sources.")
    elif not html:
        say(digest_view(found, since, screen, None if unlimited else terminal_lines()))
    for problem in problems:
        note(f"canvasd: {problem}")
    name_damaged(library, screen)


def _from_transcripts(
    config_option: Path | None, library: StoredReceipts, wanted: Filter
) -> tuple[list[Mapped], list[LooseEnd], list[str]]:
    settings = load_config(config_option)
    found = survey(active_sources(settings), settings.policy, wanted.since or 0)
    published = set(map(id_of, library.names))

    def mapped(document: dict[str, Any], trace: dict[str, Any], excerpts: Mapping[str, str]) -> Mapped:
        receipt = receipt_of(document)
        return Mapped(receipt, map_of(trace), excerpts, receipt.id in published)

    boundaries, loose_ends = [], []
    for session in found.sessions:
        if wanted.matches(session.ended_at, session.session_id, session.cwd):
            boundaries += [mapped(*triple) for triple in session.boundaries]
            reported = session.subagent and session.outcome == "success"  # its parent's entry tells of it
            if not (session.ended_at_boundary or reported):
                loose_ends.append(LooseEnd(mapped(*session.latest), session.outcome, session.last_prompt or ""))
    return boundaries, loose_ends, found.problems


def _from_library(library: StoredReceipts, wanted: Filter, excerpts: bool) -> Iterator[Mapped]:
    for receipt in library.receipts(wanted):
        if task := library.map(receipt):
            texts = {node.id: read_excerpt(receipt, node.id) or "" for node in task.nodes if excerpts}
            yield Mapped(receipt, task, texts, published=True)
