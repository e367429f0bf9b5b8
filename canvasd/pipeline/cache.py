"""Which sessions the index still knows as they are, and which must be read."""

import time
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from canvasd.index.file import Index
from canvasd.index.sessions import Entry, Purpose, SessionEntries, forget, name_of, pack, unpack
from canvasd.model.account import Account
from canvasd.model.errors import StoreError
from canvasd.model.policy import Policy
from canvasd.model.privacy import NEVER, PrivacyFacts
from canvasd.pipeline.sources import Catalogue, FoundSession

STILL_WARM = 2.0  # a session that changed this lately can change again and keep its mark


class Version(Struct, array_like=True):
    """All that a reading of a session depends on."""

    mark: str
    size: int
    growth: str  # of a log beside it
    facts: str  # the host, and a hash of what it keeps about it elsewhere
    warm: bool

    @property
    def stamp(self) -> str:
        """The same only for versions that are sure to read the same."""
        return f"{self.mark} {self.growth} {self.facts} {self.warm and time.time()}"

    def may_grow_into(self, later: "Version") -> bool:
        """A file that changed and did not grow was edited in place."""
        return self.facts == later.facts and (self.mark == later.mark or later.size > self.size or not self.size)


class CachedReading(Struct, kw_only=True):
    version: Version
    warnings: list[str] = []
    problems: list[str] = []  # if there are any, it is not stored


class PastTask(Struct, array_like=True):
    account: Account
    runs: dict[str, bool]  # by id, oldest first: whether the policy would write it
    part: str  # the name of the packed task, from which its map is drawn


class SessionTasks(CachedReading):
    tasks: list[PastTask]
    hidden_runs: list[str]  # of what was then excluded
    privacy: PrivacyFacts
    bookmark: str = ""  # the name of the packed place from which to read on

    def withheld(self) -> "SessionTasks":
        runs = [*self.hidden_runs, *(run for task in self.tasks for run in task.runs)]
        facts = PrivacyFacts(self.privacy.name, marked=self.privacy.marked, public_from=NEVER)
        return SessionTasks([], runs, facts, version=self.version, warnings=self.warnings, problems=self.problems)


R = TypeVar("R", bound=CachedReading)


class ReadingCache(SessionEntries, Generic[R]):
    def __init__(self, index: Index, purpose: Purpose, policy: Policy, schema: type[R]) -> None:
        super().__init__(index, purpose, policy)
        self.current: dict[FoundSession, R] = {}
        self.outdated: dict[FoundSession, R] = {}  # as they were when last read
        self.versions: dict[FoundSession, Version] = {}
        self._schema, self._swept = schema, False

    def look_up(self, catalogue: Catalogue, sessions: Sequence[FoundSession]) -> list[FoundSession]:
        """Returns those that must be read. The catalogue is left closed, ready for a fork."""
        wanted = {found.key: found for found in sessions if found not in self.current}
        if not self._swept:
            self.forget_outdated({found.key: found.mark for found in catalogue.found}, spared=wanted)
            self._swept = True
        self.versions |= {found: version_of(found) for found in wanted.values()}
        catalogue.close()
        for key, packed in self.values(list(wanted)):
            if (found := wanted.get(key)) and (known := unpack(packed, self._schema)):
                is_current = known.version == self.versions[found] and not known.version.warm
                (self.current if is_current else self.outdated)[found] = known
        return [found for found in wanted.values() if found not in self.current]

    def remember(self, found: FoundSession, reading: R, parts: Mapping[str, bytes], family: Sequence[str] = ()) -> None:
        self.current[found] = reading
        if reading.problems:
            forget(self._index, found.key)
        else:
            self.put(Entry(found.key, found.mark, pack(reading), parts, family))


def version_of(found: FoundSession) -> Version:
    stream, host, now = found.stream, found.stream.host, time.time()
    try:
        growth, facts = host.growth_beside(stream), host.facts_beside(stream)
    except (OSError, StoreError):  # whoever reads the session will meet the same error
        growth, facts = None, now
    hashed = host.name + (name_of(ascii(facts).encode()) if facts else "")
    return Version(found.mark, found.size, ascii(growth), hashed, abs(now - found.modified) < STILL_WARM)
