"""Writing a new, commented config file, and choosing what an older `autoBuild` block may bring into it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import tomli_w

from canvasd import config
from canvasd.config.check import FIELDS, Problem, bounds, check
from canvasd.config.edit import write_atomically
from canvasd.config.schema import BLOCK
from canvasd.hosts import HOST_NAMES, default_state_dir, usual_sources
from canvasd.hosts.openclaw.settings import auto_build_block, installation_of, usual_file
from canvasd.model.errors import UserError
from canvasd.model.policy import Source

_ALWAYS_STATED = ("enabled", "outputDir", "minMessages", "triggerMode")


def initialise(path: Path, named_file: Path | None, force: bool) -> dict[str, Any]:
    """Write the file, switched off, and report what went into it. Raises UserError."""
    if os.path.isdir(path):
        raise UserError(f"{path}: is a folder; name the config file itself")
    if os.path.exists(path) and not force:
        raise UserError(f"{path}: already exists, and was left as it is; edit it, or replace it with --force")

    named_file = named_file and Path(os.path.expanduser(named_file))
    host_file = named_file or usual_file(default_state_dir())
    block: dict[str, Any] = {}
    warnings = []
    try:
        block = auto_build_block(host_file) if host_file else {}
    except UserError as error:
        if named_file:
            raise
        warnings.append(f"nothing was imported: {error}")
    if named_file and not block:
        warnings.append(f"{named_file} has no autoBuild settings, so the defaults apply")
    imported, not_imported = importable(block)
    if "triggerPatterns" in imported:
        warnings.append("triggerPatterns replaces the built-in boundary detector; remove the key to use the detector")

    installation = installation_of(named_file) if named_file else None
    state_dir = installation.path if installation else config.defaults(path).state_dir
    sources = [source for source in usual_sources() if os.path.isdir(source.path)]
    if installation and installation not in sources:
        sources.insert(0, installation)

    backup = _back_up(path) if os.path.exists(path) else None
    write_atomically(path, render(state_dir, sources, imported).encode("utf-8", "surrogateescape"))
    written = config.load(path)
    return {
        "config": str(path),
        "backup": backup and str(backup),
        "enabled": written.enabled,
        "state_dir": str(written.state_dir),
        "output_dir": str(written.output_dir),
        "sources": [{"host": source.host, "path": str(source.path)} for source in written.sources],
        "imported_from": str(host_file) if block else None,
        "imported": list(imported),
        "not_imported": not_imported,
        "warnings": [*warnings, *written.warnings],
    }


def _back_up(path: Path) -> Path:
    names = (f"{path}.bak{number if number > 1 else ''}" for number in count(1))
    backup = Path(next(name for name in names if not os.path.lexists(name)))
    try:
        write_atomically(backup, path.read_bytes())
    except OSError as error:
        raise UserError(f"{path}: cannot be copied ({error.strerror}); move it away first") from error
    return backup


def importable(block: Mapping[str, object]) -> tuple[dict[str, object], dict[str, str]]:
    """The keys that carry over, and for each of the others, why it does not."""
    kept: dict[str, object] = {}
    left: dict[str, str] = {}
    for name, value in block.items():
        if value is None or (isinstance(value, str) and not value.strip()):
            continue  # both meant "the default"
        if isinstance(value, float) and value.is_integer():
            value = int(value)  # JSON has one kind of number
        if problems := check({"symbolicCanvas": {"autoBuild": {name: value}}}):
            left[name] = "; ".join(_within_key(problem) for problem in problems)
        elif name == "baseDir":
            left[name] = "is not needed, since refs lie inside each receipt"
        elif name != "enabled":
            kept[name] = value
        elif value:
            left[name] = "a new config always starts switched off"
    return kept, left


def render(state_dir: Path, sources: Sequence[Source], values: Mapping[str, object]) -> str:
    """A config with these `autoBuild` values, and every other key as a comment."""
    paragraphs = [
        "# canvasd's config. The daemon follows edits within a second, and pauses while there is a mistake.\n"
        "# A key behind a # is not set: it shows its default, or an example where there is none.\n",
        "# The folder that outputDir lies under. Here and in sources, a relative path starts at this file.\n"
        + _pair("stateDir", tilde(state_dir)),
        f"[{BLOCK}]\n" + "\n".join(_keys(BLOCK, values)),
        "# Alerts. There are none until command is set.\n# [notify]\n" + "\n".join(_keys("notify", {})),
        "# The agents to watch. With no sources, every known host is looked for in its usual place.\n"
        f"# host: one of {', '.join(HOST_NAMES)}.\n"
        '# path: the host\'s own folder, or for "chat" a folder of *.jsonl. It need not exist yet.\n'
        "# machine: optional. Where those sessions ran, if the folder is a copy.\n",
        *("[[sources]]\n" + _pair("host", source.host) + _pair("path", tilde(source.path)) for source in sources),
        '# [[sources]]\n# host = "chat"\n# path = "~/my-agent/sessions"\n',
    ]
    return "\n".join(paragraphs)


def tilde(path: Path | str) -> str:
    """The path as a config would spell it, so that the file also suits a home of another name."""
    return str("~" / Path(path).relative_to(Path.home()) if Path(path).is_relative_to(Path.home()) else path)


def _keys(table: str, values: Mapping[str, object]) -> Iterator[str]:
    for name, field in FIELDS[table].items():
        about = f"{field.description}, {bounds(field)}." if bounds(field) else field.description
        if name in values or name in _ALWAYS_STATED:
            yield f"# {about}\n{_pair(name, values.get(name, field.default))}"
        else:
            pair = _pair(name, field.examples[0] if field.examples else field.default)
            on_one_line = " ".join(pair.split()).replace("[ ", "[").replace(", ]", "]")
            yield f"# {about}{' For example:' if field.examples else ''}\n# {on_one_line}\n"


def _pair(name: str, value: object) -> str:
    return tomli_w.dumps({name: value})


def _within_key(problem: Problem) -> str:
    last = problem.key[-1]
    return f"entry {last + 1} {problem.message}" if isinstance(last, int) else problem.message
