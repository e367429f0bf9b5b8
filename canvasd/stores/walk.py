"""List the files under a folder, whatever else lies among them."""

import os
from collections.abc import Iterator


def entries(folder: str) -> tuple[list[str], list[str]]:
    """The sub-folders and regular files of a folder. Links are followed; FIFOs and dangling links are left out."""
    folders, files = [], []
    with os.scandir(folder) as found:
        for entry in found:
            try:
                if entry.is_dir():
                    folders.append(entry.path)
                elif entry.is_file():
                    files.append(entry.path)
            except OSError:
                continue
    return folders, files


def mark_of(status: os.stat_result) -> str:
    """Differs whenever the file has changed, even if its date was put back."""
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"


def file_mark(path: str) -> str:
    try:
        return mark_of(os.stat(path))
    except OSError:
        return ""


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
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            if errors is not None:
                errors.append(error)
            continue
        yield from sorted(files)
        waiting += sorted(folders, reverse=True)
