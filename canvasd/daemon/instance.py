"""One daemon per config file: the name of its files, its lock, and its report to `status`."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

import msgspec

from canvasd.config import state_home
from canvasd.model.errors import UserError
from canvasd.stores.writing import lock


class Report(msgspec.Struct):
    """What only a running daemon knows. It is kept apart from the state, which may be the trouble."""

    errors: dict[str, list[str]] = {}  # by source
    problem: str = ""
    watching: bool = True
    alerts: str = ""  # why the last one was not sent


def state_path(config: Path) -> Path:
    """Named after the config's real path, as it was when first used: an editor may replace a link with a file."""
    for note in _notes(config):
        with suppress(OSError, ValueError):
            if name := note.read_text():
                return note.with_name(name)
    return state_home() / f"{_digest(os.path.realpath(config))}.sqlite"


def pin_state_path(config: Path) -> Path:
    """From now on this name for the config leads to the same state, whatever becomes of its links."""
    path = state_path(config)
    with suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        for note in _notes(config):
            overwrite(note, path.name.encode())
    return path


@contextmanager
def sole_instance(config: Path) -> Iterator[None]:
    """The kernel drops the lock when its holder dies, so none is ever stale."""
    path = pin_state_path(config).with_suffix(".lock")
    try:
        file = open_private(path)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; make that folder writable, or set XDG_STATE_HOME") from error
    with file:
        if not lock(file.fileno(), patience=0.2):  # `status` holds it for an instant when it looks
            cause = f"a daemon is already running on this config (pid {running_pid(config)})"
            raise UserError(f"{config}: {cause}; see `canvasd status`, or stop it first")
        with suppress(OSError):  # a full disk
            os.pwrite(file.fileno(), b"%-10d\n" % os.getpid(), 0)
        yield


def running_pid(config: Path) -> int | None:
    """0 for a daemon that has yet to write it."""
    with suppress(OSError), open(state_path(config).with_suffix(".lock"), "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(pid) if (pid := file.read(16).strip()).isdigit() else 0
    return None


def write_report(state: Path, report: Report) -> bool:
    """If that fails the file is emptied, which takes no room and tells `status` as much."""
    path = state.with_suffix(".report")
    with suppress(OSError):
        overwrite(path, msgspec.json.encode(report))
        return True
    with suppress(OSError):
        os.truncate(path, 0)
    return False


def read_report(state: Path) -> Report:
    for _ in range(3):  # it may be in the middle of a write
        try:
            return msgspec.json.decode(state.with_suffix(".report").read_bytes(), type=Report)
        except FileNotFoundError:
            return Report()
        except (OSError, msgspec.DecodeError):
            time.sleep(0.02)
    return Report(problem=f"{state.parent}: the daemon cannot write its state; free some space there")


def overwrite(path: Path, data: bytes) -> None:
    """In place, which usually works even on a full disk."""
    with open_private(path) as file:
        file.write(data)
        file.truncate()


def open_private(path: Path) -> BinaryIO:
    """For writing, but not emptied."""
    return open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb")


def _notes(config: Path) -> list[Path]:
    names = (config, Path(os.path.realpath(config.parent), config.name))
    return [state_home() / f"{_digest(name)}.name" for name in names]


def _digest(path: Path | str) -> str:
    return sha256(os.fsencode(path)).hexdigest()[:16]
