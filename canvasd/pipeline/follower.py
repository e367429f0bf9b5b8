"""One session on its way from records to decided runs. `watch`, `scan`, `explain` and `digest` all use this."""

from collections.abc import Callable, Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from hashlib import sha256

from msgspec import Struct

from canvasd.account.boundary import boundary_of
from canvasd.account.tasks import is_news, new_task
from canvasd.hosts.base import Reader, Stream
from canvasd.model.decision import Boundary, Decision
from canvasd.model.errors import Rewritten, StoreError
from canvasd.model.events import End
from canvasd.model.policy import Policy
from canvasd.model.privacy import PrivacyFacts, matching_glob
from canvasd.pipeline.privacy import INHERITED, MAX_FAULTS, Privacy
from canvasd.session.facts import Run
from canvasd.session.fold import SessionFold
from canvasd.session.state import Session
from canvasd.stores.paths import status_of
from canvasd.trigger.table import decide


class Ended(Struct):
    """A decided run. `session` is as it stood at the run's end only until the follower reads on."""

    id: str
    stream: Stream
    end: End
    ended_at: float
    run: Run
    session: Session
    decision: Decision
    joined: bool  # its session's task; housekeeping and other runs that are no news do not
    machine: str | None = None
    excluded: bool = False  # even if the run failed, which is then the decision's reason

    @property
    def former_ids(self) -> list[str]:
        """The ids that it had when it only looked finished, newest first."""
        ids = (run_id(self.stream.host.name, anchor) for anchor in reversed(self.end.false_ends))
        return [other for other in ids if other != self.id]


def run_id(host: str, anchor: str) -> str:
    return sha256(f"{host}\0{anchor}".encode("utf-8", "replace")).hexdigest()[:12]


def bug_report(faults: list[str]) -> str:
    kinds = ", ".join(sorted(set(faults)))
    return f"canvasd raised {kinds} on this session. That is a bug in canvasd, not in the transcript; please report it"


@dataclass
class Follower:
    stream: Stream
    policy: Policy
    privacy: Privacy | None = None  # without it, the caller must itself ask whether the session came from a private one
    list_tools: bool = False
    on_rewrite: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self.faults: list[str] = []  # the kinds of exception that our own code raised on some record
        self.caught_up = False
        self.start_from(self.stream.reader(), PrivacyFacts(), Session())

    def start_from(self, reader: Reader, facts: PrivacyFacts, session: Session) -> None:
        self.reader, self.privacy_facts, self.fold = reader, facts, self._fold(session)

    def runs(self, *, to_end: bool = False, keep_going: Callable[[], bool] | None = None) -> Iterator[Ended]:
        """Read on, yielding each run that ends. Raises OSError or StoreError if the store cannot be read.

        With `to_end`, the last run is yielded too, as it stands. If the caller stops early by any means but
        `keep_going`, the follower is left inside a record and must be thrown away.
        """
        self.caught_up = False
        self.faults.clear()
        while not self.caught_up:
            try:
                with closing(self.reader.read(self.stream, to_end=to_end)) as reading:
                    for count, events in enumerate(reading):
                        for event in events:
                            if type(event) is End:
                                yield from self._end(event)
                            else:
                                self.privacy_facts.apply(event, self.stream.host.name, self.policy.exclude)
                                self.fold.apply(event)
                        # Readers open with the session's context, so stopping sooner could mean never moving on.
                        if keep_going and count > 1 and not keep_going():
                            return
                self.caught_up = True
            except Rewritten:
                self.start_from(self.stream.reader(), PrivacyFacts(), Session())
                self.on_rewrite()
            except (OSError, StoreError):
                raise
            except Exception as error:  # the reader has moved past the record, so reading can go on
                self._fault(error)
        if to_end and (end := self.reader.ending()):
            yield from self._end(end)

    def as_if_ended(self) -> Ended | None:
        """The open run, decided as it looks now. The session is untouched, since the run may yet go on."""
        end = self.reader.ending()
        return self._close(self._fold(deepcopy(self.fold.session)), end) if end else None

    def exclusion(self) -> str | None:
        """What keeps the session off the record, if anything. Raises StoreError."""
        facts, root = self.privacy_facts, self.fold.session.task_root  # where the host names no folder, a `cd` may
        reason = facts.reason or matching_glob(self.policy.exclude, root, folder=True)
        return reason or (INHERITED if self.privacy and self.privacy.inherited(self.stream, facts) else None)

    def _end(self, end: End) -> Iterator[Ended]:
        if ended := self._close(self.fold, end):
            if not ended.session.inherited:
                yield ended
            if ended.decision.write:
                ended.session.previous, ended.session.receipted = ended.id, ended.session.runs

    def _close(self, fold: SessionFold, end: End) -> Ended | None:
        exclusion = self.exclusion()
        try:
            return self._decide(fold, end, exclusion)
        except Exception as error:
            self._fault(error)
            return None

    def _decide(self, fold: SessionFold, end: End, exclusion: str | None) -> Ended | None:
        if (run := fold.close(end.outcome)) is None:
            return None
        session, joined = fold.session, is_news(run)
        decision = decide(run, session, self.policy, join_task(run, session, end.time) if joined else None, exclusion)
        ended_at = end.time or _modified(self.stream.path)
        name, machine = run_id(self.stream.host.name, end.anchor), self.policy.machine_of(self.stream.path)
        return Ended(name, self.stream, end, ended_at, run, session, decision, joined, machine, bool(exclusion))

    def _fold(self, session: Session) -> SessionFold:
        return SessionFold(session, self.policy, list_tools=self.list_tools)

    def _fault(self, error: Exception) -> None:
        """Only its kind is kept, since an exception's message may quote the transcript."""
        self.faults.append(type(error).__name__)
        if len(self.faults) >= MAX_FAULTS:
            raise StoreError(bug_report(self.faults)) from error


def join_task(run: Run, session: Session, time: float | None) -> Boundary | None:
    """The one place where a judgement reaches back into the record: that a task starts, and where one may."""
    if task := new_task(run, session):
        session.begin_task(task)
    assert session.task
    session.task.add(run, session.title)
    session.last_active = time or session.last_active
    boundary = None if session.subagent else boundary_of(session.task, session.uses_tools)
    session.task.runs[-1].boundary = boundary.kind if boundary else None
    return boundary


def _modified(path: str) -> float:
    status = status_of(path)  # it may have been removed while we were reading it
    return max(status.st_mtime, 0.0) if status else 0.0
