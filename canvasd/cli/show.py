"""`canvasd show`: one receipt's summary and node index, or one node's evidence."""

import os
from pathlib import Path

import click
from msgspec import to_builtins

from canvasd.cli.options import json_option, make_filter, subject_options
from canvasd.cli.reading import complete_id, complete_node, dir_option, reading, say, say_json, terminal, terminal_lines
from canvasd.receipts.read import Stored, read_json
from canvasd.receipts.redacted import redacted
from canvasd.views.documents import markdown
from canvasd.views.evidence import evidence_view
from canvasd.views.receipt import receipt_view

EXAMPLES = """\b
Examples:
  canvasd show last
  canvasd show 7f3a check_9b1
  canvasd show --session 5d1c --markdown
  canvasd show last --json | jq '.nodes[] | select(.state == "failed")'
"""


@click.command(epilog=EXAMPLES)
@click.argument("receipt_id", metavar="[ID]", required=False, shell_complete=complete_id)
@click.argument("node_id", required=False, shell_complete=complete_node)
@subject_options
@click.option(
    "--markdown", "as_markdown", is_flag=True, help="The account and its Mermaid, for a pull request or note."
)
@click.option("--excerpt", is_flag=True, help="Show the receipt's own excerpt, even if the transcript is there.")
@click.option("-a", "--all", "unlimited", is_flag=True, help="Do not shorten it to one screen.")
@dir_option
@json_option
@click.pass_obj
def show(
    config_option: Path | None,
    receipt_id: str | None,
    node_id: str | None,
    session: str | None,
    project: str | None,
    as_markdown: bool,
    excerpt: bool,
    unlimited: bool,
    directory: Path | None,
    as_json: bool,
) -> None:
    """Show a task's account and its nodes; or, with NODE_ID, that node's evidence.

    ID is a receipt's id, a task's from `digest`, or `last`, the default. The start of an ID or a NODE_ID is enough.
    --session and --project take the place of ID, and need no receipt, config or daemon.
    """
    if session is not None or project is not None:
        if node_id or bool(session) == bool(project):
            raise click.UsageError("give one of ID, --session and --project, with a value")
        receipt_id, node_id = None, receipt_id
    if as_markdown and (as_json or node_id):
        raise click.UsageError("--markdown shows a whole task, so it takes neither --json nor a NODE_ID")
    most_lines = None if unlimited else terminal_lines()
    with reading(config_option, directory) as (lookup, screen):
        subject = lookup.find(receipt_id, session, make_filter(project=project))
        account, trace = subject.account, subject.draft.trace
        if node_id is not None:
            node, proof = lookup.evidence(subject, node_id, excerpt)
            if as_json:
                about = {"node_id": node.id, "kind": node.kind, "label": node.label, "state": node.state}
                say_json({"id": subject.id} | about | to_builtins(proof))
            else:
                say(evidence_view(node, proof, screen, most_lines))
        elif as_markdown:
            say(markdown(account, trace))
        elif as_json:
            whereabouts = {"show_id": subject.id, "folder": subject.folder, "superseded_by": subject.successor}
            # The file itself, since a trace that another program wrote has fields that we do not read.
            as_written = read_json(subject.folder, "trace.json", dict) if subject.folder else {}
            told = to_builtins(subject.draft.receipt) | to_builtins(account)
            say_json(to_builtins(trace) | redacted(as_written, lookup.receipts.patterns) | told | whereabouts)
        else:
            say(receipt_view(account, trace, subject.id, screen, subject.successor, most_lines))


def print_receipt(folder: Path) -> None:
    """The account and the node index. Raises UserError if the folder is damaged."""
    stored = Stored.open(os.fspath(folder))
    say(receipt_view(stored.receipt, stored.trace(), stored.receipt.id, terminal(directory=folder.parent), None, None))
