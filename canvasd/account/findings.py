"""Where the evidence does not back the story. Findings inform; they never block or alter anything."""

from canvasd import prose
from canvasd.session.run import is_scratch
from canvasd.session.scrub import one_line
from canvasd.session.task import Item, Task

# No check would have told anything about these.
_PROSE_FILES = (".md", ".markdown", ".rst", ".txt", ".adoc", ".log", ".gitignore", "license")
_NOT_PROSE = ("requirements", "constraints", "cmakelists")


def unsupported_claims(task: Task, reply: str) -> dict[str, str]:
    """The id of each failing check that the reply says is passing, with the words that say so."""
    checks = {item.check: item for item in task.items.values() if item.check and item.state != "skipped"}
    if not any(item.state == "failed" for item in checks.values()):
        return {}
    history = [(check, item.state != "failed") for check, item in checks.items()]
    return {checks[check].id: one_line(claim.quote) for claim, check in prose.unsupported_claims(reply, history)}


def unverified_edits(task: Task) -> list[Item]:
    return [
        item
        for item in task.items.values()
        if item.kind == "edit" and item.state == "done" and item.order > task.last_check and _needs_check(item.subject)
    ]


def _needs_check(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return not is_scratch(path) and (not name.endswith(_PROSE_FILES) or name.startswith(_NOT_PROSE))
