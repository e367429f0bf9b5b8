"""Find receipts by what they hold."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from canvasd.model.account import Account
from canvasd.model.filter import Filter
from canvasd.model.project import project_at
from canvasd.model.receipt import Receipt
from canvasd.receipts.read import Stored, StoredReceipts

COMMIT_HASH = r"^[0-9a-fA-F]{4,64}$"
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


def search(receipts: StoredReceipts, wanted: Filter, query: Query) -> Iterator[Hit]:
    """The whole receipts that match, newest first."""
    for stored in receipts.receipts(wanted):
        if _did(stored.receipt, query):
            with receipts.noting_damage():
                hit = _first_hit(stored, query.text.casefold()) if query.text else Hit(stored.receipt)
                if hit and receipts.whole(stored):
                    yield hit


def _did(account: Account, query: Query) -> bool:
    return (
        (not query.file or any(_edited(account, path) for path in query.file))
        and (not query.commit or _committed(account, query.commit.lower()))
        and (query.pr is None or query.pr in _pull_requests(account))
    )


def _edited(account: Account, path: str) -> bool:
    """A file in a worktree also counts as the same file in the repository's main folder."""
    cwd, root, path = _normal(account.cwd or ""), account.project.root, _normal(path)
    is_sub_folder = cwd.startswith(f"{root}/") and project_at(cwd).root == cwd
    for file in map(_normal, account.files):
        places = {_normal(posixpath.join(folder, file)) for folder in (cwd, cwd if is_sub_folder else root)}
        if path.startswith("/"):
            if any(f"{place}/".startswith(f"{path}/") for place in places):
                return True
        elif f"/{path}/" in f"/{file}/" or any(f"/{place}".endswith(f"/{path}") for place in places):
            return True
    return False


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _committed(account: Account, wanted: str) -> bool:
    """Either hash may be the shortened one."""
    hashes = (each.ref.lower() for each in account.shipped if each.kind == "commit" and each.ref)
    return any(made.startswith(wanted) or wanted.startswith(made) for made in hashes)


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
