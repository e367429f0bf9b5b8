"""Listing files, telling when one has changed, and their names as text."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple


class Stamp(NamedTuple):
    mark: str  # differs whenever the session has changed; empty where the file's own size and date say so
    time: float  # when it last changed


def printable(path: str) -> str:
    """A name that is not UTF-8 keeps its odd bytes as \\xNN, so that JSON can hold it."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "backslashreplace")


def actual(name: str) -> str:
    if "\\x" not in name or os.path.lexists(name):
        return name
    return re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), name)


def entries(folder: str) -> tuple[list[str], list[str]]:
    """The sub-folders and regular files of a folder. Links are followed; FIFOs and dangling links are left out."""
    folders, files = [], []
    with os.scandir(folder) as found:
        for entry in found:
            with suppress(OSError):
                if entry.is_dir():
                    folders.append(entry.path)
                elif entry.is_file():
                    files.append(entry.path)
    return folders, files


def mark_of(status: os.stat_result) -> str:
    """Differs whenever the file has changed, even if its date was put back."""
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"


def status_of(path: str | os.PathLike[str]) -> os.stat_result | None:
    with suppress(OSError):
        return os.stat(path)
    return None


def file_mark(path: str) -> str:
    return mark_of(status) if (status := status_of(path)) else ""


def files_under(root: str, errors: list[OSError] | None = None) -> Iterator[str]:
    """In name order. Each folder is visited once, so a loop of links ends."""
    waiting, visited = [root], set()
    while waiting:
        folder = waiting.pop()
        try:
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in visited:
                continue
            visited.add((status.st_dev, status.st_ino))
            folders, files = entries(folder)
        except OSError as error:
            if errors is not None and not isinstance(error, FileNotFoundError | NotADirectoryError):
                errors.append(error)
            continue
        yield from sorted(files)
        waiting += sorted(folders, reverse=True)
