"""A follower as bytes, so that an append costs only its own bytes even after a restart.

A snapshot is a cache. One that does not fit is dropped and the session read again, which changes no receipt.
"""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from typing import Any

import orjson
from pydantic import TypeAdapter

from canvasd import __version__
from canvasd.model.policy import Policy
from canvasd.pipeline.follower import Follower
from canvasd.session.state import Session
from canvasd.trigger.table import exclusion

LAYOUT = 1  # raise this when a reader or the session changes what its saved fields mean

_adapters: dict[type, TypeAdapter[Any]] = {}


def flavour_of(policy: Policy) -> str:
    """Snapshots can be used only under the settings and the release that made them."""
    relevant = replace(policy, settle_ms=0, builder=None, evidence="excerpt", max_label_chars=0)
    return sha256(ascii((LAYOUT, __version__, relevant)).encode()).hexdigest()[:16]


def dump(follower: Follower) -> bytes | None:
    """None for a session that is kept off the record: not even redacted text of it is stored."""
    session = follower.fold.session
    if exclusion(session, follower.policy):
        return None
    try:
        return orjson.dumps(follower.reader) + b"\n" + orjson.dumps(session)
    except TypeError:
        return None


def restore(follower: Follower, snapshot: bytes) -> None:
    reader_json, _, session_json = snapshot.partition(b"\n")
    try:
        reader = _adapter(type(follower.reader)).validate_json(reader_json)
        session = _adapter(Session).validate_json(session_json)
    except ValueError:
        return
    follower.reader = reader
    follower.resume(session)


def prepare(readers: Iterable[type]) -> None:
    for kind in (Session, *readers):
        _adapter(kind)


def _adapter(kind: type) -> TypeAdapter[Any]:
    if kind not in _adapters:
        _adapters[kind] = TypeAdapter(kind)
    return _adapters[kind]
