"""Apply retention. Only a real folder with our name and our receipt.json is ever removed."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from canvasd.model.policy import Retention
from canvasd.receipts.layout import FOLDER_NAME, SCRATCH_PREFIX, place_in_time
from canvasd.receipts.read import Damaged, Stored, folder_names, id_of, read_receipt


def prune(
    output_dir: Path, retention: Retention, now: float, dry_run: bool = False, only: Sequence[str] | None = None
) -> tuple[list[Stored], dict[str, OSError]]:
    """Those removed, and the folders that resisted. `only` names folders to remove in place of those beyond retention.

    Raises OSError if none can be listed.
    """
    if retention == Retention() and not only:
        return [], {}
    removed, failed = [], {}
    ours = {stored.folder: stored for stored in our_receipts(output_dir)}
    # Oldest first, so that stopping midway never uncovers a superseded receipt.
    ends = {folder: stored.receipt.ended for folder, stored in ours.items()}
    for folder in beyond(retention, ends, now) if only is None else filter(ends.__contains__, reversed(only)):
        try:
            if not dry_run:
                _remove(Path(folder))
            removed.append(ours[folder])
        except OSError as error:
            if os.path.exists(folder):  # or else someone pruned it first
                failed[folder] = error
    return removed, failed


def beyond(retention: Retention, ends: dict[str, float], now: float) -> list[str]:
    """Of these folders, each with its run's end, those that are beyond either limit. Oldest first."""
    oldest_first = sorted(ends, key=lambda folder: (place_in_time(folder, ends[folder], now), ends[folder]))
    surplus = len(ends) - (retention.keep_count or len(ends))
    earliest = earliest_kept(retention, now)
    return [folder for older, folder in enumerate(oldest_first) if older < surplus or ends[folder] < earliest]


def earliest_kept(retention: Retention, now: float) -> float:
    return now - retention.keep_days * 86_400 if retention.keep_days else float("-inf")


def our_receipts(output_dir: Path) -> Iterator[Stored]:
    for name in folder_names(output_dir):
        folder = f"{output_dir}/{name}"
        with suppress(Damaged):
            is_ours = FOLDER_NAME.fullmatch(name) and not os.path.islink(folder)
            if is_ours and (receipt := read_receipt(folder)).id == id_of(name):
                receipt.locators = {}  # the daemon holds every receipt here at once, and needs none of their locators
                yield Stored(folder, receipt)


def _remove(folder: Path) -> None:
    """Readers see the whole receipt or none. Dying after the rename leaves a folder that the daemon sweeps."""
    scratch = folder.with_name(SCRATCH_PREFIX + os.urandom(6).hex())
    os.rename(folder, scratch)
    shutil.rmtree(scratch, ignore_errors=True)  # the daemon's sweep may be at it too
