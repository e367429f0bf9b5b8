"""What coding agents, and the editors and launchers around them, all do alike."""

import re

from canvasd.hosts.values import fenced, first_string, mapping
from canvasd.stores.parse import parse_object

_HEADING = re.compile(r"\s*#+ +(.+)")
_WORKTREE = re.compile(r"[/\\]\.(?:[\w-]+[/\\])?worktrees[/\\]")  # .worktrees/x, or .<tool>/worktrees/x
_HOME = re.compile(r"(?:\w:)?(?:[/\\](?:home|Users)[/\\][^/\\]+|/root)?")


def inside(text: str, tag: str) -> str:
    """The content of the first such element, whatever its attributes."""
    opening = re.search(rf"<{tag}(?:\s[^<>]*)?>", text)
    return text[opening.end() :].partition(f"</{tag}>")[0].strip() if opening else ""


def approved_plan(plan: str) -> str:
    """The prompt that a user's approval stands for. The agent wrote the plan, so it counts as pasted."""
    heading = _HEADING.match(plan)
    subject = f": {heading[1].removeprefix('Plan:').strip()}" if heading else "."
    return f"Implement the plan{subject}\n\n{fenced(plan.strip())}"


def main_folder(cwd: str) -> str | None:
    """The repository that holds this worktree. One that is kept under the home folder does not say."""
    folder, *worktree = _WORKTREE.split(cwd, maxsplit=1)
    return folder if worktree and not _HOME.fullmatch(folder) else None


def error_text(message: str) -> str:
    """A provider's error, with its sentence in place of its JSON."""
    lead, brace, rest = message.partition("{")
    body = parse_object(brace + rest) or {}
    sentence = first_string(mapping(body.get("error")) or body, "message", "detail")
    return lead + sentence if sentence else message
