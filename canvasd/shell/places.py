"""Paths, worked out from text alone."""

import posixpath
import re
from dataclasses import dataclass
from functools import lru_cache

MAX_PATH = 400

_HOME = re.compile(r"/(?:home|Users)/[^/]+|/root\b")
_WORKTREE = re.compile(r"(?:.*/)?[^/]*worktrees?/[^/]+/?")


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~", "$")) or path[1:2] == ":"


@lru_cache(maxsize=256)
def join(directory: str, path: str) -> str:
    """The current folder is the empty string."""
    whole = posixpath.normpath((path if is_absolute(path) else posixpath.join(directory, path))[:MAX_PATH])
    return "" if whole == "." else whole


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


@dataclass(frozen=True, slots=True)
class Place:
    """Where a command starts, and the root of its task. Either may be unknown."""

    cwd: str = ""
    root: str = ""

    def absolute(self, path: str) -> str:
        if path.startswith(("~", "$HOME")) and (home := _HOME.match(self.root)):
            path = home[0] + path.removeprefix("~").removeprefix("$HOME")
        here = join(self.root, self.cwd)
        # A host may record the folder that a command's own `cd` led to as the one where it started.
        inside = here.removeprefix(f"{self.root}/") if self.root and is_within(here, self.root) else ""
        return join(self.root if inside and is_within(join("", path), inside) else here, path)

    def folder(self, directory: str) -> str:
        """Relative to the root, if it is inside. A worktree stands for the root, as does a folder that is not known."""
        path = self.absolute(directory)
        if "$" in path or (is_absolute(path) and not self.root):
            return ""
        if self.root and is_within(path, self.root):
            path = path[len(self.root) + 1 :]
        return path[worktree.end() :] if (worktree := _WORKTREE.match(path)) else path

    def relative(self, word: str, directory: str) -> str:
        """A word of a command in `directory`, with a full path into the project spelled as it would be from there."""
        if not (self.root and is_within(word, self.root) and (here := self.absolute(directory)).startswith("/")):
            return word
        return posixpath.relpath(word, here) if "/" in word[len(here) + 1 :] else f"./{posixpath.relpath(word, here)}"
