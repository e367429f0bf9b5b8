"""`canvasd show`: one receipt's summary and node index, or one node's evidence."""

import click
from msgspec import to_builtins

from canvasd.cli.options import ONE_SUBJECT, all_option, command, json_option, subject_options
from canvasd.cli.reading import complete_id, complete_node, dir_option, reading, say, say_json
from canvasd.model.filter import Filter
from canvasd.query.lookup import Lookup
from canvasd.receipts.read import read_json
from canvasd.receipts.redacted import redacted
from canvasd.views.documents import markdown
from canvasd.views.evidence import evidence_view
from canvasd.views.receipt import receipt_view
from canvasd.views.screen import Screen


@command(
    "canvasd show last",
    "canvasd show 7f3a check_9b1",
    "canvasd show --session 5d1c --markdown",
    """canvasd show last --json | jq '.nodes[] | select(.state == "failed")'""",
)
@click.argument("receipt_id", metavar="[ID]", required=False, shell_complete=complete_id)
@click.argument("node_id", required=False, shell_complete=complete_node)
@subject_options
@click.option("--markdown", "as_markdown", is_flag=True, help="The account and its Mermaid, to paste.")
@click.option("--excerpt", is_flag=True, help="Show the receipt's own excerpt, even if the transcript is there.")
@all_option
@dir_option
@json_option
@reading
def show(
    lookup: Lookup,
    screen: Screen,
    receipt_id: str | None,
    node_id: str | None,
    named: Filter,
    as_markdown: bool,
    excerpt: bool,
    as_json: bool,
) -> None:
    """Show a task's account and its nodes; or, with NODE_ID, that node's evidence.

    ID is a receipt's id, a task's from `digest`, or `last`, the default. The start of an ID or a NODE_ID is enough.
    --session and --project take the place of ID, and need no receipt, config or daemon.
    """
    if named != Filter():
        if node_id:
            raise click.UsageError(ONE_SUBJECT)
        receipt_id, node_id = None, receipt_id
    if as_markdown and (as_json or node_id):
        raise click.UsageError("--markdown shows a whole task, so it takes neither --json nor a NODE_ID")
    subject = lookup.find(receipt_id, named)
    account, trace = subject.account, subject.draft.trace
    if node_id is not None:
        node, proof = lookup.evidence(subject, node_id, excerpt)
        if as_json:
            about = {"node_id": node.id, "kind": node.kind, "label": node.label, "state": node.state}
            say_json({"id": subject.id} | about | to_builtins(proof))
        else:
            say(evidence_view(node, proof, screen))
    elif as_markdown:
        say(markdown(account, trace))
    elif as_json:
        whereabouts = {"show_id": subject.id, "folder": subject.folder, "superseded_by": subject.successor}
        # The file itself, since a trace that another program wrote has fields that we do not read.
        as_written = read_json(subject.folder, "trace.json", dict) if subject.folder else {}
        told = to_builtins(subject.draft.receipt) | to_builtins(account)
        say_json(to_builtins(trace) | redacted(as_written, lookup.receipts.patterns) | told | whereabouts)
    else:
        say(receipt_view(account, trace, subject.id, screen, subject.successor))
