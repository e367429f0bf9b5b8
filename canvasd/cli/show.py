"""`canvasd show`: one receipt's summary and node index, or one node's evidence."""

import os
from dataclasses import asdict
from pathlib import Path

import click

from canvasd.cli.options import json_option
from canvasd.cli.reading import (
    complete_id,
    complete_node,
    dir_option,
    name_damaged,
    open_resolver,
    receipts_dir,
    say,
    say_json,
    terminal,
    terminal_lines,
)
from canvasd.receipts.read import StoredReceipts, find_node, read_json, read_map, read_receipt
from canvasd.receipts.values import Node, Receipt
from canvasd.views.receipt import receipt_view
from canvasd.views.screen import Screen

EXAMPLES = """\b
Examples:
  canvasd show last
  canvasd show 7f3a check_9b1
  canvasd show last --json | jq '.nodes[] | select(.state == "failed")'
"""


@click.command(epilog=EXAMPLES)
@click.argument("receipt_id", metavar="[ID]", default="last", shell_complete=complete_id)
@click.argument("node_id", required=False, shell_complete=complete_node)
@click.option("--excerpt", is_flag=True, help="Show the receipt's own excerpt, even if the transcript is there.")
@click.option("-a", "--all", "unlimited", is_flag=True, help="Do not shorten it to one screen.")
@dir_option
@json_option
@click.pass_obj
def show(
    config_option: Path | None,
    receipt_id: str,
    node_id: str | None,
    excerpt: bool,
    unlimited: bool,
    directory: Path | None,
    as_json: bool,
) -> None:
    """Show what fails and what is open in a receipt, and its nodes; or, with NODE_ID, that node's evidence.

    ID is a receipt's id or `last`, the default. The start of an ID or a NODE_ID is enough.
    """
    library, screen = StoredReceipts(receipts_dir(config_option, directory)), terminal(config_option, directory)
    try:
        receipt = library.find(receipt_id)
    finally:
        name_damaged(library, screen)
    task = read_map(receipt)
    most_lines = None if unlimited else terminal_lines()
    if node_id is not None:
        _show_node(config_option, receipt, find_node(receipt, task, node_id), screen, excerpt, most_lines, as_json)
        return
    successor = library.successor(receipt) if receipt_id != "last" else None
    if as_json:
        trace = read_json(receipt.folder, "trace.json", dict)
        parts = {key: trace.get(key) for key in ("task_id", "nodes", "edges", "meta")}
        say_json({**receipt.document, "folder": receipt.folder, "superseded_by": successor, **parts})
    else:
        say(receipt_view(receipt, task, screen, successor, most_lines))


def _show_node(
    config_option: Path | None,
    receipt: Receipt,
    node: Node,
    screen: Screen,
    excerpt: bool,
    most_lines: int | None,
    as_json: bool,
) -> None:
    from canvasd.receipts.proof import proof_of
    from canvasd.views.evidence import evidence_view

    with open_resolver(config_option) as resolver:
        proof = proof_of(receipt, node, resolver.resolve, excerpt)
    if as_json:
        facts = {"id": receipt.id, "node_id": node.id, "kind": node.kind, "label": node.label, "state": node.state}
        say_json(facts | asdict(proof))
    else:
        say(evidence_view(node, proof, screen, most_lines))


def print_receipt(folder: Path) -> None:
    """The summary and the node index. Raises UserError if the folder is damaged."""
    receipt = read_receipt(os.fspath(folder))
    say(receipt_view(receipt, read_map(receipt), terminal(directory=folder.parent)))
