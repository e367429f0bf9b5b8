"""Find receipts by what they hold."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from canvasd.index.file import Index
from canvasd.index.receipts import Clues, Searchable, ruled_out
from canvasd.model.account import Account
from canvasd.model.filter import Filter
from canvasd.model.project import project_at
from canvasd.model.receipt import Receipt
from canvasd.receipts.read import Damaged, Stored, StoredReceipts

SHORTEST_HASH = 4
COMMIT_HASH = rf"^[0-9a-fA-F]{{{SHORTEST_HASH},64}}$"
_LAST_NUMBER = re.compile(r"(?<!\w)\d{1,12}$")


@dataclass(frozen=True, slots=True)
class Query:
    """A receipt must match all that is given."""

    text: str | None = None  # literal, in any case
    file: tuple[str, ...] = ()  # spellings of one file or folder: absolute, or the end of a path
    commit: str | None = None  # a hash, or the start of one
    pr: int | None = None


class Hit(NamedTuple):
    receipt: Receipt
    node_id: str = ""  # where the text was found; empty for the title
    line: str = ""


def search(receipts: StoredReceipts, wanted: Filter, query: Query, index: Index) -> Iterator[Hit]:
    """The whole receipts that match, newest first."""
    for stored in receipts.receipts(wanted, _candidates(receipts, wanted, query, index)):
        if _did(stored.receipt, query):
            with receipts.noting_damage():
                hit = _first_hit(stored, query.text.casefold()) if query.text else Hit(stored.receipt)
                if hit and receipts.whole(stored):
                    yield hit


def _candidates(receipts: StoredReceipts, wanted: Filter, query: Query, index: Index) -> list[str]:
    """The names of all that match or hide a match, and perhaps of others."""
    deeds = [
        [_normal(path) for path in query.file],
        [f"commit {query.commit[:SHORTEST_HASH].lower()}"] if query.commit else [],
        [] if query.pr is None else [f"pull request {query.pr}."],
    ]
    clues = Clues(list(filter(None, deeds)), list(filter(None, (query.text or "").casefold().split("\n"))))
    names = receipts.since(wanted.since)
    if not (clues.deeds or clues.text):
        return names
    read = partial(_searchable, receipts.path, with_text=bool(clues.text))
    out = ruled_out(index, str(receipts.path), names, clues, read)
    ids = {name[-12:] for name in names if name not in out}  # a copy of a receipt hides the older one
    return [name for name in names if name[-12:] in ids]


def _searchable(output_dir: Path, name: str, *, with_text: bool) -> Searchable | None:
    try:
        stored = Stored.open(f"{output_dir}/{name}")
        draft = stored.draft() if with_text else None
    except Damaged:
        return None
    receipt, text = stored.receipt, None
    if draft:
        if any(
            ref.startswith("refs/") and node.id not in draft.excerpts for node in draft.trace.nodes for ref in node.refs
        ):
            return None  # it may still be being copied
        whole = "\n".join([receipt.title, *(node.label for node in draft.trace.nodes), *draft.excerpts.values()])
        text = "\n".join(dict.fromkeys(whole.casefold().split("\n")))
    deeds = [f"{place}/" for file in map(_normal, receipt.files) for place in (file, *_places(receipt, file))]
    deeds += [f"commit {made}" for made in _commits(receipt)]
    deeds += [f"pull request {number}." for number in _pull_requests(receipt)]
    return Searchable(bool(receipt.supersedes), "\n".join(deeds), text)


def _did(account: Account, query: Query) -> bool:
    return (
        (not query.file or any(_edited(account, path) for path in query.file))
        and (not query.commit or _committed(account, query.commit.lower()))
        and (query.pr is None or query.pr in _pull_requests(account))
    )


def _edited(account: Account, path: str) -> bool:
    path = _normal(path)
    for file in map(_normal, account.files):
        places = _places(account, file)
        if path.startswith("/"):
            if any(f"{place}/".startswith(f"{path}/") for place in places):
                return True
        elif f"/{path}/" in f"/{file}/" or any(f"/{place}".endswith(f"/{path}") for place in places):
            return True
    return False


def _places(account: Account, file: str) -> set[str]:
    """A file in a worktree also counts as the same file in the repository's main folder."""
    cwd, root = _normal(account.cwd or ""), account.project.root
    is_sub_folder = cwd.startswith(f"{root}/") and project_at(cwd).root == cwd
    return {_normal(posixpath.join(folder, file)) for folder in (cwd, cwd if is_sub_folder else root)}


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _committed(account: Account, wanted: str) -> bool:
    """Either hash may be the shortened one."""
    return any(made.startswith(wanted) or wanted.startswith(made) for made in _commits(account))


def _commits(account: Account) -> list[str]:
    return [each.ref.lower() for each in account.shipped if each.kind == "commit" and each.ref]


def _pull_requests(account: Account) -> set[int]:
    shipped = (each.ref or each.url or "" for each in account.shipped if each.kind in ("pr", "merge"))
    return {int(found[0]) for name in (*shipped, *account.links.pull_requests) if (found := _LAST_NUMBER.search(name))}


def _first_hit(stored: Stored, needle: str) -> Hit | None:
    if needle in stored.receipt.title.casefold():
        return Hit(stored.receipt, "", stored.receipt.title)
    nodes = stored.trace().nodes
    for node in nodes:
        if needle in node.label.casefold():
            return Hit(stored.receipt, node.id, _around(node.label, needle))
    for node in nodes:
        if needle in (excerpt := stored.excerpt(node.id) or "").casefold():
            return Hit(stored.receipt, node.id, _around(excerpt, needle))
    return None


def _around(text: str, needle: str) -> str:
    line = next((line for line in text.splitlines() if needle in line.casefold()), text).strip()
    at = line.casefold().find(needle)
    return ("…" + line[at - 16 :] if at > 20 else line)[:300]
