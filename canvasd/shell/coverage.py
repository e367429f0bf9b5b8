"""Whether one check's pass makes another's failure good."""

import re
from dataclasses import replace

from canvasd.model.checks import Check
from canvasd.shell.places import is_within
from canvasd.shell.tables import ARGUMENTS, CHECKS

_ALTERNATIVES = re.compile(r'[|()^$"*,]| or ')


def covers(later: Check, earlier: Check) -> bool:
    """Whether a pass of `later` shows that `earlier` is fixed. They may come from two sessions with the same root."""
    return left_failing(later, earlier) is None


def left_failing(later: Check, earlier: Check) -> Check | None:
    """`earlier`, less the files and tests that a pass of `later` has cleared; None if that is all of them."""
    if later.key == earlier.key:
        return None
    if later.kind == earlier.kind == "ci":  # only two pull requests have results of their own
        return earlier if later.scope and earlier.scope and later.scope != earlier.scope else None
    if later.kind == "deploy":
        return earlier  # a deploy with fewer arguments goes to another place, not to every place
    passed = (later, *later.ran)
    for failed in ((earlier,), earlier.ran):
        if failed and all(any(_is_as_wide(one, other) for one in passed) for other in failed):
            return None
    if not any(_runs_the_same(one, other) for one in passed for other in (earlier, *earlier.ran)):
        return earlier
    return None if _compiles_what_did_not(later, earlier) else _less_what_passed(later, earlier)


def _compiles_what_did_not(later: Check, earlier: Check) -> bool:
    """`earlier` only failed to compile, and `later` compiles as much."""
    extra = {text.partition(" ")[0] for text in later.filters if text not in earlier.filters}
    as_much = later.folder == earlier.folder and extra.isdisjoint({"-p", "--package", "-pl", "--project"})
    compiles_first = earlier.tool.partition(" ")[0] in CHECKS.compile_first
    return as_much and compiles_first and bool(earlier.failed_files) and not earlier.failed_tests


def _runs_the_same(later: Check, earlier: Check) -> bool:
    """Whether, targets and filters aside, `later` does what `earlier` does."""
    if any(_widens(text) and text not in later.filters for text in earlier.filters if text != "--workspace"):
        return False
    if later.tool == earlier.tool or earlier.tool in CHECKS.wider_tools.get(later.tool, ()):
        return bool(later.tool)
    if later.kind != earlier.kind or (later.suite is None and earlier.suite is None):
        return False
    if later.suite is not None and earlier.suite is not None:
        return later.suite == earlier.suite or (later.suite, earlier.suite) == ("", "unit")
    script, tool = (earlier, later) if later.suite is None else (later, earlier)
    if script.suite == tool.tool:  # `test:bats`
        return True
    shown = any(one.suite is None for one in script.ran)
    if shown or script.suite not in ("", "unit") or (script is earlier and script.kind == "lint"):
        return False  # it showed what it runs, it is not the main suite, or it may run several linters
    return tool.tool in CHECKS.node_tools if script.tool.startswith("npm ") else tool.tool not in CHECKS.separate_suites


def _is_as_wide(later: Check, earlier: Check) -> bool:
    if not _runs_the_same(later, earlier):
        return False
    narrowing = [one for one in later.filters if not _widens(one) or one == "--ignored"]
    if not all(any(_filter_is_as_wide(one, other) for other in earlier.filters) for one in narrowing):
        return False
    if "--workspace" in earlier.filters and "--workspace" not in later.filters:
        return False
    if earlier.suite is not None and not _is_same_folder(later.folder, earlier.folder):
        # Another folder has other scripts. Only a workspace's root runs those of its packages.
        return not later.scope and earlier.folder.startswith("@")
    return all(any(_reaches(wide, path) for wide in _scope(later, earlier)) for path in earlier.scope or ("",))


def _widens(text: str) -> bool:
    return text.partition(" ")[0] in ARGUMENTS.widening_flags and not text.startswith("--workspace ")


def _filter_is_as_wide(later: str, earlier: str) -> bool:
    flag, _, name = later.partition(" ")
    return later == earlier or (flag in ARGUMENTS.naming_flags and earlier.startswith(f"{flag} ") and name in earlier)


def _is_same_folder(one: str, other: str) -> bool:
    return one == other or other == f"@{one.rpartition('/')[2]}" or one == f"@{other.rpartition('/')[2]}"


def _scope(check: Check, other: Check) -> list[str]:
    """The paths of `check`, with its folder spelled as `other` spells it."""
    if not _is_same_folder(check.folder, other.folder):
        return list(check.scope or ("",))
    return [path.replace(check.folder, other.folder, 1) for path in check.scope or ("",)]


def _reaches(wide: str, path: str) -> bool:
    return not wide or (path.startswith(wide) and path[len(wide) : len(wide) + 1] in ("", "/", ":", ".", "["))


def _less_what_passed(later: Check, earlier: Check) -> Check | None:
    """A narrower run clears the files and tests that it names. One that leaves things out clears nothing."""
    filters = [text.partition(" ")[::2] for text in later.filters if text not in earlier.filters]
    if any(flag in ARGUMENTS.excluding_flags or "not " in value for flag, value in filters):
        return earlier
    targets = [path.removeprefix(later.folder).strip("/*") for path in later.scope]
    if not _is_same_folder(later.folder, earlier.folder):
        if not is_within(later.folder, earlier.folder):
            return earlier
        targets = [path.removeprefix(earlier.folder).strip("/*@") for path in later.scope]
    names = [value for flag, value in filters if flag in ARGUMENTS.naming_flags]
    names += [target.rpartition("::")[2] for target in targets if "::" in target]
    targets += [value for _, value in filters]
    tests = _not_named(earlier.failed_tests, names or targets)
    files = earlier.failed_files if names and earlier.failed_tests else _not_named(earlier.failed_files, targets)
    if (earlier.failed_tests and not tests) or (earlier.failed_files and not files):
        return None
    return replace(earlier, failed_tests=tests, failed_files=files)


def _not_named(blamed: tuple[str, ...], choices: list[str]) -> tuple[str, ...]:
    words = [word for choice in choices for part in _ALTERNATIVES.split(choice) if len(word := part.strip(". ")) > 1]
    return tuple(name for name in blamed if not any(word in name or word.endswith(f"/{name}") for word in words))
