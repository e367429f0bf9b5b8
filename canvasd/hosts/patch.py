"""The `*** Update File:` patch format, which several hosts' edit tools share."""

import re

# In a script the patch is a string literal, so a path may end at an escaped newline or a quote.
_FILE = re.compile(r"""\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n\\"`]{1,1000})""")


def patched_paths(patch: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path.strip() for path in _FILE.findall(patch)))
