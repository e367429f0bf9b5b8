"""What a command or a tool does in the world, other than shipping. `tables/deeds.toml` has the words."""

import re

from canvasd.model.checks import Deed
from canvasd.model.cut import cut_words
from canvasd.shell.shipping import connector_plan
from canvasd.shell.tables import DEEDS

MAX_LABEL = 120

_KINDS = {verb: kind for kind, verbs in DEEDS.verbs.items() for verb in verbs}


def deed_of_tool(name: str, arguments: str) -> Deed | None:
    """What a tool that is known only by its name does, if the call succeeds.

    `arguments` is `key=value key=value` or a title, already redacted.
    """
    own = name.rpartition("__")[2]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-._]", " ", own).lower().split()
    kind = next((_KINDS[word] for word in words if word in _KINDS), None)
    if kind is None or connector_plan(name, arguments):
        return None
    return Deed(kind, cut_words(f"{own} {arguments.removeprefix(name).strip()}".strip(), MAX_LABEL))
