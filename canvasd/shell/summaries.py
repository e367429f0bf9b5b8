"""The lines by which checkers report their result.

Each pattern is matched at the start of a line, after indentation and decoration. A *summary* states the result of a
run. A *symptom*, such as a compiler's error line, suggests a failure, but a passing summary after it overrules it:
passing tests print errors too.
"""

import re
from functools import cache
from typing import Literal

from canvasd.model.checks import CheckKind

Topic = CheckKind | Literal["any"]  # "any": lines that name no kind of check, such as make's
Sign = Literal["failed", "symptom", "passed"]

HEAD, TAIL, MAX_LINE, MAX_LINES = 2_000, 6_000, 240, 120

_N = r"[1-9]\d{0,6}"
_COUNTS = r"(?:\d{1,7} [a-z]{2,12}(?:,| \|) {1,3}){0,6}"
_PLACE = r"[^\s:]{1,160}:\d{1,7}(?::\d{1,5})?"

_FAILED: dict[Topic, tuple[str, ...]] = {
    "test": (
        rf"(?:(?:Tests?|Test Suites|Test Files|Specs?|Results?|Summary):? +)?{_COUNTS}{_N} (?:failed|failing|fail)\b"
        r"(?! (?:to|login|attempt|request|job|as))",
        rf"{_COUNTS}{_N} errors?(?:, \d+ \w+)* in \d|Interrupted: {_N} errors?",
        r"test result: FAILED|error: test (?:run )?failed|--- FAIL|FAIL(?:$|\t|:| +\S)|FAILED(?: \(| \S+::|$| \|)",
        rf"(?:Tests run|Tests|Failed|Total tests)\b.*\b(?:Failures|Errors|Failed): +{_N}|Failed: +{_N}",
        rf"\d+ (?:tests?|examples?|runs?|specs?|doctests?|checks?)\b.*\b{_N} (?:failures?|errors?|failed)\b",
        rf"{_N} (?:(?:of|out of|/) \d+ )?(?:tests?|specs?|examples?)(?:\(s\))? (?:failed|FAILED|fails?\b)",
        rf"\d+% tests passed, {_N} tests? failed|Executed \d+ (?:out of \d+ )?tests?\b.*\b{_N} (?:fail|FAIL)",
        rf"fail {_N}$|Summary \[.*\b{_N} failed|FAILURES!|ERRORS!|TEST FAILED|Test Run Failed|Result: FAIL",
        r"(?:[\d:]+ [-+~\d ]+: )?Some tests failed|Test (?:Suite|run) .*failed|Tests? (?:failed|FAILED)",
        rf"FAILED +\] {_N} tests?|\w+: FAIL code|evaluation failed|The following tests FAILED",
        rf"(?i:passed: \d+,? +failed: {_N})",
    ),
    "lint": (
        rf"Found {_N} errors?(?:\.?$| \(\d+ fixed, {_N} remaining)|\d+ problems? \({_N} errors?",
        rf"\d+ files? inspected, {_N} offenses? detected$|{_N} files? would be reformatted|Would reformat",
        rf"Code style issues found|{_N} issues?(?: found\.|:)|[\w -]+\.{{4,}}Failed$|FOUND {_N} ERRORS?",
        rf"Done linting! Found \d+ violations?, {_N} serious|ESLint found too many|Contracts: \d+ kept, {_N} broken",
    ),
    "typecheck": (
        rf"Found {_N} errors? in |Found {_N} errors?$|{_N} errors?, \d+ warnings?|(?:\S.*[ :])?error TS\d+",
        rf"svelte-check found {_N} errors?|Found {_N} diagnostics?",
    ),
    "build": (
        r"error during build|Failed to compile|(?i:build failed)|ninja: build stopped",
        r"(?:ERROR: )?failed to (?:solve|build)",
        rf"webpack .*compiled with {_N} errors?|{_N} errors? generated|collect2: error|{_N} Error\(s\)",
    ),
    "deploy": (
        r"(?i:(?:error:? )?(?:deploy(?:ment)?|rollout|release|upgrade|installation)\b[\w ]{0,30} failed)",
        rf"Error from server|error: deployment .*exceeded|\S+ +: ok=.*(?:failed|unreachable)={_N}",
    ),
    "any": (
        r"g?make(?:\[\d+\])?: \*\*\*(?!.*ignored)|npm (?:ERR!|error) |ELIFECYCLE|ERR_PNPM_|error Command failed",
        r"BUILD FAIL|FAILURE: Build|error: (?:could not compile|[Rr]ecipe .*failed|script .*exited with code)",
        r"task: Failed to run|rake aborted|Failed to execute goal|FAILED: Build did NOT",
    ),
}
_SYMPTOMS: dict[Topic, tuple[str, ...]] = {
    "test": (r"E {3}|AssertionError|not ok \d|\S+::\S+ (?:FAILED|ERROR)|panic: |test \S+ \.\.\. FAILED|ERROR \S+\.py",),
    "lint": (rf"{_PLACE}: (?!warning|note)\S|\d+:\d+ +error |Diff in |In \S+ line \d+:",),
    "typecheck": (rf"{_PLACE}(?::| -) error\b",),
    "build": (rf"{_PLACE}: (?:fatal error|error|undefined|cannot)|.*undefined reference to|.*: error [A-Z]+\d+",),
    "deploy": (r"(?i:error|fatal)\b|ssh: |Permission denied",),
    "any": (
        r"(?:error|Error|ERROR)(?:\[\w+\])?[:!] |Traceback \(most|\w+Error: |Segmentation fault",
        r".*(?:command not found|: not found$|No module named)",
    ),
}
_PASSED: dict[Topic, tuple[str, ...]] = {
    "test": (
        rf"(?:(?:Tests?|Test Suites|Test Files|Results?):? +)?{_COUNTS}{_N} (?:tests? )?(?:passed|passing|pass)\b",
        r"test result: ok|ok\s+\S+\s+(?:\d|\(cached)|OK(?:$| \()|PASS$|fail 0$|Passed! |100% tests passed|Result: PASS",
        r"\d+ (?:tests?|examples?|runs?|specs?|doctests?)\b.*\b0 failures|Tests run: \d+, Failures: 0, Errors: 0",
        r"(?i:(?:[\d:]+ [-+~\d ]+: )?all (?:\d+ )?tests passed)|Executed \d+ .*(?:with 0 failures|tests? pass)",
        r"TEST SUCCEEDED|PASSED +\] \d|Summary \[.*passed|congratulations :\)|Test run .*passed",
    ),
    "lint": (
        r"All checks passed|Found \d+ errors? \(\d+ fixed, 0 remaining|\d+ files? inspected, no offenses|0 issues",
        r"\d+ problems? \(0 errors|No issues found|No ESLint warnings|All matched files use",
        r"\d+ files? already formatted",
    ),
    "typecheck": (r"Success: no issues|0 errors, \d+ warnings?|Found 0 errors|No errors|svelte-check found 0 errors",),
    "build": (r"built in \d|Compiled successfully|Build (?:succeeded|complete)|Successfully (?:built|tagged)",),
    "deploy": (
        r"Apply complete|.*successfully rolled out|STATUS: deployed",
        r"(?i:deploy(?:ment|ed)? (?:complete|success))",
    ),
    "any": (r"BUILD SUCCE|Finished .*target\(s\)",),
}

_ANSI = re.compile(r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\([A-Z])")
# A monorepo's or a log's prefix, then rules, ticks and crosses.
_DECORATION = r"(?:\[(?:ERROR|INFO|WARNING|OK|warn|error|info)\] |[\w@/.-]{1,60}[: ](?:test|build|lint|typecheck): )?"
_MARGIN = " \t=*#!│╷✖✗✘❌×✓✔✅ℹ⎯\u2009"


@cache
def _pattern(topics: tuple[Topic, ...]) -> re.Pattern[str]:
    """Compiled on first use, since most sessions meet few kinds of check."""
    groups = (
        f"(?P<{sign}_{topic}>{'|'.join(table[topic])})"
        for sign, table in (("failed", _FAILED), ("passed", _PASSED), ("symptom", _SYMPTOMS))
        for topic in topics
    )
    return re.compile(rf"{_DECORATION}\[? {{0,8}}(?:{'|'.join(groups)})")


def excerpt(output: str) -> str:
    """The start and the end of some output, without colours. Results stand in one or the other."""
    if len(output) > HEAD + TAIL:
        output = output[:HEAD].rpartition("\n")[0] + "\n" + output[-TAIL:].partition("\n")[2]
    return _ANSI.sub("", output) if "\x1b" in output else output


def signs_in(text: str, topics: tuple[Topic, ...]) -> list[tuple[str, str]]:
    """Each telling line's `Sign` and `Topic`, in order."""
    match = _pattern(topics).match
    lines = text.splitlines()
    if len(lines) > MAX_LINES:
        lines = lines[: MAX_LINES // 4] + lines[-MAX_LINES * 3 // 4 :]
    signs = []
    for line in lines:
        if (bare := line.strip(_MARGIN)) and (found := match(bare, 0, MAX_LINE)):
            sign, _, topic = (found.lastgroup or "").partition("_")
            signs.append((sign, topic))
    return signs
