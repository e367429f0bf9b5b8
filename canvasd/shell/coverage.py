"""Whether one check's pass speaks for another."""

from canvasd.model.checks import Check
from canvasd.shell.tables import CHECKS


def covers(later: Check, earlier: Check) -> bool:
    """Whether a pass of `later` shows that `earlier` is fixed: the same check, or a wider run of the same tool."""
    if later.key == earlier.key:
        return True
    if later.kind == "deploy" or not later.tool:
        return False  # a deploy with fewer arguments goes to another place, not to every place
    if later.tool != earlier.tool and earlier.tool not in CHECKS.wider_tools.get(later.tool, ()):
        return False
    if not set(later.filters) <= set(earlier.filters):
        return False
    if not later.scope:
        return True
    return bool(earlier.scope) and all(any(_within(path, wide) for wide in later.scope) for path in earlier.scope)


def _within(path: str, wide: str) -> bool:
    return path.startswith(wide) and path[len(wide) : len(wide) + 1] in ("", "/", ":", ".", "[")
