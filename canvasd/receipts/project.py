"""Which receipts are about the project that the user is in."""

import os
from functools import cache
from pathlib import Path

from canvasd.receipts.read import StoredReceipts
from canvasd.receipts.values import Receipt


def latest_of_project(library: StoredReceipts, here: str) -> Receipt | None:
    """The newest from anywhere in this repository, or else from this folder, or else from the nearest one above it.

    The home folder and those above it hold every project, so they count only for someone who is in them.
    """
    start, home = Path(os.path.realpath(here)), Path(os.path.realpath(Path.home()))
    chain = [start, *(folder for folder in start.parents if not home.is_relative_to(folder))]
    root = next((folder for folder in chain if os.path.lexists(folder / ".git")), None)

    @cache
    def distance(cwd: str) -> int | None:
        if not os.path.isabs(cwd) or "\0" in cwd:
            return None
        folder = Path(os.path.realpath(cwd))
        if root:
            return 0 if folder == root or (root != home and folder.is_relative_to(root)) else None
        return chain.index(folder) if folder in chain else None

    nearest: dict[int, Receipt] = {}
    for receipt in library.receipts():
        steps = distance(receipt.cwd)
        if steps is not None and steps not in nearest and library.whole(receipt):
            if steps == 0:
                return receipt
            nearest[steps] = receipt
    return nearest[min(nearest)] if nearest else None
