"""`index.html`, the output folder's table of contents. Its last line is a hash of all that it was made from."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from hashlib import sha256

from canvasd import __version__
from canvasd.config.paths import state_home
from canvasd.model.policy import Policy
from canvasd.pipeline.privacy import Privacy
from canvasd.receipts.output import OutputFolder
from canvasd.receipts.read import Stored, StoredReceipts, read_text
from canvasd.views.page import list_entry, list_page

NAME = "index.html"
MOST = 500
SHORT_BYTES = 32 * 2**20

_LAST_LINE = "<!-- canvasd replaces this file while it ends in this line: {} -->\n"
_OURS = re.compile(_LAST_LINE.format("([0-9a-f]+)") + r"\Z")


class Contents:
    def __init__(self, output: OutputFolder, policy: Policy) -> None:
        self._output, self._policy = output, policy
        self._looked_at: object = None

    def update(self) -> None:
        for _ in self.steps():
            pass

    def steps(self) -> Iterator[bool]:
        """Bring it up to date, pausing after each receipt. If nothing changed, nothing is read. Raises OSError."""
        folder, policy, marks = self._output.path, self._policy, _marks()
        if not folder.is_dir() or (stamp := (self._output.stamp(), marks)) == self._looked_at:
            return
        shelf = StoredReceipts(folder, policy.redact_patterns, lambda _: False)
        inputs = (shelf.names[: 2 * MOST], len(shelf.names), marks, policy.exclude, policy.redact_patterns)
        wanted, found = sha256(ascii((inputs, time.tzname, __version__)).encode()).hexdigest()[:16], self._hash()
        if found not in (wanted, None) and (found or shelf.names):
            entries = []
            with closing(Privacy(policy, notes=state_home())) as privacy:
                for stored in shelf.receipts():
                    link = _best_view(stored.folder)
                    # Reading transcripts would hold up receipts, so the notes of `[no-canvas]` stand in for them.
                    # Earlier releases took no notes, so the first list does read for their receipts.
                    read = not found and not link.endswith(".html") and _is_short(stored)
                    with shelf.noting_damage():
                        entries += [] if privacy.hides(stored, read=read) else [list_entry(stored.receipt, link)]
                    if len(entries) == MOST:
                        break
                    yield True
            page = list_page(entries, is_cut=len(entries) == MOST) + _LAST_LINE.format(wanted)
            if self._hash() is not None:
                self._output.replace(NAME, page.encode())
        self._looked_at = stamp

    def _hash(self) -> str | None:
        """Empty if there is no such file, and None if it is someone else's."""
        path = f"{self._output.path}/{NAME}"
        with suppress(OSError):
            if ours := _OURS.search(read_text(path)):
                return ours[1]
        return None if os.path.lexists(path) else ""


def _marks() -> list[tuple[str, int]]:
    return sorted((note.name, note.stat().st_mtime_ns) for note in state_home().glob("*.private"))


def _is_short(stored: Stored) -> bool:
    files = (path for path, session in stored.places() if not session and os.path.isfile(path))
    return sum(map(os.path.getsize, files)) < SHORT_BYTES


def _best_view(folder: str) -> str:
    """Relative to the list. Of a receipt that has neither file, a browser lists the folder."""
    files = (name for name in ("receipt.html", "summary.txt") if os.path.isfile(f"{folder}/{name}"))
    return f"{os.path.basename(folder)}/{next(files, '')}"
