"""Peel off what only launches a program: `sudo`, `timeout 60`, `uv run`, `docker compose exec web`."""

import re

from canvasd.shell.tables import EFFECTS, WRAPPERS, Names

_BY_NAME = {name: wrapper for wrapper in WRAPPERS.wrapper for name in wrapper.names}
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*")
_VERSION_OR_SUFFIX = re.compile(r"(?<=.)@.*|\.(?:exe|cmd|bat)$")
is_assignment = re.compile(r"[A-Za-z_]\w*=").match


def peel(words: list[str]) -> tuple[str, list[str]]:
    """The program that really runs, and the words from it on."""
    while words:
        if words[0].startswith("$") and words[1:2] == ["="] and words[2:]:  # PowerShell's assignment
            words = words[2:]
        name = _program_name(words[0])
        inner = words[1:] if is_assignment(words[0]) else _inside(name, words[1:]) or None
        if inner is None:
            return name, words
        words = inner
    return "", []


def after_options(words: list[str], value_flags: Names) -> list[str]:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in value_flags else 1
    return words[at:]


def _program_name(word: str) -> str:
    name = _VERSION_OR_SUFFIX.sub("", word.rpartition("/")[2])
    if name == "test" and not word.startswith(("/bin/", "/usr/")):
        return word  # `scripts/test` is not the shell's `test`
    return "python" if _PYTHON.fullmatch(name) else WRAPPERS.aliases.get(name, name)


def _inside(name: str, rest: list[str]) -> list[str]:
    first = rest[0] if rest else ""
    if name == "python":
        options = rest[: len(rest) - len(after_options(rest, frozenset({"-X", "-W"})))]
        module = rest[options.index("-m") + 1 :] if "-m" in options else []
        return ["pyproject-build", *module[1:]] if module[:1] == ["build"] else module
    if name == "php":
        return rest if first == "artisan" or "vendor/bin/" in first else []
    if (name, first) == ("docker", "compose"):
        return ["docker-compose", *rest[1:]]
    if name == "docker-compose" and first.startswith("-"):
        return [name, *after_options(rest, EFFECTS.global_options)]
    if wrapper := _BY_NAME.get(f"{name} {first}"):
        rest = rest[1:]
    elif not (wrapper := _BY_NAME.get(name)) or (name == "command" and first in ("-v", "-V")):
        return []
    if wrapper.after:
        return next((rest[at + 1 :] for at, word in enumerate(rest) if word in wrapper.after), [])
    return after_options(rest, wrapper.value_flags)[wrapper.operands :]
