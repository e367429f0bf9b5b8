"""`canvasd show`: one receipt's summary and node index, or one node's evidence."""

from pathlib import Path

from canvasd.cli.reading import say, terminal
from canvasd.receipts.read import read_map, read_receipt
from canvasd.views.receipt import receipt_view


def print_receipt(folder: Path) -> None:
    """The summary and the node index. Raises UserError if the folder is damaged."""
    receipt = read_receipt(str(folder))
    say(receipt_view(receipt, read_map(receipt), terminal(directory=folder.parent)))
