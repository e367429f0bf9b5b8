"""A follower as bytes, so that an append costs only its own bytes even after a restart.

A snapshot is a cache. One that does not fit is dropped and the session read again, which changes no receipt.
"""

from hashlib import sha256

import msgspec

from canvasd.index.file import release
from canvasd.model.policy import Policy
from canvasd.pipeline.follower import Follower
from canvasd.session.state import Session
from canvasd.trigger.table import exclusion


def flavour_of(policy: Policy) -> str:
    """Snapshots can be used only under the settings and the release that made them."""
    # The rest decides only which runs to write from now on, or how to draw them.
    patterns = bool(policy.trigger_patterns or policy.extra_trigger_patterns)
    relevant = (policy.exclude, policy.redact_patterns, policy.trace_mode, policy.max_nodes, patterns)
    return sha256(ascii((release(), relevant)).encode()).hexdigest()[:16]


def dump(follower: Follower) -> bytes | None:
    """None for a session that is kept off the record: not even redacted text of it is stored."""
    session = follower.fold.session
    if exclusion(session, follower.policy):
        return None
    try:
        return msgspec.json.encode(follower.reader) + b"\n" + msgspec.json.encode(session)
    except (TypeError, UnicodeError):
        return None


def restore(follower: Follower, snapshot: bytes) -> bool:
    reader_json, _, session_json = snapshot.partition(b"\n")
    try:
        reader = msgspec.json.decode(reader_json, type=type(follower.reader))
        session = msgspec.json.decode(session_json, type=Session)
    except msgspec.DecodeError:
        return False
    follower.reader = reader
    follower.resume(session)
    return True
