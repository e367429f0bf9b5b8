"""What git and a forge's commands show without shipping anything: CI's results, the branch and the pull request."""

import re
from collections.abc import Container
from itertools import pairwise

from canvasd.model.checks import Check, PullRequest
from canvasd.shell.steps import Step
from canvasd.shell.summaries import error_line
from canvasd.shell.tables import EFFECTS, SHIPMENTS, SUMMARIES, compiled, shows
from canvasd.shell.wrappers import after_options

_PULL_URL = re.compile(r"/(?:pulls?|merge_requests)/(\d{1,9})\b")
_REPOSITORY = re.compile(r"(?:-R |--repo[ =]|github\.com/|repos/)[\w.-]+/([\w.-]+)")
_VALUED = frozenset({"-R", "--repo", "-i", "--interval", "-L", "--limit", "-j", "--job", "--json", "-q", "--jq"})
_BEFORE_SUBCOMMAND = EFFECTS.global_options | {"-R", "--repo"}
_ABOUT_PULL_REQUESTS = SHIPMENTS.pull_request_work | SHIPMENTS.pull_request_looks
_BRANCH_MAKERS = frozenset({"git checkout", "git switch", "git worktree add"})
_NEW_BRANCH_FLAGS = ("-b", "-B", "-c", "-C")
_RUN_OR_JOB = re.compile(r"(?:/runs/|--job[ =])(\d{1,15})\b")
_RUN_HEADING = re.compile(r"(?m)^(?=[✓X*] .* · \d+$)")
_CHECK_ROW = re.compile(r"(?P<name>[^\t]+)\t(?P<state>pass|fail|pending|skipping)\t[^\t]*\t(?P<link>[^\t]*)")
_RUN_ROW = re.compile(r"(?m)^([a-z_]+\t[a-z_]*\t)(?:[^\t\n]*\t){5}.*")  # state and conclusion, then its title and more
_LOG_MARGIN = re.compile(r"(?m)^[^\t\n]*\t[^\t\n]*\t\W?\d{4}-[\d:.T-]+Z ")  # job, step and time


def name_among(step: Step, commands: Container[str]) -> str | None:
    """The step's program and subcommands, if they are one of `commands`."""
    first, second, *_ = *after_options(step.words[1:], _BEFORE_SUBCOMMAND), "", ""
    short = f"{step.program} {first}"
    return long if (long := f"{short} {second}") in commands else short if short in commands else None


def number_in(step: Step) -> str | None:
    """The pull request or the run that a forge's command names."""
    for before, word in pairwise(step.words[:6]):
        if word.removeprefix("#").isdecimal() and len(word) < 16 and before not in _VALUED:
            return word.removeprefix("#")
        if " " not in word and (url := _PULL_URL.search(word)):
            return url[1]
    return None


def writes_to_api(step: Step) -> bool:
    return not {"POST", "PUT", "PATCH", "-f", "-F", "--field", "--raw-field", "--input"}.isdisjoint(step.words)


def pull_request_in(step: Step) -> PullRequest | None:
    name = name_among(step, _ABOUT_PULL_REQUESTS)
    if name is None or (number := number_in(step)) is None:
        return None
    works = name in SHIPMENTS.pull_request_work or (name == "gh api" and writes_to_api(step))
    named = _REPOSITORY.search(" ".join(step.words[:8]))
    return PullRequest(number, works, named[1] if named else "")


def ci_check(step: Step) -> Check | None:
    name = name_among(step, SHIPMENTS.ci_commands)
    if name is None or "--help" in step.words:
        return None
    line = " ".join(step.words)
    shows_results = {
        "gh pr view": "statusCheckRollup" in line,
        "gh api": re.search(r"/check-runs\b(?!/)|/actions/runs/\d+(?:/jobs)?(?:\s|$)", line),
        "gh run list": re.search(r"(?:--limit|-L)[ =]?1\b|--commit\b", line),  # a longer list has old runs too
    }
    if not shows_results.get(name, True):
        return None
    number = number_in(step) or next((word for word in step.words[3:4] if word.startswith("$")), None)
    scope = (number,) if number and " pr " in name else ()
    if number is None and (run := _RUN_OR_JOB.search(line)):
        number = run[1]
    text = f"{name} {number}" if number else name
    return Check("ci", " ".join(["ci", *scope]), f"CI: {text}", "ci", scope, (), ("test", "build", "lint", "typecheck"))


def ci_state(text: str) -> str | None:
    """The first of the table's states that shows, by the last screen that a watch drew."""
    screen = _RUN_HEADING.split(text.rpartition("Refreshing ")[2])[-1]
    rows = [(_CHECK_ROW.match(line), line) for line in _RUN_ROW.sub(r"\1", screen).splitlines()]
    # A check's last row stands for it, and only its state counts: its description may hold any word.
    states = {(row["name"], row["link"]) if row else line: row["state"] if row else line for row, line in rows}
    screen = "\n".join(states.values())
    return next((state for state, signs in SUMMARIES.ci.items() if shows(screen, signs)), None)


def exits_by_ci(step: Step) -> bool:
    """Whether its exit code tells how CI went."""
    if step.words[1:3] == ["pr", "checks"]:
        return not any(word.startswith("--json") for word in step.words)
    return step.words[1:3] == ["run", "watch"] and "--exit-status" in step.words


def new_branch(step: Step) -> str | None:
    if name_among(step, _BRANCH_MAKERS) is None:
        return None
    words = after_options(step.words[1:], EFFECTS.global_options)
    name = next((name for flag, name in pairwise(words) if flag in _NEW_BRANCH_FLAGS), None)
    return name if name and "$" not in name else None


def branch_shown(text: str) -> str | None:
    found = [match for pattern in SHIPMENTS.branch_lines for match in compiled(pattern).finditer(text)]
    return max(found, key=lambda match: match.start())["branch"] if found else None


def ci_error(text: str) -> str:
    """The error in a job's log, or else the name of a job that failed."""
    named = [job for job in re.findall(r"\{[^{}]*\}", text) if ci_state(job) == "failed"]
    if named and (name := re.search(r'"(?:name|context)": ?"([^"]{1,200})"', named[0])):
        return f"{name[1]} failed"
    return error_line(_LOG_MARGIN.sub("", text), "ci").removeprefix("[error]")
