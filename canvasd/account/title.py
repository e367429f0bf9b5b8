"""What the work in hand is about. The title follows the work: "push" and "3" name nothing."""

from itertools import pairwise

from canvasd.model.cut import cut_words
from canvasd.prose.boundary import is_about_the_work
from canvasd.prose.subject import TITLE_CHARS, as_title, is_inquiry, is_order, share_known, stands_alone, subject_words
from canvasd.session.task import Item, Task
from canvasd.session.turns import UNDONE

_PASSING_QUESTIONS = 2  # so many, in the middle of a piece of work, are not yet a new subject


def title_of(task: Task) -> str:
    said = (item for item in task.items.values() if item.kind in ("request", "reply") and item.note != UNDONE)
    spine = [task.goal, *said]
    request = _request_in_hand(task, spine)
    named = task.talk.host_title
    if named and request in (None, task.goal) and stands_alone(named):
        return cut_words(named, TITLE_CHARS)
    title = as_title(request.subject) if request else ""
    if not (request and is_order(request.subject) and len(title) <= TITLE_CHARS):
        title = _commit_subject(task, request.order if request else 0) or title or _least_bare(task, spine)
    return cut_words(title, TITLE_CHARS)


def _request_in_hand(task: Task, spine: list[Item]) -> Item | None:
    """The request that brought up the latest subject."""
    passing = _PASSING_QUESTIONS if any(item.kind == "edit" for item in task.items.values()) else 0
    requests = (at for at, item in enumerate(spine) if item.kind != "reply" and item.id not in task.talk.in_passing)
    named = [at for at in requests if stands_alone(spine[at].subject)]
    for before, at in reversed(list(pairwise(named))):
        asked = spine[at].subject
        if share_known(asked, spine[before].subject) >= 0.5 or is_about_the_work(asked):
            continue
        if is_order(asked):
            return spine[at]
        if is_inquiry(asked) and passing:
            passing -= 1
        elif _turns_the_work(task, spine[at], spine[max(at - 2, 0) : at]):
            return spine[at]
    return spine[named[0]] if named else None


def _turns_the_work(task: Task, remark: Item, exchange: list[Item]) -> bool:
    """Whether a remark brings up something that the last exchange did not. Less will do if it led to changes."""
    known = share_known(remark.subject, " ".join(item.excerpt for item in exchange))
    acted_on = any(item.request == remark.id and item.kind in ("edit", "commit") for item in task.items.values())
    return len(subject_words(remark.subject)) > 2 and known < (0.7 if acted_on else 0.4)


def _commit_subject(task: Task, since: int) -> str | None:
    """A commit names finished work better than a remark or a long prompt that began it."""
    made = (item.shipment for item in task.items.values() if item.kind == "commit" and item.order > since)
    subjects = (commit.label.removeprefix(commit.ref or "").strip() for commit in made if commit)
    return next((text for text in subjects if stands_alone(text) and not text.startswith(("Merge ", "git "))), None)


def _least_bare(task: Task, spine: list[Item]) -> str:
    """No prompt names the work by itself, so take one that names anything, or else a reply."""
    prompts = [item.subject for item in spine if item.kind != "reply" and subject_words(item.subject)]
    replies = [item.subject for item in spine if item.kind == "reply" and stands_alone(item.subject)]
    if task.placeholder:
        prompts, replies = prompts[1:], replies if task.has_work else []
    return as_title([*prompts, *replies, task.goal.subject][0])
