"""What the work in hand is about: the request, or the written name, whose words the conversation is still on."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from canvasd.account.work import is_change
from canvasd.model.cut import cut_words
from canvasd.prose.asking import boundary_asked
from canvasd.prose.prompts import picked, request_in, rules_in
from canvasd.prose.replies import closing_ask, first_words
from canvasd.prose.subject import share_known, subject_words
from canvasd.session.facts import Run
from canvasd.session.task import Task

MAX_TITLE = 120

_LOOK_BACK = 16  # runs, besides the goal
_SAID = 1500  # characters of a message that tell its subject
# How much a name's words count: one that was written to name the whole work, and an answer or a follow-up.
_WRITTEN, _ANSWER = 2.0, 0.3


class _Name(NamedTuple):
    text: str
    run: int
    weight: float = 1
    is_step: bool = False  # a request that can stand beside the subject, as the latest step
    is_commit: bool = False


def title_of(task: Task) -> str:
    if routine := task.runs[0].routine:
        return cut_words(routine.name, MAX_TITLE)
    goal = goal_of(task)
    runs = [goal, *[run for run in task.runs if run.number > goal.number and not run.undone][-_LOOK_BACK:]]
    names = list(_names(task, runs))
    subject = max(
        names,
        key=lambda name: (
            name.weight * _currency(name, runs) + (name is names[0] and name.is_step),
            request_in(name.text).stands_alone,
        ),
    )
    step = next((name for name in reversed(names) if name.is_step), subject)
    title = subject.text
    if step.run > subject.run and share_known(step.text, title) < 1:
        has_left = not _currency(subject, [run for run in runs if run.number >= step.run])
        acted = any(is_change(each) for each in task.steps if each.run >= step.run)
        title = step.text if has_left and acted and not request_in(step.text).only_looks else _both(title, step.text)
    elif subject.is_commit and step is not subject:  # which may name only a part of what was asked
        title = _both(step.text, title)
    reply = next((run.closing.text for run in reversed(runs) if run.closing and run.calls), None)
    if reply and subject_words(reply[:_SAID]) and not request_in(title).stands_alone and len(subject_words(title)) < 3:
        title = " · ".join(filter(None, [title, first_words(reply, MAX_TITLE)]))
    return cut_words(title, MAX_TITLE)


def goal_of(task: Task) -> Run:
    """The first run that asks for more than small talk."""
    runs = [run for run in task.runs if run.prompt and not run.undone] or task.runs
    return next((run for run in runs if run.calls or request_in(run.prompt or "").weight), runs[0])


def _both(first: str, second: str) -> str:
    return f"{cut_words(first, max(MAX_TITLE // 2, MAX_TITLE - len(second) - 3))} · {second}"


def _names(task: Task, runs: list[Run]) -> Iterator[_Name]:
    goal = request_in(runs[0].prompt or "")
    yield _Name(goal.gist, runs[0].number, is_step=goal.stands_alone)
    for before, run in pairwise(runs):
        said, prompt = before.closing.text if before.closing else "", run.prompt or ""
        request, ask = request_in(picked(prompt, said) or prompt), closing_ask(said)
        is_rule = any(request.gist.startswith(rule) for rule in rules_in(prompt[:_SAID]))
        if (request.weight or request.gist.startswith("/")) and not (is_rule or boundary_asked(prompt, "")):
            answers = ask is not None and ask.kind != "chat"
            weight = _ANSWER if answers or (request.leans and not request.stands_alone) else 1
            yield _Name(request.gist, run.number, weight, not answers and (request.stands_alone or not request.weight))
    if task.host_title:
        yield _Name(task.host_title, runs[0].number, _WRITTEN)
    for step in task.steps[-64:]:
        if step.shipment and step.shipment.title and step.state == "done":
            is_commit = step.kind == "commit"
            yield _Name(step.shipment.title, step.run, 1 if is_commit else _WRITTEN, is_commit=is_commit)


def _currency(name: _Name, runs: list[Run]) -> float:
    """How often its words come up in other messages. Those before each further prompt count half."""
    words, total, weight = subject_words(name.text[:MAX_TITLE]), 0.0, 1.0
    for run in reversed(runs):
        is_own = run.number == name.run and name.weight != _WRITTEN and name.text == request_in(run.prompt or "").gist
        for text in (run.reply.text if run.reply else "", "" if is_own else run.prompt or ""):
            total += weight * len(words & subject_words(text[:_SAID]))
        weight /= 2 if run.prompt else 1
    return total
