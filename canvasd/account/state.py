"""The one place where a task's state is decided."""

from itertools import takewhile

from msgspec.structs import replace

from canvasd.model.account import Account, TaskState
from canvasd.model.checks import Shipment
from canvasd.model.cut import cut_words

MAX_TITLE, MAX_RESULT = 120, 300
QUIET_SECONDS = 3600  # a killed agent writes no ending, so a run this quiet has probably died

CAUSES = {"failed": "The run failed", "aborted": "Interrupted", "incomplete": "Stopped mid-run"}


def state_of(account: Account, *, waiting: bool) -> TaskState:
    """`waiting` says that the work cannot go on until the user answers."""
    if waiting:
        return "waiting"
    if account.outcome != "success":
        return "running" if account.outcome == "running" else "cut_short"
    if account.failing:
        return "failing"
    # A server left running in the background is no work left. A check or a subagent is.
    awaited = any(not job.node_id.startswith("command_") for job in account.running)
    return "open" if account.open or account.blocked or awaited else "done"


def result_of_unfinished(outcome: str, last_words: str, cause: str = "") -> str:
    if outcome == "running":
        return last_words
    if cause:
        return f"{CAUSES[outcome]}: {cause}"
    return f"{CAUSES[outcome]}. It last said: {last_words}" if last_words else f"{CAUSES[outcome]}."


def unpushed(shipped: list[Shipment]) -> int:
    """How many commits were made since something was last seen to leave the machine."""
    kinds = [shipment.kind for shipment in reversed(shipped) if shipment.kind not in ("deploy", "publish")]
    return len(list(takewhile(lambda kind: kind == "commit", kinds)))


def as_of(account: Account, now: float) -> Account:
    if account.outcome != "running" or now - account.ended <= QUIET_SECONDS:
        return account
    if account.state == "waiting":
        return replace(account, outcome="incomplete")
    result = result_of_unfinished("incomplete", account.result)
    return replace(account, outcome="incomplete", state="cut_short", result=cut_words(result, MAX_RESULT))
