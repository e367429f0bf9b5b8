"""Find and read receipts. Folder names sort by time, so the newest few are found without opening the rest."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import orjson

from canvasd.model.errors import UserError
from canvasd.model.filter import Filter
from canvasd.receipts import imported
from canvasd.receipts.layout import FOLDER_NAME, ref_of
from canvasd.receipts.values import Malformed, Node, Receipt, TaskMap, first_refs, map_of, receipt_of

EVERYTHING = Filter()
REPAIR = "delete the folder, and `canvasd scan` writes it again"
# A link is refused, or a copied receipt could show any of the user's files. A pipe reads as empty.
SAFELY = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK

_SECOND = slice(len("2026-12-25T08-21-03"))
_LARGEST_FILE = 16 << 20
_NODE_ID = re.compile(r"[\w-]+")

T = TypeVar("T")


class Damaged(UserError):
    """One receipt cannot be read. The others are unaffected."""

    def __init__(self, folder: str, cause: str) -> None:
        super().__init__(f"{folder}: {cause}")
        self.folder, self.cause = folder, cause

    def __str__(self) -> str:
        return f"{self.folder}: damaged receipt: {self.cause}; {REPAIR}"


class NotFound(UserError):
    """No single receipt or node has that name. The message holds no path."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause}; {fix}" if fix else cause)
        self.cause = cause


def read_bytes(path: str) -> bytes:
    descriptor = os.open(path, SAFELY)
    try:
        data = os.read(descriptor, 65_536)
        return data if len(data) < 65_536 else data + os.read(descriptor, _LARGEST_FILE)
    finally:
        os.close(descriptor)


def read_json(folder: str, name: str, parse: Callable[[Any], T]) -> T:
    """Raises Damaged."""
    try:
        return parse(orjson.loads(read_bytes(f"{folder}/{name}").removeprefix(b"\xef\xbb\xbf")))
    except FileNotFoundError as error:
        raise Damaged(folder, f"{name} is missing") from error
    except OSError as error:
        raise Damaged(folder, f"{name} cannot be read ({error.strerror})") from error
    except orjson.JSONDecodeError as error:
        raise Damaged(folder, f"{name} is not valid JSON") from error
    except Malformed as error:
        raise Damaged(folder, f"{name} {error}") from error


def read_receipt(folder: str) -> Receipt:
    """Raises Damaged."""
    name = folder.rpartition("/")[2]
    if imported.NAME.fullmatch(name):
        return read_json(folder, "trace.json", lambda trace: imported.imported_receipt(name, trace, folder))
    return read_json(folder, "receipt.json", lambda document: receipt_of(document, folder))


def read_map(receipt: Receipt) -> TaskMap:
    """Raises Damaged."""
    return read_json(receipt.folder, "trace.json", map_of)


def read_excerpt(receipt: Receipt, node_id: str) -> str | None:
    """None if there is none. Only `refs/<node id>.txt` is ever opened, whatever the node's refs say."""
    if not _NODE_ID.fullmatch(node_id) or os.path.islink(f"{receipt.folder}/refs"):
        return None
    try:
        return read_bytes(f"{receipt.folder}/{ref_of(node_id)}").decode("utf-8", "replace")
    except OSError:
        return None


def find_node(receipt: Receipt, task: TaskMap, name: str) -> Node:
    """By id, or by the start of one. Raises NotFound."""
    if node := task.node(name):
        return node
    found = [node for node in task.nodes if node.id.startswith(name)]
    if len(found) == 1:
        return found[0]
    if found:
        raise NotFound(f"{name!r} starts {len(found)} node ids; use one of {_some([node.id for node in found])}")
    raise NotFound(f"that receipt has no node {name!r}", "`canvasd show ID` lists its nodes")


def folder_names(output_dir: Path) -> list[str]:
    """Ours and openclaw-mem's, newest first. Raises OSError, unless the folder merely does not exist yet."""
    try:
        names = os.listdir(output_dir)
    except FileNotFoundError:
        return []
    return sorted(
        (name for name in names if FOLDER_NAME.fullmatch(name) or imported.NAME.fullmatch(name)), reverse=True
    )


def id_of(name: str) -> str:
    return name[-12:] if FOLDER_NAME.fullmatch(name) else imported.imported_id(name)


class StoredReceipts:
    """The receipts in one folder. Damaged ones are stepped over, and noted in `damaged`."""

    def __init__(self, output_dir: Path) -> None:
        self.path = output_dir
        self.damaged: list[Damaged] = []
        try:
            self.names = folder_names(output_dir)
        except OSError as error:
            raise UserError(f"{output_dir}: cannot be listed ({error.strerror}); check outputDir or --dir") from error

    def names_since(self, moment: float | None) -> list[str]:
        earliest = f"{datetime.fromtimestamp(moment or 0, UTC):%Y-%m-%dT%H-%M-%S}"
        return [name for name in self.names if name >= earliest] if moment else self.names

    def receipts(self, wanted: Filter = EVERYTHING, among: Iterable[str] | None = None) -> Iterator[Receipt]:
        """Newest first, each id once, and none that is superseded. `among` narrows the names, in the same order."""
        hidden: set[str] = set()
        # A name holds whole seconds only, so within one second the files decide the order and what is superseded.
        for _, names in groupby(self.names_since(wanted.since) if among is None else among, lambda name: name[_SECOND]):
            found = [receipt for name in names if (receipt := self._attempt(read_receipt, f"{self.path}/{name}"))]
            hidden.update(receipt.supersedes for receipt in found)
            for receipt in sorted(found, key=lambda receipt: -receipt.ended_at):
                if receipt.id not in hidden and wanted.matches(receipt.ended_at, receipt.session_id, receipt.cwd):
                    hidden.add(receipt.id)
                    yield receipt

    def map(self, receipt: Receipt) -> TaskMap | None:
        return self._attempt(read_map, receipt)

    def whole(self, receipt: Receipt) -> bool:
        """A quick look for a copy or a deletion that stopped midway. `verify` looks at everything."""
        return self._attempt(_checked_whole, receipt) is not None

    def latest(self, wanted: Filter = EVERYTHING) -> Receipt | None:
        return next((receipt for receipt in self.receipts(wanted) if self.whole(receipt)), None)

    def find(self, name: str) -> Receipt:
        """Raises NotFound or Damaged."""
        return read_receipt(self.folder_of(name))

    def folder_of(self, name: str) -> str:
        """By id, the start of one, folder name or `last`. Raises NotFound."""
        if name == "last":
            if receipt := self.latest():
                return receipt.folder
            raise NotFound("there are no receipts yet", "`canvasd scan` writes them for past runs")
        if name in self.names:
            return f"{self.path}/{name}"
        start = name.lower()
        found = {found_id: folder for folder in self.names if (found_id := id_of(folder)).startswith(start)}
        if len(found) == 1 and name:
            return f"{self.path}/{found.popitem()[1]}"
        if found and name:
            raise NotFound(f"{name!r} starts {len(found)} receipt ids; use one of {_some(list(found))}")
        raise NotFound(f"no receipt has the id {name!r}", "`canvasd list` shows the ids")

    def successor(self, receipt: Receipt) -> str | None:
        """The id of the receipt that supersedes this one."""
        second, wanted = os.path.basename(receipt.folder)[_SECOND], receipt.id.encode("utf-8", "replace")
        for name in reversed(self.names):
            if name[_SECOND] >= second and f"Z-{receipt.host}-" in name:
                try:
                    if wanted in read_bytes(f"{self.path}/{name}/receipt.json"):
                        later = read_receipt(f"{self.path}/{name}")
                        if later.supersedes == receipt.id:
                            return later.id
                except (OSError, Damaged):
                    continue
        return None

    def _attempt(self, read: Callable[[Any], T], what: object) -> T | None:
        try:
            return read(what)
        except Damaged as error:
            # A folder that has gone since the listing was pruned, not damaged.
            if os.path.isdir(error.folder) and all(known.folder != error.folder for known in self.damaged):
                self.damaged.append(error)
            return None


def _checked_whole(receipt: Receipt) -> Receipt:
    refs = [ref for ref in read_json(receipt.folder, "trace.json", first_refs) if ref.startswith("refs/")]
    for name in ("canvas.json", "canvas.mmd", *refs):
        if not os.access(f"{receipt.folder}/{name}", os.F_OK):
            raise Damaged(receipt.folder, f"{name} is missing")
    return receipt


def _some(names: list[str]) -> str:
    return ascii(", ".join(names[:8]))[1:-1] + (", …" if len(names) > 8 else "")
