"""What one session's own records say of its privacy. It holds no transcript text, so it can be kept anywhere."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from hashlib import sha256

from msgspec import Struct

from canvasd.model.events import Context, Event, Objective, Prompt, Reset, Ruling, Steer

MARK = "[no-canvas]"
NEVER = 1e18  # JSON has no infinity


@lru_cache(maxsize=64)  # some hosts name the session in every record
def session_name(host: str, session_id: str) -> str:
    """A hash, since even the id of a private session is not kept."""
    return sha256(ascii((host, session_id)).encode()).hexdigest()[:20]


def matching_glob(globs: Sequence[str], name: str | None, *, folder: bool = False) -> str | None:
    names = [name] if name else []
    if name and folder:
        parts = name.rstrip("/").split("/")
        # A folder is excluded with everything in it, however the glob is spelled: `a/b`, `a/b/` or `a/b/*`.
        names = ["/".join(parts[:depth]) + end for depth in range(2, len(parts) + 1) for end in ("", "/")]
    return next((glob for glob in globs if any(fnmatchcase(each, glob) for each in names)), None)


class PrivacyFacts(Struct, omit_defaults=True):
    name: str = ""  # see `session_name`
    parent: str | None = None
    continues: str | None = None
    started: float = 0.0
    reason: str | None = None  # the mark or the glob, until the next reset
    marked: bool = False  # at any time
    public_from: float = 0.0  # all that happened in it before this moment is private
    globs: dict[str, str | None] = {}  # those that its id, key and folder now match, which a reset does not change
    ancestors: list[str] = []  # their names and keys, by which caches find what to erase when one of them turns private

    @property
    def origins(self) -> list[str]:
        return [name for name in (self.parent, self.continues) if name]

    def apply(self, event: Event, host: str, exclude: Sequence[str]) -> None:
        if isinstance(event, Context):
            self.name = session_name(host, event.session_id) if event.session_id else self.name
            self.parent, self.continues = event.parent or self.parent, event.continues or self.continues
            for fact, name in (("id", event.session_id), ("key", event.key), ("cwd", event.cwd)) if exclude else ():
                if name:
                    self.globs[fact] = matching_glob(exclude, name, folder=fact == "cwd")
                    self.reason = self.reason or self.globs[fact]
        elif isinstance(event, Reset):
            self.reason = next(filter(None, self.globs.values()), None)
        elif isinstance(event, (Prompt, Steer, Ruling, Objective)):
            self.started = self.started or event.record.time or 0.0
            if MARK in (event.text or "").lower():
                self.reason, self.marked = MARK, True
            elif self.public_from == NEVER:
                self.public_from = event.record.time or NEVER
        if self.reason:
            self.public_from = NEVER
