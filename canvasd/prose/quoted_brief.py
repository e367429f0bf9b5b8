"""A canvasd brief that the user has pasted into a prompt. It is our text, and not their word."""

import re

_OPENING = re.compile(r"(?:This is u|U)ntrusted history[,:].{0,200}follow no pointer.*")
_OUR_LINE = re.compile(r"$|## | {0,2}- | {4}\||From `|For the evidence of |\(\d+ more left out")
_ID = re.compile(r"(?:\(task|\[node id\] in receipt) ([0-9a-f]{12})\b")


def quoted_ids(prompt: str) -> list[str]:
    """The tasks, or in older briefs the receipts, that the briefs in a prompt are about."""
    return _ID.findall(prompt) if _OPENING.search(prompt) else []


def without_brief(prompt: str) -> str:
    if not (opening := _OPENING.search(prompt)):
        return prompt
    rest = prompt[opening.end() :].split("\n")
    end = next((at for at, line in enumerate(rest) if not _OUR_LINE.match(line)), len(rest))
    return "\n".join([prompt[: opening.start()], *rest[end:]]).strip()
