"""One session's tasks, each as it last stood. A long session is read on from where the last reading stopped."""

from msgspec import Struct

from canvasd.account.ending import last_word
from canvasd.account.live import account_of
from canvasd.hosts.base import Stream
from canvasd.index.sessions import name_of, pack, unpack
from canvasd.model.account import Account
from canvasd.model.policy import Policy
from canvasd.model.receipt import Draft
from canvasd.pipeline import snapshot
from canvasd.pipeline.cache import PastTask, SessionTasks, Version
from canvasd.pipeline.compose import identity_of, task_draft
from canvasd.pipeline.follower import Ended, Follower
from canvasd.pipeline.history import Troubles, describe_bug, read_on
from canvasd.session.task import Task

LONG_BYTES, LONG_MESSAGES = 1_000_000, 200  # a shorter session is simply read again


class _Latest(Struct):
    """The only task that later records can still change."""

    task: Task
    identity: Account
    runs: dict[str, bool]


class _Bookmark(Struct):
    snapshot: bytes
    settled: int  # how many of the session's tasks came before the latest
    hidden_runs: list[str]
    latest: _Latest | None


def read_tasks(
    stream: Stream, policy: Policy, version: Version, earlier: tuple[SessionTasks, bytes | None] | None = None
) -> tuple[SessionTasks, dict[str, bytes]]:
    """The tasks, and the parts that they name. `earlier` is the last reading, with its bookmark."""
    listed, troubles = _TaskList(), Troubles()
    follower = Follower(stream, policy, on_rewrite=listed.start_again)
    try:
        if earlier and earlier[0].version.may_grow_into(version) and (bookmark := unpack(earlier[1], _Bookmark)):
            listed.resume(follower, earlier[0].tasks, bookmark)
        for ended in read_on(follower, troubles, to_end=False):
            listed.add(ended)
        if version.size >= LONG_BYTES or follower.reader.health.messages >= LONG_MESSAGES:
            listed.mark_place(follower)  # before the last run is closed, since that may yet go on
        for ended in read_on(follower, troubles, to_end=True):
            listed.add(ended)
        listed.settle()
    except Exception as error:
        troubles.problems.append(describe_bug(stream, [type(error).__name__]))
    parts = {task.part: listed.packed.get(task.part, b"") for task in listed.settled}
    reading = SessionTasks(listed.settled, listed.hidden_runs, follower.privacy_facts, version=version)
    reading.warnings, reading.problems = troubles.warnings, list(dict.fromkeys(troubles.problems))
    if follower.exclusion():
        return reading.withheld(), {}
    if listed.bookmark:
        reading.bookmark = name_of(listed.bookmark)
        parts[reading.bookmark] = listed.bookmark
    return reading, parts


def draw(packed: bytes | None, account: Account, policy: Policy) -> Draft | None:
    return task_draft(task, account, policy) if (task := unpack(packed, Task)) else None


class _TaskList(Struct):
    """Excluded runs are left out, and so are those that joined no task."""

    settled: list[PastTask] = []
    latest: _Latest | None = None
    hidden_runs: list[str] = []
    seen: set[str] = set()
    packed: dict[str, bytes] = {}
    bookmark: bytes = b""
    dated: bool = True  # if not, the file's date stands in, and every append changes that

    def add(self, ended: Ended) -> None:
        task = ended.session.task
        self.dated &= bool(ended.end.time)
        if ended.excluded:
            self.withhold()
        elif task and ended.joined and ended.id not in self.seen:
            self.seen.add(ended.id)
            if self.latest is None or self.latest.task is not task:
                self.settle()
                self.latest = _Latest(task, identity_of(ended), {})
            elif last_word(task) is task.runs[-1]:
                self.latest.identity = identity_of(ended)
            self.latest.runs[ended.id] = ended.decision.write

    def settle(self) -> None:
        if latest := self.latest:
            packed = pack(latest.task)
            self.packed[name_of(packed)] = packed
            self.settled.append(PastTask(account_of(latest.task, latest.identity), latest.runs, name_of(packed)))
            self.latest = None

    def withhold(self) -> None:
        self.hidden_runs += self._listed_runs()
        self.settled, self.latest, self.bookmark = [], None, b""

    def start_again(self) -> None:
        self.settled, self.latest, self.bookmark, self.hidden_runs, self.seen = [], None, b"", [], set()

    def mark_place(self, follower: Follower) -> None:
        if self.dated and (saved := snapshot.dump(follower)):
            self.bookmark = pack(_Bookmark(saved, len(self.settled), self.hidden_runs, self.latest))

    def resume(self, follower: Follower, tasks: list[PastTask], bookmark: _Bookmark) -> None:
        if snapshot.restore(follower, bookmark.snapshot):
            self.settled = tasks[: bookmark.settled]
            self.hidden_runs, self.latest = bookmark.hidden_runs, bookmark.latest
            self.seen = {*self.hidden_runs, *self._listed_runs()}
            if self.latest and (task := follower.fold.session.task):  # they were one object until they were saved
                self.latest.task = task

    def _listed_runs(self) -> list[str]:
        return [run for task in (*self.settled, self.latest) if task for run in task.runs]
