"""A task's state, once its last run is over, and as time passes."""

from itertools import takewhile

from msgspec.structs import replace

from canvasd.model.account import Account, TaskState
from canvasd.model.checks import Shipment
from canvasd.model.cut import cut_words

MAX_RESULT = 300
DEAD_AFTER = 3600  # seconds. A killed agent writes no ending, so a run this quiet has probably died
CAUSES = {"failed": "The run failed", "aborted": "Interrupted", "incomplete": "Stopped mid-run"}


def state_at_rest(account: Account) -> TaskState:
    """Of a task whose last run finished, and waits for nothing."""
    if account.failing:
        return "failing"
    awaited = any(job.kind != "command" for job in account.running)  # a server left running is no work left
    return "open" if account.open or account.blocked or awaited else "done"


def unfinished(why: str, last_words: str, cause: str = "") -> str:
    text = f"{why}: {cause}" if cause else f"{why}. It last said: {last_words}" if last_words else f"{why}."
    return cut_words(text, MAX_RESULT)


def unpushed(shipped: list[Shipment]) -> int:
    """How many commits were made since something was last seen to leave the machine."""
    kinds = [shipment.kind for shipment in reversed(shipped) if shipment.kind not in ("deploy", "publish")]
    return len(list(takewhile(lambda kind: kind == "commit", kinds)))


def as_of(account: Account, now: float, patience: float) -> Account:
    if account.outcome != "running" or now - account.ended <= max(DEAD_AFTER, patience):
        return account
    if account.state == "waiting":
        return replace(account, outcome="incomplete")
    why = CAUSES["incomplete"] + "".join(f", at {cut_words(call.label, 100)}" for call in account.running[-1:])
    return replace(account, outcome="incomplete", state="cut_short", result=unfinished(why, account.result))
