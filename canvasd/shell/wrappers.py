"""Peel off what only launches a program: `sudo`, `timeout 60`, `uv run`, `docker compose exec web`."""

import re
from typing import NamedTuple


class Wrapper(NamedTuple):
    value_flags: frozenset[str] = frozenset()  # its options that take a value
    operands: int = 0  # words between its options and the program


def _wrapper(value_flags: str = "", operands: int = 0) -> Wrapper:
    return Wrapper(frozenset(value_flags.split()), operands)


_PLAIN = _wrapper()
_CONTAINER = _wrapper(
    "-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network --platform --entrypoint "
    "--mount --gpus -m --memory --cpus",
    1,
)
_UV = _wrapper("--with --python -p --extra --group --project --directory --package --from --env-file --spec")
_WRAPPERS = {
    **dict.fromkeys(("nohup", "time", "exec", "builtin", "caffeinate", "unbuffer", "chronic", "setsid"), _PLAIN),
    **dict.fromkeys(("cross-env", "fvm", "winpty", "command", "xcrun", "corepack"), _PLAIN),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pixi run"), _PLAIN),
    **dict.fromkeys(("bundle exec", "composer exec", "rbenv exec", "pyenv exec", "asdf exec", "devbox run"), _PLAIN),
    **dict.fromkeys(("npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x", "go tool"), _PLAIN),
    **dict.fromkeys(("uv run", "uvx", "pipx run"), _UV),
    **dict.fromkeys(("npx", "bunx", "pnpx"), _wrapper("-p --package")),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _wrapper("-n --name -p --prefix")),
    **dict.fromkeys(("docker exec", "docker run", "podman exec", "podman run"), _CONTAINER),
    **dict.fromkeys(("docker-compose exec", "docker-compose run"), _CONTAINER),
    **dict.fromkeys(("timeout", "gtimeout"), _wrapper("-k -s --signal --kill-after", 1)),
    **dict.fromkeys(("direnv exec", "rustup run"), _wrapper("", 1)),
    "sudo": _wrapper("-u -g"),
    "env": _wrapper("-u -C"),
    "nice": _wrapper("-n"),
    "stdbuf": _wrapper("-o -e -i"),
    "xvfb-run": _wrapper("-s -n"),
    "xargs": _wrapper("-n -I -P -L -d"),
    "dotenv": _wrapper("-e -f"),
    "c8": _PLAIN,
    "nyc": _PLAIN,
    "coverage run": _wrapper("--source --rcfile"),
}
_UP_TO_DASHES = frozenset({"kubectl exec", "mise exec", "mise x", "op run", "doppler run", "aws-vault exec"})
_COMPOSE_OPTIONS = _wrapper("-f --file -p --project-name --profile --env-file --project-directory")
_PYTHON_OPTIONS = frozenset({"-X", "-W"})
_KEYWORDS = frozenset({"if", "then", "else", "elif", "do", "while", "until", "!", "{", "}"})
_LAUNCHERS = frozenset(
    {name.split()[0] for name in (*_WRAPPERS, *_UP_TO_DASHES)} | _KEYWORDS | {"python", "nix", "uv", "php"}
)
_ALIASES = {"py.test": "pytest", "gradlew": "gradle", "mvnw": "mvn", "gmake": "make", "bazelisk": "bazel"}
_ALIASES |= {"py": "python", "pip3": "pip", "tofu": "terraform", "gsed": "sed", "podman-compose": "docker-compose"}
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*")
is_assignment = re.compile(r"[A-Za-z_]\w*=").match

MAX_LAYERS = 24


def program_name(word: str) -> str:
    name = word.rpartition("/")[2]
    if name == "test" and word != name and not word.startswith(("/bin/", "/usr/")):
        return word  # a project's script, not the shell's `test`
    if name.endswith((".exe", ".cmd", ".bat")):
        name = name[:-4]
    if "@" in name:
        name = name.partition("@")[0] or name
    if name.startswith("py") and _PYTHON.fullmatch(name):
        return "python"
    return _ALIASES.get(name, name)


def peel(words: list[str]) -> tuple[str, list[str]]:
    """The program that really runs, and the words from it on."""
    for _ in range(MAX_LAYERS):
        if not words:
            break
        if "=" in words[0] and is_assignment(words[0]):
            words = words[1:]
            continue
        name = program_name(words[0])
        inner = _inside(name, words) if name in _LAUNCHERS else None
        if inner is None:
            return name, words
        words = inner
    return "", []


def _inside(name: str, words: list[str]) -> list[str] | None:
    if name in _KEYWORDS:
        return words[1:]
    if len(words) < 2 or (name == "command" and words[1] in ("-v", "-V")):
        return None
    if name == "python":
        return _python_module(words)
    if name == "php":
        return words[1:] if words[1] == "artisan" or "vendor/bin/" in words[1] else None
    if name == "nix":
        return next((words[at + 1 :] for at, word in enumerate(words) if word in ("-c", "--command")), None)
    if name == "docker" and words[1] == "compose":
        return ["docker-compose", *words[2:]]
    if name == "docker-compose" and words[1].startswith("-"):
        return [name, *after_options(words[1:], _COMPOSE_OPTIONS)]
    pair = f"{name} {words[1]}"
    if pair in _UP_TO_DASHES:
        return words[words.index("--") + 1 :] if "--" in words else None
    if pair in _WRAPPERS:
        return after_options(words[2:], _WRAPPERS[pair]) or None
    return after_options(words[1:], _WRAPPERS[name]) or None if name in _WRAPPERS else None


def _python_module(words: list[str]) -> list[str] | None:
    at = 1
    while at < len(words) and words[at].startswith("-") and words[at] not in ("-c", "-"):
        if words[at] == "-m":
            module = words[at + 1 :]
            return ["pyproject-build", *module[1:]] if module[:1] == ["build"] else module or None
        at += 2 if words[at] in _PYTHON_OPTIONS else 1
    return None


def after_options(words: list[str], wrapper: Wrapper) -> list[str]:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in wrapper.value_flags else 1
    return words[at + wrapper.operands :]
