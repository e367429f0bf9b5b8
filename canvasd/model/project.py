"""A project: a repository with its worktrees and sub-folders, as far as a transcript shows it."""

import re
from functools import lru_cache

from msgspec import Struct

# These say nothing about a piece of work.
TEMPORARY = ("/tmp/", "/var/tmp/", "/var/folders/", "/private/", "/dev/")
TRUNKS = ("main", "master", "trunk", "default", "develop", "development", "dev", "staging", "production", "HEAD")
# Tools keep worktrees inside the repository, or beside it in a folder that is named after it.
_WORKTREES = re.compile(r"(?:/\.[\w-]+/worktrees|/\.?worktrees|(?:\.|-|_+)worktrees)/.+")
_WORKSPACES = re.compile(r"(/(?:conductor/workspaces|\.warp/worktrees)/[^/]+)/.+|/\.conductor/.+")  # by repository
_HOME = re.compile(r"(?:\w:)?(?:/root|/(?:home|Users)(?:/[^/]+)?)?")


class Project(Struct, frozen=True):
    name: str
    root: str  # empty where the host records no folder

    def holds(self, folder: str) -> bool:
        """A home folder, and those above it, hold every project and so count for none."""
        folder = _normal(folder)
        return bool(self.root) and (folder == self.root or (not self.is_home and folder.startswith(f"{self.root}/")))

    def is_called(self, name: str) -> bool:
        """By its name or that of a folder above it, in any case; or by a folder that holds it."""
        wanted = _normal(name)
        if name.startswith("/"):
            return bool(self.root) and f"{self.root}/".startswith(f"{wanted}/")
        return f"/{wanted}/".casefold() in f"/{self.root or self.name}/".casefold()

    @property
    def is_home(self) -> bool:
        return _HOME.fullmatch(self.root.rstrip("/")) is not None


@lru_cache(maxsize=4096)
def project_at(folder: str | None, unnamed: str = "") -> Project:
    root = _WORKSPACES.sub(r"\1", _normal(folder or "")) or (folder or "")
    if (worktree := _WORKTREES.search(root)) and not _HOME.fullmatch(root, 0, worktree.start()):
        root = root[: worktree.start()]
    return Project(root.rpartition("/")[2] or root or unnamed, root)


def is_scratch(path: str) -> bool:
    """Temporary files and agents' own plans and notes, which are no part of the project."""
    parts = path.split("/", 4)
    in_dot_folder = len(parts) == 5 and parts[1] in ("home", "Users") and parts[3].startswith(".")
    return path.startswith(TEMPORARY) or (in_dot_folder and ("/plans/" in path or "/memory/" in path))


def _normal(folder: str) -> str:
    return folder.replace("\\", "/").rstrip("/")
