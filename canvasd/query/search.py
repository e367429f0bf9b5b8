"""What a search asks for, and whether a task or a receipt has it."""

import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from msgspec import Struct

from canvasd.model.account import Account
from canvasd.model.filter import Match
from canvasd.model.project import project_at
from canvasd.model.receipt import Draft

SHORTEST_HASH = 4
COMMIT_HASH = rf"^[0-9a-fA-F]{{{SHORTEST_HASH},64}}$"
_LAST_NUMBER = re.compile(r"(?<!\w)\d{1,12}$")


class Query(Struct, frozen=True):
    """A task must match all that is given."""

    text: str | None = None  # literal, in any case
    file: tuple[str, ...] = ()  # spellings of one file or folder: absolute, or the end of a path
    commit: str | None = None  # a hash, or the start of one
    pr: int | None = None

    @property
    def clues(self) -> list[list[str]]:
        """What the `searchable` text of a match is sure to hold: every piece of one of these."""
        pieces = list(filter(None, (self.text or "").split("\n")))
        pieces += [f"commit {self.commit[:SHORTEST_HASH]}"] if self.commit else []
        pieces += [] if self.pr is None else [f"pull request {self.pr}."]
        return [[*pieces, _normal(path)] for path in self.file] or [pieces]

    def matches(
        self, account: Account, draft: Callable[[], Draft | None], *, title_only: bool = False
    ) -> list[Match] | None:
        """None unless all is found. The map is drawn last, if at all. `title_only` leaves out the other fields."""
        found: list[Match | None] = []
        if self.file:
            edited = (file for file in account.files for at in self.file if _is_at(account, _normal(file), _normal(at)))
            found.append(next((Match("files", file) for file in edited), None))
        if commit := (self.commit or "").lower():  # either hash may be the shortened one
            made = (match for ref, match in _commits(account) if ref.startswith(commit) or commit.startswith(ref))
            found.append(next(made, None))
        if self.pr is not None:
            found.append(next((match for number, match in _pull_requests(account) if number == self.pr), None))
        if self.text and all(found):
            needle, fields = self.text.casefold(), islice(_fields(account), 1 if title_only else None)
            holding = (each for each in chain(fields, _on_the_map(draft)) if needle in each.text.casefold())
            found.insert(0, next((each._replace(text=_around(each.text, needle)) for each in holding), None))
        return list(filter(None, found)) if all(found) else None


def searchable(account: Account, draft: Draft | None) -> str:
    lines = [match.text for match in chain(_fields(account), _on_the_map(lambda: draft))]
    lines += [f"{place}/" for file in map(_normal, account.files) for place in (file, *_places(account, file))]
    lines += [f"commit {made}" for made, _ in _commits(account)]
    return "\n".join([*lines, *(f"pull request {number}." for number, _ in _pull_requests(account))])


def _fields(account: Account) -> Iterator[Match]:
    yield from (Match(name, getattr(account, name) or "") for name in ("title", "result", "asks", "last_prompt"))
    yield from (Match(name, text) for name in ("decisions", "files") for text in getattr(account, name))
    yield from (Match("shipped", f"{each.label} {each.url or ''}") for each in account.shipped)
    yield from (Match("actions", each.label, each.node_id) for each in account.actions)
    for name, failures in (("failing", account.failing), ("left_red", account.left_red)):
        yield from (Match(name, f"{each.label}\n{each.error}", each.node_id) for each in failures)


def _on_the_map(drawn: Callable[[], Draft | None]) -> Iterator[Match]:
    if draft := drawn():
        yield from (Match("label", node.label, node.id) for node in draft.trace.nodes)
        yield from (Match("excerpt", text, node_id) for node_id, text in draft.excerpts.items())


def _is_at(account: Account, file: str, path: str) -> bool:
    places = _places(account, file)
    if path.startswith("/"):
        return any(f"{place}/".startswith(f"{path}/") for place in places)
    return f"/{path}/" in f"/{file}/" or any(f"/{place}".endswith(f"/{path}") for place in places)


def _places(account: Account, file: str) -> set[str]:
    """A file in a worktree also counts as the same file in the repository's main folder."""
    cwd, root = _normal(account.cwd or ""), account.project.root
    is_sub_folder = cwd.startswith(f"{root}/") and project_at(cwd).root == cwd
    return {_normal(posixpath.join(folder, file)) for folder in (cwd, cwd if is_sub_folder else root)}


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _commits(account: Account) -> list[tuple[str, Match]]:
    commits = (each for each in account.shipped if each.kind == "commit")
    return [(each.ref.lower(), Match("shipped", each.label)) for each in commits if each.ref]


def _pull_requests(account: Account) -> list[tuple[int, Match]]:
    shipped = [each for each in account.shipped if each.kind in ("pr", "merge")]
    named = [(one.ref or one.url or "", Match("shipped", f"{one.label} {one.url or ''}".strip())) for one in shipped]
    named += [(name, Match("links", name)) for name in account.links.pull_requests]
    return [(int(found[0]), match) for name, match in named if (found := _LAST_NUMBER.search(name))]


def _around(text: str, needle: str) -> str:
    line = next((line for line in text.splitlines() if needle in line.casefold()), text).strip()
    at = line.casefold().find(needle)
    return ("…" + line[at - 16 :] if at > 20 else line)[:300]
