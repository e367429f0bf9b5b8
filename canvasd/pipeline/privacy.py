"""Whether a subagent, a fork or a stored receipt is private today. Only other sessions' records can tell."""

from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

from canvasd.config.edit import write_atomically
from canvasd.hosts import HOSTS
from canvasd.hosts.base import Reader, Stream
from canvasd.index.file import Index
from canvasd.index.sessions import Entry, SessionEntries, key_of, pack, unpack
from canvasd.model.errors import Rewritten, StoreError, UserError
from canvasd.model.policy import Policy
from canvasd.model.privacy import PrivacyFacts, matching_glob, session_name
from canvasd.pipeline.sources import Catalogue, describe_error
from canvasd.receipts.read import Stored
from canvasd.stores.paths import actual

INHERITED = "the session that it came from"
MAX_FAULTS = 1000
MAX_IN_MEMORY = 1000

Session = tuple[Stream, PrivacyFacts]


class Privacy:
    """It reads a transcript only for these facts, and from where it last stopped. Close it to let go of databases."""

    def __init__(self, policy: Policy, index: Index | None = None, notes: Path | None = None) -> None:
        """`notes` is the folder in which each `[no-canvas]` is noted, for when the host has deleted the transcript."""
        self._exclude, self._notes = policy.exclude, notes
        self._entries, self._databases = SessionEntries(index or Index(None), "privacy", policy), Catalogue()
        self._places: dict[str, tuple[Reader, PrivacyFacts]] = {}
        self._known: dict[str, PrivacyFacts] = {}
        self._streams: dict[str, list[Stream]] = {}

    def learn(self, stream: Stream, facts: PrivacyFacts) -> None:
        """Take these for the session's facts as long as this object lives, and do not read it."""
        if _key(stream) not in self._known:
            self._streams.setdefault(facts.name, []).append(stream)
        self._known[_key(stream)] = facts

    def note(self, facts: PrivacyFacts) -> None:
        if self._notes and facts.marked:
            with suppress(OSError, UserError):
                self._notes.mkdir(0o700, parents=True, exist_ok=True)
                write_atomically(self._notes / f"{facts.name}.private", repr(facts.public_from).encode())

    def inherited(self, stream: Stream, facts: PrivacyFacts) -> bool:
        """Whether it began in a private session, at any remove. It sets `facts.ancestors`. Raises StoreError."""
        waiting, facts.ancestors = [(stream, facts)], []
        for child, own in waiting:
            for origin in own.origins:
                if (name := session_name(stream.host.name, origin)) in facts.ancestors:
                    continue
                parents = self._sessions_called(origin, child)
                facts.ancestors += [name, *(_key(parent) for parent, _ in parents)]
                if own.started < self._public_from(stream.host.name, origin, parents):
                    return True
                waiting += parents
        return False

    def hides(self, stored: Stored, *, read: bool = True) -> bool:
        """Whether a receipt is private today. Without `read`, the notes alone tell of marks. Raises Damaged."""
        receipt = stored.receipt
        if self._exclude and (
            matching_glob(self._exclude, receipt.cwd, folder=True)
            or matching_glob(self._exclude, stored.trace().meta.session_key)
        ):
            return True
        sessions = self._sessions_of(stored) if read else []
        with suppress(OSError, StoreError):
            if any(self.inherited(*each) for each in sessions):
                return True
        origins = [] if sessions else filter(None, (receipt.links.parent, receipt.links.continues))
        return receipt.ended < self._public_from(receipt.host, receipt.session_id, sessions) or any(
            receipt.started < self._public_from(receipt.host, origin, []) for origin in origins
        )

    def family(self, stored: Stored) -> list[str]:
        """After `hides`: the names of the sessions that would make this receipt private."""
        sessions = self._sessions_of(stored)
        return [name for stream, facts in sessions for name in (_key(stream), facts.name, *facts.ancestors)]

    def close(self) -> None:
        self._entries.save()
        self._databases.close()

    def _sessions_of(self, stored: Stored) -> list[Session]:
        receipt, found = stored.receipt, []
        for path, session in stored.places() if receipt.host in HOSTS else ():
            with suppress(OSError, StoreError):  # then the receipt is all that there is to go by
                if stream := self._databases.stream(HOSTS[receipt.host], actual(path), session):
                    found += self._read(stream) or self._sessions_called(receipt.session_id, stream)
        return found

    def _public_from(self, host: str, session_id: str, sessions: list[Session]) -> float:
        if matching_glob(self._exclude, session_id):
            return float("inf")
        if self._notes and not sessions:
            with suppress(OSError, ValueError):
                return float((self._notes / f"{session_name(host, session_id)}.private").read_text())
        return max((facts.public_from for _, facts in sessions), default=0.0)

    def _sessions_called(self, session_id: str, near: Stream) -> list[Session]:
        found, known = [], self._streams.get(session_name(near.host.name, session_id))
        for stream in known or near.host.relatives(near, session_id):
            try:
                found += self._read(stream)
            except (OSError, StoreError) as error:
                raise StoreError(f"{INHERITED} may be private: {describe_error(stream.path, error)}") from error
            finally:
                if stream.store is not near.store:
                    stream.store.close()
        return found

    def _read(self, stream: Stream) -> list[Session]:
        """Nothing if the session is not there."""
        if known := self._known.get(key := _key(stream)):
            return [(stream, known)]
        reader, facts = self._places.pop(key) if key in self._places else self._restore(stream, key)
        place = reader.place()
        for _ in range(MAX_FAULTS):
            try:
                with closing(reader.read(stream)) as reading:
                    for event in chain.from_iterable(reading):
                        facts.apply(event, stream.host.name, self._exclude)
                break
            except Rewritten:
                reader, facts = stream.reader(), PrivacyFacts()
            except (FileNotFoundError, NotADirectoryError):
                return []
            except (OSError, StoreError):
                raise
            except Exception:  # the reader has moved past the record, and whoever follows the session reports it
                continue
        self._places[key] = reader, facts
        if len(self._places) > MAX_IN_MEMORY:
            del self._places[next(iter(self._places))]
        if reader.place() != place:
            self.note(facts)
            if not facts.reason:
                self._entries.put(Entry(key, "", pack(facts), {"reader": pack(reader)}))
        return [(stream, facts)] if reader.health.messages else []

    def _restore(self, stream: Stream, key: str) -> tuple[Reader, PrivacyFacts]:
        reader = unpack(self._entries.part(key, "reader"), type(stream.reader()))
        facts = unpack(dict(self._entries.values([key])).get(key), PrivacyFacts)
        return (reader, facts) if reader and facts else (stream.reader(), PrivacyFacts())


def _key(stream: Stream) -> str:
    return key_of(stream.path, stream.session)
