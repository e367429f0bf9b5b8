"""The output folder. A receipt appears in it by one rename, after its files are safely on disk.

Several processes may publish at once. They take turns by locking the folder itself, and each holds a lock on its
own scratch folder, so that one left by a dead process can be told from one in use.
"""

import errno
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from canvasd.receipts.layout import FOLDER_NAME, SCRATCH_PREFIX
from canvasd.stores.writing import lock, sync, write_files

SYNC_EACH = 4  # more receipts than this share one sync of all disks


class Staged(NamedTuple):
    folder: str
    name: str  # that it will be published under
    ended: float = 0.0


class OutputFolder:
    def __init__(self, path: Path, *, patience: float = 30.0) -> None:
        """`patience` is how long to wait for another process's turn to end."""
        self.path = path
        self._patience = patience
        self.untidy = True  # scratch may be lying about
        self._ids: set[str] = set()
        self._listed: tuple[int, ...] | None = None

    def ids(self) -> set[str]:
        """The receipts that are here. By id, since a run without timestamps may be dated differently each time."""
        try:
            if (stamp := self.stamp()) != self._listed:
                self._ids = {found["id"] for name in os.listdir(self.path) if (found := FOLDER_NAME.fullmatch(name))}
                self._listed = stamp
        except FileNotFoundError:
            self._ids, self._listed = set(), None
        return self._ids

    @contextmanager
    def scratch(self) -> Iterator[str]:
        _make_private(self.path)
        path = f"{self.path}/{SCRATCH_PREFIX}{os.urandom(6).hex()}"
        with ExitStack() as in_use:
            try:
                with self._turn():
                    os.mkdir(path, 0o700)
                    in_use.enter_context(_locked(path, 0))
                yield path
            finally:
                with suppress(OSError), self._turn():
                    shutil.rmtree(path)
                self.untidy |= os.path.lexists(path)

    def publish(self, staged: Sequence[Staged]) -> list[str]:
        """Move each into place unless its id is here already. Returns the names that were new."""
        # Dying before the rename leaves only scratch; dying after it leaves a whole receipt.
        if len(staged) > SYNC_EACH:
            os.sync()
        else:
            for folder, *_ in staged:
                sync(*Path(folder).rglob("*"), folder)
        published = []
        with self._turn():
            for folder, name, *_ in staged:
                if name[-12:] not in self._ids and not os.path.lexists(self.path / name):
                    os.rename(folder, self.path / name)
                    self._ids.add(name[-12:])
                    published.append(name)
            sync(self.path)
        return published

    def replace(self, name: str, content: bytes) -> None:
        """Put a file beside the receipts. Dying here leaves the old one whole, and scratch."""
        with self.scratch() as scratch:
            write_files({Path(scratch, name): content}, new_mode=0o600)
            with self._turn():
                os.replace(f"{scratch}/{name}", self.path / name)

    def sweep(self) -> None:
        """Remove the scratch folders of processes that died."""
        self.untidy = False
        try:
            with self._turn():
                for name in os.listdir(self.path):
                    if name.startswith(SCRATCH_PREFIX):
                        with suppress(OSError), _locked(self.path / name, 0):
                            shutil.rmtree(self.path / name)
                        self.untidy |= os.path.lexists(self.path / name)
        except OSError as error:
            self.untidy = not isinstance(error, FileNotFoundError)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with _locked(self.path, self._patience):
            self.ids()
            yield
            with suppress(OSError):  # the file system's own clock is too coarse to tell our turn from the next
                os.utime(self.path, ns=(time.time_ns(),) * 2)
            self._listed = self.stamp()  # our own change needs no new listing

    def stamp(self) -> tuple[int, ...]:
        status = os.stat(self.path)
        return status.st_ino, status.st_mtime_ns, status.st_nlink


@contextmanager
def _locked(folder: Path | str, patience: float) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if not lock(descriptor, patience):
            raise OSError(errno.EBUSY, "another process keeps it locked; resume or end any suspended `canvasd scan`")
        yield
    finally:
        os.close(descriptor)


def _make_private(folder: Path) -> None:
    if not folder.is_dir():
        _make_private(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        sync(folder.parent)
