"""`canvasd brief`: Markdown for a fresh agent."""

import os
from pathlib import Path

import click

from canvasd.cli.options import json_option, make_filter, subject_options
from canvasd.cli.reading import complete_id, dir_option, note, reading, say, say_json
from canvasd.model.errors import UserError
from canvasd.query.lookup import Subject
from canvasd.query.place import Place
from canvasd.views.brief import DEFAULT_CHARS, FEWEST_CHARS, brief_of
from canvasd.views.text import code

EXAMPLES = """\b
Examples:
  canvasd brief > HANDOFF.md
  canvasd brief --session 5d1c --max-chars 1500
  canvasd brief --project shop-api
  claude "Carry on from this: $(canvasd brief)"
"""


@click.command(epilog=EXAMPLES)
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
@click.pass_obj
def brief(
    config_option: Path | None,
    receipt_id: str | None,
    session: str | None,
    project: str | None,
    max_chars: int,
    directory: Path | None,
    as_json: bool,
) -> None:
    """Write Markdown from which a fresh agent can carry on. By default, from this project's newest task.

    It reads the transcripts, so it needs no receipt, config or daemon. ID is a receipt's, or a task's from `digest`.
    """
    named = [each for each in (receipt_id, session, project) if each is not None]
    if len(named) > 1 or "" in named:
        raise click.UsageError("give one of ID, --session and --project, with a value")
    with reading(config_option, directory) as (lookup, screen):
        if named:
            subject: Subject | None = lookup.find(receipt_id, session, make_filter(project=project))
        else:
            subject = lookup.newest(near=Place(_here()))
        if subject is None:
            raise UserError(
                f"no session or receipt is about {screen.path(_here())}; `{screen.hint('brief', 'last')}` takes the "
                f"newest receipt of any project, and `{screen.hint('list')}` shows the ids"
            )
        if subject.successor:
            note(f"canvasd: that work went on; its real end is `{screen.hint('brief', subject.successor)}`")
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
