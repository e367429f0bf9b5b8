"""The kernel's word on what happened in some folders. Unlike polling, it adds no delay and takes no core."""

import ctypes
import os
import select
import struct
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from benchmarks.harness import Service

OPENED, MOVED_IN, IS_FOLDER = 0x20, 0x80, 0x40000000

_libc = ctypes.CDLL(None, use_errno=True)
_EVENT = struct.Struct("iIII")


class Events:
    def __init__(self, folders: Iterable[Path], kind: int) -> None:
        self._fd = _libc.inotify_init1(os.O_CLOEXEC)
        for folder in folders:
            if _libc.inotify_add_watch(self._fd, bytes(folder), kind) < 0:
                raise OSError(ctypes.get_errno(), "cannot watch it; raise the fs.inotify limits", str(folder))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._fd)

    def take(self, timeout: float = 0) -> list[int]:
        """The masks of the events so far, waiting up to `timeout` for the first."""
        masks: list[int] = []
        deadline = time.monotonic() + timeout
        while select.select([self._fd], [], [], 0 if masks else max(deadline - time.monotonic(), 0))[0]:
            data, at = os.read(self._fd, 65536), 0
            while at < len(data):
                _, mask, _, length = _EVENT.unpack_from(data, at)
                masks += [mask] * (mask != MOVED_IN)  # of what moves in, only a folder is a receipt
                at += _EVENT.size + length
        return masks


def await_receipt(arrivals: Events, daemon: Service, timeout: float = 20) -> float:
    """The moment at which exactly one receipt's folder appeared."""
    count = len(arrivals.take(timeout))
    if count != 1:
        raise daemon.failure(f"wrote {count} receipts for one run")
    return time.perf_counter()
