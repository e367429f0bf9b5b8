"""`canvasd brief`: Markdown for a fresh agent."""

import os
from functools import partial
from pathlib import Path

import click

from canvasd.cli.options import json_option
from canvasd.cli.reading import complete_id, dir_option, name_damaged, note, receipts_dir, say, say_json, terminal
from canvasd.model.errors import UserError
from canvasd.receipts.project import latest_of_project
from canvasd.receipts.read import StoredReceipts, read_excerpt, read_map
from canvasd.views.brief import DEFAULT_CHARS, FEWEST_CHARS, code
from canvasd.views.brief import brief as write_brief

EXAMPLES = """\b
Examples:
  canvasd brief > HANDOFF.md
  canvasd brief last --max-chars 1500
  claude "Carry on from this: $(canvasd brief)"
"""


@click.command(epilog=EXAMPLES)
@click.argument("receipt_id", metavar="[ID]", required=False, shell_complete=complete_id)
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
    config_option: Path | None, receipt_id: str | None, max_chars: int, directory: Path | None, as_json: bool
) -> None:
    """Write Markdown from which a fresh agent can carry on. With no ID, from this project's latest receipt."""
    library, screen = StoredReceipts(receipts_dir(config_option, directory)), terminal(config_option, directory)
    try:
        receipt = library.find(receipt_id) if receipt_id else latest_of_project(library, _here())
    finally:
        name_damaged(library, screen)
    if receipt is None:
        raise UserError(
            f"no receipt is about {screen.path(_here())}; `{screen.hint('brief', 'last')}` takes the newest "
            f"of any project, and `{screen.hint('list')}` shows the ids"
        )
    if receipt_id not in (None, "last") and (successor := library.successor(receipt)):
        note(f"canvasd: that run went on; its real end is `{screen.hint('brief', successor)}`")
    drill = code(screen.hint("show", receipt.id, "NODE_ID"))
    text = write_brief(receipt, read_map(receipt), partial(read_excerpt, receipt), drill, max_chars)
    if as_json:
        say_json({"id": receipt.id, "chars": len(text), "max_chars": max_chars, "brief": text})
    else:
        say(text.removesuffix("\n"))


def _here() -> str:
    try:
        return os.getcwd()
    except OSError as error:
        raise UserError("the working directory no longer exists; change to the project, or give an ID") from error
