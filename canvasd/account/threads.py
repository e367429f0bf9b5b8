"""Join tasks into threads."""

from collections.abc import Iterable

from canvasd.account.state import as_of
from canvasd.model.account import Account, TaskState, Thread

_PRECEDENCE: tuple[TaskState, ...] = ("waiting", "failing", "cut_short", "running", "open", "done")


def threads(accounts: Iterable[Account], now: float) -> list[Thread]:
    """Those that need the user first, and then the newest. Of several accounts of one task, the last counts."""
    by_age = sorted(accounts, key=lambda account: account.ended)
    tasks = {(account.host, account.session_id, account.task_id): as_of(account, now) for account in by_age}
    found = [Thread(task.task_id, task, [task]) for task in tasks.values()]
    return sorted(found, key=lambda thread: (_PRECEDENCE.index(thread.account.state), -thread.account.ended))
