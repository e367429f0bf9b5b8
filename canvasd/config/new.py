"""Writing a new, commented config file, and choosing what an older `autoBuild` block may bring into it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import tomli_w

from canvasd.config.check import FIELDS, Problem, bounds, check
from canvasd.config.schema import BLOCK
from canvasd.hosts import HOST_NAMES
from canvasd.model.source import Source

_ALWAYS_STATED = ("enabled", "outputDir", "minMessages", "triggerMode")


def importable(block: Mapping[str, object]) -> tuple[dict[str, object], dict[str, str]]:
    """The keys that carry over, and for each of the others, why it does not."""
    kept: dict[str, object] = {}
    left: dict[str, str] = {}
    for name, value in block.items():
        if value is None or (isinstance(value, str) and not value.strip()):
            continue  # both meant "the default"
        if isinstance(value, float) and value.is_integer():
            value = int(value)  # JSON has one kind of number
        _, problems = check({"symbolicCanvas": {"autoBuild": {name: value}}})
        if problems:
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
        f"[{BLOCK}]\n" + "\n".join(_block_keys(values)),
        "# The agents to watch. With no sources, every known host is looked for in its usual place.\n"
        f"# host: one of {', '.join(HOST_NAMES)}.\n"
        '# path: the host\'s own folder, or for "chat" a folder of *.jsonl. It need not exist yet.\n',
        *("[[sources]]\n" + _pair("host", source.host) + _pair("path", tilde(source.path)) for source in sources),
        '# [[sources]]\n# host = "chat"\n# path = "~/my-agent/sessions"\n',
    ]
    return "\n".join(paragraphs)


def tilde(path: Path) -> str:
    """The path as a config would spell it, so that the file also suits a home of another name."""
    return str("~" / path.relative_to(Path.home())) if path.is_relative_to(Path.home()) else str(path)


def _block_keys(values: Mapping[str, object]) -> Iterator[str]:
    for name, field in FIELDS[BLOCK].items():
        about = f"{field.description}, {bounds(field)}." if bounds(field) else field.description
        if name in values or name in _ALWAYS_STATED:
            yield f"# {about}\n{_pair(name, values.get(name, field.default))}"
        elif field.examples:
            yield f"# {about} For example:\n{_commented(_pair(name, field.examples[0]))}"
        else:
            yield f"# {about}\n{_commented(_pair(name, field.default))}"


def _pair(name: str, value: object) -> str:
    return tomli_w.dumps({name: value})


def _commented(text: str) -> str:
    return "# " + " ".join(text.split()).replace("[ ", "[").replace(", ]", "]") + "\n"


def _within_key(problem: Problem) -> str:
    last = problem.key[-1]
    return f"entry {last + 1} {problem.message}" if isinstance(last, int) else problem.message
