"""`canvasd verify`: check receipts against the transcripts."""

import os
import sys
from collections import Counter

import click

from canvasd.cli.options import command, json_option
from canvasd.cli.reading import complete_id, dir_option, note, reading, say, say_json
from canvasd.query.lookup import Lookup
from canvasd.receipts import proof
from canvasd.receipts.read import REPAIR
from canvasd.views.screen import Screen
from canvasd.views.text import counted, fit, plain


@command("canvasd verify", "canvasd verify last", "canvasd verify --json | jq -r 'select(.ok | not) | .id'")
@click.argument("receipt_ids", metavar="[ID]...", nargs=-1, shell_complete=complete_id)
@dir_option
@json_option
@reading
def verify(lookup: Lookup, screen: Screen, receipt_ids: tuple[str, ...], as_json: bool) -> None:
    """Check that each ref of these receipts, or of all, still leads to the same record.

    A ref is intact, moved, changed or gone. The exit code is 1 for changed or gone, or for a damaged receipt.
    """
    stored = lookup.receipts
    folders = [stored.folder_of(name) for name in receipt_ids] or stored.folders(private=False)
    if not folders:
        note(f"No receipts in {screen.path(str(stored.path))}. `canvasd scan` writes them for past runs.")
        return

    refs: Counter[str] = Counter()
    checked = damaged = 0
    with lookup.resolving() as resolve:
        for folder in dict.fromkeys(folders):
            result = proof.verify(folder, resolve)
            if result.damage and not os.path.lexists(folder):
                continue  # pruned meanwhile
            checked, damaged = checked + 1, damaged + bool(result.damage)
            refs.update(result.counts)
            if as_json:
                each = [{"node_id": node_id, "status": status} for node_id, status in result.refs.items()]
                facts = {"id": result.id, "folder": folder, "ok": result.ok, "damaged": result.damage}
                say_json({**facts, "counts": result.counts, "refs": each})
            elif not result.ok:
                _report(result, screen, each_node=bool(receipt_ids))

    lost = refs["changed"] + refs["gone"]
    if not as_json:
        found = ", ".join(f"{count:,} {name}" for name, count in refs.items() if count) or "none to check"
        say(f"{counted(checked, 'receipt')}{f', {damaged} damaged' if damaged else ''}. Refs: {found}.")
        if lost:
            note("For a changed or gone ref, `canvasd show ID NODE_ID` falls back on the receipt's excerpt.")
        if damaged:
            note(f"For a damaged receipt, {REPAIR}.")
    if lost or damaged:
        sys.exit(1)


def _report(result: proof.Verification, screen: Screen, each_node: bool) -> None:
    name = screen.paint(result.id, "cyan")
    if result.damage:
        say(f"{name}  {screen.paint('damaged', 'red')}  {plain(result.damage)}, in {screen.path(result.folder)}")
    for status in ("changed", "gone"):
        nodes = [plain(node_id) for node_id, found in result.refs.items() if found == status]
        if len(nodes) > 1 and not each_node:
            nodes = [f"all {len(nodes)} refs" if len(nodes) == len(result.refs) else ", ".join(nodes)]
        for text in nodes:
            say(f"{name}  {screen.paint(f'{status:<7}', 'yellow')}  {fit(text, screen.columns - 23)}")
