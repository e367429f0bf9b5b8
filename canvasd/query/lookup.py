"""Find the work that was asked for, in the receipts and the transcripts. The command line and MCP share this."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from canvasd.account.threads import threads
from canvasd.config import Config
from canvasd.config.paths import state_home
from canvasd.index.file import Index
from canvasd.index.texts import Text, fitting, forget_deleted_receipts
from canvasd.model.account import Account, Thread
from canvasd.model.filter import Filter, Hit
from canvasd.model.receipt import Draft, Node, Receipt
from canvasd.pipeline.privacy import Privacy
from canvasd.pipeline.sources import active_sources
from canvasd.pipeline.workers import Workers
from canvasd.query.live import LiveTasks, horizon
from canvasd.query.place import Place
from canvasd.query.search import Query, searchable
from canvasd.receipts.proof import Proof, Resolve, proof_of
from canvasd.receipts.read import EVERYTHING, Damaged, NotFound, Stored, StoredReceipts, find_node, id_of, the_only
from canvasd.stores.paths import actual, file_mark, printable

_WINDOW_DAYS = (1, 30, 365)  # then all of history
_TELLING_PREFIX = 8  # a shorter start of an id may well fit an older session too
_SUPERSEDES = "\x01 it supersedes another"
_TASK_ID = re.compile(r"[0-9a-f]{6,12}")

Among = tuple[set[str], list[str]]  # the only sessions and receipts to look at


class Subject(Struct, frozen=True):
    """A receipt, or a task as it stands."""

    id: str  # finds it again
    account: Account  # with what the earlier tasks of its thread carry forward
    draft: Draft
    folder: str | None = None  # of the receipt that the map was read from
    successor: str | None = None  # the id of what went on from it
    earlier: Sequence[Account] = ()  # the tasks before it in its thread, newest first


class Lookup:
    """Whatever finds one thing raises NotFound or Damaged."""

    def __init__(self, settings: Config, now: float, index: Index, workers: Workers, only: Path | None = None) -> None:
        """With `only`, tasks come from the receipts in that folder alone."""
        self.privacy, self.problems = Privacy(settings.policy, index, state_home()), list[str]()
        self.receipts = StoredReceipts(only or settings.output_dir, settings.policy.redact_patterns, self.privacy.hides)
        self.settings, self._now, self._index, self._workers, self._only = settings, now, index, workers, only
        self._stored: dict[str, Stored] = {}

    def close(self) -> None:
        self.privacy.close()
        self._index.close()

    def search_receipts(self, wanted: Filter, query: Query) -> Iterator[Hit]:
        """The whole receipts that match, newest first."""
        names = None if query == Query() else self._receipts_fitting(wanted, query)
        for stored in self.receipts.receipts(wanted, names):
            with self.receipts.noting_damage():
                receipt, matches = stored.receipt, query.matches(stored.receipt, stored.draft, title_only=True)
                if matches is not None and self.receipts.whole(stored):
                    yield Hit(receipt, receipt.id, matches, Thread(receipt.key, receipt, [receipt]))

    def search(self, wanted: Filter, query: Query) -> Iterator[Hit]:
        """The tasks that match, receipt or not, newest first."""
        among, told = None, set[str]()
        if query != Query():
            among = self._live.fitting(wanted.since, query.clues), self._receipts_fitting(wanted, query)
        for tasks in self._widening(replace(wanted, subagents=bool(among)), among):
            for task, thread in tasks:
                if task.key not in told and (hit := self._hit(task, thread, query)):
                    told.add(task.key)
                    yield hit

    def threads(self, wanted: Filter, among: Among | None = None) -> list[Thread]:
        sessions, names = among or (None, None)
        earlier = Filter(since=horizon(wanted, self._now))

        def receipts() -> Iterator[Receipt]:
            self._stored = {stored.receipt.id: stored for stored in self.receipts.receipts(earlier, names)}
            yield from (stored.receipt for stored in self._stored.values())

        found = self._live.threads(wanted, receipts(), self._now, self.settings.notify, sessions)
        self.problems = self._live.problems
        return found

    def receipts_of(self, task: Account) -> dict[str, bool]:
        """Its runs that get a receipt, newest first, and whether each has been written."""
        return {run_id: run_id in self._published for run_id in self._live.receipt_ids(task)}

    def id_of(self, task: Account) -> str:
        """Its receipt's, if that tells how it stands. Its thread, or a later release, may know better."""
        stored = self._stored.get(task.id)
        return task.id if stored and _shown_facts(stored.receipt) == _shown_facts(task) else task.key

    def draft(self, task: Account) -> Draft | None:
        """The map of a task that `threads` gave. None if only a damaged receipt tells of it."""
        with self.receipts.noting_damage():
            return self._live.draft(task) or self._stored[task.id].draft()
        return None

    def find(self, name: str | None, wanted: Filter = EVERYTHING) -> Subject:
        """What an id, a session or a project names. With none of them, the newest receipt."""
        if name not in (None, "last") or not (wanted.session or wanted.project):
            return self._alone(self._by_id(name if name is not None else "last"))
        if wanted.session:
            return self._alone(self._by_session(wanted.session))
        near = next(map(Place, wanted.project_aliases), None)  # only a folder on this disk has any
        if subject := (near and self.newest(near=near)) or self.newest(wanted):
            return subject
        raise NotFound("no session or receipt is about that project", "`canvasd digest --since 52w` names the projects")

    def newest(self, wanted: Filter = EVERYTHING, near: Place | None = None) -> Subject | None:
        """The newest task, receipt or not. With `near`, the newest of those that are nearest to that place."""
        best = None
        for tasks in self._widening(wanted):
            ranked = [
                ((steps, _is_aside(task)), task, thread)
                for task, thread in tasks
                if (steps := near.distance(task) if near else 0) is not None
            ]
            best = min(ranked, key=lambda each: each[0], default=None)
            if best and best[0] == (0, False):
                break
        return self._subject(*best[1:]) if best else None

    def roomy(self, subject: Subject) -> Draft:
        """The map that folds least. Briefs are made from it."""
        return subject.draft if subject.folder else self._live.draft(subject.account, roomy=True) or subject.draft

    def evidence(self, subject: Subject, name: str, prefer_excerpt: bool = False) -> tuple[Node, Proof]:
        try:
            draft, node = subject.draft, find_node(subject.draft.trace, name)
        except NotFound:
            draft = self.roomy(subject)
            node = find_node(draft.trace, name)
        with self.resolving() as resolve:
            return node, proof_of(draft, node, resolve, prefer_excerpt)

    @contextmanager
    def resolving(self) -> Iterator[Resolve]:
        from canvasd.query.evidence import Resolver

        settings = self.settings
        with closing(Resolver(active_sources(settings), settings.policy.redact_patterns)) as resolver:
            yield resolver.resolve

    @cached_property
    def _live(self) -> LiveTasks:
        settings = self.settings
        forget_deleted_receipts(self._index)
        if self._only:
            return LiveTasks([], settings.policy, Index(None), Workers())
        return LiveTasks(active_sources(settings), settings.policy, self._index, self._workers, self.privacy)

    @cached_property
    def _published(self) -> set[str]:
        return set(map(id_of, self.receipts.names))

    def _receipts_fitting(self, wanted: Filter, query: Query) -> list[str]:
        """The names of all that match or hide a match, and perhaps of others."""

        def read(folders: list[str]) -> Iterator[Text]:
            for folder in folders:
                try:
                    stored = Stored.open(actual(folder), self.receipts.patterns)
                    text = "" if self.privacy.hides(stored) else searchable(stored.receipt, stored.whole_draft())
                    yield folder, text + _SUPERSEDES * bool(stored.receipt.supersedes), self.privacy.family(stored)
                except Damaged:  # it may still be being copied
                    yield folder, None, ()

        forget_deleted_receipts(self._index)
        place, names = str(self.receipts.path), self.receipts.since(wanted.since)
        marks = {printable(f"{place}/{name}"): file_mark(f"{place}/{name}/receipt.json") for name in names}
        found = fitting(self._index, self.settings.policy, marks, [*query.clues, [_SUPERSEDES]], read)
        ids = {actual(folder)[-12:] for folder in found}  # a copy of a receipt hides the older one
        return [name for name in names if name[-12:] in ids]

    def _hit(self, task: Account, thread: Thread, query: Query) -> Hit | None:
        """A long task's map has dropped things that its receipts still hold."""
        receipts = self.receipts_of(task)
        matches = query.matches(task, partial(self._live.draft, task, roomy=True))
        if matches is not None:
            show_id = self.id_of(task)
            on_its_map = show_id == task.key or all(
                not each.node_id or each.node_id in self._stored[task.id].receipt.locators for each in matches
            )
            return Hit(task, show_id if on_its_map else task.key, matches, thread, receipts)
        for stored in filter(None, map(self._stored.get, receipts)):
            with self.receipts.noting_damage():
                if matches := query.matches(stored.receipt, stored.draft):
                    return Hit(task, stored.receipt.id, matches, thread, receipts)
        return None

    def _alone(self, subject: Subject) -> Subject:
        """Once a task is found by name, what could not be read of other sessions is beside the point."""
        self.problems = [problem for problem in self.problems if subject.account.session_id in problem]
        return subject

    def _by_id(self, name: str) -> Subject:
        """A receipt, or else a task that has none."""
        try:
            stored = Stored.open(self.receipts.folder_of(name), self.receipts.patterns)
        except NotFound:
            if _TASK_ID.fullmatch(name) and not any(known.startswith(name) for known in self._published):
                for tasks in self._widening(Filter(subagents=True)):
                    for task, thread in tasks:
                        if task.key.startswith(name):
                            return self._subject(task, thread)
            raise
        successor = self.receipts.successor(stored) if name != "last" else None
        return Subject(stored.receipt.id, stored.receipt, stored.draft(), stored.folder, successor)

    def _by_session(self, start: str) -> Subject:
        """The newest task of the session with this id, or whose id starts so."""
        sessions: dict[str, tuple[Account, Thread]] = {}
        for tasks in self._widening(Filter(session=start)):
            sessions = {task.session_id: (task, thread) for task, thread in reversed(tasks)}
            if start in sessions:
                return self._subject(*sessions[start])
            if sessions and len(start) >= _TELLING_PREFIX:
                break
        own = [name for name, (task, _) in sessions.items() if not task.subagent] or list(sessions)
        missing = NotFound(f"no session has the id {start!r}", "`canvasd explain` lists the sessions that can be read")
        return self._subject(*sessions[the_only(own, start, "session", missing)])

    def _widening(self, wanted: Filter, among: Among | None = None) -> Iterator[list[tuple[Account, Thread]]]:
        """The matching tasks, newest first, of an ever longer time. Most questions are about the last day."""
        starts = [self._now - days * 86_400 for days in _WINDOW_DAYS]
        for since in (*(start for start in starts if start > (wanted.since or 0)), wanted.since):
            window = replace(wanted, since=since)
            tasks = [(task, thread) for thread in self.threads(window, among) for task in thread.tasks]
            yield sorted((each for each in tasks if window.matches_account(each[0])), key=lambda each: -each[0].ended)

    def _subject(self, task: Account, thread: Thread) -> Subject:
        successor = None
        if task is not thread.tasks[0]:
            successor = None if _is_aside(thread.tasks[0]) else self.id_of(thread.account)
            so_far = threads([each for each in thread.tasks if each.ended <= task.ended], self._now)
            thread = next((each for each in so_far if each.tasks[0].id == task.id), Thread(thread.id, task, [task]))
        if draft := self._live.draft(thread.account):
            return Subject(task.key, thread.account, draft, None, successor, thread.tasks[1:])
        stored = self._stored[task.id]
        return Subject(task.id, thread.account, stored.draft(), stored.folder, successor, thread.tasks[1:])


def _shown_facts(account: Account) -> tuple[object, ...]:
    return account.state, account.title, account.failing, account.shipped, account.decisions, account.machine


def _is_aside(task: Account) -> bool:
    """A subagent's, or one that has only just begun, as has that of an agent that asks for a brief."""
    return task.subagent or (task.state == "running" and not (task.files or task.shipped or task.failing))
