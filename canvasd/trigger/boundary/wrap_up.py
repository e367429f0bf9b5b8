"""Tell a prompt about the work already done from one that asks for new work."""

from canvasd.trigger.boundary.concepts import clauses
from canvasd.trigger.boundary.structure import prompt_text
from canvasd.trigger.boundary.words import tokens


def is_about_the_work(prompt: str) -> bool:
    """Whether a prompt only asks to wrap up, ship, verify or record the work already done."""
    found = {name for clause in clauses(tokens(prompt_text(prompt))) for name in clause}
    return bool(found & {"handoff", "checkpoint", "close", "ship", "commit", "our-work"}) and not found & {
        "tweak",
        "build",
    }
