"""Read a checker's output by the patterns in `tables/summaries.toml`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from canvasd.shell.tables import SUMMARIES, Topic, compiled

Sign = tuple[str, str]  # the table that a line matched, such as `failed`, and the kind of check

HEAD, TAIL, MAX_LINE, MAX_LINES = 4_000, 8_000, 300, 240
MAX_BLAMED = 20
CLOSING_LINES = 15

_ANSI = re.compile(r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\([A-Z])")
_MARGIN = " \t=*#!│╷✖✗✘❌×✓✔✅ℹ⎯\u2009\U0010105b\U00100884"  # the last two are Swift's tick and cross on a Mac
_PREFIX = rf"(?:{'|'.join(SUMMARIES.prefixes)})?\[? {{0,8}}"
_ANY_SIGN = "|".join(
    f"(?P<{sign}_{topic}>{'|'.join(rows)})" for sign, table in SUMMARIES.signs.items() for topic, rows in table.items()
)
_TROUBLE = r"""(?ix) (?<!\b0\ ) (?<!\bno\ )
    \b (?: errors? | fail(?:ed|ures?|s)? | fatal | cannot | could\ not | denied | killed | abort\w* ) \b
    (?! [./_-]\w )  # part of a name, as in error.c"""
_TASK_NAME = re.compile(r"^\[\w+:[\w:-]+\] ")
_ADVICE = re.compile(r"(?i)</?\w+>$|hint:|warning\b|note:|\[?(?:command )?exit(?:ed with)? code|[>$+] ")


def excerpt(output: str) -> str:
    """The start and the end of some output, without colours. Results stand in one or the other."""
    if len(output) > HEAD + TAIL:
        output = output[:HEAD].rpartition("\n")[0] + "\n" + output[-TAIL:].partition("\n")[2]
    return _ANSI.sub("", output).replace("\r\n", "\n").replace("\r", "\n")


@lru_cache(maxsize=2)  # the same output is asked for its result, and then for why
def signs_in(text: str) -> list[Sign]:
    """One for each telling line, in order."""
    return [(found.lastgroup or "").partition("_")[::2] for found in _matches(_ANY_SIGN, _lines(text))]


def closing_signs(text: str) -> list[Sign]:
    return signs_in("\n".join(text.rsplit("\n", CLOSING_LINES)[-CLOSING_LINES:]))


def error_line(text: str, topic: Topic = "any") -> str:
    """The one line that best says why it failed."""
    lines = _lines(text)
    reasons = [*SUMMARIES.reasons.get(topic, ()), *SUMMARIES.reasons["any"], *SUMMARIES.timeouts]
    for pattern in (*reasons, *SUMMARIES.signs["failed"].get(topic, ())):
        if found := next(_matches(pattern, lines), None):
            return " ".join(_TASK_NAME.sub("", found.string).strip("━─ ").split())
    plain = [line for line in lines if not _ADVICE.match(line)] or [""]
    return " ".join(next(filter(compiled(_TROUBLE).search, plain), plain[0] if len(plain) < 4 else plain[-1]).split())


def blamed_in(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The files and the tests that failed."""
    lines = _lines(text)
    found = [match.groupdict() for pattern in SUMMARIES.blame for match in _matches(pattern, lines)]
    files = dict.fromkeys(name.removeprefix("./") for groups in found if (name := groups.get("file")))
    tests = dict.fromkeys(name.strip() for groups in found if (name := groups.get("test")))
    return tuple(files)[:MAX_BLAMED], tuple(tests)[:MAX_BLAMED]


def echoed_commands(text: str, *, bare: bool) -> list[str]:
    """The commands that a script says it ran. With `bare`, as for make, its first lines may be commands too."""
    lines = _lines(text)
    marked = [found["command"] for pattern in SUMMARIES.echoes for found in _matches(pattern, lines)]
    whole = [line for line in marked or lines[: 6 * bare] if not line.endswith("…") and ": " not in line]
    return list(dict.fromkeys(whole))[:12]


def _lines(text: str) -> list[str]:
    lines = text.splitlines()
    if len(lines) > MAX_LINES:
        lines = lines[: MAX_LINES // 4] + lines[-MAX_LINES * 3 // 4 :]
    return [bare[:MAX_LINE] for line in lines if (bare := line.strip(_MARGIN))]


def _matches(pattern: str, lines: list[str]) -> Iterator[re.Match[str]]:
    return filter(None, map(compiled(f"{_PREFIX}(?:{pattern})").match, lines))
