"""One daemon per config file. The kernel drops the lock when its holder dies, so none is ever stale."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from canvasd.daemon.state import state_path
from canvasd.model.errors import UserError


@contextmanager
def sole_instance(config: Path) -> Iterator[None]:
    path = _lock_path(config)
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_CLOEXEC, 0o600)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; make that folder writable, or set XDG_STATE_HOME") from error
    try:
        if not _take(descriptor):
            raise UserError(
                f"{config}: a daemon is already running on this config (pid {running_pid(config)}); "
                "see `canvasd status`, or stop it first"
            )
        os.pwrite(descriptor, b"%-10d\n" % os.getpid(), 0)
        yield
    finally:
        os.close(descriptor)


def running_pid(config: Path) -> int | None:
    """0 for a daemon that has only just started."""
    try:
        with open(_lock_path(config), "rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(pid) if (pid := file.read(16).strip()).isdigit() else 0
    except OSError:
        pass
    return None


def _take(descriptor: int) -> bool:
    for _ in range(10):  # `status` holds the lock for an instant when it looks
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            time.sleep(0.02)
    return False


def _lock_path(config: Path) -> Path:
    return state_path(config).with_suffix(".lock")
