"""Apply retention. Only a real folder with our name and our receipt.json is ever removed."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from canvasd.model.policy import Retention
from canvasd.receipts.layout import FOLDER_NAME, SCRATCH_PREFIX
from canvasd.receipts.read import Damaged, Stored, folder_names, id_of, read_receipt


def prune(output_dir: Path, retention: Retention, now: float, dry_run: bool = False) -> list[Path]:
    """The folders that were removed, oldest first. One that cannot be removed stays, and does not stop the others.

    Raises OSError if `output_dir` cannot be listed.
    """
    removed = []
    for stored in expired(output_dir, retention, now):
        try:
            if not dry_run:
                remove(Path(stored.folder))
        except OSError:
            continue
        removed.append(Path(stored.folder))
    return removed


def expired(output_dir: Path, retention: Retention, now: float) -> list[Stored]:
    """Those beyond either limit, oldest first, so that stopping midway never uncovers a superseded receipt."""
    days, count = retention.keep_days, retention.keep_count
    if days is None and count is None:
        return []
    ours = sorted(_ours(output_dir), key=lambda stored: -stored.receipt.ended)
    return [
        stored
        for newer, stored in enumerate(ours)
        if (count is not None and newer >= count) or (days is not None and stored.receipt.ended < now - days * 86_400)
    ][::-1]


def remove(folder: Path) -> None:
    """Readers see the whole receipt or none. Dying after the rename leaves a folder that the daemon sweeps."""
    scratch = folder.with_name(SCRATCH_PREFIX + os.urandom(6).hex())
    os.rename(folder, scratch)
    shutil.rmtree(scratch, ignore_errors=True)  # the daemon's sweep may be at it too


def _ours(output_dir: Path) -> Iterator[Stored]:
    for name in folder_names(output_dir):
        folder = f"{output_dir}/{name}"
        if not FOLDER_NAME.fullmatch(name) or os.path.islink(folder):
            continue
        try:
            receipt = read_receipt(folder)
        except Damaged:
            continue
        if receipt.id == id_of(name):
            receipt.locators = {}  # the daemon holds every receipt here at once, and needs none of their locators
            yield Stored(folder, receipt)
