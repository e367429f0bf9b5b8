"""Which runs, sessions or receipts the user asked about."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Filter:
    since: float | None = None
    session: str | None = None  # an id, or the start of one
    project: str | None = None  # an absolute folder or the name of one; sub-folders belong to it
    project_aliases: tuple[str, ...] = ()  # the same folder, spelt with or without its links

    def matches(self, ended_at: float, session_id: str, cwd: str | None) -> bool:
        if self.since is not None and ended_at < self.since:
            return False
        if self.session and not session_id.startswith(self.session):
            return False
        return not self.project or any(_within(cwd, name) for name in (self.project, *self.project_aliases))


def _within(cwd: str | None, project: str) -> bool:
    if not cwd:
        return False
    folder, wanted = (path.replace("\\", "/").rstrip("/") + "/" for path in (cwd, project))
    if wanted.startswith("/"):
        return folder.startswith(wanted)
    return f"/{wanted}".casefold() in f"/{folder}".casefold()
