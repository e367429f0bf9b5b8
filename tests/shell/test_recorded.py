"""What real tools printed, bare and behind pipes: no failing run reads as passed, and no passing run as failed."""

import json
import re
from pathlib import Path

import pytest

from canvasd.shell.command import understand
from canvasd.shell.verdict import judge
from tests.shell.results import passes

FILES = sorted((Path(__file__).parent / "recorded/runs").glob("*.jsonl"))
SIZES = (1, 2, 3, 4, 5, 8, 12, 20, 200)
PATTERNS = ("error", "error|fail", "pass|ok|success", "passed|failed", "Tests", "test result", "vat", "warn")


def pipes(lines):
    """Each pipe, with the lines that it lets through and its exit code."""
    yield " || true", lines, 0
    yield " >/dev/null 2>&1; true", [], 0
    for size in SIZES:
        yield f" 2>&1 | head -{size}", lines[:size], 0
        yield f" 2>&1 | tail -n {size}", lines[-size:], 0
    yield " 2>&1 | tail", lines[-10:], 0
    yield " 2>&1 | head -12 | tail -4", lines[:12][-4:], 0
    for pattern in PATTERNS:
        found = [line for line in lines if re.search(pattern, line, re.IGNORECASE)]
        others = [line for line in lines if line not in found]
        yield f" 2>&1 | grep -iE '{pattern}'", found, int(not found)
        yield f" 2>&1 | grep -ciE '{pattern}'", [f"{len(found)}\n"], int(not found)
        yield f" 2>&1 | grep -viE '{pattern}'", others, int(not others)
        yield f" 2>&1 | grep -iE '{pattern}' | tail -2", found[-2:], 0


def reading(run, pipe, lines, code, *, terse=False):
    """True, False or None. A terse host trims the output, and says only whether the command failed."""
    first, _, after = run["command"].partition(" {}")
    output = run.get("before", "") + "".join(lines) + run.get("after", "")
    code = run["last_exit"] if after else code
    result = judge(
        understand(first + pipe + after), code != 0, None if terse else code, output.strip() if terse else output
    )
    seen = {*passes(result), *({"done": True, "failed": False}.get(one.fate) for one in result.shipped)}
    assert seen, first
    return True if True in seen else False if False in seen else None


def runs_in(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_no_pipe_turns_a_result_round(path):
    wrong = [
        f"{run['state']}: {run['command']}{pipe}"
        for run in runs_in(path)
        for pipe, lines, code in pipes(run["output"].splitlines(keepends=True))
        for terse in (False, True)
        if reading(run, pipe, lines, code, terse=terse) == (not run["went_well"])
    ]
    assert list(dict.fromkeys(wrong)) == []


def is_undecided(run):
    """CI that is not over, a merge that is queued, a commit with nothing to do, or one whose exit code is lost."""
    return run["state"] in ("pending", "cancelled", "queue", "queued", "clean") or "last_exit" in run


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_bare_run_has_its_result(path):
    for run in runs_in(path):
        allowed = (run["went_well"], None) if is_undecided(run) else (run["went_well"],)
        for terse in (False, True):
            assert reading(run, "", [run["output"]], run["exit"], terse=terse) in allowed, run


def test_most_checks_are_still_read_behind_a_tail():
    """Saying "not seen" of everything would pass the tests above."""
    runs = [run for path in FILES for run in runs_in(path) if not run["command"].startswith(("git ", "gh "))]
    for went_well in (True, False):
        tails = [(run, run["output"].splitlines(keepends=True)[-20:]) for run in runs if run["went_well"] == went_well]
        read = [reading(run, " 2>&1 | tail -20", lines, 0) == went_well for run, lines in tails]
        assert sum(read) > 0.9 * len(read), (went_well, sum(read), len(read))
