"""`canvasd brief`: Markdown for a fresh agent."""

import os

import click

from canvasd.cli.options import ONE_SUBJECT, command, json_option, subject_options
from canvasd.cli.reading import complete_id, dir_option, reading, say, say_json, warn
from canvasd.model.errors import UserError
from canvasd.model.filter import Filter
from canvasd.query.lookup import Lookup
from canvasd.query.place import Place
from canvasd.views.brief import DEFAULT_CHARS, FEWEST_CHARS, brief_of
from canvasd.views.screen import Screen
from canvasd.views.text import code


@command(
    "canvasd brief > HANDOFF.md",
    "canvasd brief --session 5d1c --max-chars 1500",
    "canvasd brief --project shop-api",
    'claude "Carry on from this: $(canvasd brief)"',
)
@click.argument("receipt_id", metavar="[ID]", required=False, shell_complete=complete_id)
@subject_options
@click.option(
    "--max-chars",
    type=click.IntRange(FEWEST_CHARS),
    default=DEFAULT_CHARS,
    show_default=True,
    metavar="N",
    help="The budget. The least useful lines go first.",
)
@dir_option
@json_option
@reading
def brief(lookup: Lookup, screen: Screen, receipt_id: str | None, named: Filter, max_chars: int, as_json: bool) -> None:
    """Write Markdown from which a fresh agent can carry on. By default, from this project's newest task.

    It reads the transcripts, so it needs no receipt, config or daemon. ID is a receipt's, or a task's from `digest`.
    """
    if receipt_id == "" or (receipt_id and named != Filter()):
        raise click.UsageError(ONE_SUBJECT)
    subject = lookup.find(receipt_id, named) if receipt_id or named != Filter() else lookup.newest(near=Place(_here()))
    if subject is None:
        raise UserError(
            f"no session or receipt is about {screen.path(_here())}; `{screen.hint('brief', 'last')}` takes the "
            f"newest receipt of any project, and `{screen.hint('list')}` shows the ids"
        )
    if subject.successor:
        warn(f"that work went on; its real end is `{screen.hint('brief', subject.successor)}`")
    drill = code(screen.hint("show", subject.id, "NODE_ID"))
    text = brief_of(subject.account, lookup.roomy(subject), drill, max_chars, subject.earlier)
    if as_json:
        say_json({"id": subject.id, "chars": len(text), "max_chars": max_chars, "brief": text})
    else:
        say(text.removesuffix("\n"))


def _here() -> str:
    try:
        return os.getcwd()
    except OSError as error:
        raise UserError("the working directory no longer exists; change to the project, or give an ID") from error
