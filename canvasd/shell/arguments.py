"""Sort a checker's arguments into what it runs on, what narrows it, and noise."""

from itertools import takewhile

from canvasd.shell.tables import ARGUMENTS

MAX_ARGUMENTS = 64


def sort_arguments(program: str, words: list[str]) -> tuple[list[str], list[str]]:
    """Its operands and its filters."""
    narrowing = ARGUMENTS.narrowing["any"].union(ARGUMENTS.narrowing.get(program, ()))
    operands: list[str] = []
    filters: list[str] = []
    rest = iter(words[:MAX_ARGUMENTS])
    for word in rest:
        flag, equals, value = word.partition("=")
        if not word.startswith("-"):
            if word and not word.isdigit() and (operands or word not in ARGUMENTS.fillers):
                operands.append(word)
        elif flag in ARGUMENTS.switches.get(program, ()):
            filters += [flag] * (flag in ARGUMENTS.widening_flags)
        elif flag in ARGUMENTS.valued.get(program, ()) or _takes_credential(flag):
            value = value if equals else next(rest, "")
        elif flag in narrowing:
            filters.append(f"{flag} {quoted(value if equals else next(rest, ''))}".strip())
        elif flag in ARGUMENTS.narrowing_switches or flag.startswith("-only-testing"):
            filters.append(word)
        elif flag in ARGUMENTS.valued["any"] and not equals:
            next(rest, "")
    return operands, filters


def without_credentials(words: list[str]) -> list[str]:
    """Up to the first flag that takes one."""
    return list(takewhile(lambda word: not _takes_credential(word.partition("=")[0]), words[:MAX_ARGUMENTS]))


def _takes_credential(flag: str) -> bool:
    return flag.startswith("-") and flag.endswith(ARGUMENTS.credential_endings)


def quoted(word: str) -> str:
    return f'"{word}"' if " " in word or "|" in word else word


def is_dry_run(words: list[str]) -> bool:
    return any(word.startswith(("--dry-run", "--dryrun")) for word in words)
