"""What the work in hand is about. The title follows the work: "push" and "3" name nothing."""

import re

from canvasd.model.cut import cut_words
from canvasd.prose.boundary import is_about_the_work
from canvasd.prose.subject import TITLE_CHARS, as_title, is_inquiry, is_order, share_known, stands_alone, subject_words
from canvasd.session.task import Item, Task
from canvasd.session.turns import UNDONE

_PASSING_QUESTIONS = 2  # so many, in the middle of a piece of work, are not yet a new subject
# By the share of a subject's words that still come up, the conversation is on it, or has left it.
_STILL_ON, _GONE = 0.5, 0.2
_HASH = re.compile(r"^[0-9a-f]{7,40} ")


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
    """The request that brought up the subject which the conversation is still on."""
    requests = [item for item in spine if item.kind != "reply" and item.id not in task.talk.in_passing]
    named = [item for item in requests if stands_alone(item.subject)]
    named = named[:1] + [item for item in named[1:] if not is_about_the_work(item.subject)]
    replies = [item for item in spine if item.kind == "reply"]
    work = [item for item in named if not is_inquiry(item.subject)]
    if work and len(requests) - requests.index(work[-1]) <= _PASSING_QUESTIONS + 1:
        named = named[: named.index(work[-1]) + 1]
    chosen = named[0] if named else None
    for request in named[1:]:
        assert chosen
        acted_on = any(item.request == request.id and item.kind in ("edit", "commit") for item in task.items.values())
        if _takes_over(request, chosen, replies, acted_on):
            chosen = request
    return chosen


def _takes_over(request: Item, chosen: Item, replies: list[Item], acted_on: bool) -> bool:
    before = [reply.excerpt for reply in replies if reply.order < request.order][-1:]
    after = [reply.excerpt for reply in replies if reply.order > request.order][:2]
    still_on = share_known(chosen.subject, " ".join([request.subject, *after]))
    if is_order(request.subject):
        new_work = acted_on and share_known(request.subject, chosen.subject) < _GONE
        return new_work or still_on < _STILL_ON or is_inquiry(chosen.subject)
    if after and still_on < _GONE:
        return True
    # A remark must bring up something that the agent did not just say. Less will do if it led to changes.
    is_news = share_known(request.subject, " ".join(before)) < (0.7 if acted_on else 0.4)
    return still_on < _STILL_ON and is_news and len(subject_words(request.subject)) > 2


def _commit_subject(task: Task, since: int) -> str | None:
    """A commit names finished work better than a remark or a long prompt that began it."""
    made = (item.shipment for item in task.items.values() if item.kind == "commit" and item.order > since)
    subjects = (_HASH.sub("", commit.label) for commit in made if commit)
    return next((text for text in subjects if stands_alone(text) and not text.startswith(("Merge ", "git "))), None)


def _least_bare(task: Task, spine: list[Item]) -> str:
    """No prompt names the work by itself, so take one that names anything, or else a reply."""
    prompts = [item.subject for item in spine if item.kind != "reply" and subject_words(item.subject)]
    replies = [item.subject for item in spine if item.kind == "reply" and stands_alone(item.subject)]
    if task.placeholder:
        prompts, replies = prompts[1:], replies if task.has_work else []
    return as_title([*prompts, *replies, task.goal.subject][0])
