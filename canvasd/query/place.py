"""The project that the user is in, as the disk shows it."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from canvasd.model.account import Account


class Place:
    def __init__(self, folder: str) -> None:
        self._chain, self._repository = _upwards(folder), _repository_of(folder)
        self._distance = cache(self._steps_to)

    def distance(self, task: Account) -> int | None:
        """0 for work anywhere in this repository. Outside one, how many folders above this one the work was done."""
        folders = [each for each in (task.cwd, task.project.root) if each and os.path.isabs(each) and "\0" not in each]
        return min((steps for steps in map(self._distance, folders) if steps is not None), default=None)

    def _steps_to(self, folder: str) -> int | None:
        if self._repository:
            return 0 if _repository_of(folder) == self._repository else None
        real = Path(os.path.realpath(folder))
        return self._chain.index(real) if real in self._chain else None


def spellings(path: str) -> tuple[str, ...]:
    """The names that a transcript may have for a file. One that is not found here is taken as the end of a path."""
    path = os.path.expanduser(path)
    if not (os.path.lexists(path) or path.startswith(("/", "./", "../"))):
        return (path,)
    names = [os.path.abspath(path), os.path.realpath(path)]
    if (checkout := _checkout_of(path)) and (git := _repository_of(path)) and git.name == ".git":
        names.append(str(git.parent / os.path.relpath(names[-1], checkout)))
    return tuple(dict.fromkeys(names))


def _upwards(folder: str) -> list[Path]:
    """The home folder and those above it hold every project, so they count only for someone who is in them."""
    start, home = Path(os.path.realpath(folder)), Path(os.path.realpath(Path.home()))
    return [start, *(parent for parent in start.parents if not home.is_relative_to(parent))]


def _checkout_of(folder: str) -> Path | None:
    return next((each for each in _upwards(folder) if os.path.lexists(each / ".git")), None)


def _repository_of(folder: str) -> Path | None:
    """Its Git folder. A worktree's .git is a file that names a place in the main one: `<.git>/worktrees/<name>`."""
    if (checkout := _checkout_of(folder)) is None:
        return None
    with suppress(OSError, ValueError):
        if (checkout / ".git").is_file():
            own = checkout / os.fsdecode((checkout / ".git").read_bytes()).removeprefix("gitdir:").strip()
            return Path(os.path.realpath(own.parent.parent if own.parent.name == "worktrees" else own))
    return checkout / ".git"
