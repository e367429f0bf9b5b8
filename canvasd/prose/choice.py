"""Which item of the agent's list a prompt such as "3" or "let's do B" picks."""

import re

from canvasd.prose.subject import as_title, short_paths
from canvasd.prose.text import plain

_PICK = re.compile(
    r"""(?:(?:do|try|take|use|go[ ]with|work[ ]on|start[ ]with|fix|选|選|用|做)[ ]?)?
    (?:(?:option|number|方案|第)[ ]?|\#)?
    (?P<key>\d{1,2}|[a-e])
    (?![\w'’/-]|[.:]\d)                                            # not a word, a version or a time
    (?![ ](?!but|please|then|and|seems|sounds|looks|first|is\b)[a-z])  # nor "3 files" or "a test"
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
# Markdown numbers a list anew, so the source is read.
_ITEM = re.compile(
    r"(?im)^[ |#*-]{0,8}(?:(?:option|方案) ?)?(?P<key>\d{1,2}|[a-e])"
    r"\** ?[.):：、|]\** *(?P<text>[^|\n]{3,300})"
)
_DETAIL = re.compile(r" [—–-] |[.。](?: |$)")


def picked(prompt: str, reply: str) -> str | None:
    """The first words of that item, in the last list of the reply that has it."""
    if not (pick := _PICK.match(as_title(prompt))):
        return None
    items = [item["text"] for item in _ITEM.finditer(reply) if item["key"].lower() == pick["key"].lower()]
    return short_paths(_DETAIL.split(plain(items[-1]))[0].strip()) if items else None
