"""What the user ruled, in their words."""

from canvasd.model.cut import both_ends, cut_words
from canvasd.prose.prompts import picked, request_in, rules_in
from canvasd.prose.replies import closing_ask
from canvasd.redact.scrub import one_line
from canvasd.session.facts import Run
from canvasd.session.task import Task

MAX_DECISIONS = 20
MAX_ANSWER = 200  # a longer prompt is more than an answer


def decisions_of(task: Task) -> list[str]:
    found, runs = list(task.rules), [run for run in task.runs if not run.undone]
    for before, run in zip([None, *runs], runs, strict=False):
        found += _answer(run.prompt or "", before) or rules_in(run.prompt or "")
        for steer in run.steers:
            found += rules_in(steer.text) if steer.answers is None else [_with_question(steer.text, steer.answers)]
    return both_ends(list(dict.fromkeys(found)), MAX_DECISIONS)


def _answer(prompt: str, before: Run | None) -> list[str]:
    """A choice that the agent asked for. A bare yes decides nothing that the work does not show."""
    if not (before and before.closing and 0 < len(prompt) <= MAX_ANSWER):
        return []
    request, option = request_in(prompt), picked(prompt, before.closing.text)
    ask = closing_ask(before.closing.text) if option or (request.weight and not request.only_looks) else None
    if ask is None or ask.kind in ("chat", "offer"):
        return []
    return [_with_question(f"{prompt} ({option})" if option else prompt, ask.text)]


def _with_question(answer: str, question: str) -> str:
    return one_line(answer) + f" (asked: {cut_words(question, 160)})" * bool(question)
