"""Find and read receipts. Folder names sort by time, so the newest few are found without opening the rest."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import msgspec

from canvasd.model.errors import UserError
from canvasd.model.filter import Filter
from canvasd.model.receipt import FORMAT, Draft, Node, Receipt, Trace, ref_of
from canvasd.receipts import imported
from canvasd.receipts.layout import FOLDER_NAME, newest_first
from canvasd.receipts.redacted import redacted
from canvasd.stores.parse import decode

EVERYTHING = Filter()
REPAIR = "delete the folder, and `canvasd scan` writes it again"

_SECOND = slice(len("2026-12-25T08-21-03"))
_NODE_ID = re.compile(r"[\w-]+")

T = TypeVar("T")


class Damaged(UserError):
    """One receipt cannot be read. The others are unaffected."""

    def __init__(self, folder: str, cause: str) -> None:
        super().__init__(f"{folder}: damaged receipt: {cause}; {REPAIR}")
        self.folder, self.cause = folder, cause


class NotFound(UserError):
    """No single receipt or node has that name. The message holds no path."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause}; {fix}" if fix else cause)
        self.cause = cause


class _Versioned(msgspec.Struct):
    format: int


def read_text(path: str) -> str:
    """A link is refused, or a copied receipt could show any of the user's files. A pipe reads as empty."""
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
        return decode(file.read() or b"", "replace")


def read_json(folder: str, name: str, schema: type[T]) -> T:
    """Raises Damaged."""
    try:
        text = read_text(f"{folder}/{name}")
        if schema is Receipt and msgspec.json.decode(text, type=_Versioned).format != FORMAT:
            raise Damaged(folder, f"{name} has a format that this canvasd does not know; upgrade canvasd")
        return msgspec.json.decode(text, type=schema)
    except FileNotFoundError as error:
        raise Damaged(folder, f"{name} is missing") from error
    except OSError as error:
        raise Damaged(folder, f"{name} cannot be read ({error.strerror})") from error
    except msgspec.ValidationError as error:
        raise Damaged(folder, f"{name} is not as canvasd writes it ({error})") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise Damaged(folder, f"{name} is not valid JSON") from error


def read_receipt(folder: str) -> Receipt:
    """As it was written, so perhaps without an account. Raises Damaged."""
    if not (name := imported.NAME.fullmatch(os.path.basename(folder))):
        return read_json(folder, "receipt.json", Receipt)
    try:
        return imported.imported_receipt(name, read_json(folder, "trace.json", imported.TheirTrace))
    except ValueError as error:
        raise Damaged(folder, "its name holds no valid date") from error


class Stored(msgspec.Struct):
    """A receipt on disk. Its methods raise Damaged."""

    folder: str
    receipt: Receipt
    patterns: tuple[str, ...] = ()  # today's `redactPatterns`, which apply to all that is read of it

    @classmethod
    def open(cls, folder: str, patterns: tuple[str, ...] = ()) -> "Stored":
        stored = cls(folder, redacted(read_receipt(folder), patterns), patterns)
        if not stored.receipt.has_account:
            from canvasd.receipts.first_release import with_account  # slow to import, and only older receipts need it

            stored.receipt = with_account(stored.receipt, stored.trace(), stored.excerpt)
        return stored

    def trace(self) -> Trace:
        if self.receipt.host == imported.WRITER:
            theirs = read_json(self.folder, "trace.json", imported.TheirTrace)
            return redacted(imported.imported_trace(theirs), self.patterns)
        return redacted(read_json(self.folder, "trace.json", Trace), self.patterns)

    def places(self) -> set[tuple[str, str | None]]:
        """The stores, and the sessions in them, that it was made from."""
        return {(at.store, at.session) for locators in self.receipt.locators.values() for at in locators}

    def excerpt(self, node_id: str) -> str | None:
        """Only `refs/<node id>.txt` is ever opened, whatever the node's refs say."""
        if _NODE_ID.fullmatch(node_id) and not os.path.islink(f"{self.folder}/refs"):
            with suppress(OSError):
                return redacted(read_text(f"{self.folder}/{ref_of(node_id)}"), self.patterns)
        return None

    def draft(self) -> Draft:
        trace = self.trace()
        return Draft(self.receipt, trace, {node.id: text for node in trace.nodes if (text := self.excerpt(node.id))})

    def look_over(self) -> None:
        """A quick look for a copy or a deletion that stopped midway. `verify` looks at everything."""
        first_refs = [ref for node in self.trace().nodes[:1] for ref in node.refs if ref.startswith("refs/")]
        for name in ("canvas.json", "canvas.mmd", *first_refs):
            with suppress(OSError):
                if os.path.getsize(f"{self.folder}/{name}"):
                    continue
            raise Damaged(self.folder, f"{name} is missing or empty")

    def whole_draft(self) -> Draft:
        draft = self.draft()
        for node in draft.trace.nodes:
            if any(ref.startswith("refs/") for ref in node.refs) and node.id not in draft.excerpts:
                raise Damaged(self.folder, f"{ref_of(node.id)} is missing or empty")
        return draft


def find_node(trace: Trace, name: str) -> Node:
    """By id, or by the start of one. Raises NotFound."""
    found = {node.id: node for node in trace.nodes if node.id.startswith(name)}
    missing = NotFound(f"that map has no node {name!r}", "`canvasd show ID` lists its nodes")
    return trace.node(name) or found[the_only(list(found), name, "node", missing)]


def the_only(ids: list[str], start: str, kind: str, missing: NotFound) -> str:
    """Of the ids that have this start. Raises NotFound."""
    if len(ids) > 1:
        some = ascii(", ".join(ids[:8]))[1:-1] + (", …" if len(ids) > 8 else "")
        raise NotFound(f"{start!r} starts {len(ids)} {kind} ids; use one of {some}")
    if not ids:
        raise missing
    return ids[0]


def folder_names(output_dir: Path) -> list[str]:
    """Ours and openclaw-mem's, newest first. Raises OSError, unless the folder merely does not exist yet."""
    try:
        names = os.listdir(output_dir)
    except FileNotFoundError:
        return []
    return newest_first(output_dir, (n for n in names if FOLDER_NAME.fullmatch(n) or imported.NAME.fullmatch(n)))


def id_of(name: str) -> str:
    return name[-12:] if FOLDER_NAME.fullmatch(name) else imported.imported_id(name)


class StoredReceipts:
    """The receipts in one folder. Damaged ones are stepped over, and noted in `damaged`."""

    def __init__(self, output_dir: Path, patterns: tuple[str, ...], is_private: Callable[[Stored], bool]) -> None:
        self.path, self.patterns, self._is_private = output_dir, patterns, is_private
        self.damaged: list[Damaged] = []
        try:
            self.names = folder_names(output_dir)
        except OSError as error:
            raise UserError(f"{output_dir}: cannot be listed ({error.strerror}); check outputDir or --dir") from error

    def since(self, moment: float | None, among: list[str] | None = None) -> list[str]:
        earliest = f"{datetime.fromtimestamp(moment or 0, UTC):%Y-%m-%dT%H-%M-%S}"
        return [name for name in (self.names if among is None else among) if name >= earliest]

    def receipts(self, wanted: Filter = EVERYTHING, among: list[str] | None = None) -> Iterator[Stored]:
        """Newest first, each id once, and none that is superseded or private."""
        hidden: set[str | None] = set()
        # A name holds whole seconds only, so within one second the files decide the order and what is superseded.
        for _, names in groupby(self.since(wanted.since, among), lambda name: name[_SECOND]):
            found = []
            for name in names:
                with self.noting_damage():
                    found.append(Stored.open(f"{self.path}/{name}", self.patterns))
            hidden.update(stored.receipt.supersedes for stored in found)
            for stored in sorted(found, key=lambda stored: -stored.receipt.ended):
                if stored.receipt.id not in hidden and wanted.matches_account(stored.receipt):
                    hidden.add(stored.receipt.id)
                    with self.noting_damage():
                        if not self._is_private(stored):
                            yield stored

    def folders(self, *, private: bool) -> list[str]:
        """The folders of the private receipts, or else all the others, damaged and superseded ones too."""

        def is_private(folder: str) -> bool:
            with suppress(Damaged):
                return self._is_private(Stored.open(folder))
            return False

        return [folder for name in self.names if is_private(folder := f"{self.path}/{name}") == private]

    def whole(self, stored: Stored) -> bool:
        with self.noting_damage():
            stored.look_over()
            return True
        return False

    def folder_of(self, name: str) -> str:
        """By id, the start of one, folder name or `last`. Raises NotFound."""
        if name == "last":
            if stored := next(filter(self.whole, self.receipts()), None):
                return stored.folder
            raise NotFound("there are no receipts yet", "`canvasd scan` writes them for past runs")
        if name in self.names:
            return f"{self.path}/{name}"
        found = {id_of(folder): folder for folder in self.names if name and id_of(folder).startswith(name.lower())}
        missing = NotFound(f"no receipt has the id {name!r}", "`canvasd list` shows the ids")
        return f"{self.path}/{found[the_only(list(found), name, 'receipt', missing)]}"

    def successor(self, stored: Stored) -> str | None:
        """The id of the receipt that supersedes this one."""
        second = os.path.basename(stored.folder)[_SECOND]
        for name in reversed(self.names):
            if name[_SECOND] >= second and f"Z-{stored.receipt.host}-" in name:
                with suppress(Damaged):
                    if (later := read_receipt(f"{self.path}/{name}")).supersedes == stored.receipt.id:
                        return later.id
        return None

    @contextmanager
    def noting_damage(self) -> Iterator[None]:
        try:
            yield
        except Damaged as error:
            # A folder that has gone since the listing was pruned, not damaged.
            if os.path.isdir(error.folder) and all(known.folder != error.folder for known in self.damaged):
                self.damaged.append(error)
