"""What the work in hand is about. The title follows the work: "push" and "3" name nothing."""

import re

from canvasd.model.cut import cut_words
from canvasd.prose.boundary import is_about_the_work
from canvasd.prose.subject import (
    TITLE_CHARS,
    as_title,
    asks_for_change,
    asks_to_be_told,
    is_inquiry,
    is_order,
    is_rule,
    only_points,
    share_known,
    stands_alone,
    subject_words,
)
from canvasd.session.task import CHANGES, Item, Task
from canvasd.session.turns import UNDONE

_PASSING_QUESTIONS = 2  # so many, in the middle of a piece of work, are not yet a new subject
# By the share of a subject's words that still come up, the conversation is on it, or has left it.
_STILL_ON, _GONE = 0.5, 0.2
_HASH = re.compile(r"^[0-9a-f]{7,40}\b ?")


def title_of(task: Task, subjects: list[Item]) -> str:
    request, named = subjects[-1] if subjects else None, task.talk.host_title
    if named and request in (None, task.goal) and stands_alone(named):
        return cut_words(named, TITLE_CHARS)
    spine, since = _spine(task), request.order if request else 0
    asked, commit = as_title(request.subject) if request else "", _commit_subject(task, since)
    if pull_request := _pull_request_title(task, since):
        parts = [pull_request]
    elif not request:
        parts = [commit or _least_bare(task, spine)]
    elif only_points(request.subject):
        told = (item.subject for item in spine if item.kind == "reply" and item.order > since)
        parts = [asked, commit or next(told, "")]
    elif is_order(request.subject) and len(asked) <= TITLE_CHARS:
        parts = [asked]
    elif commit or len(asked) > TITLE_CHARS // 2 or len(subjects) == 1:
        parts = [commit or asked]
    else:  # a short remark or question is understood only beside the work that it followed
        work = next((item for item in reversed(subjects) if is_order(item.subject)), subjects[0])
        parts = [cut_words(as_title(work.subject), TITLE_CHARS // 2), asked]
    return cut_words(" · ".join(filter(None, parts)), TITLE_CHARS)


def subjects_of(task: Task) -> list[Item]:
    """The requests that each brought up a subject. The conversation is still on the last."""
    talk, spine = task.talk, [item for item in _spine(task) if item.order >= task.talk.afresh]
    passed_over = set(talk.in_passing).difference(talk.picks)
    requests = [item for item in spine if item.kind != "reply" and item.id not in passed_over]
    named = [item for item in requests if stands_alone(item.subject)]
    named = named[:1] + [item for item in named[1:] if not (is_about_the_work(item.subject) or is_rule(item.subject))]
    replies = [item for item in spine if item.kind == "reply"]
    acted_on = {item.request for item in task.items.values() if item.kind in CHANGES}
    work = [item for item in named if not is_inquiry(item.subject)]
    if work and len(requests) - requests.index(work[-1]) <= _PASSING_QUESTIONS + 1:
        named = named[: named.index(work[-1]) + 1]
    subjects = named[:1]
    for request in named[1:]:
        if request.id in talk.picks:  # from a menu of work, and not from the ways to do what was asked
            is_new = not asks_for_change(subjects[-1].subject)
        else:
            is_new = _takes_over(request, subjects[-1], replies, request.id in acted_on)
        subjects += [request] * is_new
    return subjects


def _spine(task: Task) -> list[Item]:
    return [
        task.goal,
        *(item for item in task.items.values() if item.kind in ("request", "reply") and item.note != UNDONE),
    ]


def _takes_over(request: Item, chosen: Item, replies: list[Item], acted_on: bool) -> bool:
    before = " ".join([reply.excerpt for reply in replies if reply.order < request.order][-1:])
    after = [reply.excerpt for reply in replies if reply.order > request.order][:1]
    still_on = share_known(chosen.subject, " ".join([request.subject, *after]))
    if only_points(request.subject) and not request.subject.startswith("/"):
        return share_known(request.subject, before) < _GONE
    if is_order(request.subject):
        new_work = acted_on and share_known(request.subject, chosen.subject) < _GONE
        return new_work or still_on < _STILL_ON or asks_to_be_told(chosen.subject)
    if only_points(chosen.subject):
        return acted_on
    if after and still_on < _GONE and (acted_on or is_inquiry(request.subject)):
        return True
    # A remark must bring up something that the agent did not just say. Less will do if it led to changes.
    is_news = share_known(request.subject, before) < (0.7 if acted_on else 0.4)
    return still_on < _STILL_ON and is_news and len(subject_words(request.subject)) > 2


def _pull_request_title(task: Task, since: int) -> str | None:
    """It was written to name the work. A task that opened several is about none of them."""
    opened = [item.shipment for item in task.items.values() if item.shipment and item.order > since]
    titles = [each.label.partition(": ")[2] for each in opened if each.kind == "pr"]
    return titles[0] if len(titles) == 1 and stands_alone(titles[0]) else None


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
