"""Reading openclaw-mem's `autoBuild` block out of OpenClaw's own config.

That file holds API keys. Only the block leaves this module, and no error quotes the file.
"""

import json
import os
import re
from functools import reduce
from pathlib import Path
from typing import Any

import json5

from canvasd.hosts.values import mapping
from canvasd.model.errors import UserError
from canvasd.model.policy import Source
from canvasd.stores.parse import decode

BLOCK_PATH = ("plugins", "entries", "openclaw-mem-engine", "config", "symbolicCanvas", "autoBuild")
MAX_INCLUDE_DEPTH = 10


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
    if not isinstance(config := _read(path), dict):
        raise UserError(f"{path}: is not an OpenClaw config, which is one {{...}} object; name your openclaw.json")
    block: Any = _resolved(config, (path,), BLOCK_PATH)
    for name in BLOCK_PATH:
        block = mapping(block).get(name)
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


def _resolved(value: Any, files: tuple[Path, ...], way: tuple[str, ...]) -> Any:
    """`files` lead from the main one to the one that holds the value. Only the keys of `way` are followed, if any."""
    if not isinstance(value, dict):
        if way:
            return None
        if isinstance(value, list):
            return [_resolved(item, files, way) for item in value]
        return _expand(value, files[-1]) if isinstance(value, str) else value
    names = value.get("$include", [])
    paths = [_include_path(name, files) for name in (names if isinstance(names, list) else [names])]
    layers = [_resolved(_read(path), (*files, path), way) for path in paths]
    keys = [key for key in way[:1] or value if key in value and key != "$include"]
    own = {key: _resolved(value[key], files, way[1:]) for key in keys}
    return reduce(_merged, [*layers, own] if own or not layers else layers)


def _merged(earlier: Any, later: Any) -> Any:
    """Objects merge with objects and lists with lists. Any other value replaces what came before it."""
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: _merged(earlier.get(key), value) for key, value in later.items()}
    return earlier + later if isinstance(earlier, list) and isinstance(later, list) else later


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


def _expand(text: str, file: Path) -> str:
    def substitute(found: re.Match[str]) -> str:
        escaped, name = found.groups()
        if escaped:
            return found[0][1:]
        if not os.environ.get(name):
            raise UserError(f"{file}: autoBuild uses ${{{name}}}, which is not set here; set it and try again")
        return os.environ[name]

    return re.sub(r"(\$)?\$\{([A-Z_][A-Z0-9_]*)\}", substitute, text)
