"""Which work the user asked about, and what a search found."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from canvasd.model.account import Account, Thread
from canvasd.model.project import Project, project_at


class Filter(Struct, frozen=True):
    since: float | None = None
    session: str | None = None  # an id, or the start of one
    project: str | None = None  # an absolute folder or the name of one; sub-folders and worktrees belong to it
    project_aliases: tuple[str, ...] = ()  # the same folder, spelt with or without its links
    until: float | None = None  # only `digest` has it, and what ended from then on is as if it had not happened
    inbox: bool = False  # what is in the inbox too, though it is from before `since`
    subagents: bool = False  # those that finished too, though their parents tell of them

    def matches_account(self, account: Account) -> bool:
        return self.matches(account.ended, account.session_id, account.cwd, account.repository)

    def matches(self, ended_at: float, session_id: str, cwd: str | None, repository: str | None = None) -> bool:
        if self.since is not None and ended_at < self.since:
            return False
        if self.session and not session_id.startswith(self.session):
            return False
        if not self.project:
            return True
        places = (project_at(repository or cwd), Project("", (cwd or "").replace("\\", "/")))
        return any(place.is_called(name) for place in places for name in (self.project, *self.project_aliases))


class Match(NamedTuple):
    field: str  # of the account, or else `label` or `excerpt`
    text: str
    node_id: str = ""


class Hit(NamedTuple):
    account: Account
    show_id: str
    matches: Sequence[Match]  # one for each thing that was asked for
    thread: Thread
    receipts: Mapping[str, bool] = {}
