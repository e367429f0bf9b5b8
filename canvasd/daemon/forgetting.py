"""The daemon never fills the index, but it erases from it at once what the next command would."""

from collections.abc import Sequence
from contextlib import closing

from canvasd.config.paths import index_path
from canvasd.daemon.state import Key
from canvasd.index.file import Index
from canvasd.index.sessions import SessionEntries, forget, key_of
from canvasd.index.texts import forget_deleted_receipts
from canvasd.model.policy import Policy
from canvasd.stores.paths import actual

PATIENCE = 0.2


def session(key: Key, family: Sequence[str] = ()) -> None:
    with _index() as index:
        forget(index, key_of(actual(key.path), key.session), family)


def other_settings(policy: Policy) -> None:
    with _index() as index:
        SessionEntries(index, "tasks", policy).forget_other_settings()


def deleted_receipts() -> None:
    with _index() as index:
        forget_deleted_receipts(index)


def _index() -> closing[Index]:
    return closing(Index(index_path(), create=False, patience=PATIENCE))
