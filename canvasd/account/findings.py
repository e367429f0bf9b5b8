"""Where the evidence does not back the story. Findings inform; they never block or alter anything."""

import re

from canvasd.model.checks import CheckKind
from canvasd.prose import claims
from canvasd.session.run import is_scratch
from canvasd.session.scrub import one_line
from canvasd.session.task import Item, Task

# No check would have told anything about these.
_PROSE_FILES = (".md", ".markdown", ".rst", ".txt", ".adoc", ".log", ".gitignore", "license")
_NOT_PROSE = ("requirements", "constraints", "cmakelists")

# Any other command may be a script that runs checks.
_HOUSEKEEPING = re.compile(
    r"(?:cd|ls|cat|echo|grep|rg|sed|head|tail|mkdir|touch|cp|mv|rm|ln|chmod)\b"
    r"|git (?:add|status|diff|log|show|checkout|switch|restore|stash|branch|fetch|pull|mv|rm)\b"
    r"|(?:npm|pnpm|yarn|bun|pip3?|uv|cargo) (?:install|add)\b"
)
_ANY_CHECK = re.compile(
    r"\b(?:(?:run|make|just|pnpm|yarn) (?:check|verify|validate|ci|all)|pre-commit)\b|^make$|\.sh\b"
)
_BETWEEN_STEPS = re.compile(r"\s*[;&|]+\s*")
_RESULTS_ELSEWHERE = re.compile(r"\b(?:gh|glab|tmux)\b|\.(?:log|out|output)\b")


def unsupported_claims(task: Task, reply: str) -> dict[str, str]:
    """The id of each failing check that the reply says is passing, with the words that say so."""
    relevant = (item for item in task.items.values() if item.state != "skipped" and not _is_others_ci(item))
    checks = {item.check: item for item in relevant if item.check}
    if not any(item.state == "failed" for item in checks.values()):
        return {}
    history = [(check, item.state != "failed") for check, item in checks.items()]
    return {checks[check].id: one_line(claim.quote) for claim, check in claims.unsupported_claims(reply, history)}


def _is_others_ci(item: Item) -> bool:
    return item.aside and item.check is not None and item.check.kind == "ci"


def unchecked_claims(task: Task, reply: str) -> list[str]:
    """The words in which the reply says that a kind of check passes, though no such check came to a result.

    Wherever one may have run unseen, the doubt goes to the reply.
    """
    items = task.items.values()
    if not any(item.check or item.kind == "edit" for item in items) or _may_have_checked_unseen(task):
        return []
    unbacked = [claim for claim in claims.first_hand_claims(reply) if not _may_be_backed(claim.kind, task)]
    return list(dict.fromkeys(one_line(claim.quote) for claim in unbacked if not _user_said_so(claim.kind, task)))


def _user_said_so(kind: CheckKind, task: Task) -> bool:
    """Whether the user reported the result, with nothing edited since."""
    request = task.items.get(task.request, task.goal)
    if any(item.kind == "edit" and item.order > request.order for item in task.items.values()):
        return False
    return any(claim.kind == kind for claim in claims.first_hand_claims(request.excerpt))


def _may_be_backed(kind: CheckKind, task: Task) -> bool:
    checks = [(item.check, item) for item in task.items.values() if item.check]
    ended = [check for check, item in checks if item.attempts or _may_have_a_result(item)]
    if any(check.kind == "ci" or kind in (check.kind, *check.includes) for check in ended):
        return True
    if any(check.kind == kind for check, _ in checks):
        return False  # this very check is still running, or ran nothing
    if task.talk.earlier_checks or task.shipped or task.pull_requests:  # shipping runs hooks and CI
        return True
    # A build checks types, tests need a build, and a project's own script may run anything.
    return any(kind != "test" or _ANY_CHECK.search(check.text) for check in ended)


def _may_have_a_result(check: Item) -> bool:
    return check.state not in ("skipped", "running") and "no tests ran" not in check.note


def _may_have_checked_unseen(task: Task) -> bool:
    if task.unread_calls:
        return True
    if task.folds.keys() - {"reads", "messages", "edits", "finished steps"}:
        return True
    reads = task.folds["reads"].lines if "reads" in task.folds else []
    return any(map(_RESULTS_ELSEWHERE.search, reads)) or any(map(_may_run_checks, task.items.values()))


def _may_run_checks(item: Item) -> bool:
    if item.kind == "command":
        return item.state != "skipped" and not all(map(_HOUSEKEEPING.match, _BETWEEN_STEPS.split(item.subject)))
    return item.kind == "subagent"


def unverified_edits(task: Task) -> list[Item]:
    return [
        item
        for item in task.items.values()
        if item.kind == "edit" and item.state == "done" and item.order > task.last_check and _needs_check(item.subject)
    ]


def _needs_check(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return not is_scratch(path) and (not name.endswith(_PROSE_FILES) or name.startswith(_NOT_PROSE))
