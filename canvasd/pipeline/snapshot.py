"""A follower as bytes, so that an append costs only its own bytes even after a restart.

A snapshot is a cache. One that does not fit is dropped and the session read again, which changes no receipt.
"""

from hashlib import sha256

import msgspec

from canvasd.index.file import release
from canvasd.model.errors import StoreError
from canvasd.model.policy import Policy
from canvasd.model.privacy import PrivacyFacts
from canvasd.pipeline.follower import Follower
from canvasd.session.state import Session


def flavour_of(policy: Policy) -> str:
    """Snapshots can be used only under the settings and the release that made them."""
    # The rest decides only which runs to write from now on, or how to draw them.
    patterns = bool(policy.trigger_patterns or policy.extra_trigger_patterns)
    relevant = (policy.exclude, policy.redact_patterns, policy.trace_mode, policy.max_nodes, patterns)
    return sha256(ascii((release(), relevant)).encode()).hexdigest()[:16]


def dump(follower: Follower) -> bytes | None:
    """None for a session that is kept off the record: not even redacted text of it is stored."""
    try:
        if follower.exclusion():
            return None
        return b"\n".join(map(msgspec.json.encode, (follower.reader, (follower.privacy_facts, follower.fold.session))))
    except (TypeError, UnicodeError, OSError, StoreError):
        return None


def restore(follower: Follower, snapshot: bytes) -> bool:
    try:
        reader_json, rest = snapshot.split(b"\n")
        reader = msgspec.json.decode(reader_json, type=type(follower.reader))
        facts, session = msgspec.json.decode(rest, type=tuple[PrivacyFacts, Session])
    except (msgspec.DecodeError, ValueError):
        return False
    follower.start_from(reader, facts, session)
    return True
