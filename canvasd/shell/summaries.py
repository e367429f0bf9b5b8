"""Find the lines by which checkers report their result. `tables/summaries.toml` lists them."""

import re
from functools import cache

from canvasd.shell.tables import SUMMARIES

HEAD, TAIL, MAX_LINE, MAX_LINES = 2_000, 6_000, 240, 120

_ANSI = re.compile(r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\([A-Z])")
_MARGIN = " \t=*#!│╷✖✗✘❌×✓✔✅ℹ⎯\u2009"


@cache
def _pattern() -> re.Pattern[str]:
    signs = {"failed": SUMMARIES.failed, "passed": SUMMARIES.passed, "symptom": SUMMARIES.symptom}
    groups = [f"(?P<{sign}_{topic}>{'|'.join(rows)})" for sign in signs for topic, rows in signs[sign].items()]
    pattern = rf"(?:{'|'.join(SUMMARIES.prefixes)})?\[? {{0,8}}(?:{'|'.join(groups)})"
    for name, part in SUMMARIES.parts.items():
        pattern = pattern.replace(f"<{name}>", part)
    return re.compile(pattern)


def excerpt(output: str) -> str:
    """The start and the end of some output, without colours. Results stand in one or the other."""
    if len(output) > HEAD + TAIL:
        output = output[:HEAD].rpartition("\n")[0] + "\n" + output[-TAIL:].partition("\n")[2]
    return _ANSI.sub("", output)


def signs_in(text: str) -> list[tuple[str, str]]:
    """For each telling line, in order: `failed`, `passed` or `symptom`, and the kind of check."""
    lines = text.splitlines()
    if len(lines) > MAX_LINES:
        lines = lines[: MAX_LINES // 4] + lines[-MAX_LINES * 3 // 4 :]
    matches = (_pattern().match(line.strip(_MARGIN), 0, MAX_LINE) for line in lines)
    return [(found.lastgroup or "").partition("_")[::2] for found in matches if found]
