"""Where the config, the state and the receipts are."""

import os
import re
from pathlib import Path

DEFAULT_OUTPUT_DIR = "memory/symbolic-canvas-auto"


def config_home() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config")


def state_home() -> Path:
    return _xdg("XDG_STATE_HOME", ".local/state") / "canvasd"


def index_path() -> Path:
    return _xdg("XDG_CACHE_HOME", ".cache") / "canvasd" / "index.sqlite"


def config_path(option: Path | None) -> Path:
    """--config, else $CANVASD_CONFIG, else the XDG place. Links are kept, since they may be pointed elsewhere later."""
    chosen = option or os.environ.get("CANVASD_CONFIG") or config_home() / "canvasd" / "config.toml"
    return _tidy(Path(os.path.expanduser(chosen)).absolute())


def resolve(text: str, base: Path) -> Path:
    """A path from the config, with `~` expanded and relative to `base`."""
    return _tidy(base / os.path.expanduser(text))


def state_folder(state_dir: str | None, config: Path) -> Path:
    if state_dir is not None:
        return resolve(state_dir, config.parent)

    from canvasd.hosts import default_state_dir

    return default_state_dir() or state_home()


def checked_path(text: str) -> str:
    """Raises ValueError for a spelling that would not lead where its writer meant."""
    text = text.strip()
    if not text:
        raise ValueError("is blank; give a path")
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError("holds a control character; separate folders with /")
    if re.search(r"^\$\w|\$\{\w+\}", text):
        raise ValueError("variables are not expanded; write the path out, with ~ for your home")
    if os.path.expanduser(text).startswith("~"):
        raise ValueError("starts with ~ but names no user; write ~/ for your home")
    return text


def checked_output_dir(text: str) -> str:
    if ".." in Path(text.strip()).parts:
        raise ValueError("may not leave stateDir with '..'; for a folder elsewhere, give an absolute path")
    return checked_path(text.strip() or DEFAULT_OUTPUT_DIR)


def _tidy(path: Path) -> Path:
    """Remove `..`, following links only as far as the last one: after a link it is not where the spelling suggests."""
    if ".." not in path.parts:
        return path
    end = len(path.parts) - path.parts[::-1].index("..")
    return Path(os.path.realpath(Path(*path.parts[:end])), *path.parts[end:])


def _xdg(variable: str, fallback: str) -> Path:
    # The XDG specification says to ignore a relative value.
    value = os.environ.get(variable, "")
    return Path(value) if os.path.isabs(value) else Path.home() / fallback
