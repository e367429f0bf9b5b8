"""Find the tool calls in a code-mode script, without running it."""

import re
from itertools import pairwise
from typing import Any

from canvasd.stores.parse import parse_object

MAX_CALLS = 200

_STRING = r""""(?>[^"\\]|\\.)*+"?|'(?>[^'\\\n]|\\.)*+'?|`(?>[^`\\]|\\.)*+`?"""
_CALL = re.compile(rf"{_STRING}|//[^\n]*+|\btools\.(\w++)\s*+\(", re.S)
_FIELD = re.compile(
    rf"""["']?\b(cmd|command|workdir|session_id|step|status|message|task_name)["']?\s*+:\s*+({_STRING}|\d++)|{_STRING}""",
    re.S,
)
_ESCAPE = re.compile(r"\\(.)", re.S)


def inner_calls(script: str) -> list[tuple[str, dict[str, Any]]]:
    """Each call's name and literal arguments. Arguments that the script computes are left out."""
    calls = [found for found in _CALL.finditer(script) if found[1]][:MAX_CALLS]
    ends = [later.start() for _, later in pairwise(calls)] + [len(script)]
    return [
        (call[1], {"input": script} if call[1] == "apply_patch" else _arguments(script[call.end() : end]))
        for call, end in zip(calls, ends, strict=False)
    ]


def _arguments(source: str) -> dict[str, Any]:
    if (as_json := parse_object(source)) is not None:
        return as_json
    arguments: dict[str, Any] = {}
    steps: list[dict[str, str]] = []
    for key, literal in _FIELD.findall(source):
        if not key or (literal.startswith("`") and "${" in literal):
            continue
        value = literal if literal.isdecimal() else _ESCAPE.sub(_unescape, literal[1:-1])
        if key in ("step", "status"):
            if not steps or key in steps[-1]:
                steps.append({})
            steps[-1][key] = value
        else:
            arguments.setdefault(key, value)
    return arguments | {"plan": steps} if steps else arguments


def _unescape(escape: re.Match[str]) -> str:
    return {"n": "\n", "t": "\t"}.get(escape[1], escape[1])
