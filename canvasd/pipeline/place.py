"""Which tasks were done in the project that the user is in."""

import os
from contextlib import suppress
from pathlib import Path

from canvasd.model.account import Account


class Place:
    def __init__(self, folder: str) -> None:
        self._home = Path(os.path.realpath(Path.home()))
        self._chain = self._upwards(folder)
        self._repository = self._repository_of(folder)

    def distance(self, task: Account) -> int | None:
        """0 for work anywhere in this repository. Outside one, how many folders above this one the work was done."""
        folders = [each for each in (task.cwd, task.project.root) if each and os.path.isabs(each) and "\0" not in each]
        if self._repository:
            return 0 if any(self._repository_of(folder) == self._repository for folder in folders) else None
        real = [Path(os.path.realpath(folder)) for folder in folders]
        return min((self._chain.index(folder) for folder in real if folder in self._chain), default=None)

    def _upwards(self, folder: str) -> list[Path]:
        """The home folder and those above it hold every project, so they count only for someone who is in them."""
        start = Path(os.path.realpath(folder))
        return [start, *(parent for parent in start.parents if not self._home.is_relative_to(parent))]

    def _repository_of(self, folder: str) -> Path | None:
        """Its Git folder, which worktrees share."""
        git = next((each / ".git" for each in self._upwards(folder) if os.path.lexists(each / ".git")), None)
        with suppress(OSError, ValueError):
            if git and git.is_file():
                own = git.parent / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
                return Path(os.path.realpath(own.parent.parent if own.parent.name == "worktrees" else own))
        return git
