"""How a task's conversation ends: which run has the last word, whether it stopped short, and whether it waits."""

from canvasd.account.work import asked_at, is_change, is_errand, request_at, steps_for
from canvasd.prose import replies
from canvasd.prose.cues import cue, folded
from canvasd.prose.prompts import request_in
from canvasd.redact.scrub import one_line
from canvasd.session.facts import Run
from canvasd.session.task import Task

_LOOK_BACK = 12  # runs
_THANKS_CHARS = 80


def last_word(task: Task) -> Run:
    """A thank-you, a late notice or a summary said again replaces no reply."""
    standing, *later = [run for run in task.runs if not run.undone][-_LOOK_BACK:] or task.runs[-1:]
    for run in later:
        standing = standing if _is_afterword(run, standing) else run
    return standing


def _is_afterword(run: Run, standing: Run) -> bool:
    if run.outcome != "success" or run.calls > run.reads or run.steers:
        return False
    if not (standing.closing and standing.outcome == "success"):
        return not (run.prompt or run.closing)
    if run.prompt:
        is_thanks = len(run.prompt) < _THANKS_CHARS and cue("thanks").search(folded(run.prompt))
        return bool(is_thanks) and not (request_in(run.prompt).weight or run.calls or _asks_outright(standing))
    awaited = standing.jobs and not standing.boundary
    said = run.closing.text if run.closing else ""
    return said == standing.closing.text or (not awaited and len(said) <= len(standing.closing.text))


def _asks_outright(run: Run) -> bool:
    ask = replies.closing_ask(run.closing.text) if run.closing else None
    return bool(run.pending or run.proposal or (ask and ask.kind not in ("offer", "chat")))


def stopped_short(task: Task, run: Run) -> str | None:
    """Why a run that its host calls a success did not finish."""
    if run.closing is None:
        return None if run.silent else "It stopped with no reply"
    if replies.ends_in_a_call(run.closing.text):
        return "It stopped at a tool call that was written as text"
    goes_on = run.jobs or any(step.state == "running" or step.deed for step in steps_for(task, run))
    return "It only announced the work" if not goes_on and replies.only_announces(run.closing.text) else None


def waits(task: Task, run: Run, look_back: int = _LOOK_BACK) -> bool:
    """Whether something that was asked for stays undone until the user answers."""
    if run.pending or run.proposal:
        return True
    ask = replies.closing_ask(run.closing.text) if run.closing and run.outcome == "success" else None
    if ask is None or ask.kind == "chat" or not any(each.calls or _names_work(each) for each in task.runs):
        return False
    if ask.kind == "needs" or run.routine:
        return ask.kind == "needs"
    steps = steps_for(task, run)
    if any(map(is_change, steps)):
        return ask.kind == "gate"
    before = [each for each in task.runs if each.number < asked_at(task, run.number).number]
    if before and look_back and waits(task, before[-1], look_back - 1):
        return True  # what was owed then still is
    if request_at(task, run.number).only_looks:
        return False
    if not run.calls:  # then the reply may itself be what was wanted, or the two only chat
        return ask.kind in ("leave", "gate") or (ask.kind == "question" and request_at(task, run.number).polite)
    return ask.kind != "offer" or not any(map(is_errand, steps))


def _names_work(run: Run) -> bool:
    return bool(run.prompt and request_in(run.prompt).weight)


def asides_of(task: Task) -> list[str]:
    """What the agent found out on the way; and of a run with no reply, its last words."""
    last_words = [] if task.runs[-1].closing else task.runs[-1].remarks[-3:]
    found = [text for run in task.runs for text in run.remarks if cue("finding").search(folded(text))]
    return [one_line(text) for text in dict.fromkeys([*found, *last_words])][-_LOOK_BACK:]
