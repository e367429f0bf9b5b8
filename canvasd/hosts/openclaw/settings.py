"""Reading openclaw-mem's `autoBuild` block out of OpenClaw's own config.

That file holds API keys. Only the block leaves this module, and no error quotes the file.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import json5

from canvasd.model.errors import UserError
from canvasd.model.source import Source
from canvasd.stores.text import decode

BLOCK_PATH = ("plugins", "entries", "openclaw-mem-engine", "config", "symbolicCanvas", "autoBuild")
MAX_INCLUDE_DEPTH = 10


@dataclass(frozen=True, slots=True)
class _Layer:
    """One file's say on a value. Later layers win."""

    value: Any
    files: tuple[Path, ...]  # from the main file down to the one that holds the value


def usual_file(state_dir: Path | None) -> Path | None:
    """The config that OpenClaw itself would read, if it exists."""
    named = os.environ.get("OPENCLAW_CONFIG_PATH")
    path = Path(os.path.expanduser(named)) if named else state_dir and state_dir / "openclaw.json"
    return path if path and os.path.isfile(path) else None


def installation_of(path: Path) -> Source | None:
    """The state dir that a config file lies in, as with a profile. None if the file is kept elsewhere."""
    folder = Path(os.path.abspath(path)).parent
    is_state_dir = folder.name.startswith((".openclaw", ".clawdbot")) or os.path.isdir(folder / "agents")
    return Source("openclaw", folder) if is_state_dir else None


def auto_build_block(path: Path) -> dict[str, Any]:
    """The block, with includes merged and variables expanded; empty if there is none. Raises UserError.

    Only includes that can reach the block are opened, and only its variables must be set.
    """
    path = Path(os.path.abspath(path))
    layers = [_Layer(_read(path), (path,))]
    if not isinstance(layers[0].value, dict):
        raise UserError(f"{path}: is not an OpenClaw config, which is one {{...}} object; name your openclaw.json")
    for name in BLOCK_PATH:
        layers = _descend(_winning(layers), name)
    block = _merge(layers)
    if isinstance(block, bool):
        return {"enabled": block}
    if block is not None and not isinstance(block, dict):
        raise UserError(f"{path}: {'.'.join(BLOCK_PATH)} is not an object; write it as {{ enabled: true }}")
    return block or {}


def _read(path: Path) -> Any:
    try:
        text = decode(path.read_bytes(), "surrogateescape")
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror}); check its path and permissions") from error
    except UnicodeDecodeError:
        raise UserError(f"{path}: is not text; save it as UTF-8") from None
    try:
        try:
            return json.loads(text)  # the JSON5 parser is far slower, and OpenClaw itself saves plain JSON
        except ValueError:
            return json5.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.match(r"<string>:(\d+)", str(error))
        where = f" at line {line[1]}" if line else ""
        raise UserError(f"{path}: not valid JSON5{where}; look for a missing quote, comma or bracket") from None


def _included(layer: _Layer) -> Iterator[_Layer]:
    """The layer's includes in order, and then the keys beside them."""
    if not isinstance(layer.value, dict) or "$include" not in layer.value:
        yield layer
        return
    siblings = dict(layer.value)
    names = siblings.pop("$include")
    for name in names if isinstance(names, list) else [names]:
        path = _include_path(name, layer.files)
        yield from _included(_Layer(_read(path), (*layer.files, path)))
    if siblings:
        yield _Layer(siblings, layer.files)


def _include_path(name: object, files: tuple[Path, ...]) -> Path:
    here, root = files[-1], files[0].parent
    if not isinstance(name, str) or "\0" in name:
        raise UserError(f"{here}: an $include is not a file name; give a name, or a list of names")
    path = Path(os.path.normpath(here.parent / name))
    if not path.is_relative_to(root):
        raise UserError(f"{here}: an $include leads outside {root}; move the included file into that folder")
    if path in files:
        raise UserError(f"{here}: includes {path}, which makes a circle; remove that $include")
    if len(files) > MAX_INCLUDE_DEPTH:
        raise UserError(f"{here}: includes nest more than {MAX_INCLUDE_DEPTH} deep; merge some of the files")
    return path


def _winning(layers: list[_Layer]) -> list[_Layer]:
    """Objects merge with objects and lists with lists. Any other value replaces all that came before it."""
    kept: list[_Layer] = []
    for layer in (inner for outer in layers for inner in _included(outer)):
        merges = kept and isinstance(layer.value, dict | list) and type(layer.value) is type(kept[-1].value)
        kept = [*kept, layer] if merges else [layer]
    return kept


def _descend(layers: list[_Layer], name: str) -> list[_Layer]:
    objects = (layer for layer in layers if isinstance(layer.value, dict))
    return [_Layer(layer.value[name], layer.files) for layer in objects if name in layer.value]


def _merge(layers: list[_Layer]) -> Any:
    layers = _winning(layers)
    match layers[-1].value if layers else None:
        case dict():
            names = dict.fromkeys(name for layer in layers for name in layer.value)
            return {name: _merge(_descend(layers, name)) for name in names}
        case list():
            return [_merge([_Layer(item, layer.files)]) for layer in layers for item in layer.value]
        case str(text):
            return _expand(text, layers[-1].files[-1])
        case other:
            return other


def _expand(text: str, file: Path) -> str:
    def substitute(found: re.Match[str]) -> str:
        escaped, name = found.groups()
        if escaped:
            return found[0][1:]
        if not os.environ.get(name):
            raise UserError(f"{file}: autoBuild uses ${{{name}}}, which is not set here; set it and try again")
        return os.environ[name]

    return re.sub(r"(\$)?\$\{([A-Z_][A-Z0-9_]*)\}", substitute, text)
