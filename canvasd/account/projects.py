"""Tell from several accounts together what none shows alone: that their folders are one repository."""

from msgspec.structs import replace

from canvasd.model.account import Account
from canvasd.model.project import project_at


def in_their_repositories(accounts: list[Account]) -> list[Account]:
    """Clones and worktrees share a remote; a sub-folder lies in a folder where some session saw a branch."""
    remotes = {account.project.root: _remote_name(account.remote) for account in accounts if account.remote}
    repositories = {account.project.root for account in accounts if account.branch not in (None, "HEAD")}
    main: dict[str, str] = {}
    for root, remote in sorted(remotes.items(), key=lambda each: (not _is_named_after(*each), len(each[0]), each[0])):
        main.setdefault(remote, root)

    def root_of(root: str) -> str:
        parts = root.split("/")
        above = ("/".join(parts[:depth]) for depth in range(2, len(parts)))
        for outer in above:
            has_own_remote = remotes.get(root) not in (None, remotes.get(outer))
            if outer in repositories and project_at(outer).holds(root) and not has_own_remote:
                return main.get(remotes.get(outer, ""), outer)
        return main.get(remotes.get(root, ""), root)

    moved = {root: found for root in {each.project.root for each in accounts} if (found := root_of(root)) != root}
    return [replace(each, repository=to) if (to := moved.get(each.project.root)) else each for each in accounts]


def _remote_name(url: str) -> str:
    """The same for every way of writing one address."""
    place = url.rpartition("://")[2].rpartition("@")[2]
    return place.replace(":", "/").rstrip("/").removesuffix(".git").casefold()


def _is_named_after(root: str, remote: str) -> bool:
    return root.rpartition("/")[2].casefold() == remote.rpartition("/")[2]
